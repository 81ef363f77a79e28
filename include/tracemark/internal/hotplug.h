/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hearing of CPUs that come and go. The kernel has few hotplug states to give
 * to modules, so all of ours share the core's.
 */
#ifndef _TRACEMARK_INTERNAL_HOTPLUG_H
#define _TRACEMARK_INTERNAL_HOTPLUG_H

#include <linux/list.h>

/* Each call is optional, may sleep, and runs with CPU hotplug's lock held. */
struct tm_hotplug {
	/* Before the CPU runs, on another */
	void (*prepare)(struct tm_hotplug *hotplug, unsigned int cpu);
	/* Once it can run tasks */
	void (*online)(struct tm_hotplug *hotplug, unsigned int cpu);
	/* After it has stopped, on another */
	void (*dead)(struct tm_hotplug *hotplug, unsigned int cpu);
	struct hlist_node node;
};

/* CPUs that are online already are the caller's to visit, afterwards. */
void tm_hotplug_add(struct tm_hotplug *hotplug);
/* It does nothing to one that is zeroed, and was never added. */
void tm_hotplug_remove(struct tm_hotplug *hotplug);

/* The core's */
int tm_hotplug_init(void);
void tm_hotplug_exit(void);

#endif /* _TRACEMARK_INTERNAL_HOTPLUG_H */
