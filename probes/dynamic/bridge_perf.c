// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the bridge's perf counter on each online CPU. They count an anchor: an
 * event that never fires, and that nobody else can list, enable or count.
 */
#undef pr_fmt
#define pr_fmt(fmt) "tracemark: " fmt

#include <linux/completion.h>
#include <linux/module.h>
#include <linux/workqueue.h>
#include <tracemark/internal/hotplug.h>

#include "bridge.h"

struct bridge_cpu {
	struct perf_event *counter;
	struct work_struct renewal; /* the only writer of counter */
	struct completion renewed;
	unsigned int cpu;
};

static DEFINE_PER_CPU(struct bridge_cpu, bridge_cpus);

static int anchor_register(struct trace_event_call *call,
			   enum trace_reg request, void *data)
{
	return 0;
}

static int anchor_permit(struct trace_event_call *call,
			 struct perf_event *event)
{
	return event->overflow_handler == bridge_deliver ? 0 : -EPERM;
}

static struct trace_event_fields anchor_fields[1];
static struct trace_event_functions anchor_functions;

static struct trace_event_class anchor_class = {
	.system = "tracemark_bridge",
	.reg = anchor_register,
	.fields_array = anchor_fields,
	.fields = LIST_HEAD_INIT(anchor_class.fields),
	.raw_init = trace_event_raw_init,
};

static struct trace_event_call anchor = {
	.class = &anchor_class,
	.name = "anchor",
	.event.funcs = &anchor_functions,
	.print_fmt = "\"\"",
	.flags = TRACE_EVENT_FL_IGNORE_ENABLE,
	.perf_perm = anchor_permit,
};

static struct trace_event_call *anchor_entry __used
	__section("_ftrace_events") = &anchor;

/*
 * A counter holds the module of its event, which is this one. We give that
 * reference up meanwhile, or the module could never be unloaded.
 */
static struct perf_event *open_counter(unsigned int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = anchor.event.type,
		.sample_period = 1,
		/* Without PERIOD, an event with a weight repeats as often. */
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD,
		.pinned = 1,
	};
	struct perf_event *counter = perf_event_create_kernel_counter(
		&attr, cpu, NULL, bridge_deliver, NULL);

	if (!IS_ERR(counter))
		module_put(THIS_MODULE);
	return counter;
}

static void close_counter(struct perf_event *counter)
{
	if (!counter)
		return;
	__module_get(THIS_MODULE);
	perf_event_release_kernel(counter);
}

/*
 * Perf takes a counter off a CPU that goes offline, for good. The old one is
 * closed last, since the anchor's lists last only while it has a counter.
 */
static void renew_counter(struct work_struct *work)
{
	struct bridge_cpu *self =
		container_of(work, struct bridge_cpu, renewal);
	struct perf_event *counter;

	if (self->counter)
		perf_event_disable(self->counter);
	counter = open_counter(self->cpu);
	if (!IS_ERR(counter)) {
		swap(counter, self->counter);
		close_counter(counter);
	} else if (cpu_online(self->cpu) && module_is_live(THIS_MODULE)) {
		pr_warn("CPU %u will record no bridged events: error %ld\n",
			self->cpu, PTR_ERR(counter));
	}
	complete(&self->renewed);
}

/*
 * Opening a counter takes a mutex whose holder may be waiting for this very
 * hotplug operation. So a worker does it, and we wait for it, but not for ever.
 */
static void cpu_arrived(struct tm_hotplug *hotplug, unsigned int cpu)
{
	struct bridge_cpu *self = per_cpu_ptr(&bridge_cpus, cpu);

	reinit_completion(&self->renewed);
	queue_work(system_dfl_wq, &self->renewal);
	wait_for_completion_timeout(&self->renewed, HZ);
}

static struct tm_hotplug hotplug = { .online = cpu_arrived };

struct hlist_head __percpu *bridge_perf_lists(void)
{
	return anchor.perf_events;
}

int bridge_perf_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct bridge_cpu *self = per_cpu_ptr(&bridge_cpus, cpu);

		self->cpu = cpu;
		INIT_WORK(&self->renewal, renew_counter);
		init_completion(&self->renewed);
	}
	tm_hotplug_add(&hotplug);
	for_each_online_cpu(cpu) {
		struct work_struct *renewal =
			&per_cpu_ptr(&bridge_cpus, cpu)->renewal;

		queue_work(system_dfl_wq, renewal);
		flush_work(renewal);
	}
	if (bridge_perf_lists())
		return 0;
	bridge_perf_exit();
	return -ENODEV;
}

void bridge_perf_exit(void)
{
	unsigned int cpu;

	tm_hotplug_remove(&hotplug);
	for_each_possible_cpu(cpu) {
		struct bridge_cpu *self = per_cpu_ptr(&bridge_cpus, cpu);

		cancel_work_sync(&self->renewal);
		close_counter(self->counter);
	}
}
