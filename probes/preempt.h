/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A probe must keep its CPU from the reservation to the commit. Tracepoints see
 * to that, until a kernel guards them with SRCU alone.
 */
#ifndef _TRACEMARK_PROBES_PREEMPT_H
#define _TRACEMARK_PROBES_PREEMPT_H

#include <linux/preempt.h>

#if TM_TRACEPOINTS_DISABLE_PREEMPTION
#define tm_probe_begin() ((void)0)
#define tm_probe_end() ((void)0)
#else
#define tm_probe_begin() preempt_disable_notrace()
#define tm_probe_end() preempt_enable_notrace()
#endif

#endif /* _TRACEMARK_PROBES_PREEMPT_H */
