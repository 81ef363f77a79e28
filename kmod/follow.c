// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following processes and their children: a bit for each possible tid. Every
 * fork sets or clears the child's bit, so a tid that is reused starts afresh,
 * and a dead task's last events are still its own.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <tracemark/internal/tracepoint.h>

#include "follow.h"

struct tm_follow {
	struct tm_attachment fork;
	DECLARE_BITMAP(tids, PID_MAX_LIMIT);
};

static void on_fork(void *data, struct task_struct *parent,
		    struct task_struct *child)
{
	struct tm_follow *follow = data;

	assign_bit(child->pid, follow->tids,
		   test_bit(parent->tgid, follow->tids));
}

struct tm_follow *tm_follow_create(void)
{
	struct tm_follow *follow = kvzalloc(sizeof(*follow), GFP_KERNEL);
	int err;

	if (!follow)
		return ERR_PTR(-ENOMEM);
	follow->fork = (struct tm_attachment){
		.tracepoint = tm_tracepoint_find("sched_process_fork"),
		.probe = TM_CHECKED_PROBE(sched_process_fork, on_fork),
		.data = follow,
		.frees_data = true,
	};
	err = follow->fork.tracepoint ? tm_attach(&follow->fork) : -EOPNOTSUPP;
	if (err) {
		kvfree(follow);
		return ERR_PTR(err);
	}
	return follow;
}

void tm_follow_destroy(struct tm_follow *follow)
{
	if (follow)
		tm_detach(&follow->fork);
}

void tm_follow_add(struct tm_follow *follow, struct task_struct *process)
{
	struct task_struct *thread;

	/* First the leader, so that on_fork() covers threads born meanwhile. */
	set_bit(process->tgid, follow->tids);
	rcu_read_lock();
	if (pid_alive(process))
		for_each_thread(process, thread)
			set_bit(thread->pid, follow->tids);
	rcu_read_unlock();
}

/* A bit for each tid below PID_MAX_LIMIT, which writers read with no lock */
const unsigned long *tm_follow_bits(const struct tm_follow *follow)
{
	return follow->tids;
}
