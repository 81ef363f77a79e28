/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a perf counter from a probe. */
#ifndef _TRACEMARK_INTERNAL_COUNTER_H
#define _TRACEMARK_INTERNAL_COUNTER_H

#include <linux/perf_event.h>

/*
 * Brings the count of one of this CPU's counters up to date, if that is safe.
 *
 * A PMU updates a count in a loop, which starts again if anyone else has done
 * so meanwhile, and in which it can fire an event: x86's fires msr:rdpmc. A
 * probe that updated the count each time would keep it spinning for ever. perf
 * enters that loop once it has marked a counter as stopped, and in an NMI. We
 * enter it here, so the caller must keep this from nesting.
 *
 * Context: Any, with interrupts off.
 */
static __always_inline void tm_counter_update(struct perf_event *event)
{
	if (event->oncpu != raw_smp_processor_id())
		return;
	if (is_software_event(event) ||
	    !(in_nmi() || event->hw.state & PERF_HES_STOPPED))
		event->pmu->read(event);
}

#endif /* _TRACEMARK_INTERNAL_COUNTER_H */
