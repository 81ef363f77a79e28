/* SPDX-License-Identifier: GPL-2.0-only */
/* The set of tasks that a session follows. */
#ifndef _TM_FOLLOW_H
#define _TM_FOLLOW_H

#include <linux/types.h>

/* With its NUL */
#define TM_FOLLOWED_PATH_SIZE 512

struct netlink_ext_ack;
struct task_struct;
struct tm_follow;

struct tm_follow *tm_follow_create(bool by_cgroup);
void tm_follow_destroy(struct tm_follow *follow);
void tm_follow_add(struct tm_follow *follow, struct task_struct *process);
const unsigned long *tm_follow_bits(const struct tm_follow *follow);
bool tm_follow_has(const struct tm_follow *follow, pid_t tid);

bool tm_follow_is_by_cgroup(const struct tm_follow *follow);
int tm_follow_find_cgroup(const struct tm_follow *follow, const char *path,
			  char *found, struct netlink_ext_ack *extack);
void tm_follow_add_cgroup(struct tm_follow *follow, const char *path);
bool tm_follow_renew(struct tm_follow *follow, struct task_struct *task);

#endif /* _TM_FOLLOW_H */
