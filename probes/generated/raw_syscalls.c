// SPDX-License-Identifier: GPL-2.0-only
/* Generated probes for system calls by number. */

/* Where these tracepoints may fault, they leave preemption enabled. */
#ifdef DECLARE_TRACE_SYSCALL
#undef TM_TRACEPOINTS_DISABLE_PREEMPTION
#define TM_TRACEPOINTS_DISABLE_PREEMPTION 0
#endif

#define TM_HEADER "trace/events/syscalls.h"
#include "generate.h"
