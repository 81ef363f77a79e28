// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A lane runs through its stream's file in each chunk in turn. So its events
 * stay in order whatever the chunks' clock anchors, what is missing before,
 * between and after the files is reported, and what two snapshots share is
 * given once.
 */
#include "read/lane.h"

/* More events than a ring holds, and about a second's work */
#define MAX_LOOK_AHEAD 4000000

static void set_event(struct tmr_event *event, const struct tmr_entry *entry)
{
	event->type = entry->type;
	event->time_ns = entry->time_ns;
	event->payload = entry->payload;
	event->context = entry->context;
	event->loss = entry->loss;
}

static void set_gap(struct tmr_lane *lane, int64_t from_ns, int64_t until_ns)
{
	set_event(&lane->event,
		  &(struct tmr_entry){ .type = tmr_types_gap(lane->types),
				       .time_ns = from_ns,
				       .loss.until_ns = until_ns });
}

static bool overlaps(const struct tmr_lane *lane, const struct tmr_span *span)
{
	return lane->started && span->first.cycles < lane->end.cycles &&
	       span->last.cycles >= lane->begin_cycles;
}

/* The empty packet that opens a file has the number of the one before. */
static uint64_t packets_before(const struct tmr_lane *lane,
			       const struct tmr_span *span)
{
	if (overlaps(lane, span) || span->first.sequence <= lane->end.sequence)
		return 0;
	return span->first.sequence - lane->end.sequence - !span->opens_empty;
}

/* Each file counts from 0, and watch.c takes files in pieces. */
static uint64_t lost_by_first_packet(const struct tmr_lane *lane,
				     const struct tmr_span *span)
{
	uint64_t lost = span->first.discarded;

	if (lane->overlaps)
		return 0;
	return span->from && lost >= lane->end.discarded ?
		       lost - lane->end.discarded :
		       lost;
}

/*
 * A chunk has all that follows its state dump, though a quiet CPU's first packet
 * may begin much later.
 */
static int64_t gap_end(const struct tmr_lane *lane)
{
	const struct tmr_stream *stream = lane->stream;

	return stream->source->streamed && !stream->span->from ?
		       MIN(stream->begin_ns, stream->source->dump_ns) :
		       stream->begin_ns;
}

void tmr_lane_enter(struct tmr_lane *lane)
{
	struct tmr_stream *stream = g_queue_pop_head(&lane->waiting);
	const struct tmr_span *span = stream->span;
	uint64_t missing = packets_before(lane, span);

	lane->stream = stream;
	lane->trace = g_intern_string(stream->source->dir);
	lane->opening = true;
	lane->ring.kinds = stream->kinds;
	lane->overlaps = overlaps(lane, span);
	lane->repeat_begin = lane->begin_cycles;
	lane->repeat_end = lane->end.cycles;
	lane->repeat_event = lane->event_cycles;
	/* What a ring overwrote before the first file is missing, but no loss. */
	lane->lost_packets = lane->started ? missing : 0;
	stream->first_lost = lost_by_first_packet(lane, span);
	set_gap(lane, stream->source->begin_ns, missing ? gap_end(lane) : 0);

	if (!lane->overlaps || span->first.cycles < lane->begin_cycles)
		lane->begin_cycles = span->first.cycles;
	if (!lane->overlaps || span->last.cycles > lane->end.cycles)
		lane->end = span->last;
	lane->started = true;
}

/* A packet ends at the time of the next one's first event, which is new. */
static bool is_news(const struct tmr_lane *lane, const struct tmr_entry *entry)
{
	return !lane->overlaps || entry->cycles < lane->repeat_begin ||
	       entry->cycles >
		       (entry->message ? lane->repeat_event : lane->repeat_end);
}

/* A CPU records nothing once it has crashed. */
static void set_crash(struct tmr_lane *lane)
{
	g_autofree struct tmr_crash *crash =
		g_steal_pointer(&lane->stream->crash);

	set_gap(lane, MAX(crash->begin_ns, lane->event_ns), crash->end_ns);
	lane->event.type = tmr_types_crash(lane->types, crash->panic);
	lane->event.message = crash->message;
	g_free(lane->message);
	lane->message = crash->message;
}

/* Each chunk and snapshot repeats the total since the session began. */
static void count_missed(struct tmr_lane *lane)
{
	uint64_t total = tmr_event_int(&lane->event, TMR_KEY_TOTAL);

	lane->event.loss.events = total - MIN(total, lane->missed);
	lane->missed = MAX(lane->missed, total);
}

int tmr_lane_next(struct tmr_lane *lane, struct tm_error *error)
{
	struct tmr_stream *stream = lane->stream;
	const struct tmr_entry *entry;
	int got;

	lane->opening = false;
	if (lane->lost_packets) {
		set_gap(lane, stream->begin_ns, stream->begin_ns);
		lane->event.type = tmr_types_lost(lane->types);
		lane->event.loss.packets = lane->lost_packets;
		lane->lost_packets = 0;
		return 1;
	}
	do {
		got = tmr_stream_next(stream, lane->types, &entry, error);
	} while (got > 0 && !is_news(lane, entry));
	if (!got && stream->crash) {
		set_crash(lane);
		return 1;
	}
	if (got <= 0)
		return got;
	set_event(&lane->event, entry);
	if (!entry->message)
		return 1;
	lane->event_cycles = MAX(lane->event_cycles, entry->cycles);
	lane->event_ns = entry->time_ns;
	if (entry->type->kind == TMR_EVENT_MISSED)
		count_missed(lane);
	return 1;
}

/*
 * A snapshot copies its rings one after another, and ends each open packet at
 * that moment. Any other file that is whole ends where its CPU fell silent.
 */
static bool is_cut_off(const struct tmr_lane *lane)
{
	const struct tmr_span *span = lane->stream->span;

	return span->to < span->file_size ||
	       (!lane->stream->source->streamed &&
		span->events_end == span->last.cycles &&
		lane->event_cycles < span->last.cycles);
}

bool tmr_lane_leave(struct tmr_lane *lane, const struct tmr_span *next)
{
	const struct tmr_stream *stream = lane->stream;
	bool gap = next ? packets_before(lane, next) : is_cut_off(lane);

	set_gap(lane, stream->end_ns,
		next ? INT64_MAX : stream->source->end_ns);
	lane->stream = NULL;
	return gap;
}

void tmr_lane_look_ahead(struct tmr_lane *lane, tmr_ahead_fn *fn, void *data)
{
	struct tmr_stream *stream = lane->stream;
	struct tmr_event event = lane->event;
	const struct tmr_entry *entry;

	for (unsigned int n = 0; stream && n < MAX_LOOK_AHEAD; n++) {
		/* From the start, reading twice is what takes no memory. */
		int got = lane->opening ? tmr_stream_next(stream, lane->types,
							  &entry, NULL) :
					  tmr_stream_peek(stream, lane->types,
							  n, &entry);

		if (got <= 0)
			break;
		set_event(&event, entry);
		if (is_news(lane, entry) && !fn(&event, data))
			break;
	}
	if (stream && lane->opening)
		tmr_stream_rewind(stream);
}
