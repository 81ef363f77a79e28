/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One CTF trace, or an excerpt of one, decoded by libbabeltrace2. Internal to
 * read/.
 */
#ifndef TMR_SOURCE_H
#define TMR_SOURCE_H

#include "read/stream.h"

struct tmr_source {
	char *dir;
	struct tm_drift *drift; /* NULL if the clock keeps its nominal rate */
	GPtrArray *spans; /* none of them empty */
	bool excerpt; /* the spans are less than the trace's files */

	/* Known once it has been open. The strings are interned. */
	const char *hostname;
	const char *kernel_release;
	const char *session;
	const char *followed; /* pids between spaces; "" for all tasks */
	/* Sentences on sources that were missing or slow */
	GPtrArray *shortfalls;
	bool streamed; /* its rings were drained, and overwrote nothing */
	int64_t dump_ns; /* when its state dump begins */
	int64_t begin_ns, end_ns;
	int64_t events_begin_ns, events_end_ns;

	GPtrArray *streams; /* NULL while closed */
	unsigned int queued; /* the entries of them all */

	/* These belong to reader.c. */
	unsigned int live_streams;
	bool held;

	/* The rest belongs to source.c. */
	char *copy; /* the folder of its excerpt, while it is open */
	bt_graph *graph;
	struct tmr_stream *wanted;
	bool want_rewind;
};

struct tmr_source *tmr_source_new(const char *dir);
void tmr_source_free(void *source);

int tmr_source_open(struct tmr_source *source, struct tm_error *error);
void tmr_source_close(struct tmr_source *source);

/* Adds the type of each event that its streams can hold to @types. */
int tmr_source_describe(struct tmr_source *source, struct tmr_types *types,
			struct tm_error *error);

/* Those of its packets that are in the file of that name; or NULL */
const struct tmr_span *tmr_source_span(const struct tmr_source *source,
				       const char *path);

/* Replaces the stream's batch of messages with the next, or with the first. */
int tmr_source_pull(struct tmr_stream *stream, bool rewind,
		    struct tm_error *error);

/* The one place where a reading of the trace's clock becomes a wall time */
int tmr_source_wall(const struct tmr_source *source,
		    const bt_clock_class *clock, uint64_t cycles, int64_t *ns,
		    struct tm_error *error);

#endif
