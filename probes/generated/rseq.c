// SPDX-License-Identifier: GPL-2.0-only
/* Generated probes for restartable sequences. */
#define TM_HEADER "trace/events/rseq.h"
#include "generate.h"
