// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds the packets of TM_STATE_STREAM_ID, which user space writes. */
#include "ctf/builder.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "ctf/metadata.h"

/* used goes on counting when the room is gone. */
struct cursor {
	char *data;
	size_t used;
	size_t room;
};

void tm_builder_begin(struct tm_packet_header *packet, const struct tm_log *log,
		      uint64_t seq, const struct tm_anchor *now)
{
	*packet = (struct tm_packet_header){
		.magic = TM_PACKET_MAGIC,
		.stream_id = TM_STATE_STREAM_ID,
		.timestamp_begin = now->time,
		.timestamp_end = now->time,
		.packet_seq_num = seq,
		.format_version = TM_FORMAT_VERSION,
		.wall_begin = now->wall,
	};
	memcpy(packet->uuid, tm_log_session(log)->uuid, TM_UUID_SIZE);
	tm_packet_resize(packet, sizeof(*packet));
}

/* Fills @width bytes with as many of the @size at @data as fit, then zeros. */
static void put_padded(struct cursor *cursor, const void *data, size_t size,
		       size_t width)
{
	if (cursor->used + width <= cursor->room) {
		memset(cursor->data + cursor->used, 0, width);
		if (size)
			memcpy(cursor->data + cursor->used, data,
			       MIN(size, width));
	}
	cursor->used += width;
}

static void put(struct cursor *cursor, const void *data, size_t size)
{
	put_padded(cursor, data, size, size);
}

static void put_field(struct cursor *cursor, const struct tm_field *field,
		      const struct tm_value *value)
{
	uint64_t count = value->number;
	uint16_t length;

	if (field->kind == TM_FIELD_INT) {
		put(cursor, &value->number, field->size);
		return;
	}
	if (field->kind == TM_FIELD_STRING || field->flags & TM_FIELD_TEXT)
		count = value->data ? strlen(value->data) : 0;
	length = MIN(count, UINT16_MAX);

	switch (field->kind) {
	case TM_FIELD_ARRAY:
		put_padded(cursor, value->data, (size_t)length * field->size,
			   (size_t)field->count * field->size);
		break;
	case TM_FIELD_SEQUENCE:
		put(cursor, &length, sizeof(length));
		put(cursor, value->data, (size_t)length * field->size);
		break;
	default:
		put_padded(cursor, value->data, count, count + 1);
	}
}

int tm_builder_add(struct tm_packet_header *packet, size_t room,
		   const struct tm_descriptor *event, uint64_t time,
		   const struct tm_value *values)
{
	struct cursor cursor = { (char *)packet, tm_packet_size(packet), room };
	struct tm_record_extended extended = {
		.escape = TM_RECORD_EXTENDED,
		.id = event->id,
		.time = MAX(time, packet->timestamp_end),
	};
	struct tm_record_compact compact = { event->id, extended.time };

	if (extended.time >> 32 == packet->timestamp_end >> 32 &&
	    event->id != TM_RECORD_EXTENDED)
		put(&cursor, &compact, sizeof(compact));
	else
		put(&cursor, &extended, sizeof(extended));
	for (size_t i = 0; i < event->nr_fields; i++)
		put_field(&cursor, &event->fields[i], &values[i]);
	if (cursor.used > room)
		return -ENOSPC;

	packet->timestamp_end = extended.time;
	tm_packet_resize(packet, cursor.used);
	return 0;
}
