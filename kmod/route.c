// SPDX-License-Identifier: GPL-2.0-only
/*
 * The way of a hit, and the choice of the shortest that an event's sinks allow.
 *
 *	probe --+-----------------------------------------> one bare channel
 *		|
 *		+- screen -+------------+- take ----------> one sink
 *		|          +- sift -----+
 *		|
 *		+- to_all -+- tm_store_pair --------------> two channels
 *			   +- tm_store_and_time ----------> a channel, a latency
 *			   +- tm_write_each --------------> each sink's own route
 *
 * The screen tests the task, and a sift the payload. A take is quick where the
 * subscriber has one, as channels do in store.c, and else it is tm_deliver().
 * For a system call that is filtered as one thing, pair.c stands in for the sift.
 */
#include "clock.h"
#include "follow.h"
#include "pair.h"
#include "route.h"
#include "session.h"
#include "sift.h"
#include "store.h"
#include "subscriber.h"

static void write_nothing(const struct tm_route *route, const void *payload,
			  size_t size)
{
}

static const struct tm_route to_nobody = {
	.write = write_nothing,
	.task = { 1, { { .low = 1 } } },
};

void tm_route_sink(struct tm_sink *sink)
{
	const struct tm_follow *follow = sink->subscriber->session->follow;
	/* A task may leave a cgroup while the entry of its call is held. */
	bool unscreened =
		sink->nr_tasks || (sink->pair && sink->event->entry && follow &&
				   tm_follow_is_by_cgroup(follow));
	const unsigned long **bits =
		unscreened ? &sink->followed : &sink->route.processes;
	tm_write_t *write;

	if (follow)
		/* Pairs with the dependent reads of the bits. */
		smp_store_release(bits, tm_follow_bits(follow));
	write = sink->pair ? sink->pair->write : tm_sift_for(sink);
	/* A writer that finds the new function finds what it reads. */
	smp_store_release(&sink->route.write, write);
}

/* A channel by the TSC, that stores all that passes its screen */
static bool is_simple(const struct tm_sink *sink)
{
	return sink->rings && sink->route.write == sink->take &&
	       sink->subscriber->session->clock->kind == TM_CLOCK_TSC;
}

static bool is_bare(const struct tm_sink *sink)
{
	return is_simple(sink) && !sink->contexts && !sink->route.processes &&
	       !sink->route.task.count;
}

static struct tm_sink *sink_at(struct hlist_node *node)
{
	return hlist_entry_safe(node, struct tm_sink, by_event);
}

static const struct tm_route *route_from(struct tm_sink *first)
{
	const struct tm_sink *second = sink_at(first->by_event.next);
	tm_write_t *write = tm_write_each;
	bool two;

	if (!second)
		return &first->route;
	two = !second->by_event.next && is_simple(first);
	if (two && is_simple(second)) {
		/* Pairs with the dependent reads in tm_store_pair(). */
		smp_store_release(&first->partner, second);
		write = tm_store_pair;
	} else if (two && !first->contexts && second->take_time &&
		   second->route.write == second->take) {
		/* Pairs with the dependent reads in tm_store_and_time(). */
		smp_store_release(&first->timer, second);
		write = tm_store_and_time;
	}
	/* A writer that finds the new function finds the second sink. */
	smp_store_release(&first->to_all.write, write);
	return &first->to_all;
}

void tm_route_event(struct tm_event *event)
{
	struct tm_sink *first = sink_at(event->sinks.first);
	bool direct = first && !first->by_event.next && is_bare(first) &&
		      !(event->flags & TM_EVENT_ROUTED);

	/* The log has the descriptor first. Pairs with tm_admit(). */
	smp_store_release(&event->route,
			  first ? route_from(first) : &to_nobody);
	/* Likewise. Pairs with tm_try_reserve(). */
	smp_store_release(&event->rings, direct ? first->rings : &tm_no_rings);
}
