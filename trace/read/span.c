// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Looks at the first and the last packets of a stream file.
 */
#include <string.h>

#include "read/files.h"
#include "read/span.h"

int tmr_span_open(struct tmr_span *span, const char *dir,
		  struct tm_error *error)
{
	int err = span->file.fd < 0 ?
			  tmr_file_open(&span->file, dir, span->name) :
			  0;

	return err ? tmr_fail_to_read(dir, span->name, -err, error) : 0;
}

struct tmr_span *tmr_span_new(const char *dir, const char *name,
			      struct tm_error *error)
{
	struct tmr_span *span = g_new0(struct tmr_span, 1);

	span->name = g_strdup(name);
	span->file.fd = -1;
	if (!tmr_span_open(span, dir, error))
		return span;
	tmr_span_free(span);
	return NULL;
}

void tmr_span_free(void *data)
{
	struct tmr_span *span = data;

	if (!span)
		return;
	tmr_file_close(&span->file);
	g_free(span->name);
	g_free(span);
}

bool tmr_span_is_state(const struct tmr_span *span)
{
	return !strcmp(span->name, TMR_STATE_STREAM);
}

static void take_first(struct tmr_span *span, const struct tmr_packet *packet)
{
	const struct tm_packet_header *header = &packet->header;

	span->from = packet->offset;
	span->cpu = header->cpu_id;
	span->stream_id = header->stream_id;
	memcpy(span->session, header->uuid, TM_UUID_SIZE);
	span->opens_empty = !packet->offset && tmr_packet_is_empty(packet) &&
			    header->timestamp_end == header->timestamp_begin;
	span->first = (struct tmr_packet_mark){ header->timestamp_begin,
						header->packet_seq_num,
						header->events_discarded };
}

static void take_last(struct tmr_span *span, const struct tmr_packet *packet)
{
	const struct tm_packet_header *header = &packet->header;

	span->to = tmr_packet_beyond(packet);
	span->last = (struct tmr_packet_mark){ header->timestamp_end,
					       header->packet_seq_num,
					       header->events_discarded };
	span->packet_size = MAX(span->packet_size, tm_packet_size(header));
	if (tmr_packet_is_empty(packet))
		return;
	if (!span->has_events) {
		span->has_events = true;
		span->events_begin = header->timestamp_begin;
		span->first_events_at = packet->offset;
	}
	span->events_end = header->timestamp_end;
	span->last_events_at = packet->offset;
}

/* Moves to the last packet. Empty ones may follow the last event. */
static void take_tail(struct tmr_span *span, struct tmr_packet *packet)
{
	const struct tmr_packet first = *packet;
	int64_t from;

	tmr_packet_search(&span->file, packet, NULL, NULL);
	take_last(span, packet);
	from = packet->offset;
	while (span->last_events_at == first.offset && from > first.offset &&
	       span->has_events) {
		struct tmr_packet earlier = first;

		from -= 4 * (packet->offset - from);
		tmr_packet_search(&span->file, &earlier, tmr_packet_is_before,
				  &from);
		from = earlier.offset;
		do {
			take_last(span, &earlier);
		} while (tmr_packet_next(&span->file, &earlier));
	}
}

void tmr_span_scan(struct tmr_span *span, int64_t from)
{
	struct tmr_packet packet;

	span->from = from;
	span->to = from;
	if (!tmr_packet_from(&span->file, from, &packet)) {
		span->tail_size = from ? 0 : span->file.size;
		return;
	}
	span->head_size = from ? 0 : packet.at;
	take_first(span, &packet);
	do {
		take_last(span, &packet);
	} while (tmr_packet_is_empty(&packet) &&
		 tmr_packet_next(&span->file, &packet));
	take_tail(span, &packet);
	span->cut_off = !tmr_file_ends_with(&span->file, &packet);
	span->tail_size = span->cut_off ? span->file.size - packet.end : 0;
	span->start = span->from;
	span->stop = span->to;
}
