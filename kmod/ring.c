// SPDX-License-Identifier: GPL-2.0-only
/*
 * The per-CPU ring: all but the fast path, which is inlined from
 * <tracemark/internal/ring.h>.
 *
 * A ring is a table of sub-buffers, each a CTF packet, and three positions in
 * the endless run of bytes that passes through them:
 *
 *	   tail             done            head
 *	    |   whole records |  in flight    |  free, or the oldest packets
 *	----+--------+--------+--+-----------++----------+-----
 *	    | packet | packet    | packet     |          |
 *
 * Writers
 * -------
 * Only the ring's CPU writes, so writers never overlap: they nest, and an inner
 * one ends before the outer one goes on. A writer reads head, then the clock,
 * and moves head with a cmpxchg. Whoever got in between has moved head too, so
 * the cmpxchg fails and the writer starts again. Records are therefore in time
 * order, and all that a writer decided from what it read still holds.
 *
 * That cmpxchg is the only claim there is. A writer whose record does not fit
 * claims the rest of the packet and the next header along with it, and fills in
 * both as part of its record. No record ends on a boundary: head rests on one
 * only after a flush, and then no packet is open.
 *
 * The writer that found head equal to done is the outermost. It alone moves
 * done, and when it does, all that nested over it has ended. So everything
 * before done is whole, at every instruction. That is all that a reader or a
 * crash dump needs, and there is no commit count to reconcile. Head never comes
 * round to the packet of done: writers that would lap it drop and count.
 *
 * The fast path works from a view (limit, base, origin) that the outermost
 * writer renews before it moves done. It runs only if head equals done, and so
 * never with an old view. A limit of 0 shuts it. Two variants take their time
 * from the caller; ring.h says why each keeps records in order.
 *
 * Readers
 * -------
 * A ring that discards has one consumer. It owns the packets from tail up to
 * the count in finished, may swap other memory in for them, and moves tail to
 * give their room back.
 *
 * A ring that overwrites is never consumed. Any number of readers copy packets
 * and then check that head has not entered their sub-buffers again, as with a
 * sequence lock. They write nothing, and need no help from the ring's CPU.
 */
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <tracemark/abi.h>

#include "clock.h"
#include "ring.h"

#define NO_EPOCH (~0U)

static unsigned long offset_of(const struct tm_ring *ring, unsigned long pos)
{
	return pos & (ring->subbuf_size - 1);
}

static unsigned long packet_start(const struct tm_ring *ring, unsigned long pos)
{
	return pos - offset_of(ring, pos);
}

/* The first boundary at or after pos */
static unsigned long boundary(const struct tm_ring *ring, unsigned long pos)
{
	return packet_start(ring, pos + ring->subbuf_size - 1);
}

static void *address_of(const struct tm_ring *ring, unsigned long pos)
{
	return ring->subbufs[tm_ring_index(ring, pos >> ring->shift)] +
	       offset_of(ring, pos);
}

/* Positions wrap on i386 and packet numbers do not: go from a known one. */
static u64 seq_of(const struct tm_ring *ring, unsigned long pos)
{
	u64 near;

	if (sizeof(pos) == sizeof(near))
		return pos >> ring->shift;
	near = atomic64_read(&ring->finished);
	return near + ((long)(pos - (unsigned long)(near << ring->shift)) >>
		       ring->shift);
}

/* The clock, kept from stepping back as it can within an NMI */
static u64 read_time(struct tm_ring *ring)
{
	u64 now = tm_clock_read(ring->clock);
	u64 latest;

	do {
		latest = local64_read(&ring->latest);
		if (now <= latest)
			return latest;
	} while ((u64)local64_cmpxchg(&ring->latest, latest, now) != latest);
	return now;
}

/*
 * The time for each try at moving head. Reading a borrowed clock can fire an
 * event, which would make every try fail. But each rival has then come through
 * read_time(), so the time that it left is late enough.
 */
static u64 time_for_try(struct tm_ring *ring, unsigned int tries)
{
	if (tries && READ_ONCE(ring->clock->borrowed))
		return local64_read(&ring->latest);
	return read_time(ring);
}

/* Whether a packet may open at the boundary start */
static bool has_room(const struct tm_ring *ring, unsigned long start)
{
	long size = (long)ring->subbuf_count << ring->shift;

	if ((long)(start - packet_start(ring, READ_ONCE(ring->done))) >= size)
		return false;
	/* Pairs with the release in tm_ring_hold(). */
	if (!smp_load_acquire(&ring->keep))
		return tm_ring_may_overwrite() ||
		       seq_of(ring, start) < ring->subbuf_count;
	/* Pairs with tm_ring_release(): subbufs[] has the reader's swap. */
	return (long)(start - smp_load_acquire(&ring->tail)) < size;
}

/* It leaves the fields of seal() alone: a nested writer may have set them. */
static void open_packet(struct tm_ring *ring, unsigned long start, u64 now)
{
	struct tm_packet_header *header = address_of(ring, start);
	u32 cpu = ring->block.index;

	header->magic = TM_PACKET_MAGIC;
	memcpy(header->uuid, ring->block.owner, sizeof(header->uuid));
	header->format_version = TM_FORMAT_VERSION;
	header->wall_begin = tm_clock_wall();
	header->stream_instance_id = cpu;
	header->stream_id = ring->block.index >> 32;
	header->cpu_id = cpu;
	header->timestamp_begin = now;
	header->packet_seq_num = seq_of(ring, start);
}

static void seal(struct tm_packet_header *header, unsigned long size, u64 now,
		 u64 lost)
{
	header->timestamp_end = now;
	header->content_size = (u64)size * 8;
	header->packet_size = header->content_size;
	header->events_discarded = lost;
}

static void close_packet(struct tm_ring *ring, unsigned long end, u64 now,
			 u64 lost)
{
	seal(address_of(ring, packet_start(ring, end)), offset_of(ring, end),
	     now, lost);
}

static bool is_monotonic(const struct tm_ring *ring)
{
	return ring->clock->kind == TM_CLOCK_MONOTONIC;
}

static bool may_go_fast(const struct tm_ring *ring)
{
	return (is_monotonic(ring) || READ_ONCE(ring->clock->raw)) &&
	       atomic_read(ring->state) == TM_STATE_RUNNING;
}

/* The other stays 0, so a writer need not ask which clock the ring has. */
static unsigned long *limit_of(struct tm_ring *ring)
{
	return is_monotonic(ring) ? &ring->timed_limit : &ring->limit;
}

static void renew_view(struct tm_ring *ring, unsigned long head)
{
	unsigned long *limit = limit_of(ring), end = boundary(ring, head);
	u64 origin;

	if (end == head || !may_go_fast(ring)) {
		WRITE_ONCE(*limit, 0);
		return;
	}
	origin = ((u64)READ_ONCE(ring->epoch) << 32) - ring->clock->offset;
	ring->origin_low = origin;
	ring->origin_high = origin >> 32;
	ring->base = (unsigned long)address_of(ring, head) - head;
	if (READ_ONCE(*limit) == end)
		return;

	WRITE_ONCE(*limit, end);
	/* Pairs with tm_ring_shut(): its store comes last, or we see why. */
	smp_mb();
	if (!may_go_fast(ring))
		WRITE_ONCE(*limit, 0);
}

/*
 * The outermost writer's last step: it moves done over its own record and all
 * that nested. Once done has reached head, the next writer is outermost in its
 * turn, and may leave done beyond the head that was read here.
 */
void tm_ring_catch_up(struct tm_ring *ring)
{
	bool wake = false;

	for (;;) {
		unsigned long head = READ_ONCE(ring->head);
		u64 finished;

		barrier();
		if ((long)(head - READ_ONCE(ring->done)) <= 0)
			break;

		finished = seq_of(ring, head);
		if (finished != (u64)atomic64_read(&ring->finished)) {
			/* Pairs with the acquire in tm_ring_oldest(). */
			atomic64_set_release(&ring->finished, finished);
			wake = true;
		}
		renew_view(ring, head);
		local_set(&ring->nested, 0);
		/* Pairs with the acquire in tm_ring_peek(). */
		smp_store_release(&ring->done, head);
		barrier();
	}
	/* Last, because waking can fire an event that comes back here. */
	if (wake)
		tm_ring_wake(ring);
}
EXPORT_SYMBOL_GPL(tm_ring_catch_up);

/* Counts an event that the session wanted. */
void tm_ring_lose(struct tm_ring *ring)
{
	int state = atomic_read(ring->state);

	if (state == TM_STATE_RUNNING || state == TM_STATE_FROZEN)
		atomic64_inc(&ring->lost);
}

static void *write_header(void *at, u16 id, u64 now, bool extended)
{
	struct tm_record_extended *full = at;
	struct tm_record_compact *compact = at;

	if (!extended) {
		compact->id = id;
		compact->time = now;
		return compact + 1;
	}
	full->escape = TM_RECORD_EXTENDED;
	full->id = id;
	full->time = now;
	return full + 1;
}

/*
 * Reserves a record in any circumstances, and writes its header. If that fails
 * while the session wants events, the record is counted as lost.
 */
bool tm_ring_reserve(struct tm_ring *ring, u16 id, unsigned int size,
		     struct tm_claim *claim)
{
	const unsigned int header = sizeof(struct tm_packet_header);
	unsigned long old, start, end;
	unsigned int tries = 0;
	bool extended, opens;
	u64 now, lost;

	if (atomic_read(ring->state) != TM_STATE_RUNNING)
		goto drop;

	do {
		old = READ_ONCE(ring->head);
		barrier();
		now = time_for_try(ring, tries++);
		lost = atomic64_read(&ring->lost);
		extended = now >> 32 != READ_ONCE(ring->epoch);
		start = old;
		end = old + size +
		      (extended ? sizeof(struct tm_record_extended) :
				  sizeof(struct tm_record_compact));
		opens = end - old >= boundary(ring, old) - old;
		if (opens) {
			/* The packet's header has the full time. */
			extended = false;
			start = boundary(ring, old) + header;
			end = start + sizeof(struct tm_record_compact) + size;
			if (header + (end - start) >= ring->subbuf_size ||
			    !has_room(ring, start - header))
				goto drop;
		}
	} while (!tm_ring_advance(ring, &old, end));

	claim->outermost = READ_ONCE(ring->done) == old;
	if (!claim->outermost)
		local_inc(&ring->nested);
	/* This may undo a nested writer's newer one: it costs a long header. */
	WRITE_ONCE(ring->epoch, now >> 32);
	if (opens) {
		if (offset_of(ring, old))
			close_packet(ring, old, now, lost);
		open_packet(ring, start - header, now);
	}
	claim->payload =
		write_header(address_of(ring, start), id, now, extended);
	return true;

drop:
	tm_ring_lose(ring);
	return false;
}

void tm_ring_finish(struct tm_ring *ring, const struct tm_claim *claim)
{
	barrier();
	if (claim->outermost)
		tm_ring_catch_up(ring);
}

/*
 * Closes the open packet. With none open it makes an empty one, if asked to or
 * if there are losses to report. Flushes of one ring must not nest.
 */
int tm_ring_flush(struct tm_ring *ring, bool empty, u64 *time, u64 *end_seq)
{
	unsigned int tries = 0;
	unsigned long old, end;
	u64 now, lost;

	do {
		old = READ_ONCE(ring->head);
		barrier();
		now = time_for_try(ring, tries++);
		lost = atomic64_read(&ring->lost);
		end = boundary(ring, old);
		if (end == old && (empty || lost != ring->lost_reported)) {
			if (!has_room(ring, old))
				return -ENOSPC;
			end += ring->subbuf_size;
		}
	} while (!tm_ring_advance(ring, &old, end));

	*time = now;
	*end_seq = seq_of(ring, end);
	if (end == old)
		return 0;

	ring->lost_reported = lost;
	if (offset_of(ring, old)) {
		close_packet(ring, old, now, lost);
	} else {
		open_packet(ring, old, now);
		close_packet(ring, old + sizeof(struct tm_packet_header), now,
			     lost);
	}
	barrier();
	if (READ_ONCE(ring->done) == old)
		tm_ring_catch_up(ring);
	return 0;
}

/* Writes packet 0 into a new ring, which no writer can see yet. */
void tm_ring_start(struct tm_ring *ring)
{
	u64 time, end_seq;

	ring->epoch = NO_EPOCH;
	tm_ring_flush(ring, true, &time, &end_seq);
}

/*
 * A task that an oops kills between reserving and committing leaves done stuck.
 * This takes its record back, with all that nested over it, and counts them.
 *
 * Context: A task, which therefore has no living writer beneath it.
 */
void tm_ring_repair(struct tm_ring *ring)
{
	unsigned long done = READ_ONCE(ring->done);
	unsigned long head;

	barrier();
	/* Those who move head and done together in between are not stuck. */
	if (READ_ONCE(ring->head) == done || READ_ONCE(ring->done) != done)
		return;

	atomic64_inc(&ring->lost);
	do {
		long nested;

		head = READ_ONCE(ring->head);
		barrier();
		nested = local_read(&ring->nested);
		local_sub(nested, &ring->nested);
		atomic64_add(nested, &ring->lost);
		WRITE_ONCE(ring->epoch, NO_EPOCH);
	} while (!tm_ring_advance(ring, &head, done));
}

/* Sends writers to the slow path, after a change of state or of clock. */
void tm_ring_shut(struct tm_ring *ring)
{
	/* Orders that change first. Pairs with the barrier in renew_view(). */
	smp_mb();
	WRITE_ONCE(ring->limit, 0);
	WRITE_ONCE(ring->timed_limit, 0);
}

/* Keeps the newer half of a ring that overwrites, until tm_ring_unhold(). */
void tm_ring_hold(struct tm_ring *ring)
{
	unsigned long half = (unsigned long)ring->subbuf_count / 2
			     << ring->shift;

	WRITE_ONCE(ring->tail,
		   packet_start(ring, READ_ONCE(ring->done)) - half);
	/* Pairs with the acquire in has_room(). */
	smp_store_release(&ring->keep, true);
}

void tm_ring_unhold(struct tm_ring *ring)
{
	WRITE_ONCE(ring->keep, false);
}

static u64 oldest_intact(const struct tm_ring *ring)
{
	u64 opened = seq_of(ring, boundary(ring, READ_ONCE(ring->head)));

	return opened > ring->subbuf_count ? opened - ring->subbuf_count : 0;
}

void tm_ring_range(const struct tm_ring *ring, u64 *first_seq, u64 *end_seq)
{
	*end_seq = seq_of(ring, boundary(ring, READ_ONCE(ring->done)));
	*first_seq = min(oldest_intact(ring), *end_seq);
}

/* Whether all that was read of a packet before this call was that packet's */
bool tm_ring_intact(const struct tm_ring *ring, u64 seq)
{
	/* Pairs with tm_ring_advance(), which precedes any overwriting. */
	smp_rmb();
	return seq >= oldest_intact(ring);
}

/*
 * Finds a packet, or returns NULL if it is gone or yet to come. Its header is
 * given as a copy, closed at done if it is still open. What is read through
 * the result counts only if tm_ring_intact() then agrees.
 */
const void *tm_ring_peek(const struct tm_ring *ring, u64 seq,
			 struct tm_packet_header *header)
{
	/* Pairs with tm_ring_commit() and tm_ring_catch_up(). */
	unsigned long done = smp_load_acquire(&ring->done);
	const void *packet = READ_ONCE(ring->subbufs[tm_ring_index(ring, seq)]);

	if (seq >= seq_of(ring, boundary(ring, done)))
		return NULL;

	memcpy(header, packet, sizeof(*header));
	if (seq == seq_of(ring, done))
		seal(header, offset_of(ring, done),
		     max_t(u64, tm_clock_read(ring->clock),
			   local64_read(&ring->latest)),
		     atomic64_read(&ring->lost));

	/* A swap or a repair leaves another packet where this one was. */
	if (!tm_ring_intact(ring, seq) || header->magic != TM_PACKET_MAGIC ||
	    header->packet_seq_num != seq)
		return NULL;
	return packet;
}

/* How far done has come, in bytes, without the first empty packet */
u64 tm_ring_bytes(const struct tm_ring *ring)
{
	unsigned long done = READ_ONCE(ring->done);

	return ((seq_of(ring, done) - 1) << ring->shift) +
	       offset_of(ring, done);
}

/* The consumer's next packet, and whether it is finished */
bool tm_ring_oldest(const struct tm_ring *ring, u64 *seq)
{
	*seq = seq_of(ring, READ_ONCE(ring->tail));
	/* Pairs with the release in tm_ring_catch_up(). */
	return *seq < (u64)atomic64_read_acquire(&ring->finished);
}

void tm_ring_release(struct tm_ring *ring)
{
	/* Pairs with the acquire in has_room(). */
	smp_store_release(&ring->tail, ring->tail + ring->subbuf_size);
}
