/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a task waits for memory, as /proc/pressure/memory counts it. */
#ifndef _TRACEMARK_PROBES_MEMSTALL_H
#define _TRACEMARK_PROBES_MEMSTALL_H

#include <linux/sched.h>

static __always_inline bool tm_in_memstall(const struct task_struct *task)
{
#ifdef CONFIG_PSI
	return task->in_memstall;
#else
	return false;
#endif
}

#endif /* _TRACEMARK_PROBES_MEMSTALL_H */
