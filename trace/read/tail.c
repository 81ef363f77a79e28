// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A packet ends when it is flushed, which may be long after its last event, so
 * the last packet of each stream is decoded.
 */
#include <string.h>

#include "read/tail.h"

static int open_tail(const struct tmr_source *source, struct tmr_source *tail,
		     struct tm_error *error)
{
	for (unsigned int i = 0; i < source->spans->len; i++) {
		const struct tmr_span *span = source->spans->pdata[i];
		struct tmr_span *packet;

		if (!span->events_end || !strcmp(span->name, TMR_STATE_STREAM))
			continue;
		packet = tmr_span_scan(source->dir, span->name,
				       span->last_events_at, 1, error);
		if (!packet)
			return -1;
		g_ptr_array_add(tail->spans, packet);
	}
	tail->excerpt = true;
	return tail->spans->len ? tmr_source_open(tail, error) : 0;
}

int tmr_tail_find(const struct tmr_source *source, struct tmr_types *types,
		  int64_t *last_ns, struct tm_error *error)
{
	struct tmr_source *tail = tmr_source_new(source->dir);
	int got = open_tail(source, tail, error);

	for (unsigned int i = 0;
	     !got && tail->streams && i < tail->streams->len; i++) {
		struct tmr_stream *stream = tail->streams->pdata[i];
		const struct tmr_entry *entry;

		while ((got = tmr_stream_next(stream, types, &entry, error)) >
		       0)
			if (entry->message)
				*last_ns = MAX(*last_ns, entry->time_ns);
	}
	tmr_source_free(tail);
	return got;
}
