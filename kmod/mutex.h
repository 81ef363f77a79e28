/* SPDX-License-Identifier: GPL-2.0-only */
/* The one lock of the control side. */
#ifndef _TM_MUTEX_H
#define _TM_MUTEX_H

#include <linux/mutex.h>

/*
 * Guards every change to events, sessions and what hangs from them. Writers
 * read those with preemption disabled, so nothing that they can reach is freed
 * before a tm_synchronize(). CPU hotplug's lock nests inside it.
 */
extern struct mutex tm_mutex;

#endif /* _TM_MUTEX_H */
