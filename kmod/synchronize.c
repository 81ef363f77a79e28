// SPDX-License-Identifier: GPL-2.0-only
/* Waiting for the writers in flight. */
#include <linux/cpu.h>
#include <linux/workqueue.h>
#include <tracemark/internal/source.h>

static DEFINE_MUTEX(synchronize_mutex);
static DEFINE_PER_CPU(struct work_struct, synchronize_work);

static void do_nothing(struct work_struct *work)
{
}

/*
 * Markers can sit where RCU is not watching, so a grace period is not enough.
 * A CPU that has run a task has left every such place.
 */
void tm_synchronize(void)
{
	int cpu;

	mutex_lock(&synchronize_mutex);
	cpus_read_lock();
	for_each_online_cpu(cpu) {
		struct work_struct *work = per_cpu_ptr(&synchronize_work, cpu);

		INIT_WORK(work, do_nothing);
		queue_work_on(cpu, system_highpri_wq, work);
	}
	for_each_online_cpu(cpu)
		flush_work(per_cpu_ptr(&synchronize_work, cpu));
	cpus_read_unlock();
	mutex_unlock(&synchronize_mutex);
}
EXPORT_SYMBOL_GPL(tm_synchronize);
