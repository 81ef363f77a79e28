/* SPDX-License-Identifier: GPL-2.0-only */
/* The events tracemark:fd_*, from which readers know what descriptors name. */
#ifndef _TRACEMARK_PROBES_SYSCALLS_DESCRIPTORS_H
#define _TRACEMARK_PROBES_SYSCALLS_DESCRIPTORS_H

#include "arguments.h"

/* What a call does to descriptors. The working folder counts as one. */
enum tm_effect {
	TM_NO_EFFECT,
	/* On entry */
	TM_CLOSES,
	/* At both ends */
	TM_REPLACES,
	TM_CHANGES_FOLDER,
	/* On exit */
	TM_OPENS,
	TM_MAY_DUPLICATE,
	TM_OPENS_PIPE,
	TM_OPENS_SOCKET_PAIR,
	TM_CHANGES_SOCKET,
	TM_RECEIVES,
	TM_RECEIVES_SEVERAL,
	TM_AS_SOCKETCALL,
	TM_CLOSES_RANGE,
	TM_EXECUTES,
	TM_UNSHARES,
	TM_UNLINKS,
	TM_UNLINKS_AT,
	TM_RENAMES,
	TM_RENAMES_AT,
	TM_RENAMES_WITH_FLAGS,
};

enum tm_effect tm_effect_of(const char *name);

static inline bool tm_effect_begins(enum tm_effect effect)
{
	return effect && effect < TM_OPENS;
}

static inline bool tm_effect_ends(enum tm_effect effect)
{
	return effect > TM_CLOSES;
}

/* How many of the events are enabled; their ops keep it. */
extern unsigned int tm_descriptor_users;

static inline bool tm_descriptors_are_tracked(void)
{
	return READ_ONCE(tm_descriptor_users);
}

int tm_descriptors_register(const struct tm_event_ops *ops);
void tm_descriptors_unregister(void);

/* Context: The calling task's, with preemption and page faults disabled. */
void tm_descriptors_enter(enum tm_effect effect, struct tm_invocation *call);
void tm_descriptors_exit(enum tm_effect effect, struct tm_invocation *call);

void tm_probe_fork(void *unused, struct task_struct *parent,
		   struct task_struct *child);

#endif /* _TRACEMARK_PROBES_SYSCALLS_DESCRIPTORS_H */
