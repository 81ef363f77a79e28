/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the entry of a system call waits for its exit. */
#ifndef _TM_HELD_H
#define _TM_HELD_H

#include "filter.h"

struct tm_event;

/* The room before and after a held payload, for the holder's own use */
#define TM_HELD_HEAD 16
#define TM_HELD_TAIL 8

/* One task's call, for one holder. Only that task touches it. */
struct tm_held {
	/* The holder's */
	const struct tm_event *entry;
	u64 begin;
	struct tm_answers answers;
	u32 generation;
	bool recorded;

	u16 size;
	void *payload;

	/* held.c's */
	unsigned int holder;
	unsigned long *key, *spill_key;
};

/* Under tm_mutex. A holder is a number above 0; or an error. */
int tm_holder_create(void);
/* No writer may be using it. */
void tm_holder_destroy(unsigned int holder);

/*
 * These are about the running task, with preemption disabled. tm_hold() copies
 * the payload, in place of any that is held, and gives NULL if there is no room.
 */
struct tm_held *tm_hold(unsigned int holder, const void *payload, size_t size);
struct tm_held *tm_held_find(unsigned int holder);
void tm_held_release(struct tm_held *held);

#endif /* _TM_HELD_H */
