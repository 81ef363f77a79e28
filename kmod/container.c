// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task's cgroup and pid namespace. The kernel's cgroup_path() takes a lock, but
 * a cgroup v2 is never renamed or moved, so its path can be read without.
 */
#include <linux/cgroup.h>
#include <linux/pid_namespace.h>

#include "container.h"

#ifdef CONFIG_CGROUPS
struct cgroup *tm_cgroup_of(const struct task_struct *task)
{
	return rcu_dereference_raw_check(task->cgroups)->dfl_cgrp;
}

u64 tm_current_cgroup(void)
{
	return cgroup_id(tm_cgroup_of(current));
}

static const char *name_of(const struct cgroup *cgroup)
{
	return (__force const char *)READ_ONCE(cgroup->kn->name);
}

size_t tm_cgroup_path(struct cgroup *cgroup, char *to, size_t size)
{
	size_t length = 0, at;
	struct cgroup *each;

	for (each = cgroup; each->level; each = cgroup_parent(each))
		length += 1 + strlen(name_of(each));
	if (!length)
		return strscpy(to, "/", size);

	at = length;
	for (each = cgroup; each->level; each = cgroup_parent(each)) {
		size_t part = strlen(name_of(each));

		at -= 1 + part;
		if (at >= size - 1)
			continue;
		to[at] = '/';
		memcpy(to + at + 1, name_of(each), min(part, size - at - 2));
	}
	to[min(length, size - 1)] = '\0';
	return length;
}
#else
struct cgroup *tm_cgroup_of(const struct task_struct *task)
{
	return NULL;
}

u64 tm_current_cgroup(void)
{
	return 0;
}

size_t tm_cgroup_path(struct cgroup *cgroup, char *to, size_t size)
{
	return strscpy(to, "/", size);
}
#endif

u32 tm_current_pidns(void)
{
	struct pid_namespace *ns = ns_of_pid(READ_ONCE(current->thread_pid));

	return ns ? ns->ns.inum : 0; /* a task that has been reaped has none */
}
