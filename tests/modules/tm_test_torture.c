// SPDX-License-Identifier: GPL-2.0-only
/*
 * Numbered, checksummed markers from task, softirq, interrupt and NMI context,
 * on every CPU at once.
 *
 * Writing N to the parameter "bursts" has each CPU make N more bursts; 0 stops
 * them, and returns when the last marker is written. Reading it gives the bursts
 * left, the markers so far, and how many of each context interrupted another.
 */
#include <linux/cpu.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/smpboot.h>
#include <asm/apic.h>
#include <asm/nmi.h>
#include <tracemark/marker.h>

#define BURST 1000
#define PERIOD (HZ / 20)

enum context {
	TASK,
	SOFTIRQ,
	HARDIRQ,
	NMI,
	CONTEXTS
};

struct source {
	u32 next[CONTEXTS];
	u32 nested[CONTEXTS];
	int depth;
	int bursts;
	struct rnd_state random;
	struct hrtimer soft, hard;
};

static DEFINE_PER_CPU(struct source, sources);
static DEFINE_PER_CPU(struct task_struct *, threads);
static bool running;
static unsigned long seed;
module_param(seed, ulong, 0444);

static void emit(enum context context)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz012345";
	u32 cpu = get_cpu(), n, check;
	struct source *source = this_cpu_ptr(&sources);

	if (READ_ONCE(running)) {
		n = source->next[context]++;
		check = (n + (cpu * CONTEXTS + context) * 0x1000000) *
			2654435761U;
		source->nested[context] +=
			this_cpu_inc_return(sources.depth) > 1;
		if (n % 8)
			MARK(fixed, "cpu %u context %u n %u check %u", cpu,
			     context, n, check);
		else
			MARK(text, "cpu %u context %u n %u check %u text %s",
			     cpu, context, n, check, letters + (check >> 27));
		this_cpu_dec(sources.depth);
	}
	put_cpu();
}

/* Some interruptions are long enough to fill a small packet. */
static void emit_some(enum context context)
{
	unsigned int count = raw_cpu_read(sources.next[context]) % 61 ? 1 : 200;

	while (count--)
		emit(context);
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	emit_some(NMI);
	return NMI_HANDLED;
}

static enum hrtimer_restart on_soft_timer(struct hrtimer *timer)
{
	emit_some(SOFTIRQ);
	hrtimer_forward_now(timer, 370 * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static enum hrtimer_restart on_hard_timer(struct hrtimer *timer)
{
	struct source *source = container_of(timer, struct source, hard);
	u32 random = prandom_u32_state(&source->random);

	if (random & 1)
		apic->send_IPI_mask(cpu_online_mask, NMI_VECTOR);
	emit_some(HARDIRQ);
	hrtimer_forward_now(timer, 100 * NSEC_PER_USEC + (random >> 15));
	return HRTIMER_RESTART;
}

static int has_bursts(unsigned int cpu)
{
	return READ_ONCE(per_cpu(sources, cpu).bursts) > 0;
}

static void make_burst(unsigned int cpu)
{
	struct source *source = per_cpu_ptr(&sources, cpu);
	int i;

	/* All CPUs start together, so that NMIs find them writing. */
	schedule_timeout_idle(PERIOD - jiffies % PERIOD);
	hrtimer_start(&source->soft, 60 * NSEC_PER_USEC,
		      HRTIMER_MODE_REL_PINNED_SOFT);
	hrtimer_start(&source->hard, 30 * NSEC_PER_USEC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	for (i = 0; i < BURST; i++)
		emit(TASK);
	hrtimer_cancel(&source->hard);
	hrtimer_cancel(&source->soft);
	this_cpu_dec(sources.bursts);
}

static struct smp_hotplug_thread hotplug_thread = {
	.store = &threads,
	.thread_should_run = has_bursts,
	.thread_fn = make_burst,
	.thread_comm = "tm_torture/%u",
};

static int set_bursts(const char *text, const struct kernel_param *param)
{
	int bursts, cpu, err = kstrtoint(text, 0, &bursts);

	if (err)
		return err;
	WRITE_ONCE(running, bursts > 0);
	cpus_read_lock();
	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu(sources, cpu).bursts, bursts);
	for_each_online_cpu(cpu)
		if (per_cpu(threads, cpu))
			wake_up_process(per_cpu(threads, cpu));
	cpus_read_unlock();
	if (!bursts)
		synchronize_rcu();
	return 0;
}

static int get_bursts(char *text, const struct kernel_param *param)
{
	u64 total = 0, nested[CONTEXTS] = {};
	int left = 0, cpu, context;

	for_each_possible_cpu(cpu) {
		const struct source *source = per_cpu_ptr(&sources, cpu);

		if (cpu_online(cpu))
			left = max(left, READ_ONCE(source->bursts));
		for (context = 0; context < CONTEXTS; context++) {
			total += source->next[context];
			nested[context] += source->nested[context];
		}
	}
	return sysfs_emit(text, "%d %llu %llu %llu %llu\n", left, total,
			  nested[SOFTIRQ], nested[HARDIRQ], nested[NMI]);
}

static const struct kernel_param_ops bursts_ops = {
	.set = set_bursts,
	.get = get_bursts,
};
module_param_cb(bursts, &bursts_ops, NULL, 0644);

static int __init torture_init(void)
{
	int cpu, err;

	for_each_possible_cpu(cpu) {
		struct source *source = per_cpu_ptr(&sources, cpu);

		prandom_seed_state(&source->random, seed + cpu);
		hrtimer_setup(&source->soft, on_soft_timer, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_SOFT);
		hrtimer_setup(&source->hard, on_hard_timer, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
	}
	err = register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);
	if (err)
		return err;
	err = smpboot_register_percpu_thread(&hotplug_thread);
	if (err)
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	return err;
}
module_init(torture_init);

static void __exit torture_exit(void)
{
	int cpu;

	/* Some kernels warn of stopping such a thread unless it is parked. */
	cpus_read_lock();
	for_each_online_cpu(cpu)
		kthread_park(per_cpu(threads, cpu));
	cpus_read_unlock();
	smpboot_unregister_percpu_thread(&hotplug_thread);
	/* A CPU takes the last NMI before it takes this interrupt. */
	kick_all_cpus_sync();
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
module_exit(torture_exit);

MODULE_DESCRIPTION("Markers from every context, for Tracemark's torture test");
MODULE_LICENSE("GPL");
