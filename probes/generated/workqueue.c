// SPDX-License-Identifier: GPL-2.0-only
/* Generated probes for workqueues. */
#define TM_HEADER "trace/events/workqueue.h"
#include "generate.h"
