// SPDX-License-Identifier: GPL-2.0-only
/*
 * Per-CPU perf counters. A counter dies with its CPU, and cannot be made inside
 * a hotplug callback, so a work item replaces it once the CPU is back.
 */
#include <linux/slab.h>
#include <tracemark/internal/counter.h>
#include <tracemark/internal/hotplug.h>
#include <tracemark/internal/source.h>

#include "counter.h"

struct tm_counter {
	struct perf_event *__percpu *events;
	struct perf_event_attr attr;
	perf_overflow_handler_t handler;
	void *data; /* the handler's */
	struct tm_hotplug hotplug;
	struct work_struct revive;
};

static DEFINE_PER_CPU(bool, updating);

/*
 * This CPU's count; for an event that an update fires, the count before it.
 *
 * Context: Any, with preemption disabled.
 */
u64 tm_counter_read(const struct tm_counter *counter)
{
	struct perf_event *event = raw_cpu_read(*counter->events);
	unsigned long flags;

	if (!event)
		return 0;
	raw_local_irq_save(flags);
	if (!raw_cpu_read(updating)) {
		raw_cpu_write(updating, true);
		barrier();
		tm_counter_update(event);
		barrier();
		raw_cpu_write(updating, false);
	}
	raw_local_irq_restore(flags);
	return local64_read(&event->count);
}

static int count_on(struct tm_counter *counter, int cpu)
{
	struct perf_event **slot = per_cpu_ptr(counter->events, cpu);
	struct perf_event *event, *dead = *slot;

	if (dead && READ_ONCE(dead->state) > PERF_EVENT_STATE_OFF)
		return 0;
	event = perf_event_create_kernel_counter(
		&counter->attr, cpu, NULL, counter->handler, counter->data);
	if (IS_ERR(event))
		return cpu_online(cpu) ? PTR_ERR(event) : 0;

	if (dead)
		local64_add(local64_read(&dead->count), &event->count);
	/* Pairs with the dependent reads in tm_counter_read(). */
	smp_store_release(slot, event);
	if (dead) {
		tm_synchronize();
		perf_event_release_kernel(dead);
	}
	/* A pinned counter for which the PMU has no room is born in error. */
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR ? -EBUSY : 0;
}

static int count_everywhere(struct tm_counter *counter)
{
	int cpu, err = 0;

	for_each_online_cpu(cpu)
		err = count_on(counter, cpu) ?: err;
	return err;
}

static void revive(struct work_struct *work)
{
	struct tm_counter *counter =
		container_of(work, typeof(*counter), revive);
	int err = count_everywhere(counter);

	if (err)
		pr_warn("a counter stands still on a CPU that came online: %pe\n",
			ERR_PTR(err));
}

static void cpu_came(struct tm_hotplug *hotplug, unsigned int cpu)
{
	queue_work(system_dfl_wq,
		   &container_of(hotplug, struct tm_counter, hotplug)->revive);
}

static void release(struct tm_counter *counter)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (*per_cpu_ptr(counter->events, cpu))
			perf_event_release_kernel(
				*per_cpu_ptr(counter->events, cpu));
	free_percpu(counter->events);
	kfree(counter);
}

struct tm_counter *tm_counter_open(const struct perf_event_attr *attr,
				   perf_overflow_handler_t handler, void *data)
{
	struct tm_counter *counter;
	int err;

	counter = kzalloc(sizeof(*counter), GFP_KERNEL);
	if (!counter)
		return ERR_PTR(-ENOMEM);
	counter->events = alloc_percpu(struct perf_event *);
	if (!counter->events) {
		kfree(counter);
		return ERR_PTR(-ENOMEM);
	}
	counter->attr = *attr;
	counter->attr.size = sizeof(counter->attr);
	counter->attr.pinned = 1;
	counter->handler = handler;
	counter->data = data;
	INIT_WORK(&counter->revive, revive);

	err = count_everywhere(counter);
	if (err) {
		release(counter);
		return ERR_PTR(err);
	}
	counter->hotplug.online = cpu_came;
	tm_hotplug_add(&counter->hotplug);
	/* For a CPU that came in between */
	queue_work(system_dfl_wq, &counter->revive);
	return counter;
}

struct tm_counter *tm_counter_create(const struct tm_counter_spec *spec)
{
	const struct perf_event_attr attr = { .type = spec->type,
					      .config = spec->config };

	/* Other types need more attributes, or count events of their own. */
	if (spec->type != PERF_TYPE_HARDWARE &&
	    spec->type != PERF_TYPE_SOFTWARE &&
	    spec->type != PERF_TYPE_HW_CACHE && spec->type != PERF_TYPE_RAW)
		return ERR_PTR(-EOPNOTSUPP);
	return tm_counter_open(&attr, NULL, NULL);
}

/* No writer can reach it any more. */
void tm_counter_destroy(struct tm_counter *counter)
{
	tm_hotplug_remove(&counter->hotplug);
	cancel_work_sync(&counter->revive);
	release(counter);
}
