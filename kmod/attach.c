// SPDX-License-Identifier: GPL-2.0-only
/*
 * Putting probes on tracepoints, and taking them off without waiting.
 *
 * The kernel waits for a grace period when the first of two probes goes, and
 * when a probe comes soon after the last has gone. A real-time task that owns a
 * CPU can hold a grace period up for ever. So a probe that is no longer wanted
 * stays on, until a worker has seen that grace periods pass. If it is wanted
 * again before that, nothing need be done.
 */
#include <linux/export.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <tracemark/internal/tracepoint.h>

#include "attach.h"

/* It nests inside tm_mutex. */
static DEFINE_MUTEX(attach_lock);
static LIST_HEAD(unwanted);

static void sweep(struct work_struct *work)
{
	struct tm_attachment *attachment, *next;
	LIST_HEAD(finished);

	synchronize_rcu();
	mutex_lock(&attach_lock);
	list_for_each_entry_safe(attachment, next, &unwanted, node) {
		tracepoint_probe_unregister(attachment->tracepoint,
					    attachment->probe,
					    attachment->data);
		attachment->state = TM_DETACHED;
		list_del(&attachment->node);
		if (attachment->frees_data)
			list_add(&attachment->node, &finished);
	}
	mutex_unlock(&attach_lock);

	if (!list_empty(&finished))
		tracepoint_synchronize_unregister();
	list_for_each_entry_safe(attachment, next, &finished, node)
		kvfree(attachment->data);
}

static DECLARE_WORK(sweep_work, sweep);

int tm_attach(struct tm_attachment *attachment)
{
	int err = 0;

	mutex_lock(&attach_lock);
	if (attachment->state == TM_UNWANTED)
		list_del(&attachment->node);
	else if (attachment->state == TM_DETACHED)
		err = tracepoint_probe_register(attachment->tracepoint,
						attachment->probe,
						attachment->data);
	if (!err)
		attachment->state = TM_ATTACHED;
	mutex_unlock(&attach_lock);
	return err;
}
EXPORT_SYMBOL_GPL(tm_attach);

void tm_detach(struct tm_attachment *attachment)
{
	mutex_lock(&attach_lock);
	if (attachment->state == TM_ATTACHED) {
		attachment->state = TM_UNWANTED;
		list_add_tail(&attachment->node, &unwanted);
		queue_work(system_dfl_wq, &sweep_work);
	}
	mutex_unlock(&attach_lock);
}
EXPORT_SYMBOL_GPL(tm_detach);

void tm_detach_wait(void)
{
	flush_work(&sweep_work);
	tracepoint_synchronize_unregister();
}
EXPORT_SYMBOL_GPL(tm_detach_wait);

void tm_attach_exit(void)
{
	flush_work(&sweep_work);
}
