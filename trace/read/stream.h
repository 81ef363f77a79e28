/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The events of one stream file, with its losses at their places among them.
 * Internal to read/.
 */
#ifndef TMR_STREAM_H
#define TMR_STREAM_H

#include "read/files.h"
#include "read/types.h"

struct tmr_crash;
struct tmr_source;

/* An event that is decoded and not yet given */
struct tmr_entry {
	const struct tmr_event_type *type;
	int64_t time_ns;
	/* On the trace's own clock; of a loss, at its packet's end */
	uint64_t cycles;
	const bt_message *message; /* NULL for a loss or a gap */
	const bt_field *payload, *context;
	struct tmr_loss loss;
};

/* The loss of the packet that is being decoded, until its place is known */
struct tmr_unplaced {
	struct tmr_entry entry;
	bool waits;
	bool at_end; /* it will follow the packet's last event */
	int64_t begin_ns;
	unsigned int events; /* of that packet, at the end of the queue */
};

struct tmr_stream {
	struct tmr_source *source;
	const struct tmr_span *span;
	const bt_stream_class *class;
	unsigned int kinds; /* TMR_KIND_BIT() of what its metadata describes */
	int64_t begin_ns, end_ns;
	/* By its first packet, which only a lane can tell */
	uint64_t first_lost;
	struct tmr_crash *crash; /* that follows its last event; or NULL */

	/* For source.c, which pulls the messages */
	bt_message_iterator *iterator;
	GPtrArray *batch; /* of bt_message */
	unsigned int position;
	bool ended;

	/* The rest belongs to stream.c, though source.c makes and frees it. */
	GPtrArray *types; /* by event class id */
	GArray *queue; /* of struct tmr_entry */
	unsigned int given; /* so many at the queue's front are done with */
	int64_t last_ns; /* of the latest event that was decoded, or 0 */
	bool begun; /* its first packet has been met */
	struct tmr_unplaced unplaced;
	struct tm_error *damage; /* met ahead of what has been given */
};

/*
 * Both return 1, 0 at the end, or -1. An entry lasts until the next call of
 * either, but what it points to until the next call of tmr_stream_next().
 */
int tmr_stream_next(struct tmr_stream *stream, struct tmr_types *types,
		    const struct tmr_entry **entry, struct tm_error *error);
/* What follows after @skip others; 0 also if that would take too much memory. */
int tmr_stream_peek(struct tmr_stream *stream, struct tmr_types *types,
		    unsigned int skip, const struct tmr_entry **entry);

/* A failure shows at the next tmr_stream_next(). */
void tmr_stream_rewind(struct tmr_stream *stream);

#endif
