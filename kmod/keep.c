// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping a dump's moment from a flood. The ring goes on overwriting while a
 * dump is pending, since the machine may be about to crash, and the last events
 * matter most. So if the daemon has not come by the time that the ring has gone
 * a quarter round, a worker copies the half before the request and all since.
 *
 * The worker can lose that race, or find no memory. The dump then says so.
 */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "block.h"
#include "keep.h"

/* A run of packets is unbroken, so one that is gone takes the older along. */
static bool copy_next(struct tm_keep *keep)
{
	struct tm_ring *ring = keep->ring;
	unsigned int index = tm_ring_index(ring, keep->end_seq);
	struct tm_packet_header *copy, *packet;

	copy = tm_pages_alloc(&tm_instance, ring->subbuf_size, NUMA_NO_NODE);
	if (!copy)
		return false;
	keep->packets[index] = copy;
	packet = (void *)tm_ring_peek(ring, keep->end_seq, copy);
	if (packet)
		memcpy(copy + 1, packet + 1,
		       copy->content_size / 8 - sizeof(*copy));
	if (!packet || !tm_ring_intact(ring, keep->end_seq))
		keep->first_seq = keep->end_seq + 1;
	keep->end_seq++;
	return true;
}

static void free_copy(struct tm_keep *keep)
{
	unsigned int i;

	for (i = 0; keep->packets && i < keep->ring->subbuf_count; i++)
		tm_pages_free(keep->packets[i], keep->ring->subbuf_size);
	kfree(keep->packets);
	keep->packets = NULL;
	keep->end_seq = keep->first_seq;
}

static void make_copy(struct work_struct *work)
{
	struct tm_keep *keep = container_of(work, typeof(*keep), work);
	unsigned int count = keep->ring->subbuf_count;
	u64 asked_end, first, end;

	mutex_lock(&keep->lock);
	asked_end = atomic64_read(&keep->asked_end);
	/* A writer began this just as the request ended. */
	if (!asked_end)
		atomic_set(&keep->begun, false);
	if (!asked_end || keep->packets)
		goto unlock;
	keep->packets = kcalloc(count, sizeof(*keep->packets), GFP_KERNEL);
	if (!keep->packets)
		goto unlock;

	tm_ring_range(keep->ring, &first, &end);
	first = max(first, asked_end - min_t(u64, asked_end, count / 2 + 1));
	keep->first_seq = first;
	keep->end_seq = first;
	while (keep->end_seq < end && copy_next(keep))
		cond_resched();
	/* Without the moment itself, the ring's own packets are as good. */
	if (keep->first_seq >= asked_end || keep->end_seq < asked_end)
		free_copy(keep);
unlock:
	mutex_unlock(&keep->lock);
}

static void queue_copy(struct irq_work *work)
{
	queue_work(system_dfl_wq,
		   &container_of(work, struct tm_keep, begin.work)->work);
}

static void begin(struct tm_keep *keep)
{
	if (!atomic_read(&keep->begun) && !atomic_xchg(&keep->begun, true))
		tm_defer(&keep->begin);
}

void tm_keep_ask(struct tm_keep *keep, bool at_once)
{
	u64 first, end;

	tm_ring_range(keep->ring, &first, &end);
	atomic64_set(&keep->asked_end, end);
	if (at_once)
		begin(keep);
}

void tm_keep_check(struct tm_keep *keep)
{
	u64 asked_end = atomic64_read(&keep->asked_end);
	u64 first, end;

	if (likely(!asked_end))
		return;
	tm_ring_range(keep->ring, &first, &end);
	if (end >= asked_end + keep->ring->subbuf_count / 4)
		begin(keep);
}

void tm_keep_drop(struct tm_keep *keep)
{
	mutex_lock(&keep->lock);
	atomic64_set(&keep->asked_end, 0);
	free_copy(keep);
	atomic_set(&keep->begun, false);
	mutex_unlock(&keep->lock);
}

bool tm_keep_range(struct tm_keep *keep, u64 *first_seq, u64 *end_seq)
{
	bool passed;

	mutex_lock(&keep->lock);
	passed = keep->packets && *first_seq > keep->first_seq;
	if (passed) {
		*first_seq = keep->first_seq;
		*end_seq = keep->end_seq;
	}
	mutex_unlock(&keep->lock);
	return passed;
}

int tm_keep_read(struct tm_keep *keep, u64 seq, bool ends_run, void __user *to)
{
	const struct tm_packet_header *packet;
	int result = -ESTALE;

	mutex_lock(&keep->lock);
	if (keep->packets && seq >= keep->first_seq &&
	    seq < keep->end_seq - !ends_run) {
		packet = keep->packets[tm_ring_index(keep->ring, seq)];
		result = packet->content_size / 8;
		if (copy_to_user(to, packet, result))
			result = -EFAULT;
	}
	mutex_unlock(&keep->lock);
	return result;
}

void tm_keep_setup(struct tm_keep *keep, struct tm_ring *ring)
{
	keep->ring = ring;
	mutex_init(&keep->lock);
	tm_deferred_setup(&keep->begin, queue_copy);
	INIT_WORK(&keep->work, make_copy);
}

void tm_keep_destroy(struct tm_keep *keep)
{
	tm_deferred_sync(&keep->begin);
	cancel_work_sync(&keep->work);
	free_copy(keep);
}
