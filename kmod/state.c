// SPDX-License-Identifier: GPL-2.0-only
/*
 * A session's states. Rings consult the state on their slow path only, so
 * leaving RUNNING also shuts every fast path.
 *
 *	STOPPED <--- user ---> RUNNING <--- kernel ---> HALTED
 *	                        |  ^
 *	                   oops v  | dump written
 *	                       FROZEN
 *
 * Whoever wants a dump first guards its events, and then sets a bit in asked.
 * Whoever ends a dump first drops the guard, and then reads asked. Each looks
 * at the other's part after doing its own, so one of the two guards them again.
 * Freezing and thawing work in the same way.
 *
 * Only an oops is guarded at the cost of newer events, by holding the rings. For
 * any other dump they overwrite as ever, and keep.c saves what it can.
 */
#include "buffer.h"
#include "channel.h"
#include "clock.h"
#include "notice.h"
#include "ring.h"
#include "session.h"
#include "state.h"

static void each_ring(struct tm_session *session, void (*fn)(struct tm_ring *))
{
	struct tm_channel *channel;
	struct tm_ring *ring;
	unsigned int i;
	int cpu;

	tm_for_each_channel(channel, i, session)
		tm_for_each_ring(ring, cpu, channel)
			fn(ring);
}

static void changed(struct tm_session *session, int from)
{
	if (from == TM_STATE_RUNNING) {
		each_ring(session, tm_ring_shut);
		atomic64_set(&session->stop_time,
			     tm_clock_read(session->clock));
	}
	tm_notify();
}

static bool move(struct tm_session *session, int from, int to)
{
	/* Looking first spares the cache line in a storm of triggers. */
	if (atomic_read(&session->state) != from ||
	    atomic_cmpxchg(&session->state, from, to) != from)
		return false;
	changed(session, from);
	return true;
}

void tm_session_enter(struct tm_session *session, enum tm_state state)
{
	int from = atomic_xchg(&session->state, state);

	if (from != state)
		changed(session, from);
}

void tm_session_halt(struct tm_session *session)
{
	move(session, TM_STATE_RUNNING, TM_STATE_HALTED);
}

void tm_session_resume(struct tm_session *session, bool even_stopped)
{
	if (!move(session, TM_STATE_HALTED, TM_STATE_RUNNING) && even_stopped)
		move(session, TM_STATE_STOPPED, TM_STATE_RUNNING);
}

static bool can_dump(const struct tm_session *session)
{
	return session->mode == TM_MODE_FLIGHT &&
	       atomic_read(&session->state) != TM_STATE_STOPPED;
}

static void hold(struct tm_session *session)
{
	if (!atomic_xchg(&session->dump.holding, true))
		each_ring(session, tm_ring_hold);
}

/* With no daemon the dump is far off, so there is no point in waiting. */
static void keep_ring(struct tm_ring *ring)
{
	struct tm_buffer *buffer = ring->owner;

	tm_keep_ask(&buffer->keep, READ_ONCE(tm_daemon_tgid) < 0);
}

static void drop_kept(struct tm_ring *ring)
{
	struct tm_buffer *buffer = ring->owner;

	tm_keep_drop(&buffer->keep);
}

static void keep(struct tm_session *session)
{
	if (atomic_xchg(&session->dump.keeping, true))
		return;
	atomic64_set(&session->dump.time, tm_clock_read(session->clock));
	each_ring(session, keep_ring);
}

static void ask(struct tm_session *session, enum tm_cause cause)
{
	struct tm_dump *dump = &session->dump;
	bool oops = cause == TM_ON_OOPS;

	/* In a storm, the dump that is yet to begin serves us too. */
	if (atomic_read(&dump->asked) & BIT(cause))
		return;
	do {
		if (oops)
			hold(session);
		else
			keep(session);
		/* Fully ordered. Pairs with let_go(). */
		atomic_fetch_or(BIT(cause), &dump->asked);
	} while (!atomic_read(oops ? &dump->holding : &dump->keeping));
	tm_notify();
}

static bool owes_oops_dump(const struct tm_session *session)
{
	const struct tm_dump *dump = &session->dump;

	return (atomic_read(&dump->asked) | READ_ONCE(dump->due)) &
	       BIT(TM_ON_OOPS);
}

/* A halted session stays so, and is dumped all the same. */
void tm_session_freeze(struct tm_session *session, bool panicking)
{
	if (!can_dump(session))
		return;
	/* An earlier oops that did not freeze it has left its message. */
	if (!owes_oops_dump(session))
		WRITE_ONCE(session->block->message_size, 0);
	do {
		if (move(session, TM_STATE_RUNNING, TM_STATE_FROZEN))
			WRITE_ONCE(session->dump.frozen_by_oops, !panicking);
		ask(session, TM_ON_OOPS);
	} while (atomic_read(&session->state) == TM_STATE_RUNNING);
}

void tm_session_ask_dump(struct tm_session *session, enum tm_cause cause,
			 u32 trigger)
{
	if (!can_dump(session))
		return;
	if (READ_ONCE(session->dump.trigger[cause]) != trigger)
		WRITE_ONCE(session->dump.trigger[cause], trigger);
	ask(session, cause);
}

/*
 * Returns the gravest cause for which a dump is due, or 0. A dump that begins
 * after this call serves all requests up to dump.serial.
 *
 * Context: Under tm_mutex.
 */
enum tm_cause tm_session_dump_due(struct tm_session *session)
{
	static const u8 gravest_first[] = { TM_ON_OOPS,	   TM_ON_WARN,
					    TM_ON_SYSRQ,   TM_ON_CALL,
					    TM_ON_LATENCY, TM_ON_EVENT };
	struct tm_dump *dump = &session->dump;
	unsigned long asked = atomic_xchg(&dump->asked, 0);
	unsigned int i;

	if (asked)
		dump->serial++;
	for_each_set_bit(i, &asked, ARRAY_SIZE(dump->due_at))
		dump->due_at[i] = dump->serial;
	dump->due |= asked;

	for (i = 0; i < ARRAY_SIZE(gravest_first); i++)
		if (dump->due & BIT(gravest_first[i]))
			return gravest_first[i];
	return 0;
}

static void let_go(struct tm_session *session)
{
	struct tm_dump *dump = &session->dump;

	each_ring(session, tm_ring_unhold);
	/* Fully ordered, as is a move. All pair with ask(). */
	atomic_xchg(&dump->holding, false);
	atomic_xchg(&dump->keeping, false);
	if (owes_oops_dump(session))
		hold(session);
	else if (dump->due || atomic_read(&dump->asked))
		keep(session);
	if (move(session, TM_STATE_FROZEN, TM_STATE_RUNNING) &&
	    atomic_read(&dump->asked) & BIT(TM_ON_OOPS))
		tm_session_freeze(session, false);
}

/* Context: Under tm_mutex. */
int tm_session_dump_done(struct tm_session *session, u32 serial)
{
	struct tm_dump *dump = &session->dump;
	unsigned int i;

	if (session->mode != TM_MODE_FLIGHT ||
	    serial - dump->done > dump->serial - dump->done)
		return -EINVAL;
	dump->done = serial;
	for_each_set_bit(i, &dump->due, ARRAY_SIZE(dump->due_at))
		if ((s32)(dump->due_at[i] - serial) <= 0)
			__clear_bit(i, &dump->due);
	if (owes_oops_dump(session))
		return 0;
	WRITE_ONCE(session->block->message_size, 0);
	each_ring(session, drop_kept);

	/* Rings that are to be held again are free for no longer than need be. */
	preempt_disable();
	let_go(session);
	preempt_enable();
	return 0;
}

/* After a change of clock */
void tm_sessions_shut(void)
{
	struct tm_session *session;

	preempt_disable();
	tm_for_each_session(session)
		each_ring(session, tm_ring_shut);
	preempt_enable();
}
