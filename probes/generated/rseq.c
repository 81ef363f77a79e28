// SPDX-License-Identifier: GPL-2.0-only
/* Generated probes for restartable sequences. */
#include <linux/mm.h>

#define TM_HEADER "trace/events/rseq.h"
#include "generate.h"
