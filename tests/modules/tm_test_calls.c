// SPDX-License-Identifier: GPL-2.0-only
/*
 * Functions of known length, to probe and to profile. Writing "JOB N" to the
 * parameter "run" does one of the jobs below.
 */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

/* Keeps a function whole, under its own name, and called as declared */
#define TRACEABLE static noinline __used __attribute__((noipa))

static __always_inline void execute(unsigned int instructions)
{
	unsigned int turns = instructions / 2;

	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc", "memory");
}

TRACEABLE void known_leaf(void)
{
	execute(1000);
}

TRACEABLE void known_long_leaf(void)
{
	execute(3000);
}

TRACEABLE void known_caller(void)
{
	known_leaf();
	known_long_leaf();
	execute(1000);
}

TRACEABLE int known_recursive(int depth)
{
	int below = depth > 1 ? known_recursive(depth - 1) : 0;

	execute(1000);
	return below + 1;
}

TRACEABLE void known_nap(void)
{
	msleep(20);
	barrier();
}

TRACEABLE void known_sleeper(void)
{
	execute(500);
	known_nap();
	execute(500);
}

/* Long enough to dwarf the scheduler's work, which is part of it. */
TRACEABLE void known_long_sleeper(void)
{
	msleep(20);
	execute(1000000);
}

static void long_interrupt(struct irq_work *work)
{
	execute(1000000);
}

TRACEABLE void known_interrupted(void)
{
	struct irq_work work = IRQ_WORK_INIT_HARD(long_interrupt);

	irq_work_queue(&work);
	execute(100000);
	while (irq_work_is_busy(&work))
		cpu_relax();
}

TRACEABLE int known_toucher(char __user *pages, int count)
{
	while (count--)
		if (put_user(1, pages + count * PAGE_SIZE))
			return -EFAULT;
	return 0;
}

TRACEABLE long long known_arguments(s8 tiny, unsigned short small, int number,
				    long long large, const char *name,
				    void *pointer, bool flag, int eighth)
{
	return large + number;
}

/* Takes 2^depth different paths. */
static void known_right(int depth);

TRACEABLE void known_left(int depth)
{
	if (depth > 1) {
		known_left(depth - 1);
		known_right(depth - 1);
	}
	barrier();
}

TRACEABLE void known_right(int depth)
{
	if (depth > 1) {
		known_left(depth - 1);
		known_right(depth - 1);
	}
	barrier();
}

static DECLARE_COMPLETION(arrived);
static DECLARE_COMPLETION(released);

TRACEABLE void known_waiter(void)
{
	complete(&arrived);
	wait_for_completion(&released);
	barrier();
}

static int wait_in_crowd(void *unused)
{
	known_waiter();
	return 0;
}

/* Has that many threads in known_waiter() at once. */
static int crowd(int count)
{
	struct task_struct **threads =
		kcalloc(count, sizeof(*threads), GFP_KERNEL);
	int started, i;

	if (!threads)
		return -ENOMEM;
	reinit_completion(&released);
	for (started = 0; started < count; started++) {
		struct task_struct *thread =
			kthread_run(wait_in_crowd, NULL, "crowd");

		if (IS_ERR(thread))
			break;
		threads[started] = get_task_struct(thread);
		wait_for_completion(&arrived);
	}
	complete_all(&released);
	for (i = 0; i < started; i++) {
		kthread_stop(threads[i]);
		put_task_struct(threads[i]);
	}
	kfree(threads);
	return started == count ? 0 : -EAGAIN;
}

static int touch(int count)
{
	unsigned long pages =
		vm_mmap(NULL, 0, count * PAGE_SIZE, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS, 0);

	if (IS_ERR_VALUE(pages))
		return pages;
	return known_toucher((char __user *)pages, count);
}

static int run(const char *text, const struct kernel_param *parameter)
{
	char job[16];
	int count, i;

	if (sscanf(text, "%15s %d", job, &count) != 2 || count < 1)
		return -EINVAL;
	if (!strcmp(job, "touch"))
		return touch(count);
	if (!strcmp(job, "crowd"))
		return crowd(count);
	if (!strcmp(job, "dive")) {
		known_recursive(min(count, 100));
		return 0;
	}
	if (!strcmp(job, "branch")) {
		known_left(min(count, 20));
		return 0;
	}

	for (i = 0; i < count; i++) {
		if (!strcmp(job, "compute")) {
			known_caller();
			known_recursive(5);
		} else if (!strcmp(job, "wait")) {
			known_sleeper();
			known_long_sleeper();
			known_interrupted();
		} else if (!strcmp(job, "arguments")) {
			known_arguments(-5, 65535, i, -(1LL << 40), "a name",
					(void *)0x1234, true, -8);
		} else {
			return -EINVAL;
		}
	}
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = run };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("Tracemark test: functions of known length");
MODULE_LICENSE("GPL");
