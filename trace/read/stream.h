/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The events of one stream file, with its losses at their places among them.
 * Internal to read/.
 */
#ifndef TMR_STREAM_H
#define TMR_STREAM_H

#include "read/losses.h"
#include "read/source.h"

struct tmr_crash;

struct tmr_stream {
	struct tmr_source *source;
	const struct tmr_span *span;
	unsigned int kinds; /* TMR_KIND_BIT() of what its metadata describes */
	int64_t begin_ns, end_ns;
	struct tmr_past past; /* a lane sets its first_lost */
	struct tmr_crash *crash; /* that follows its last event; or NULL */

	/* The rest belongs to stream.c. */
	GQueue decoded; /* jobs; events are given from the first */
	struct tmr_job *current; /* that one, once it has been entered */
	size_t given; /* of its records */
	int64_t entered_end; /* in the file, of the latest packet; or 0 */
	GQueue ordered; /* the jobs that follow those */
	struct tmr_packet next; /* the packet that follows all jobs */
	bool has_next;
};

/* The source must be open, and the threads may begin at once. */
struct tmr_stream *tmr_stream_new(struct tmr_source *source,
				  const struct tmr_span *span);
void tmr_stream_free(void *stream);

/*
 * Sets what a packet tells of @event, whose values last until the next call, and
 * its time on the trace's clock. Returns 1, 0 at the end, or -1.
 */
int tmr_stream_next(struct tmr_stream *stream, struct tmr_event *event,
		    uint64_t *cycles, struct tm_error *error);

/*
 * Sets @event to each that follows, and calls @fn until that returns false. It
 * also ends where it would take too much memory, unless no event has been given
 * yet: from the start, reading twice takes none.
 */
void tmr_stream_look_ahead(struct tmr_stream *stream, struct tmr_event *event,
			   bool (*fn)(uint64_t cycles, void *data), void *data);

#endif
