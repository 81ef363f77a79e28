/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ring, and the fast path that probes inline to write to it. kmod/ring.c
 * explains the algorithm and has the rest.
 */
#ifndef _TRACEMARK_INTERNAL_RING_H
#define _TRACEMARK_INTERNAL_RING_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/compiler.h>
#include <linux/prefetch.h>
#include <asm/local.h>
#include <asm/local64.h>
#include <tracemark/format.h>

/* How far ahead a writer asks for memory, which has gone cold in a lap */
#define TM_RING_PREFETCH 256

struct tm_clock;

struct tm_ring {
	/* A struct tm_ring_block, with the types that the writer needs */
	struct tm_block block;
	u32 subbuf_size;
	u32 subbuf_count;
	u32 directory;
	u32 reserved;
	__aligned(8) unsigned long head;
	__aligned(8) unsigned long done;
	atomic64_t lost;

	/* The fast path's view, right whenever head equals done */
	unsigned long limit; /* the open packet's end; 0 forces the slow path */
	unsigned long base; /* added to a position, its address */
	u32 origin_low; /* the TSC at which the clock's low half was last 0 */
	u32 origin_high;
	unsigned long timed_limit; /* the limit, by the monotonic clock */

	/* The slow path's; written only by the ring's CPU */
	u32 epoch; /* the clock's high half at a record already reserved */
	local_t nested; /* records reserved over the outermost unfinished one */
	local64_t latest; /* the newest time that it has handed out */
	u64 lost_reported; /* in a packet closed by a flush */

	/* Constant */
	const atomic_t *state; /* the session's enum tm_state */
	const struct tm_clock *clock;
	void **subbufs; /* but for the reader's swap */
	void *owner;
	u32 shift; /* log2(subbuf_size) */

	/* Shared with the reader, and touched once a packet */
	atomic64_t finished ____cacheline_aligned; /* the number of packets */

	unsigned long tail; /* with keep, nothing from here on is lost */
	bool keep;
};

/* A reservation, from tm_ring_try_reserve() to tm_ring_commit() */
struct tm_slot {
	struct tm_ring *ring;
	unsigned long end;
	void *payload;
	u32 time;
};

void tm_ring_catch_up(struct tm_ring *ring);

/* The clock's low half, unless its high half has changed since the origin */
static __always_inline bool tm_ring_stamp(const struct tm_ring *ring, u32 *time)
{
	u32 high;
	bool same;

	asm volatile(
		"rdtsc; subl %[low], %%eax; sbbl %[high], %%edx"
		: "=&a"(*time), "=&d"(high), "=@ccz"(same)
		: [low] "m"(ring->origin_low), [high] "m"(ring->origin_high)
		: "memory");
	return same;
}

/*
 * Moves head, unless it has left *from; then *from becomes head. It is atomic
 * against this CPU's interrupts and NMIs, which are all its rivals.
 */
static __always_inline bool tm_ring_advance(struct tm_ring *ring,
					    unsigned long *from,
					    unsigned long to)
{
	bool moved;

	asm volatile("cmpxchg %[to], %[head]"
		     : "=@ccz"(moved), [head] "+m"(ring->head), "+a"(*from)
		     : [to] "r"(to)
		     : "memory");
	return moved;
}

/*
 * Where a record would start if no writer were in flight. Starting from done, not
 * head, makes the cmpxchg test that too.
 */
static __always_inline unsigned long tm_ring_position(
	const struct tm_ring *ring)
{
	unsigned long start = READ_ONCE(ring->done);

	/* The view is read after done, so a stale one fails the cmpxchg. */
	barrier();
	return start;
}

/* Sets the slot's end, and tells whether that is within the open packet. */
static __always_inline bool tm_ring_fits(const unsigned long *limit,
					 unsigned long start, size_t size,
					 struct tm_slot *slot)
{
	slot->end = start + sizeof(struct tm_record_compact) + size;
	return likely(slot->end < *limit) &&
	       (sizeof(long) > 4 || likely(slot->end > start));
}

/* Takes the room up to the slot's end, and writes a header with its time. */
static __always_inline bool tm_ring_take(struct tm_ring *ring,
					 unsigned long start, const u16 *id,
					 struct tm_slot *slot)
{
	struct tm_record_compact *header;

	if (unlikely(!tm_ring_advance(ring, &start, slot->end)))
		return false;
	header = (void *)(start + ring->base);
	prefetchw((void *)header + TM_RING_PREFETCH);
	header->time = slot->time;
	header->id = *id;
	slot->ring = ring;
	slot->payload = header + 1;
	return true;
}

/*
 * Reserves a record and writes its header, if nothing is unusual: no writer is
 * in flight, the record fits, the session runs, and the clock is the TSC.
 *
 * Context: Any, on the ring's CPU, with preemption disabled until the commit.
 */
static __always_inline bool tm_ring_try_reserve(struct tm_ring *ring,
						const u16 *id, size_t size,
						struct tm_slot *slot)
{
	unsigned long start = tm_ring_position(ring);

	return tm_ring_fits(&ring->limit, start, size, slot) &&
	       likely(tm_ring_stamp(ring, &slot->time)) &&
	       tm_ring_take(ring, start, id, slot);
}

static __always_inline void tm_ring_commit(const struct tm_slot *slot)
{
	struct tm_ring *ring = slot->ring;

	/* x86 keeps stores in order. Pairs with the acquire in tm_ring_peek(). */
	barrier();
	WRITE_ONCE(ring->done, slot->end);
	barrier();
	if (unlikely(ring->head != slot->end))
		tm_ring_catch_up(ring);
}

#endif /* _TRACEMARK_INTERNAL_RING_H */
