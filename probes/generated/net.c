// SPDX-License-Identifier: GPL-2.0-only
/* Generated probes for network devices. */
#define TM_HEADER "trace/events/net.h"
#include "generate.h"
