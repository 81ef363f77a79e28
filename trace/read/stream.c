// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Goes through a span's packets: orders each from the pool some time before it
 * is needed, and frees it when its events have been given.
 */
#include "ctf/compressed.h"
#include "read/crash.h"
#include "read/stream.h"

/* Each stream may look so many events ahead, and a whole trace so many more. */
#define STREAM_QUEUE 1024
#define SOURCE_QUEUE 65536

static struct tmr_job *next_job(struct tmr_stream *stream)
{
	const struct tmr_span *span = stream->span;
	struct tmr_job *job =
		tmr_source_job(stream->source, span, &stream->next);

	stream->has_next = tmr_packet_beyond(&stream->next) < span->to &&
			   tmr_packet_next(&span->file, &stream->next);
	return job;
}

static void order_ahead(struct tmr_stream *stream)
{
	while (stream->has_next && stream->next.offset < stream->span->stop &&
	       stream->ordered.length < tmr_pool_depth(stream->source->pool)) {
		g_queue_push_tail(&stream->ordered, next_job(stream));
		tmr_job_order(g_queue_peek_tail(&stream->ordered));
	}
}

static void start(struct tmr_stream *stream)
{
	const struct tmr_span *span = stream->span;

	stream->past.has_packet = span->start > span->from;
	stream->past.has_events = span->start > span->first_events_at;
	stream->past.packet = span->skipped;
	stream->has_next =
		tmr_packet_from(&span->file, span->start, &stream->next);
	order_ahead(stream);
}

/* Adds a job to those that are decoded; false if there is none. */
static bool decode_more(struct tmr_stream *stream)
{
	const struct tmr_job *last = g_queue_peek_tail(&stream->decoded);
	struct tmr_job *job;

	if ((last && last->failure) ||
	    (!stream->ordered.length && !stream->has_next))
		return false;
	job = g_queue_pop_head(&stream->ordered) ?: next_job(stream);
	order_ahead(stream);
	tmr_job_finish(job);
	tmr_losses_place(job, &stream->past, stream->source->types);
	if (last)
		stream->source->queued += job->block.count;
	g_queue_push_tail(&stream->decoded, job);
	return true;
}

static void drop_first(struct tmr_stream *stream)
{
	const struct tmr_job *first;

	tmr_job_free(g_queue_pop_head(&stream->decoded));
	first = g_queue_peek_head(&stream->decoded);
	if (first)
		stream->source->queued -= first->block.count;
	stream->current = NULL;
	stream->given = 0;
}

static void drop_all(struct tmr_stream *stream)
{
	while (stream->decoded.length)
		drop_first(stream);
	g_queue_clear_full(&stream->ordered, tmr_job_free);
}

static void tell_of_damage(const struct tmr_stream *stream, int64_t from,
			   int64_t to)
{
	g_autofree char *warning = g_strdup_printf(
		"%s/%s%s: skipping %" G_GINT64_FORMAT
		" bytes from byte %" G_GINT64_FORMAT
		" on, which are damaged; their packets count as lost",
		stream->source->dir, stream->span->name,
		stream->span->file.compressed ? TM_COMPRESSED_SUFFIX : "",
		to - from, from);

	tmr_news_damage(stream->source->news, warning);
}

/* Moves on to the next packet; false if there is none. */
static bool enter(struct tmr_stream *stream)
{
	const struct tmr_packet *packet;
	int64_t from, to;

	if (stream->current)
		drop_first(stream);
	if (!stream->decoded.length && !decode_more(stream))
		return false;
	stream->current = g_queue_peek_head(&stream->decoded);
	packet = &stream->current->packet;
	from = stream->entered_end ?: packet->at;
	to = stream->current->unsound ? packet->end : packet->at;
	if (from < to)
		tell_of_damage(stream, from, to);
	stream->entered_end = packet->end;
	tmr_news_advance(stream->source->news,
			 (int64_t)tm_packet_size(&packet->header));
	return true;
}

int tmr_stream_next(struct tmr_stream *stream, struct tmr_event *event,
		    uint64_t *cycles, struct tm_error *error)
{
	while (!stream->current ||
	       stream->given == stream->current->block.count) {
		if (stream->current && stream->current->failure) {
			if (error)
				*error = *stream->current->failure;
			return -1;
		}
		if (!enter(stream))
			return 0;
	}
	*cycles = stream->current->block.records[stream->given].cycles;
	tmr_block_get(&stream->current->block, stream->given++, event);
	return 1;
}

void tmr_stream_look_ahead(struct tmr_stream *stream, struct tmr_event *event,
			   bool (*fn)(uint64_t cycles, void *data), void *data)
{
	size_t index = stream->given, seen = 0;
	bool goes_on = true, dropped = false;
	GList *link;

	if (!stream->decoded.length && !decode_more(stream))
		return;
	for (link = stream->decoded.head; link; link = link->next, index = 0) {
		const struct tmr_job *job = link->data;
		bool has_room;

		for (; goes_on && index < job->block.count; index++, seen++) {
			tmr_block_get(&job->block, index, event);
			goes_on = fn(job->block.records[index].cycles, data);
		}
		if (!goes_on)
			break;
		has_room = seen < STREAM_QUEUE ||
			   stream->source->queued < SOURCE_QUEUE;
		if (link->next || (!has_room && stream->entered_end))
			continue;
		for (; !has_room && link->prev; dropped = true)
			drop_first(stream);
		decode_more(stream);
	}
	if (!dropped)
		return;
	drop_all(stream);
	start(stream);
}

struct tmr_stream *tmr_stream_new(struct tmr_source *source,
				  const struct tmr_span *span)
{
	struct tmr_stream *stream = g_new0(struct tmr_stream, 1);

	stream->source = source;
	stream->span = span;
	stream->kinds = tmr_schema_kinds(source->schema, span->stream_id);
	stream->begin_ns = tmr_source_wall(source, span->first.cycles);
	stream->end_ns = tmr_source_wall(source, span->last.cycles);
	start(stream);
	return stream;
}

void tmr_stream_free(void *data)
{
	struct tmr_stream *stream = data;

	drop_all(stream);
	if (stream->crash)
		g_free(stream->crash->message);
	g_free(stream->crash);
	g_free(stream);
}
