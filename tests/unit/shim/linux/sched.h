/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of a task as the write path reads. The program chooses current. */
#ifndef SHIM_LINUX_SCHED_H
#define SHIM_LINUX_SCHED_H

#include <sys/types.h>

#define TASK_COMM_LEN 16

struct task_struct {
	pid_t pid;
	pid_t tgid;
	char comm[TASK_COMM_LEN];
	uid_t uid;
	long rest; /* for a word that begins in comm */
};

extern struct task_struct *current;

#endif
