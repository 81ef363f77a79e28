// SPDX-License-Identifier: GPL-2.0-only
/*
 * An irq_work that always gets to run. A plain one can be left pending for
 * good, which loses a wake-up or a notice, and hangs whoever waits for it:
 *
 * - A CPU on its way up or down fires events but runs no irq_work. We park
 *   ours, and queue it from an online CPU when that change is over.
 * - PREEMPT_RT leaves all but hard ones to a thread, which stops some time
 *   before its CPU does. Ours are hard.
 * - A suspend resets the APIC, and forgets the interrupt that was to run it.
 */
#include <linux/mutex.h>
#include <linux/syscore_ops.h>
#include <tracemark/internal/compat.h>
#include <tracemark/internal/hotplug.h>

#include "defer.h"

static LLIST_HEAD(parked);
static DEFINE_MUTEX(unpark_mutex); /* nests inside CPU hotplug's lock */

void tm_deferred_setup(struct tm_deferred *deferred,
		       void (*run)(struct irq_work *work))
{
	*deferred = (struct tm_deferred){ .work = IRQ_WORK_INIT_HARD(run) };
}

void tm_defer(struct tm_deferred *deferred)
{
	if (likely(cpu_online(raw_smp_processor_id())))
		irq_work_queue(&deferred->work);
	else if (!atomic_xchg(&deferred->parked, true))
		llist_add(&deferred->node, &parked);
}

static void unpark(void)
{
	struct tm_deferred *deferred, *next;

	mutex_lock(&unpark_mutex);
	llist_for_each_entry_safe(deferred, next, llist_del_all(&parked),
				  node) {
		/* Its node has been read. Pairs with the xchg in tm_defer(). */
		atomic_set_release(&deferred->parked, false);
		preempt_disable();
		irq_work_queue(&deferred->work);
		preempt_enable();
	}
	mutex_unlock(&unpark_mutex);
}

static void cpu_changed(struct tm_hotplug *hotplug, unsigned int cpu)
{
	unpark();
}

static struct tm_hotplug hotplug = { .online = cpu_changed,
				     .dead = cpu_changed };

void tm_deferred_sync(struct tm_deferred *deferred)
{
	unpark();
	irq_work_sync(&deferred->work);
}

static void run_forgotten(TM_SYSCORE_ARGS)
{
	irq_work_run();
}

TM_DEFINE_SYSCORE(defer_syscore, .resume = run_forgotten);

int tm_defer_init(void)
{
	tm_hotplug_add(&hotplug);
	register_syscore(&defer_syscore);
	return 0;
}

void tm_defer_exit(void)
{
	unregister_syscore(&defer_syscore);
	tm_hotplug_remove(&hotplug);
}
