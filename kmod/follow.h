/* SPDX-License-Identifier: GPL-2.0-only */
/* The set of tasks that a session follows. */
#ifndef _TM_FOLLOW_H
#define _TM_FOLLOW_H

struct task_struct;
struct tm_follow;

struct tm_follow *tm_follow_create(void);
void tm_follow_destroy(struct tm_follow *follow);
void tm_follow_add(struct tm_follow *follow, struct task_struct *process);
const unsigned long *tm_follow_bits(const struct tm_follow *follow);

#endif /* _TM_FOLLOW_H */
