/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One channel and CPU of one session, through all its files. Internal to read/.
 */
#ifndef TMR_LANE_H
#define TMR_LANE_H

#include "read/crash.h"
#include "read/reader.h"
#include "read/stream.h"

struct tmr_lane {
	struct tmr_event event; /* its next */
	struct tmr_ring ring;
	struct tmr_types *types;
	struct tmr_stream *stream; /* NULL between files */
	const char *trace; /* the folder of its latest stream; interned */
	GQueue waiting; /* streams of later chunks */
	bool merging; /* for reader.c: it has an event */
	char *message; /* of its latest crash */

	/* The rest belongs to lane.c. */
	uint64_t lost_packets; /* before the stream, and not yet reported */
	uint64_t missed; /* the session's total so far */
	int64_t event_ns; /* of the latest event */
	bool started;
	uint64_t begin_cycles; /* of all that has been read */
	struct tmr_packet_mark end;
	uint64_t event_cycles; /* of the latest event */

	/* Whether the stream repeats some of what came before, and which part. */
	bool overlaps;
	uint64_t repeat_begin, repeat_end, repeat_event;
};

/* Takes the first waiting stream. The lane's event is the gap that opens it. */
void tmr_lane_enter(struct tmr_lane *lane);

/* Returns 1 with the next event, 0 at the end of the stream, or -1. */
int tmr_lane_next(struct tmr_lane *lane, struct tm_error *error);

/*
 * Leaves the stream for one that will have @next, or for none. Returns true if
 * the lane's event is then a gap.
 */
bool tmr_lane_leave(struct tmr_lane *lane, const struct tmr_span *next);

void tmr_lane_look_ahead(struct tmr_lane *lane, tmr_ahead_fn *fn, void *data);

#endif
