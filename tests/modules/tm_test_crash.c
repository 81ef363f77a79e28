// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes numbered events and then fails, in the way that is named to
 * /sys/kernel/debug/tm_test_crash. Never load it on a machine that matters.
 */
#include <linux/console.h>
#include <linux/debugfs.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <asm/apic.h>
#include <asm/nmi.h>
#include <tracemark/control.h>
#include <tracemark/internal/source.h>
#include <tracemark/marker.h>

static unsigned int steps = 5000;
module_param(steps, uint, 0644);
MODULE_PARM_DESC(steps, "The events before each failure");

static struct dentry *control;
static int *nowhere;
static bool noisy;
static void (*nmi_action)(void);

static void write_steps(const char *how)
{
	unsigned int seq;

	for (seq = 0; seq < steps; seq++)
		MARK(step, "seq %u how %s", seq, how);
}

struct pair {
	u32 seq;
	u32 inverse;
} __packed;

static const struct tm_field_spec pair_fields[] = {
	{ .name = "seq", .kind = TM_FIELD_INT, .size = 4 },
	{ .name = "inverse", .kind = TM_FIELD_INT, .size = 4 },
};

static int pair_enable(struct tm_event *event)
{
	return 0;
}

static void pair_disable(struct tm_event *event)
{
}

static const struct tm_event_ops pair_ops = {
	.enable = pair_enable,
	.disable = pair_disable,
};

static struct tm_event pair_event = {
	.name = KBUILD_MODNAME ":pair",
	.trace_name = KBUILD_MODNAME ":pair",
	.fields = pair_fields,
	.nr_fields = ARRAY_SIZE(pair_fields),
	.source = TM_SOURCE_MARKER,
	.ops = &pair_ops,
};

/*
 * Fails with half of a pair in the ring. Only the fast path writes in place,
 * so one session alone may want the event, by the TSC and with no filter.
 */
static void tear(void (*fail)(void))
{
	struct tm_slot slot;
	struct pair *half;
	u32 seq;

	for (seq = 0; seq < 2 * steps; seq++) {
		struct pair whole = { seq, ~seq };

		if (seq >= steps &&
		    tm_try_reserve(&pair_event, sizeof(*half), &slot)) {
			half = slot.payload;
			WRITE_ONCE(half->seq, seq);
			pr_emerg("tm_test_crash: tearing pair %u\n", seq);
			fail();
		}
		tm_emit(&pair_event, &whole, sizeof(whole));
	}
	pr_emerg("tm_test_crash: the fast path is shut\n");
}

static void do_nothing(void)
{
}

/* KASAN's check would fault first, and the oops would then be of another kind. */
static __no_sanitize_address void do_null(void)
{
	*READ_ONCE(nowhere) = 1;
}

/* Like a slow console: much is traced while each line of an oops goes out. */
static void write_noise(struct console *console, const char *text,
			unsigned int size)
{
	unsigned int i;

	for (i = 0; i < 200 && READ_ONCE(noisy) && oops_in_progress; i++)
		MARK(noise, "");
}

static struct console noise_console = {
	.name = "tm_noise",
	.write = write_noise,
	.flags = CON_ENABLED,
	.index = -1,
};

static void do_noisy_bug(void)
{
	WRITE_ONCE(noisy, true);
	BUG();
}

static void do_warn(void)
{
	WARN(1, "tm_test_crash: a warning\n");
}

static void do_panic(void)
{
	panic("tm_test_crash: in %s", in_hardirq() ? "an interrupt" : "a task");
}

static void report_spin(struct work_struct *work)
{
	pr_emerg("tm_test_crash: spinning\n");
}

/* On PREEMPT_RT, a CPU whose interrupts are off cannot reach the console. */
static void do_spin(void)
{
	static DECLARE_WORK(report, report_spin);

	local_irq_disable();
	schedule_work_on(cpumask_any_but(cpu_online_mask, smp_processor_id()),
			 &report);
	for (;;)
		cpu_relax();
}

static void do_torn_null(void)
{
	tear(do_null);
}

static void do_torn_panic(void)
{
	tear(do_panic);
}

static void do_off(void)
{
	tracemark_off();
}

static void do_on(void)
{
	tracemark_on();
}

static void do_snapshot(void)
{
	tracemark_snapshot();
}

static void panic_in_interrupt(struct irq_work *work)
{
	write_steps("irq_panic");
	do_panic();
}

static struct irq_work panic_work = IRQ_WORK_INIT_HARD(panic_in_interrupt);

static void do_irq_panic(void)
{
	irq_work_queue(&panic_work);
}

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!READ_ONCE(nmi_action))
		return NMI_DONE;
	nmi_action();
	WRITE_ONCE(nmi_action, NULL);
	return NMI_HANDLED;
}

static void run_in_nmi(void (*action)(void))
{
	WRITE_ONCE(nmi_action, action);
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
	while (READ_ONCE(nmi_action))
		cpu_relax();
}

static const struct failure {
	const char *name;
	void (*run)(void);
	bool own_steps;
	bool nmi;
} failures[] = {
	{ "steps", do_nothing },
	{ "null", do_null },
	{ "bug", do_noisy_bug },
	{ "warn", do_warn },
	{ "spin", do_spin },
	{ "irq_panic", do_irq_panic, .own_steps = true },
	{ "torn_null", do_torn_null },
	{ "torn_panic", do_torn_panic },
	{ "nmi_off", do_off, .nmi = true },
	{ "nmi_on", do_on, .nmi = true },
	{ "nmi_snapshot", do_snapshot, .nmi = true },
};

static void fail(const struct failure *failure)
{
	WRITE_ONCE(noisy, false);
	preempt_disable();
	if (!failure->own_steps)
		write_steps(failure->name);
	if (failure->nmi)
		run_in_nmi(failure->run);
	else
		failure->run();
	preempt_enable();
}

static ssize_t control_write(struct file *file, const char __user *text,
			     size_t size, loff_t *pos)
{
	char name[32] = "";
	unsigned int i;

	if (copy_from_user(name, text, min(size, sizeof(name) - 1)))
		return -EFAULT;
	for (i = 0; i < ARRAY_SIZE(failures); i++) {
		if (sysfs_streq(name, failures[i].name)) {
			fail(&failures[i]);
			return size;
		}
	}
	return -EINVAL;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.write = control_write,
};

static int __init crash_init(void)
{
	int err =
		register_nmi_handler(NMI_LOCAL, handle_nmi, 0, KBUILD_MODNAME);

	if (err)
		return err;
	err = tm_event_register(&pair_event);
	if (err) {
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
		return err;
	}
	register_console(&noise_console);
	control = debugfs_create_file(KBUILD_MODNAME, 0200, NULL, NULL,
				      &control_fops);
	return 0;
}
module_init(crash_init);

static void __exit crash_exit(void)
{
	debugfs_remove(control);
	unregister_console(&noise_console);
	tm_event_unregister(&pair_event);
	tm_synchronize();
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
module_exit(crash_exit);

MODULE_DESCRIPTION("Crashes the kernel for Tracemark's tests");
MODULE_LICENSE("GPL");
