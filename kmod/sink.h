/* SPDX-License-Identifier: GPL-2.0-only */
/* A sink: one subscriber's tie to one event, and the route to that subscriber. */
#ifndef _TM_SINK_H
#define _TM_SINK_H

#include <linux/list.h>
#include <linux/percpu.h>
#include <tracemark/internal/ring.h>
#include <tracemark/internal/route.h>

#include "filter.h"

/*
 * Once writers can see it, only its links, its routes and followed change. They do
 * so a word at a time, and any mixture of old and new is right.
 */
struct tm_sink {
	struct tm_route route; /* to this sink alone */
	struct hlist_node by_event;
	/* The subscriber's part: it takes a hit that has passed every test. */
	tm_write_t *take;
	/* Optional: a take that needs no payload, only the TSC at the hit */
	void (*take_time)(const struct tm_sink *sink, u64 counter);

	/* A channel's, if store.c can write its records */
	struct tm_ring *__percpu *rings;
	u16 id;
	u16 context_size;
	u32 contexts; /* TM_CONTEXT_* */

	struct tm_tally *tally; /* a table's; it is freed with the sink */

	/* The first of an event's several sinks has the route to them all. */
	struct tm_route to_all;
	const struct tm_sink *partner; /* the second, if they make a pair */
	const struct tm_sink *timer; /* the second, if it has take_time */

	const struct tm_descriptor *descriptor; /* its type's */
	struct tm_input keys[2]; /* a trigger's */
	struct tm_filter filter;
	struct tm_pair *pair; /* takes the filter's place for a whole call */
	const unsigned long *followed; /* if it has tasks; else the screen's */

	struct tm_subscriber *subscriber;
	struct tm_type *type;
	struct tm_event *event;
	struct list_head by_subscriber;
	u64 missed_before;

	unsigned int nr_tasks;
	struct tm_input tasks[]; /* the fields that name a task */
};

static __always_inline const struct tm_sink *tm_sink_of(
	const struct tm_route *route)
{
	return container_of(route, struct tm_sink, route);
}

/* A writer on this CPU is reading the kernel's clock, which can fire events. */
DECLARE_PER_CPU(bool, tm_in_clock);

/* The take that serves any sink in any circumstances: see emit.c. */
tm_write_t tm_deliver;

#endif /* _TM_SINK_H */
