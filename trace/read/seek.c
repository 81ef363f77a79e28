// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reading begins ahead of the selected time, so that the model learns who runs
 * and which calls are open. That lead-in has a size and not a duration, which
 * bounds its cost, and takes a quiet CPU further back than a busy one.
 */
#include "read/seek.h"

/* Of all streams together: about 40,000 events, or this part of the selection */
#define LEAD_IN_SIZE (1 << 20)
#define LEAD_IN_SHARE 8
/* With hundreds of CPUs, a stream's share is less than a packet. */
#define LEAD_IN_NS 10000000
/* To skip less would save a tenth of a second, and lose what it tells. */
#define MIN_SKIP_SIZE (4 << 20)

struct moment {
	const struct tmr_source *source;
	int64_t time_ns;
};

static bool has_events(const struct tmr_span *span)
{
	return span->has_events && !tmr_span_is_state(span);
}

/*
 * A packet begins and ends when it is flushed, which may be far from its events.
 * If it is damaged, @otherwise has to do; reading will tell of that.
 */
static int64_t edge_ns(const struct tmr_source *source,
		       const struct tmr_span *span, bool first,
		       int64_t otherwise)
{
	struct tmr_packet packet;
	struct tmr_job *job;

	if (!tmr_packet_from(&span->file,
			     first ? span->first_events_at :
				     span->last_events_at,
			     &packet))
		return otherwise;
	job = tmr_source_job(source, span, &packet);
	job->enough = first;
	tmr_job_finish(job);
	if (job->block.count)
		otherwise = job->block.records[first ? 0 : job->block.count - 1]
				    .time_ns;
	tmr_job_free(job);
	return otherwise;
}

void tmr_seek_first(const struct tmr_source *source, int64_t *time_ns)
{
	for (unsigned int i = 0; i < source->spans->len; i++) {
		const struct tmr_span *span = source->spans->pdata[i];
		int64_t ns = tmr_source_wall(source, span->events_begin);

		if (!has_events(span) || ns >= *time_ns)
			continue;
		ns = edge_ns(source, span, true, ns);
		*time_ns = MIN(*time_ns, ns);
	}
}

void tmr_seek_last(const struct tmr_source *source, int64_t *time_ns)
{
	for (unsigned int i = 0; i < source->spans->len; i++) {
		const struct tmr_span *span = source->spans->pdata[i];
		int64_t ns = tmr_source_wall(source, span->events_end);

		if (!has_events(span) || ns <= *time_ns)
			continue;
		ns = edge_ns(source, span, false, ns);
		*time_ns = MAX(*time_ns, ns);
	}
}

static bool ends_before(const struct tmr_packet *packet, const void *data)
{
	const struct moment *moment = data;

	return tmr_source_wall(moment->source, packet->header.timestamp_end) <
	       moment->time_ns;
}

/* Where the packets end that pass @test; with none, where the span begins */
static int64_t pass(const struct tmr_span *span, tmr_packet_test *test,
		    const void *data, struct tmr_packet *last)
{
	if (!tmr_packet_from(&span->file, span->from, last) ||
	    !test(last, data))
		return span->from;
	tmr_packet_search(&span->file, last, test, data);
	return MIN(tmr_packet_beyond(last), span->to);
}

/* Returns how many bytes of the span lie in that time. */
static int64_t narrow(const struct tmr_source *source, struct tmr_span *span,
		      int64_t begin_ns, int64_t end_ns)
{
	struct moment begin = { source, MAX(begin_ns, 0) - LEAD_IN_NS };
	struct moment end = { source, end_ns };
	struct tmr_packet last;

	if (begin.time_ns > source->begin_ns)
		span->start = pass(span, ends_before, &begin, &last);
	if (end_ns < source->end_ns) {
		int64_t stop = pass(span, ends_before, &end, &last);

		span->stop = MIN(stop + (int64_t)span->packet_size, span->to);
	}
	return span->stop - span->start;
}

/* Moves the start back by about @size. A span keeps its last events. */
static void lead_in(struct tmr_span *span, int64_t size)
{
	int64_t offset = MIN(span->start - size, span->last_events_at);
	struct tmr_packet last = { 0 };

	span->start = pass(span, tmr_packet_is_before, &offset, &last);
	span->skipped = last.header;
}

int64_t tmr_seek_window(struct tmr_source *source, int64_t begin_ns,
			int64_t end_ns)
{
	struct tmr_span **spans = (struct tmr_span **)source->spans->pdata;
	int64_t selected = 0, skipped = 0, skipped_ns = 0, size;
	unsigned int count = source->spans->len, moved = 0;

	for (unsigned int i = 0; i < count; i++) {
		if (has_events(spans[i]))
			selected += narrow(source, spans[i], begin_ns, end_ns);
		moved += spans[i]->start > spans[i]->from;
	}
	size = MAX(LEAD_IN_SIZE, selected / LEAD_IN_SHARE) / MAX(moved, 1);
	for (unsigned int i = 0; i < count; i++) {
		if (spans[i]->start > spans[i]->from)
			lead_in(spans[i], size);
		skipped += spans[i]->start - spans[i]->from;
	}
	for (unsigned int i = 0; i < count; i++) {
		if (skipped < MIN_SKIP_SIZE)
			spans[i]->start = spans[i]->from;
		if (spans[i]->start > spans[i]->from)
			skipped_ns =
				MAX(skipped_ns,
				    tmr_source_wall(
					    source,
					    spans[i]->skipped.timestamp_end));
	}
	return skipped_ns;
}
