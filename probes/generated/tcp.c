// SPDX-License-Identifier: GPL-2.0-only
/* Generated probes for TCP. */
#include <net/tcp.h>

#define TM_HEADER "trace/events/tcp.h"
#include "generate.h"
