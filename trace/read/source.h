/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One CTF trace, or an excerpt of one, decoded by libbabeltrace2. Internal to
 * read/.
 */
#ifndef TMR_SOURCE_H
#define TMR_SOURCE_H

#include "read/files.h"
#include "read/types.h"

struct tmr_stream {
	struct tmr_source *source;
	const struct tmr_span *span;
	bool has_switches; /* its metadata describes sched_switch */
	int64_t begin_ns;

	/* The current event, and its time on the trace's own clock. */
	struct tmr_event event;
	uint64_t cycles;

	/* The rest belongs to source.c. */
	bt_message_iterator *iterator;
	GPtrArray *batch; /* of bt_message */
	unsigned int position;
	GPtrArray *types; /* by event class id */
	bool ended;
};

struct tmr_source {
	char *dir;
	GPtrArray *spans; /* none of them empty */
	bool excerpt; /* the spans are less than the trace's files */

	/* Known once it has been open. The strings are interned. */
	const char *hostname;
	const char *kernel_release;
	const char *session;
	const char *followed; /* pids between spaces; "" for all tasks */
	int64_t begin_ns, end_ns;
	int64_t events_begin_ns, events_end_ns;

	GPtrArray *streams; /* NULL while closed */

	/* These belong to reader.c. */
	unsigned int live_streams;
	bool held;

	/* The rest belongs to source.c. */
	bt_graph *graph;
	struct tmr_stream *wanted;
	bool want_rewind;
};

struct tmr_source *tmr_source_new(const char *dir);
void tmr_source_free(void *source);

int tmr_source_open(struct tmr_source *source, struct tm_error *error);
void tmr_source_close(struct tmr_source *source);

/* Returns 1 with the next event in @stream->event, 0 at the end, or -1. */
int tmr_stream_next(struct tmr_stream *stream, struct tmr_types *types,
		    struct tm_error *error);
int tmr_stream_rewind(struct tmr_stream *stream, struct tm_error *error);

#endif
