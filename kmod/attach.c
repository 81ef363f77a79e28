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

/* Guards the list and each state. It is all that a detach waits for. */
static DEFINE_SPINLOCK(state_lock);
static LIST_HEAD(unwanted);
/* Keeps a probe from going on before it is off. It nests inside tm_mutex. */
static DEFINE_MUTEX(register_lock);

/* Takes the first of a list off its tracepoint, and returns it; or NULL. */
static struct tm_attachment *take_off_first(struct list_head *list)
{
	struct tm_attachment *attachment;

	mutex_lock(&register_lock);
	spin_lock(&state_lock);
	attachment = list_first_entry_or_null(list, typeof(*attachment), node);
	if (attachment) {
		list_del(&attachment->node);
		attachment->state = TM_DETACHED;
	}
	spin_unlock(&state_lock);
	if (attachment)
		tracepoint_probe_unregister(attachment->tracepoint,
					    attachment->probe,
					    attachment->data);
	mutex_unlock(&register_lock);
	return attachment;
}

static void sweep(struct work_struct *work)
{
	struct tm_attachment *attachment, *next;
	LIST_HEAD(finished);
	LIST_HEAD(due);

	spin_lock(&state_lock);
	list_splice_init(&unwanted, &due);
	spin_unlock(&state_lock);
	synchronize_rcu();
	while ((attachment = take_off_first(&due)))
		if (attachment->frees_data)
			list_add(&attachment->node, &finished);

	if (!list_empty(&finished))
		tracepoint_synchronize_unregister();
	list_for_each_entry_safe(attachment, next, &finished, node)
		kvfree(attachment->data);
}

static DECLARE_WORK(sweep_work, sweep);

int tm_attach(struct tm_attachment *attachment)
{
	bool is_on;
	int err;

	spin_lock(&state_lock);
	if (attachment->state == TM_UNWANTED) {
		list_del(&attachment->node);
		attachment->state = TM_ATTACHED;
	}
	is_on = attachment->state == TM_ATTACHED;
	spin_unlock(&state_lock);
	if (is_on)
		return 0;

	mutex_lock(&register_lock);
	err = tracepoint_probe_register_prio(
		attachment->tracepoint, attachment->probe, attachment->data,
		TRACEPOINT_DEFAULT_PRIO + attachment->early);
	if (!err)
		attachment->state = TM_ATTACHED;
	mutex_unlock(&register_lock);
	return err;
}
EXPORT_SYMBOL_GPL(tm_attach);

void tm_detach(struct tm_attachment *attachment)
{
	spin_lock(&state_lock);
	if (attachment->state == TM_ATTACHED) {
		attachment->state = TM_UNWANTED;
		list_add_tail(&attachment->node, &unwanted);
		queue_work(system_dfl_wq, &sweep_work);
	}
	spin_unlock(&state_lock);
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
	tm_detach_wait();
}
