/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the core does with a ring. It builds in user space too. */
#ifndef _TM_RING_H
#define _TM_RING_H

#include <tracemark/internal/ring.h>

/* A reservation, from tm_ring_reserve() to tm_ring_finish() */
struct tm_claim {
	void *payload;
	bool outermost;
};

/* Supplied by the ring's user. Both run in the writer's context. */
void tm_ring_wake(struct tm_ring *ring);
bool tm_ring_may_overwrite(void);

/* Writers: on the ring's CPU, or for an offline one, with preemption off */
void tm_ring_start(struct tm_ring *ring);
bool tm_ring_reserve(struct tm_ring *ring, u16 id, unsigned int size,
		     struct tm_claim *claim);
void tm_ring_finish(struct tm_ring *ring, const struct tm_claim *claim);
void tm_ring_lose(struct tm_ring *ring);
int tm_ring_flush(struct tm_ring *ring, bool empty, u64 *time, u64 *end_seq);
void tm_ring_repair(struct tm_ring *ring);

/* From any CPU, in any context */
void tm_ring_shut(struct tm_ring *ring);
void tm_ring_hold(struct tm_ring *ring);
void tm_ring_unhold(struct tm_ring *ring);
void tm_ring_range(const struct tm_ring *ring, u64 *first_seq, u64 *end_seq);
const void *tm_ring_peek(const struct tm_ring *ring, u64 seq,
			 struct tm_packet_header *header);
bool tm_ring_intact(const struct tm_ring *ring, u64 seq);
u64 tm_ring_bytes(const struct tm_ring *ring);

/* The one consumer of a ring that discards */
bool tm_ring_oldest(const struct tm_ring *ring, u64 *seq);
void tm_ring_release(struct tm_ring *ring);

static inline unsigned int tm_ring_index(const struct tm_ring *ring, u64 seq)
{
	return seq & (ring->subbuf_count - 1);
}

/*
 * As tm_ring_try_reserve(), for the monotonic clock. The caller may have read it
 * at any moment of its hit: all the ring's writers leave their time in latest
 * before they move head, so one that came in between shows there.
 */
static __always_inline bool tm_ring_try_reserve_at(struct tm_ring *ring,
						   u64 now, const u16 *id,
						   size_t size,
						   struct tm_slot *slot)
{
	unsigned long start = tm_ring_position(ring);
	u64 latest;

	if (!tm_ring_fits(&ring->timed_limit, start, size, slot) ||
	    unlikely(now >> 32 != ring->origin_high))
		return false;
	latest = local64_read(&ring->latest);
	if (unlikely(now < latest || (u64)local64_cmpxchg(&ring->latest, latest,
							  now) != latest))
		return false;
	slot->time = now;
	return tm_ring_take(ring, start, id, slot);
}

/*
 * As tm_ring_try_reserve(), with the time of a slot that the caller holds in
 * another ring. It took start from tm_ring_position() before it reserved that,
 * so here too the clock was read between the position and the cmpxchg. Open
 * rings share the TSC's offset, and so the low half of their origins.
 */
static __always_inline bool tm_ring_try_reserve_beside(
	struct tm_ring *ring, unsigned long start, const struct tm_slot *held,
	const u16 *id, size_t size, struct tm_slot *slot)
{
	slot->time = held->time;
	return tm_ring_fits(&ring->limit, start, size, slot) &&
	       likely(ring->origin_high == held->ring->origin_high) &&
	       tm_ring_take(ring, start, id, slot);
}

/* The TSC at which tm_ring_try_reserve() stamped a slot that is still held */
static __always_inline u64 tm_ring_counter(const struct tm_slot *slot)
{
	const struct tm_ring *ring = slot->ring;

	return ((u64)ring->origin_high << 32 | ring->origin_low) + slot->time;
}

#endif /* _TM_RING_H */
