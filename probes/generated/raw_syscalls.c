// SPDX-License-Identifier: GPL-2.0-only
/* Generated probes for system calls by number. */
#define TM_HEADER "trace/events/syscalls.h"
#include "generate.h"
