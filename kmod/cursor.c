// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records as lines of text, for the console and for debugfs. It trusts no length
 * in a packet, which a dying kernel may have scribbled on.
 */
#include <linux/math64.h>

#include "channel.h"
#include "clock.h"
#include "cursor.h"
#include "session.h"
#include "type.h"

#define MAX_ITEMS 8

void tm_line_add(struct tm_line *line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	line->length += vscnprintf(line->text + line->length,
				   line->room - line->length, format, args);
	va_end(args);
}

void tm_line_add_number(struct tm_line *line, const struct tm_field *field,
			const void *at)
{
	struct tm_number number = tm_field_number(field, at);

	if (field->flags & TM_FIELD_SYMBOL)
		tm_line_add(line, "%pS", (void *)(unsigned long)number.bits);
	else if (field->flags & TM_FIELD_HEX)
		tm_line_add(line, "%#llx", number.bits);
	else if (field->flags & TM_FIELD_OCTAL)
		tm_line_add(line, "%#llo", number.bits);
	else if (number.negative)
		tm_line_add(line, "%lld", number.bits);
	else
		tm_line_add(line, "%llu", number.bits);
}

static void add_value(struct tm_line *line, const struct tm_field *field,
		      const void *at, size_t size)
{
	size_t count, i;

	at = tm_field_items(field, at, size, &count);
	if (tm_field_is_text(field)) {
		tm_line_add(line, "\"%*pE\"", (int)min(count, line->room), at);
	} else if (field->kind == TM_FIELD_INT) {
		tm_line_add_number(line, field, at);
	} else {
		tm_line_add(line, "[");
		for (i = 0; i < min_t(size_t, count, MAX_ITEMS); i++) {
			tm_line_add(line, "%s", i ? "," : "");
			tm_line_add_number(line, field, at + i * field->size);
		}
		tm_line_add(line, "%s]", i < count ? ",..." : "");
	}
}

/* Steps over one descriptor's fields, adding them to a line if there is one. */
static const void *walk(const struct tm_descriptor *descriptor, const void *at,
			const void *end, struct tm_line *line)
{
	unsigned int i;

	for (i = 0; at && i < descriptor->nr_fields; i++) {
		const struct tm_field *field = &descriptor->fields[i];
		int size = tm_field_size(field, at, end - at);

		if (size < 0)
			return NULL;
		if (line) {
			tm_line_add(line,
				    " %s=", tm_text(descriptor, field->name));
			add_value(line, field, at, size);
		}
		at += size;
	}
	return at;
}

/* The context goes last on a line: a stack can fill all of it. */
static const void *walk_record(const struct tm_cursor *cursor,
			       struct tm_line *line)
{
	const struct tm_descriptor *context =
		cursor->channel->context.descriptor;
	const void *end = cursor->packet + cursor->size;
	const void *at = walk(context, cursor->fields, end, NULL);

	at = walk(cursor->descriptor, at, end, line);
	if (line)
		walk(context, cursor->fields, end, line);
	return at;
}

void tm_cursor_enter(struct tm_cursor *cursor, struct tm_channel *channel,
		     const void *packet, const struct tm_packet_header *header)
{
	cursor->channel = channel;
	cursor->packet = packet;
	cursor->size =
		min_t(u64, header->content_size / 8, channel->subbuf_size);
	cursor->next = sizeof(*header);
	cursor->time = header->timestamp_begin;
}

/* Moves to the packet's next record, if it has a sound one. */
bool tm_cursor_step(struct tm_cursor *cursor)
{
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

	type = xa_load(&cursor->channel->types, id);
	if (!type)
		return false;
	cursor->descriptor = type->descriptor;
	end = walk_record(cursor, NULL);
	if (end)
		cursor->next = end - cursor->packet;
	return end;
}

void tm_line_add_record(struct tm_line *line, const struct tm_cursor *cursor,
			int cpu)
{
	u64 hz = tm_clock_hz(cursor->channel->session->clock);
	u64 seconds, cycles;

	seconds = div64_u64_rem(cursor->time, hz, &cycles);
	tm_line_add(line, "%llu.%09llu cpu%d %s", seconds,
		    div64_u64(cycles * NSEC_PER_SEC, hz), cpu,
		    tm_text(cursor->descriptor, cursor->descriptor->name));
	walk_record(cursor, line);
}
