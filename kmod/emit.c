// SPDX-License-Identifier: GPL-2.0-only
/*
 * The write path's general parts: payloads that are built in scratch memory, and
 * the delivery that serves whatever a quicker one cannot. route.c has the map.
 * All of it runs in any context, with preemption off.
 */
#include <linux/cpu.h>
#include <linux/export.h>
#include <linux/mm.h>
#include <linux/rculist.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <tracemark/internal/hotplug.h>

#include "emit.h"
#include "session.h"
#include "subscriber.h"

#define SCRATCH_SIZE SZ_64K

/*
 * Delivering an event can fire another: a wake-up, a fault, a probed function.
 * That is fine, but for a cycle, which this cuts short.
 */
#define MAX_DEPTH 3

/* Nested writers restore all of this before they return. */
struct writer {
	void *scratch; /* used as a stack */
	unsigned int used;
	u8 depth[4]; /* by interrupt_context_level() */
};

static DEFINE_PER_CPU(struct writer, writer);
DEFINE_PER_CPU(bool, tm_in_clock);

struct tm_ring tm_no_ring __read_mostly;
DEFINE_PER_CPU(struct tm_ring *, tm_no_rings);
EXPORT_PER_CPU_SYMBOL_GPL(tm_no_rings);

pid_t tm_daemon_tgid __read_mostly = -1;
EXPORT_SYMBOL_GPL(tm_daemon_tgid);

#define for_each_sink(sink, event) \
	hlist_for_each_entry_rcu_notrace(sink, &(event)->sinks, by_event)

static void lose(const struct tm_sink *sink)
{
	if (sink->subscriber->ops->lose)
		sink->subscriber->ops->lose(sink);
}

void tm_deliver(const struct tm_route *route, const void *payload, size_t size)
{
	u8 *depth = &raw_cpu_ptr(&writer)->depth[interrupt_context_level()];
	const struct tm_sink *sink = tm_sink_of(route);
	const struct tm_hit hit = { sink->descriptor, payload, size };

	if (unlikely(*depth >= MAX_DEPTH))
		return lose(sink);
	++*depth;
	barrier();
	sink->subscriber->ops->deliver(sink, &hit);
	barrier();
	--*depth;
}

static bool is_daemons_call(const struct tm_event *event)
{
	return event->flags & TM_EVENT_SYSCALL && tm_in_daemon(current);
}

static bool admits(const struct tm_sink *sink)
{
	if (is_daemons_call(sink->event) &&
	    !(sink->subscriber->session->flags & TM_SESSION_ALL_CALLS))
		return false;
	return tm_route_admits(&sink->route, current);
}

static noinline void emit_daemons_call(const struct tm_event *event,
				       const void *payload, size_t size)
{
	const struct tm_sink *sink;

	for_each_sink(sink, event)
		if (admits(sink))
			tm_route_write(&sink->route, payload, size);
}

static __always_inline void emit(const struct tm_event *event,
				 const void *payload, size_t size)
{
	const struct tm_route *route;

	if (unlikely(is_daemons_call(event)))
		emit_daemons_call(event, payload, size);
	else if (tm_admit(event, &route))
		tm_route_write(route, payload, size);
}

void tm_emit(const struct tm_event *event, const void *payload,
	     unsigned int size)
{
	emit(event, payload, size);
}
EXPORT_SYMBOL_GPL(tm_emit);

/* With no payload to filter, it counts for all who might have wanted it. */
void tm_lose(const struct tm_event *event)
{
	const struct tm_sink *sink;

	for_each_sink(sink, event)
		if (admits(sink))
			lose(sink);
}
EXPORT_SYMBOL_GPL(tm_lose);

static __always_inline void *take_scratch(unsigned int size)
{
	unsigned int used = raw_cpu_read(writer.used);
	void *scratch;

	if (unlikely(used + size > SCRATCH_SIZE - sizeof(long)))
		return NULL;
	raw_cpu_write(writer.used, used + ALIGN(size, 8));
	barrier();
	scratch = raw_cpu_read(writer.scratch) + used;
	if (!scratch)
		__builtin_unreachable();
	return scratch;
}

void *tm_scratch_take(unsigned int size)
{
	return take_scratch(size);
}

void tm_scratch_return(void *scratch)
{
	unsigned int used = scratch - raw_cpu_read(writer.scratch);

	barrier();
	raw_cpu_write(writer.used, used);
}

void *tm_stage(const struct tm_event *event, unsigned int max_size)
{
	const struct tm_route *route;
	void *scratch;

	if (!tm_admit(event, &route))
		return NULL;
	scratch = likely(max_size <= TM_MAX_PAYLOAD) ? take_scratch(max_size) :
						       NULL;
	if (unlikely(!scratch))
		tm_lose(event);
	return scratch;
}
EXPORT_SYMBOL_GPL(tm_stage);

void tm_submit(const struct tm_event *event, void *payload, unsigned int size)
{
	unsigned int used = payload - raw_cpu_read(writer.scratch);

	emit(event, payload, size);
	barrier();
	raw_cpu_write(writer.used, used);
}
EXPORT_SYMBOL_GPL(tm_submit);

/* Takes back what a task held when an oops killed it. Context: A task. */
void tm_emit_repair(void)
{
	struct writer *self = raw_cpu_ptr(&writer);

	if (self->scratch)
		WRITE_ONCE(self->used, 0);
	WRITE_ONCE(self->depth[0], 0);
	raw_cpu_write(tm_in_clock, false);
}

/* Until a CPU has its scratch memory, that counts as full. */
static int give_scratch(unsigned int cpu)
{
	struct writer *its = per_cpu_ptr(&writer, cpu);

	if (!its->scratch)
		its->scratch = kvzalloc_node(SCRATCH_SIZE, GFP_KERNEL,
					     cpu_to_node(cpu));
	its->used = its->scratch ? 0 : SCRATCH_SIZE;
	return its->scratch ? 0 : -ENOMEM;
}

static void cpu_coming(struct tm_hotplug *hotplug, unsigned int cpu)
{
	if (give_scratch(cpu))
		pr_warn("no scratch memory for CPU %u; some of its events count as lost\n",
			cpu);
}

static struct tm_hotplug hotplug = { .prepare = cpu_coming };

int tm_emit_init(void)
{
	int cpu, err = 0;

	/* The loader does not relocate a module's per-CPU data. */
	for_each_possible_cpu(cpu)
		per_cpu(tm_no_rings, cpu) = &tm_no_ring;
	tm_hotplug_add(&hotplug);
	cpus_read_lock();
	for_each_online_cpu(cpu)
		err = err ?: give_scratch(cpu);
	cpus_read_unlock();
	if (err)
		tm_emit_exit();
	return err;
}

void tm_emit_exit(void)
{
	int cpu;

	tm_hotplug_remove(&hotplug);
	for_each_possible_cpu(cpu)
		kvfree(per_cpu(writer, cpu).scratch);
}
