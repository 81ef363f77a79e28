// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probes by which a session keeps up with containers. If it follows cgroups,
 * they renew a task's bit whenever that is born or moved, so an event costs what
 * it does for a followed command. They also record what a reader could not
 * learn from a state dump:
 *
 *	tracemark:cgroup	the path of a new cgroup
 *	tracemark:born		a new task's id in its own pid namespace
 *	tracemark:joined, left	a task has been moved into or out of those followed
 */
#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <tracemark/internal/tracepoint.h>
#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif

#include "channel.h"
#include "follow.h"
#include "membership.h"
#include "session.h"

enum news {
	BORN,
	JOINED,
	LEFT,
	CGROUP,
	NR_NEWS
};

struct member {
	pid_t tid, pid, vtid;
	pid_t by_tid; /* the task that forks or moves it */
	char comm[TASK_COMM_LEN];
};

static const struct tm_field_spec member_fields[] = {
	{ "tid", TM_FIELD_INT, 4, TM_FIELD_SIGNED },
	{ "pid", TM_FIELD_INT, 4, TM_FIELD_SIGNED },
	{ "vtid", TM_FIELD_INT, 4, TM_FIELD_SIGNED },
	{ "by_tid", TM_FIELD_INT, 4, TM_FIELD_SIGNED },
	{ "comm", TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, TASK_COMM_LEN },
};

static const struct tm_field_spec cgroup_fields[] = {
	{ "id", TM_FIELD_INT, 8 },
	{ "path", TM_FIELD_STRING, 1 },
};

#define NEWS(its_name, its_fields)                                \
	{                                                         \
		.name = its_name, .trace_name = its_name,         \
		.source = TM_SOURCE_TRACER, .fields = its_fields, \
		.nr_fields = ARRAY_SIZE(its_fields)               \
	}

static const struct tm_event events[NR_NEWS] = {
	[BORN] = NEWS("tracemark:born", member_fields),
	[JOINED] = NEWS("tracemark:joined", member_fields),
	[LEFT] = NEWS("tracemark:left", member_fields),
	[CGROUP] = NEWS("tracemark:cgroup", cgroup_fields),
};

/* A channel's own, of those events */
struct tm_membership {
	const struct tm_descriptor *descriptors[NR_NEWS];
};

static void tell(struct tm_session *session, enum news news,
		 const void *payload, unsigned int size)
{
	struct tm_channel *channel;
	unsigned int i;

	tm_for_each_channel(channel, i, session) {
		const struct tm_membership *its =
			READ_ONCE(channel->membership);

		if (its)
			tm_channel_record(
				channel,
				&(struct tm_hit){ its->descriptors[news],
						  payload, size });
	}
}

static struct member describe(struct task_struct *task)
{
	struct pid *pid = READ_ONCE(task->thread_pid);
	struct member member = { task->pid, task->tgid,
				 pid ? pid->numbers[pid->level].nr : 0,
				 current->pid };

	strscpy(member.comm, task->comm, sizeof(member.comm));
	return member;
}

/* Each probe walks sessions with preemption off, and tasks under RCU. */

static void on_fork(void *unused, struct task_struct *parent,
		    struct task_struct *child)
{
	struct member member = describe(child);
	struct tm_session *session;

	rcu_read_lock();
	preempt_disable_notrace();
	tm_for_each_session(session) {
		struct tm_follow *follow = READ_ONCE(session->follow);
		bool followed = true;

		if (follow)
			followed = tm_follow_is_by_cgroup(follow) ?
					   tm_follow_renew(follow, child) :
					   tm_follow_has(follow, parent->tgid);
		if (followed && member.vtid != member.tid)
			tell(session, BORN, &member, sizeof(member));
	}
	preempt_enable_notrace();
	rcu_read_unlock();
}

#ifdef CONFIG_CGROUPS
static void move_threads(struct tm_session *session, struct tm_follow *follow,
			 struct task_struct *process)
{
	bool was_followed = tm_follow_has(follow, process->tgid);
	struct task_struct *thread;

	for_each_thread(process, thread) {
		struct member member = describe(thread);

		if (tm_follow_renew(follow, thread) != was_followed)
			tell(session, was_followed ? LEFT : JOINED, &member,
			     sizeof(member));
	}
}

static void on_move(void *unused, struct cgroup *to, const char *path,
		    struct task_struct *task, bool with_threads)
{
	struct tm_session *session;

	rcu_read_lock();
	preempt_disable_notrace();
	tm_for_each_session(session) {
		struct tm_follow *follow = READ_ONCE(session->follow);

		if (follow && tm_follow_is_by_cgroup(follow))
			move_threads(session, follow, task);
	}
	preempt_enable_notrace();
	rcu_read_unlock();
}

static void on_mkdir(void *unused, struct cgroup *cgroup, const char *path)
{
	unsigned int size = sizeof(u64) + strlen(path) + 1;
	struct tm_session *session;
	u64 *payload;

	if (cgroup->root != &cgrp_dfl_root)
		return;
	rcu_read_lock();
	preempt_disable_notrace();
	payload = tm_scratch_take(size);
	if (payload) {
		*payload = cgroup_id(cgroup);
		memcpy(payload + 1, path, size - sizeof(u64));
		tm_for_each_session(session)
			tell(session, CGROUP, payload, size);
		tm_scratch_return(payload);
	}
	preempt_enable_notrace();
	rcu_read_unlock();
}
#endif

static struct hook {
	const char *name;
	struct tm_attachment attachment;
} hooks[] = {
	{ "sched_process_fork",
	  { .probe = TM_CHECKED_PROBE(sched_process_fork, on_fork) } },
#ifdef CONFIG_CGROUPS
	{ "cgroup_attach_task",
	  { .probe = TM_CHECKED_PROBE(cgroup_attach_task, on_move) } },
	{ "cgroup_mkdir",
	  { .probe = TM_CHECKED_PROBE(cgroup_mkdir, on_mkdir) } },
#endif
};

static unsigned int nr_watchers;

static void remove_watcher(void)
{
	unsigned int i;

	if (--nr_watchers)
		return;
	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		tm_detach(&hooks[i].attachment);
}

static int add_watcher(void)
{
	struct hook *hook;
	int err = 0;

	nr_watchers++;
	for (hook = hooks; hook < hooks + ARRAY_SIZE(hooks) && !err; hook++) {
		struct tm_attachment *attachment = &hook->attachment;

		if (!attachment->tracepoint)
			attachment->tracepoint = tm_tracepoint_find(hook->name);
		err = attachment->tracepoint ? tm_attach(attachment) :
					       -EOPNOTSUPP;
	}
	if (err)
		remove_watcher();
	return err;
}

int tm_membership_watch(struct tm_channel *channel)
{
	struct tm_membership *its;
	int i, err = 0;

	if (channel->membership)
		return 0;
	its = kzalloc(sizeof(*its), GFP_KERNEL);
	if (!its)
		return -ENOMEM;
	for (i = 0; i < NR_NEWS && !err; i++) {
		its->descriptors[i] = tm_channel_declare(channel, &events[i]);
		err = PTR_ERR_OR_ZERO(its->descriptors[i]);
	}
	err = err ?: add_watcher();
	if (err) {
		kfree(its);
		return err;
	}
	/* The log has the descriptors first. Pairs with the reads in tell(). */
	smp_store_release(&channel->membership, its);
	return 0;
}

/* No probe can find the channel any more. */
void tm_membership_unwatch(struct tm_channel *channel)
{
	if (!channel->membership)
		return;
	remove_watcher();
	kfree(channel->membership);
	channel->membership = NULL;
}
