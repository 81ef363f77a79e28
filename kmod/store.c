// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each function here is the ring's fast path with no more added than one kind of
 * channel needs. Whatever that path turns down goes to tm_deliver().
 */
#include <linux/timekeeping.h>
#include <tracemark/internal/copy.h>

#include "context.h"
#include "ring.h"
#include "store.h"

/* What tracectl record adds, to name the tasks of a command */
#define TASK_CONTEXTS (TM_CONTEXT_TID | TM_CONTEXT_COMM)

/* In place of a constant set of contexts: whichever the sink has */
#define ITS_CONTEXTS (~0U)

static __always_inline size_t context_size(const struct tm_sink *sink,
					   const u32 contexts)
{
	return contexts == ITS_CONTEXTS ? sink->context_size :
					  tm_context_fixed_size(contexts);
}

static __always_inline void fill(const struct tm_sink *sink, const u32 contexts,
				 void *at, const void *payload, size_t size)
{
	at = tm_context_put_fixed(
		at, contexts == ITS_CONTEXTS ? sink->contexts : contexts);
	tm_copy(at, payload, size);
}

static __always_inline bool try_reserve(const struct tm_sink *sink,
					const u32 contexts, size_t size,
					struct tm_slot *slot)
{
	return tm_ring_try_reserve(raw_cpu_read(*sink->rings), &sink->id,
				   context_size(sink, contexts) + size, slot);
}

static __always_inline void store(const struct tm_route *route,
				  const u32 contexts, const void *payload,
				  size_t size)
{
	const struct tm_sink *sink = tm_sink_of(route);
	struct tm_slot slot;

	if (unlikely(!try_reserve(sink, contexts, size, &slot)))
		return tm_deliver(route, payload, size);
	fill(sink, contexts, slot.payload, payload, size);
	tm_ring_commit(&slot);
}

static __always_inline void store_timed(const struct tm_route *route,
					const u32 contexts, const void *payload,
					size_t size)
{
	const struct tm_sink *sink = tm_sink_of(route);
	struct tm_slot slot;
	u64 now;

	/* Only tm_deliver() can cut a cycle short. */
	if (unlikely(raw_cpu_read(tm_in_clock)))
		return tm_deliver(route, payload, size);
	raw_cpu_write(tm_in_clock, true);
	now = ktime_get_boot_fast_ns();
	raw_cpu_write(tm_in_clock, false);

	if (unlikely(!tm_ring_try_reserve_at(
		    raw_cpu_read(*sink->rings), now, &sink->id,
		    context_size(sink, contexts) + size, &slot)))
		return tm_deliver(route, payload, size);
	fill(sink, contexts, slot.payload, payload, size);
	tm_ring_commit(&slot);
}

static noinline void store_apart(const struct tm_sink *first,
				 const void *payload, size_t size,
				 const struct tm_sink *second)
{
	first->take(&first->route, payload, size);
	second->take(&second->route, payload, size);
}

/* Two records for one reading of the clock, which is most of a write's time */
static __always_inline void store_both(const struct tm_sink *first,
				       const struct tm_sink *second,
				       const u32 contexts, const void *payload,
				       size_t size)
{
	struct tm_ring *ring = raw_cpu_read(*second->rings);
	unsigned long start = tm_ring_position(ring);
	struct tm_slot slot, other;

	if (unlikely(!try_reserve(first, contexts, size, &slot)))
		return store_apart(first, payload, size, second);
	if (unlikely(!tm_ring_try_reserve_beside(
		    ring, start, &slot, &second->id,
		    context_size(second, contexts) + size, &other))) {
		fill(first, contexts, slot.payload, payload, size);
		tm_ring_commit(&slot);
		return tm_deliver(&second->route, payload, size);
	}
	fill(first, contexts, slot.payload, payload, size);
	fill(second, contexts, other.payload, payload, size);
	tm_ring_commit(&slot);
	tm_ring_commit(&other);
}

static noinline void store_both_bare(const struct tm_sink *first,
				     const void *payload, size_t size,
				     const struct tm_sink *second)
{
	store_both(first, second, 0, payload, size);
}

static noinline void store_both_with_contexts(const struct tm_sink *first,
					      const void *payload, size_t size,
					      const struct tm_sink *second)
{
	store_both(first, second, ITS_CONTEXTS, payload, size);
}

void tm_store_pair(const struct tm_route *route, const void *payload,
		   size_t size)
{
	const struct tm_sink *first =
		container_of(route, typeof(*first), to_all);
	const struct tm_sink *second = READ_ONCE(first->partner);
	const struct task_struct *task = current;

	if (!tm_route_admits(&first->route, task)) {
		if (tm_route_admits(&second->route, task))
			second->take(&second->route, payload, size);
	} else if (!tm_route_admits(&second->route, task)) {
		first->take(&first->route, payload, size);
	} else if (first->contexts | second->contexts) {
		store_both_with_contexts(first, payload, size, second);
	} else {
		store_both_bare(first, payload, size, second);
	}
}

/* A latency trigger gets the time of the record, and need not read its own. */
void tm_store_and_time(const struct tm_route *route, const void *payload,
		       size_t size)
{
	const struct tm_sink *first =
		container_of(route, typeof(*first), to_all);
	const struct tm_sink *timer = READ_ONCE(first->timer);
	const struct task_struct *task = current;
	struct tm_slot slot;
	u64 counter;

	if (!tm_route_admits(&timer->route, task)) {
		if (tm_route_admits(&first->route, task))
			first->take(&first->route, payload, size);
		return;
	}
	if (!tm_route_admits(&first->route, task))
		return timer->take(&timer->route, payload, size);
	if (unlikely(!try_reserve(first, 0, size, &slot)))
		return store_apart(first, payload, size, timer);
	counter = tm_ring_counter(&slot);
	fill(first, 0, slot.payload, payload, size);
	tm_ring_commit(&slot);
	timer->take_time(timer, counter);
}

#define DEFINE_STORE(name, how, contexts)                                   \
	static void name(const struct tm_route *route, const void *payload, \
			 size_t size)                                       \
	{                                                                   \
		how(route, contexts, payload, size);                        \
	}

DEFINE_STORE(store_bare, store, 0)
DEFINE_STORE(store_with_task, store, TASK_CONTEXTS)
DEFINE_STORE(store_with_contexts, store, ITS_CONTEXTS)
DEFINE_STORE(store_timed_bare, store_timed, 0)
DEFINE_STORE(store_timed_with_contexts, store_timed, ITS_CONTEXTS)

tm_write_t *tm_store_for(const struct tm_sink *sink, enum tm_clock_kind clock)
{
	if (clock == TM_CLOCK_MONOTONIC)
		return sink->contexts ? store_timed_with_contexts :
					store_timed_bare;
	if (sink->contexts == TASK_CONTEXTS)
		return store_with_task;
	return sink->contexts ? store_with_contexts : store_bare;
}
