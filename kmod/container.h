/* SPDX-License-Identifier: GPL-2.0-only */
/* Which cgroup v2 and pid namespace a task is in. These work in any context. */
#ifndef _TM_CONTAINER_H
#define _TM_CONTAINER_H

#include <linux/compiler.h>

struct cgroup;
struct task_struct;

/* NULL on a kernel without cgroups, where all else here takes it for the root */
struct cgroup *tm_cgroup_of(const struct task_struct *task);

/* As snprintf(): returns the whole length of the path, which starts with '/'. */
size_t tm_cgroup_path(struct cgroup *cgroup, char *to, size_t size);

u64 tm_current_cgroup(void);
u32 tm_current_pidns(void);

#endif /* _TM_CONTAINER_H */
