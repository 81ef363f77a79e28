// SPDX-License-Identifier: GPL-2.0-only
/*
 * Waiting for the writers in flight. They run with preemption disabled, so a
 * CPU that has been through the scheduler has none left.
 *
 * A grace period would not do, as markers can sit where RCU is not watching.
 * Nor would running a task on each CPU, which a real-time task can put off for
 * ever. So we interrupt each CPU, and tell the task there to call the
 * scheduler. Only the scheduler clears that flag, also if it then lets the same
 * task go on.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/sched/task.h>
#include <tracemark/internal/source.h>

#define FIRST_PAUSE_US 20
#define LONGEST_PAUSE_US 10000UL

struct interrupted {
	struct task_struct *task;
	unsigned long switches;
};

static DEFINE_MUTEX(synchronize_mutex);
static DEFINE_PER_CPU(struct interrupted, interrupted);

static unsigned long switches_of(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

static void ask_to_schedule(void *unused)
{
	*this_cpu_ptr(&interrupted) = (struct interrupted){
		get_task_struct(current),
		switches_of(current),
	};
	set_tsk_thread_flag(current, TIF_NEED_RESCHED);
	set_preempt_need_resched();
}

/* A task can also leave its CPU with the flag set, or have it set again. */
static void await_scheduler(const struct interrupted *was)
{
	unsigned long pause = FIRST_PAUSE_US;

	while (test_tsk_need_resched(was->task) &&
	       switches_of(was->task) == was->switches) {
		usleep_range(pause, 2 * pause);
		pause = min(2 * pause, LONGEST_PAUSE_US);
	}
}

void tm_synchronize(void)
{
	int cpu;

	/* A CPU on its way up or down fires events, and takes no interrupt. */
	cpus_read_lock();
	mutex_lock(&synchronize_mutex);
	on_each_cpu(ask_to_schedule, NULL, true);
	for_each_online_cpu(cpu) {
		await_scheduler(per_cpu_ptr(&interrupted, cpu));
		put_task_struct(per_cpu(interrupted, cpu).task);
	}
	mutex_unlock(&synchronize_mutex);
	cpus_read_unlock();
	/* What the caller frees comes after the flags that it saw cleared. */
	smp_mb();
}
EXPORT_SYMBOL_GPL(tm_synchronize);
