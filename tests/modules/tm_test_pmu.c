// SPDX-License-Identifier: GPL-2.0-only
/*
 * A PMU for machines that have none. Like x86's, it fires an event, as
 * msr:rdpmc does, inside the loop in which it updates a count. Where the real
 * loop would spin for ever, this one gives up and counts that in "spins".
 *
 * Writing to "overflow" updates this CPU's counter in an NMI, and to "restart"
 * stops and starts it, as perf does.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <asm/apic.h>
#include <asm/nmi.h>
#include <tracemark/marker.h>

#define MAX_TRIES 8

static DEFINE_PER_CPU(struct perf_event *, active);
static DEFINE_PER_CPU(local64_t, hardware);
static bool nmi_due;
static unsigned int spins;
module_param(spins, uint, 0444);

static void update(struct perf_event *event)
{
	unsigned int tries = 0;
	s64 before, now;

	do {
		if (tries++ == MAX_TRIES) {
			spins++;
			return;
		}
		before = local64_read(&event->hw.prev_count);
		now = local64_inc_return(this_cpu_ptr(&hardware));
		MARK(rdpmc, "");
	} while (local64_cmpxchg(&event->hw.prev_count, before, now) != before);
	local64_add(now - before, &event->count);
}

static void start(struct perf_event *event, int flags)
{
	event->hw.state = 0;
}

static void stop(struct perf_event *event, int flags)
{
	event->hw.state |= PERF_HES_STOPPED;
	update(event);
}

static int add(struct perf_event *event, int flags)
{
	this_cpu_write(active, event);
	start(event, flags);
	return 0;
}

static void del(struct perf_event *event, int flags)
{
	stop(event, flags);
	this_cpu_write(active, NULL);
}

static int event_init(struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE ? 0 : -ENOENT;
}

static struct pmu pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_invalid_context,
	.event_init = event_init,
	.add = add,
	.del = del,
	.start = start,
	.stop = stop,
	.read = update,
};

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!READ_ONCE(nmi_due))
		return NMI_DONE;
	update(this_cpu_read(active));
	WRITE_ONCE(nmi_due, false);
	return NMI_HANDLED;
}

static int overflow(const char *text, const struct kernel_param *param)
{
	int cpu = get_cpu();

	if (this_cpu_read(active)) {
		WRITE_ONCE(nmi_due, true);
		apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	}
	while (READ_ONCE(nmi_due))
		cpu_relax();
	put_cpu();
	return 0;
}
module_param_call(overflow, overflow, NULL, NULL, 0200);

static int restart(const char *text, const struct kernel_param *param)
{
	struct perf_event *event;

	local_irq_disable();
	event = this_cpu_read(active);
	if (event) {
		stop(event, PERF_EF_UPDATE);
		start(event, 0);
	}
	local_irq_enable();
	return 0;
}
module_param_call(restart, restart, NULL, NULL, 0200);

static int __init test_pmu_init(void)
{
	int err = perf_pmu_register(&pmu, KBUILD_MODNAME, PERF_TYPE_RAW);

	if (err)
		return err;
	err = register_nmi_handler(NMI_LOCAL, handle_nmi, 0, KBUILD_MODNAME);
	if (err)
		perf_pmu_unregister(&pmu);
	return err;
}
module_init(test_pmu_init);

static void __exit test_pmu_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	perf_pmu_unregister(&pmu);
}
module_exit(test_pmu_exit);

MODULE_DESCRIPTION("A PMU whose reads fire an event, for Tracemark's tests");
MODULE_LICENSE("GPL");
