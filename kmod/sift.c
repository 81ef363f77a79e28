// SPDX-License-Identifier: GPL-2.0-only
/* Deciding by its payload whether a sink wants a hit. route.c has the map. */
#include <linux/threads.h>

#include "sift.h"
#include "subscriber.h"

static void sift_fields(const struct tm_route *route, const void *payload,
			size_t size)
{
	const struct tm_sink *sink = tm_sink_of(route);

	if (tm_checks_pass(&sink->filter.fields, payload))
		sink->take(route, payload, size);
}

static bool names_followed_task(const struct tm_sink *sink,
				const unsigned long *followed,
				const struct tm_hit *hit, bool *names_idle)
{
	bool found = false;
	struct tm_number tid;
	unsigned int i;

	for (i = 0; i < sink->nr_tasks; i++) {
		if (!tm_input_number(&sink->tasks[i], hit, &tid))
			continue;
		found |= tid.bits < PID_MAX_LIMIT &&
			 test_bit(tid.bits, followed);
		*names_idle |= !tid.bits;
	}
	return found;
}

static noinline void sift(const struct tm_route *route, const void *payload,
			  size_t size)
{
	const struct tm_sink *sink = tm_sink_of(route);
	const unsigned long *followed = READ_ONCE(sink->followed);
	const struct tm_hit hit = { sink->descriptor, payload, size };
	bool stranger = followed && !test_bit(current->tgid, followed);
	bool names_idle = false;

	if (stranger && !names_followed_task(sink, followed, &hit, &names_idle))
		return;
	if ((sink->filter.tests && !tm_filter_accepts(&sink->filter, &hit)) ||
	    !tm_checks_pass(&sink->filter.fields, payload))
		return;
	/* A switch from an idle task says all that there is to say of it. */
	if (stranger && !(names_idle && !current->tgid) &&
	    sink->subscriber->ops->introduce)
		sink->subscriber->ops->introduce(sink);
	sink->take(route, payload, size);
}

/* For a sink with no filter: the followed tasks' own hits need no sifting. */
static void sift_strangers(const struct tm_route *route, const void *payload,
			   size_t size)
{
	const struct tm_sink *sink = tm_sink_of(route);

	if (test_bit(current->tgid, READ_ONCE(sink->followed)))
		sink->take(route, payload, size);
	else
		sift(route, payload, size);
}

void tm_write_each(const struct tm_route *route, const void *payload,
		   size_t size)
{
	const struct tm_sink *sink = container_of(route, typeof(*sink), to_all);
	const struct hlist_node *node = &sink->by_event;
	const struct task_struct *task = current;

	/* A sink that has left the list still leads back into it. */
	do {
		sink = container_of(node, typeof(*sink), by_event);
		if (tm_route_admits(&sink->route, task))
			tm_route_write(&sink->route, payload, size);
		node = READ_ONCE(node->next);
	} while (node);
}

tm_write_t *tm_sift_for(const struct tm_sink *sink)
{
	if (sink->filter.tests)
		return sift;
	if (sink->filter.fields.count)
		return sink->followed ? sift : sift_fields;
	return sink->followed ? sift_strangers : sink->take;
}
