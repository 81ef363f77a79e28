// SPDX-License-Identifier: GPL-2.0-only
/* Generated probes for page faults. */
#define TM_HEADER TM_EXCEPTIONS_HEADER
#include "generate.h"
