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
/* Past the selected time, to keep a short reading short */
#define MAX_LOOK_BEYOND 100000

static void set_gap(struct tmr_lane *lane, int64_t from_ns, int64_t until_ns)
{
	lane->event.type = tmr_types_gap(lane->types);
	lane->event.time_ns = from_ns;
	lane->event.loss = (struct tmr_loss){ .until_ns = until_ns };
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
	return span->from && !span->head_size && lost >= lane->end.discarded ?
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

	return stream->source->preface.streamed && !stream->span->from ?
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
	lane->ring.kinds = stream->kinds;
	lane->overlaps = overlaps(lane, span);
	lane->repeat_begin = lane->begin_cycles;
	lane->repeat_end = lane->end.cycles;
	lane->repeat_event = lane->event_cycles;
	/* What a ring overwrote before the first file is missing, but no loss. */
	lane->lost_packets = lane->started ? missing : 0;
	if (span->head_size)
		lane->lost_packets = MAX(lane->lost_packets, 1);
	stream->past.first_lost = lost_by_first_packet(lane, span);
	set_gap(lane, stream->source->begin_ns,
		missing || span->head_size ? gap_end(lane) : 0);
	if (span->start > span->from) {
		lane->lost_packets = 0;
		lane->event.loss.until_ns = tmr_source_wall(
			stream->source, span->skipped.timestamp_end);
	}

	if (!lane->overlaps || span->first.cycles < lane->begin_cycles)
		lane->begin_cycles = span->first.cycles;
	if (!lane->overlaps || span->last.cycles > lane->end.cycles)
		lane->end = span->last;
	lane->started = true;
}

/* A packet ends at the time of the next one's first event, which is new. */
static bool is_news(const struct tmr_lane *lane, const struct tmr_event *event,
		    uint64_t cycles)
{
	return !lane->overlaps || cycles < lane->repeat_begin ||
	       cycles > (event->type->recorded ? lane->repeat_event :
						 lane->repeat_end);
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
	uint64_t cycles;
	int got;

	if (lane->lost_packets) {
		set_gap(lane, stream->begin_ns, stream->begin_ns);
		lane->event.type = tmr_types_lost(lane->types);
		lane->event.loss.packets = lane->lost_packets;
		lane->lost_packets = 0;
		return 1;
	}
	do {
		got = tmr_stream_next(stream, &lane->event, &cycles, error);
	} while (got > 0 && !is_news(lane, &lane->event, cycles));
	if (!got && stream->crash) {
		set_crash(lane);
		return 1;
	}
	if (got <= 0 || !lane->event.type->recorded)
		return got;
	lane->event_cycles = MAX(lane->event_cycles, cycles);
	lane->event_ns = lane->event.time_ns;
	if (lane->event.type->kind == TMR_EVENT_MISSED)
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

	return span->cut_off || (!lane->stream->source->preface.streamed &&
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

struct look {
	const struct tmr_lane *lane;
	struct tmr_event event;
	unsigned int events, beyond;
	tmr_ahead_fn *fn;
	void *data;
};

static bool look_at(uint64_t cycles, void *data)
{
	struct look *look = data;

	look->beyond +=
		look->event.time_ns > look->lane->stream->source->until_ns;
	return ++look->events <= MAX_LOOK_AHEAD &&
	       look->beyond <= MAX_LOOK_BEYOND &&
	       (!is_news(look->lane, &look->event, cycles) ||
		look->fn(&look->event, look->data));
}

void tmr_lane_look_ahead(struct tmr_lane *lane, tmr_ahead_fn *fn, void *data)
{
	struct look look = { lane, lane->event, .fn = fn, .data = data };

	if (lane->stream)
		tmr_stream_look_ahead(lane->stream, &look.event, look_at,
				      &look);
}
