// SPDX-License-Identifier: GPL-2.0-only
/* In place of kmod/container.c: every task is in one container. */
#include <stdio.h>

#include "kmod/container.h"

#define SHIM_CGROUP_ID 77
#define SHIM_CGROUP_PATH "abcdefgh"
#define SHIM_PIDNS 4026531836U

struct cgroup *tm_cgroup_of(const struct task_struct *task __maybe_unused)
{
	return NULL;
}

size_t tm_cgroup_path(struct cgroup *cgroup __maybe_unused, char *to,
		      size_t size)
{
	return snprintf(to, size, SHIM_CGROUP_PATH);
}

u64 tm_current_cgroup(void)
{
	return SHIM_CGROUP_ID;
}

u32 tm_current_pidns(void)
{
	return SHIM_PIDNS;
}
