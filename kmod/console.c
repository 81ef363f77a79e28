// SPDX-License-Identifier: GPL-2.0-only
/*
 * The console printer. Records can only be walked forward, so for each ring it
 * counts packets back until they hold enough, and walks on from there; then it
 * merges the rings by time. It trusts no length in a ring, which a dying kernel
 * may have scribbled on.
 */
#include <linux/math64.h>
#include <linux/moduleparam.h>
#include <linux/nmi.h>

#include "buffer.h"
#include "channel.h"
#include "clock.h"
#include "console.h"
#include "overwrite.h"
#include "session.h"
#include "type.h"

#define MAX_EVENTS 10000U
#define MAX_ITEMS 8

static unsigned int console_events = 50;
module_param(console_events, uint, 0644);
MODULE_PARM_DESC(
	console_events,
	"Events of each session to print at a panic or on sysrq-y; at most 10000 (default 50)");

struct line {
	char text[400];
	size_t length;
};

static __printf(2, 3) void add(struct line *line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	line->length +=
		vscnprintf(line->text + line->length,
			   sizeof(line->text) - line->length, format, args);
	va_end(args);
}

static void add_number(struct line *line, const struct tm_field *field,
		       const void *at)
{
	struct tm_number number = tm_field_number(field, at);

	if (field->flags & TM_FIELD_SYMBOL)
		add(line, "%pS", (void *)(unsigned long)number.bits);
	else if (field->flags & TM_FIELD_HEX)
		add(line, "%#llx", number.bits);
	else if (field->flags & TM_FIELD_OCTAL)
		add(line, "%#llo", number.bits);
	else if (number.negative)
		add(line, "%lld", number.bits);
	else
		add(line, "%llu", number.bits);
}

static void add_value(struct line *line, const struct tm_field *field,
		      const void *at, size_t size)
{
	size_t count, i;

	at = tm_field_items(field, at, size, &count);
	if (tm_field_is_text(field)) {
		add(line, "\"%*pE\"", (int)min(count, sizeof(line->text)), at);
	} else if (field->kind == TM_FIELD_INT) {
		add_number(line, field, at);
	} else {
		add(line, "[");
		for (i = 0; i < min_t(size_t, count, MAX_ITEMS); i++) {
			add(line, "%s", i ? "," : "");
			add_number(line, field, at + i * field->size);
		}
		add(line, "%s]", i < count ? ",..." : "");
	}
}

/* Steps over one descriptor's fields, adding them to a line if there is one. */
static const void *walk(const struct tm_descriptor *descriptor, const void *at,
			const void *end, struct line *line)
{
	unsigned int i;

	for (i = 0; at && i < descriptor->nr_fields; i++) {
		const struct tm_field *field = &descriptor->fields[i];
		int size = tm_field_size(field, at, end - at);

		if (size < 0)
			return NULL;
		if (line) {
			add(line, " %s=", tm_text(descriptor, field->name));
			add_value(line, field, at, size);
		}
		at += size;
	}
	return at;
}

/* The context goes last on a line: a stack can fill all of it. */
static const void *walk_record(struct tm_buffer *buffer, struct line *line)
{
	const struct tm_descriptor *context =
		buffer->channel->context.descriptor;
	const struct tm_cursor *cursor = &buffer->cursor;
	const void *end = cursor->packet + cursor->size;
	const void *at = walk(context, cursor->fields, end, NULL);

	at = walk(cursor->descriptor, at, end, line);
	if (line)
		walk(context, cursor->fields, end, line);
	return at;
}

static bool enter_packet(struct tm_buffer *buffer, u64 seq)
{
	struct tm_cursor *cursor = &buffer->cursor;
	struct tm_packet_header header;

	cursor->packet = tm_ring_peek(buffer->ring, seq, &header);
	if (!cursor->packet)
		return false;
	cursor->seq = seq;
	cursor->size =
		min_t(u64, header.content_size / 8, buffer->ring->subbuf_size);
	cursor->next = sizeof(header);
	cursor->time = header.timestamp_begin;
	return true;
}

/* Moves to the packet's next record, if it has a sound one. */
static bool step(struct tm_buffer *buffer)
{
	struct tm_cursor *cursor = &buffer->cursor;
	const struct tm_record_compact *compact = cursor->packet + cursor->next;
	const struct tm_record_extended *extended = (const void *)compact;
	const struct tm_type *type;
	const void *end;
	u32 id;

	if (cursor->next + sizeof(*compact) > cursor->size)
		return false;
	if (compact->id != TM_RECORD_EXTENDED) {
		id = compact->id;
		cursor->time = (cursor->time & ~(u64)U32_MAX) | compact->time;
		cursor->fields = compact + 1;
	} else if (cursor->next + sizeof(*extended) <= cursor->size) {
		id = extended->id;
		cursor->time = extended->time;
		cursor->fields = extended + 1;
	} else {
		return false;
	}

	type = xa_load(&buffer->channel->types, id);
	if (!type)
		return false;
	cursor->descriptor = type->descriptor;
	end = walk_record(buffer, NULL);
	if (end)
		cursor->next = end - cursor->packet;
	return end;
}

/* Moves to the ring's next record. */
static bool advance(struct tm_buffer *buffer)
{
	struct tm_cursor *cursor = &buffer->cursor;

	while (!step(buffer))
		if (cursor->seq + 1 >= cursor->end_seq ||
		    !enter_packet(buffer, cursor->seq + 1))
			return false;
	return true;
}

/* Puts the cursor on the first of the ring's last records; returns how many. */
static unsigned int rewind(struct tm_buffer *buffer, unsigned int wanted)
{
	struct tm_cursor *cursor = &buffer->cursor;
	unsigned int count = 0, skip;
	u64 first, seq;

	cursor->left = 0;
	tm_ring_range(buffer->ring, &first, &cursor->end_seq);
	for (seq = cursor->end_seq; seq > first && count < wanted; seq--) {
		if (!enter_packet(buffer, seq - 1))
			break;
		while (step(buffer))
			count++;
	}
	if (!count || !enter_packet(buffer, seq))
		return 0;
	for (skip = count - min(count, wanted) + 1; skip; skip--)
		if (!advance(buffer))
			return 0;
	cursor->left = min(count, wanted);
	return cursor->left;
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

			if (buffer->cursor.left &&
			    (!best || buffer->cursor.time < best->cursor.time))
				best = buffer;
		}
	}
	return best;
}

static void print_record(const struct tm_session *session,
			 struct tm_buffer *buffer)
{
	const struct tm_cursor *cursor = &buffer->cursor;
	u64 hz = tm_clock_hz(session->clock);
	struct line line = {};
	u64 seconds, cycles;

	seconds = div64_u64_rem(cursor->time, hz, &cycles);
	add(&line, "[%*pE] %llu.%09llu cpu%d %s", (int)strlen(session->name),
	    session->name, seconds, div64_u64(cycles * NSEC_PER_SEC, hz),
	    buffer->cpu, tm_text(cursor->descriptor, cursor->descriptor->name));
	walk_record(buffer, &line);
	if (tm_ring_intact(buffer->ring, cursor->seq))
		pr_emerg("%s\n", line.text);
}

/* Says what follows the events just printed, or lies between them, unseen. */
static void print_gaps(const struct tm_session *session)
{
	int length = strlen(session->name);
	struct tm_channel *channel;
	struct tm_ring *ring;
	unsigned int i;
	u64 lost = 0;
	int cpu;

	tm_for_each_channel(channel, i, session) {
		lost += atomic64_read(&channel->unbuffered);
		tm_for_each_ring(ring, cpu, channel)
			lost += atomic64_read(&ring->lost);
	}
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
		if (--buffer->cursor.left && !advance(buffer))
			buffer->cursor.left = 0;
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
