/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's ring in a channel, with its memory and its reader's state. */
#ifndef _TM_BUFFER_H
#define _TM_BUFFER_H

#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "console.h"
#include "defer.h"
#include "keep.h"
#include "ring.h"

struct tm_channel;

struct tm_buffer {
	struct tm_ring *ring; /* whose owner is this */
	struct tm_channel *channel;
	int cpu;
	struct tm_deferred wake;
	struct work_struct wake_later;
	wait_queue_head_t readers;
	struct tm_console_place place;
	bool has_consumer;
	struct tm_keep keep;

	struct mutex lock; /* for the rest, and for flushing */
	bool lent; /* the oldest packet's pages have gone into a pipe */
	void **spares; /* swapped out, and perhaps still in a pipe or socket */
	unsigned int nr_spares;
};

struct tm_buffer *tm_buffer_create(struct tm_channel *channel, int cpu);
void tm_buffer_destroy(struct tm_buffer *buffer);
int tm_buffer_flush(struct tm_buffer *buffer, bool empty, u64 *time,
		    u64 *end_seq);
int tm_buffer_release(struct tm_buffer *buffer, u64 seq);

#endif /* _TM_BUFFER_H */
