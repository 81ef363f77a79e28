// SPDX-License-Identifier: GPL-2.0-only
/* Carrying a notice from any context to a task that can send it. */
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "defer.h"
#include "mutex.h"
#include "notice.h"

static int (*send)(void);
static atomic_t due;
static struct tm_deferred deferred;

static void send_notice(struct work_struct *work)
{
	/* This merges a burst, and ends a trigger's firing on our own work. */
	schedule_timeout_idle(1);
	/* Fully ordered: the daemon sees a change, or it brings a new notice. */
	atomic_xchg(&due, false);
	if (send())
		queue_delayed_work(system_dfl_wq, to_delayed_work(work),
				   HZ / 10);
}

static DECLARE_DELAYED_WORK(notice_work, send_notice);

/*
 * It uses neither a worker nor a timer of this CPU, which may be stuck, and
 * that the reason for the notice.
 */
static void queue_notice(struct irq_work *work)
{
	queue_delayed_work(system_dfl_wq, &notice_work, 0);
}

void tm_notify(void)
{
	preempt_disable_notrace();
	if (!atomic_xchg(&due, true))
		tm_defer(&deferred);
	preempt_enable_notrace();
}

void tm_notices_start(int (*sender)(void))
{
	send = sender;
	tm_deferred_setup(&deferred, queue_notice);
}

void tm_notices_stop(void)
{
	/* Nothing notifies with no session, and none can be made any more. */
	mutex_lock(&tm_mutex);
	tm_deferred_sync(&deferred);
	mutex_unlock(&tm_mutex);
	cancel_delayed_work_sync(&notice_work);
}
