// SPDX-License-Identifier: GPL-2.0-only
/*
 * The console printer. Records can only be walked forward, so for each ring it
 * counts packets back until they hold enough, and walks on from there; then it
 * merges the rings by time.
 */
#include <linux/moduleparam.h>
#include <linux/nmi.h>

#include "buffer.h"
#include "channel.h"
#include "console.h"
#include "overwrite.h"
#include "session.h"

#define MAX_EVENTS 10000U

static unsigned int console_events = 50;
module_param(console_events, uint, 0644);
MODULE_PARM_DESC(
	console_events,
	"Events of each session to print at a panic or on sysrq-y; at most 10000 (default 50)");

static bool enter_packet(struct tm_buffer *buffer, u64 seq)
{
	struct tm_packet_header header;
	const void *packet = tm_ring_peek(buffer->ring, seq, &header);

	if (!packet)
		return false;
	buffer->place.seq = seq;
	tm_cursor_enter(&buffer->place.cursor, buffer->channel, packet,
			&header);
	return true;
}

/* Moves to the ring's next record. */
static bool advance(struct tm_buffer *buffer)
{
	struct tm_console_place *place = &buffer->place;

	while (!tm_cursor_step(&place->cursor))
		if (place->seq + 1 >= place->end_seq ||
		    !enter_packet(buffer, place->seq + 1))
			return false;
	return true;
}

/* Puts the cursor on the first of the ring's last records; returns how many. */
static unsigned int rewind(struct tm_buffer *buffer, unsigned int wanted)
{
	struct tm_console_place *place = &buffer->place;
	unsigned int count = 0, skip;
	u64 first, seq;

	place->left = 0;
	tm_ring_range(buffer->ring, &first, &place->end_seq);
	for (seq = place->end_seq; seq > first && count < wanted; seq--) {
		if (!enter_packet(buffer, seq - 1))
			break;
		while (tm_cursor_step(&place->cursor))
			count++;
	}
	if (!count || !enter_packet(buffer, seq))
		return 0;
	for (skip = count - min(count, wanted) + 1; skip; skip--)
		if (!advance(buffer))
			return 0;
	place->left = min(count, wanted);
	return place->left;
}

static struct tm_buffer *earliest(const struct tm_session *session)
{
	struct tm_buffer *best = NULL;
	struct tm_channel *channel;
	struct tm_ring *ring;
	unsigned int i;
	int cpu;

	tm_for_each_channel(channel, i, session) {
		tm_for_each_ring(ring, cpu, channel) {
			struct tm_buffer *buffer = ring->owner;

			if (buffer->place.left &&
			    (!best || buffer->place.cursor.time <
					      best->place.cursor.time))
				best = buffer;
		}
	}
	return best;
}

static void print_record(const struct tm_session *session,
			 struct tm_buffer *buffer)
{
	char text[400];
	struct tm_line line = { text, sizeof(text) };

	tm_line_add(&line, "[%*pE] ", (int)strlen(session->name),
		    session->name);
	tm_line_add_record(&line, &buffer->place.cursor, buffer->cpu);
	if (tm_ring_intact(buffer->ring, buffer->place.seq))
		pr_emerg("%s\n", text);
}

/* Says what follows the events just printed, or lies between them, unseen. */
static void print_gaps(const struct tm_session *session)
{
	int length = strlen(session->name);
	u64 lost = tm_session_lost(session);

	if (!tm_session_wants_events(session))
		pr_emerg("[%*pE] is stopped\n", length, session->name);
	else if (atomic_read(&session->state) == TM_STATE_FROZEN &&
		 READ_ONCE(session->dump.frozen_by_oops))
		pr_emerg("[%*pE] has recorded nothing since an oops\n", length,
			 session->name);
	if (lost)
		pr_emerg("[%*pE] has lost %llu events, perhaps its last\n",
			 length, session->name, lost);
}

static void print_session(const struct tm_session *session, unsigned int wanted)
{
	struct tm_channel *channel;
	struct tm_buffer *buffer;
	unsigned long total = 0;
	struct tm_ring *ring;
	unsigned int i;
	int cpu;

	tm_for_each_channel(channel, i, session) {
		tm_for_each_ring(ring, cpu, channel) {
			total += rewind(ring->owner, wanted);
			touch_nmi_watchdog();
		}
	}
	for (; (buffer = earliest(session)); total--) {
		if (total <= wanted)
			print_record(session, buffer);
		if (--buffer->place.left && !advance(buffer))
			buffer->place.left = 0;
		touch_nmi_watchdog();
	}
	print_gaps(session);
}

/*
 * Prints the flight sessions, and at a panic the others too: their readers,
 * who could swap a packet from under us, have stopped by then. So has any
 * printer that was at work.
 *
 * Context: Any.
 */
void tm_console_print(bool panicking)
{
	unsigned int wanted = min(READ_ONCE(console_events), MAX_EVENTS);
	const struct tm_session *session;

	preempt_disable_notrace();
	if (wanted && (!atomic_xchg(&tm_console_printing, true) || panicking)) {
		tm_for_each_session(session)
			if (panicking || session->mode == TM_MODE_FLIGHT)
				print_session(session, wanted);
		atomic_set_release(&tm_console_printing, false);
	}
	preempt_enable_notrace();
}
