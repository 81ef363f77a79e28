/* SPDX-License-Identifier: GPL-2.0-only */
/* Where each process has its code, in a form that a writer can read. */
#ifndef _TM_MAPS_H
#define _TM_MAPS_H

#include <linux/mm_types.h>
#include <linux/sched.h>
#include <linux/xarray.h>

#include "code.h"

struct tm_code_take;
struct tm_session;

struct tm_mapping {
	unsigned long start;
	unsigned long end;
	unsigned long page; /* of the file, at start */
	struct tm_code *code;
	struct file *file; /* or NULL; not for writers */
};

/* One process's executable mappings. A change makes a new one. */
struct tm_layout {
	struct rcu_head rcu;
	u64 space; /* the address space's id; a later one has a higher */
	u64 serial; /* of its survey */
	bool stale; /* the mappings have changed, and it is yet to be renewed */
	struct tm_mapping jit; /* from the first that has no file to the last */
	unsigned int count;
	struct tm_mapping list[]; /* the others, in order */
};

/* A session's, from its first channel with user stacks to its end */
struct tm_maps {
	struct xarray layouts; /* by process */
	struct tm_codes codes;
	struct tm_session *session;
	struct list_head node;
	bool active;
};

/* The running task's, or NULL. It lasts while preemption is disabled. */
static inline struct tm_layout *tm_layout_current(struct tm_maps *maps)
{
	struct tm_layout *layout = xa_load(&maps->layouts, current->tgid);

	if (!layout || READ_ONCE(layout->stale) ||
	    layout->space != current->mm->context.ctx_id)
		return NULL;
	return layout;
}

/* The first mapping that ends after an address; perhaps the list's end */
static __always_inline const struct tm_mapping *tm_layout_search(
	const struct tm_layout *layout, unsigned long address)
{
	unsigned int low = 0, high = layout->count;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (layout->list[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return &layout->list[low];
}

/* Under tm_mutex. The second does nothing to NULL. */
struct tm_maps *tm_maps_create(struct tm_session *session, const char *store);
/* Adds the processes that the session has begun to follow. */
void tm_maps_scan(struct tm_maps *maps);

/* Writers may be in flight between these two. Both do nothing to NULL. */
void tm_maps_close(struct tm_maps *maps);
void tm_maps_free(struct tm_maps *maps);

int tm_maps_take(struct tm_session *session, struct tm_code_take __user *arg);

/* For maps_watch.c */
extern struct list_head tm_all_maps; /* read with preemption disabled */
void tm_maps_activate(struct tm_maps *maps, bool active);
bool tm_maps_want(struct tm_maps *maps, const struct task_struct *task);
/* For all sessions, or forgets it if it has exited. @pauses is as for a survey. */
void tm_maps_renew(struct task_struct *process, unsigned int *pauses);

#endif /* _TM_MAPS_H */
