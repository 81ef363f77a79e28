// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following processes and their children, or cgroups: a bit for each possible
 * tid. Every fork sets or clears the child's bit, so a tid that is reused starts
 * afresh, and a dead task's last events are still its own.
 *
 * A cgroup is known by its path, since a service that restarts gets a new one in
 * the same place. membership.c has the probes that keep those bits right.
 */
#include <linux/cgroup.h>
#include <linux/netlink.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <tracemark/internal/tracepoint.h>

#include "container.h"
#include "follow.h"

struct tm_follow {
	struct tm_attachment fork;
	bool by_cgroup;
	unsigned int nr_cgroups;
	char cgroups[TM_MAX_CGROUPS][TM_FOLLOWED_PATH_SIZE];
	DECLARE_BITMAP(tids, PID_MAX_LIMIT);
};

static void on_fork(void *data, struct task_struct *parent,
		    struct task_struct *child)
{
	struct tm_follow *follow = data;

	assign_bit(child->pid, follow->tids,
		   test_bit(parent->tgid, follow->tids));
}

struct tm_follow *tm_follow_create(bool by_cgroup)
{
	struct tm_follow *follow = kvzalloc(sizeof(*follow), GFP_KERNEL);
	int err;

	if (!follow)
		return ERR_PTR(-ENOMEM);
	follow->by_cgroup = by_cgroup;
	if (by_cgroup)
		return follow;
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
	if (follow && !follow->by_cgroup)
		tm_detach(&follow->fork);
	else
		kvfree(follow);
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

bool tm_follow_has(const struct tm_follow *follow, pid_t tid)
{
	return test_bit(tid, follow->tids);
}

bool tm_follow_is_by_cgroup(const struct tm_follow *follow)
{
	return follow->by_cgroup;
}

static bool is_within(const struct tm_follow *follow, unsigned int count,
		      struct cgroup *cgroup)
{
	char path[TM_FOLLOWED_PATH_SIZE + 1];

	tm_cgroup_path(cgroup, path, sizeof(path));
	while (count--) {
		size_t length = str_has_prefix(path, follow->cgroups[count]);

		if (length == 1 ||
		    (length && (!path[length] || path[length] == '/')))
			return true;
	}
	return false;
}

/*
 * Sets a task's bit and its process's by its cgroup, and returns that. Several
 * may do so at once for one task. Context: Under RCU.
 */
bool tm_follow_renew(struct tm_follow *follow, struct task_struct *task)
{
	struct cgroup *cgroup;
	unsigned int count;
	bool within;

	/* It is left behind when the rest of its process is moved. */
	if (task->flags & PF_EXITING)
		return tm_follow_has(follow, task->tgid);
	do {
		/* Pairs with the release in tm_follow_add_cgroup(). */
		count = smp_load_acquire(&follow->nr_cgroups);
		cgroup = tm_cgroup_of(task);
		within = is_within(follow, count, cgroup);
		assign_bit(task->pid, follow->tids, within);
		assign_bit(task->tgid, follow->tids, within);
		/* Whoever sets the bits last has seen the last change. */
		smp_mb__after_atomic();
	} while (cgroup != tm_cgroup_of(task) ||
		 count != READ_ONCE(follow->nr_cgroups));
	return within;
}

/*
 * Turns a path in the caller's cgroup namespace into the machine's, of at most
 * TM_FOLLOWED_PATH_SIZE bytes, if @follow can take it. That may be NULL.
 */
int tm_follow_find_cgroup(const struct tm_follow *follow, const char *path,
			  char *found, struct netlink_ext_ack *extack)
{
#ifdef CONFIG_CGROUPS
	struct cgroup *cgroup;
	bool threaded;
	size_t length;

	if (follow && follow->nr_cgroups == TM_MAX_CGROUPS) {
		NL_SET_ERR_MSG(
			extack,
			"a session follows at most 16 cgroups; give one above them");
		return -E2BIG;
	}
	cgroup = cgroup_get_from_path(path);
	if (IS_ERR(cgroup)) {
		NL_SET_ERR_MSG(extack, "there is no such cgroup");
		return -ENOENT;
	}
	length = tm_cgroup_path(cgroup, found, TM_FOLLOWED_PATH_SIZE);
	threaded = cgroup->dom_cgrp != cgroup;
	cgroup_put(cgroup);
	if (length >= TM_FOLLOWED_PATH_SIZE) {
		NL_SET_ERR_MSG(
			extack,
			"the cgroup's path is longer than 511 bytes; give one above it");
		return -ENAMETOOLONG;
	}
	if (!threaded)
		return 0;
	NL_SET_ERR_MSG(
		extack,
		"the cgroup holds threads, and whole processes are followed; give one above it");
#else
	NL_SET_ERR_MSG(extack, "this kernel has no cgroups; give pids");
#endif
	return -EOPNOTSUPP;
}

/* The probes must be at work on @follow, to cover what happens meanwhile. */
void tm_follow_add_cgroup(struct tm_follow *follow, const char *path)
{
	struct task_struct *process, *thread;

	strscpy(follow->cgroups[follow->nr_cgroups], path,
		sizeof(follow->cgroups[0]));
	/* Pairs with the acquire in tm_follow_renew(). */
	smp_store_release(&follow->nr_cgroups, follow->nr_cgroups + 1);
	/* A task that the walk misses has yet to meet a probe. */
	smp_mb();
	rcu_read_lock();
	for_each_process_thread(process, thread)
		tm_follow_renew(follow, thread);
	rcu_read_unlock();
}
