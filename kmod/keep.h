/* SPDX-License-Identifier: GPL-2.0-only */
/* A copy of what a flight ring held when a dump was asked for. */
#ifndef _TM_KEEP_H
#define _TM_KEEP_H

#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "defer.h"
#include "ring.h"

struct tm_keep {
	struct tm_ring *ring;
	atomic64_t asked_end; /* the ring's end_seq at the request, or 0 */
	atomic_t begun;
	struct tm_deferred begin;
	struct work_struct work;

	struct mutex lock; /* for the rest */
	struct tm_packet_header **packets; /* by index in the ring */
	u64 first_seq; /* equal to end_seq while there is no copy */
	u64 end_seq;
};

void tm_keep_setup(struct tm_keep *keep, struct tm_ring *ring);
void tm_keep_destroy(struct tm_keep *keep);

/* These two run in any context, with preemption disabled. */
void tm_keep_ask(struct tm_keep *keep, bool at_once);
/* The ring has finished a packet. */
void tm_keep_check(struct tm_keep *keep);

/* The dump is written. */
void tm_keep_drop(struct tm_keep *keep);

/* Gives the copy's range in place of the ring's, if that has moved past it. */
bool tm_keep_range(struct tm_keep *keep, u64 *first_seq, u64 *end_seq);
/*
 * Returns the packet's size, or a negative errno. The newest may have been open
 * when it was copied, so it is given only if it is to end the run.
 */
int tm_keep_read(struct tm_keep *keep, u64 seq, bool ends_run, void __user *to);

#endif /* _TM_KEEP_H */
