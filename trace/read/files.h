/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Traces as files: where they are, and which packets of them are whole.
 * Internal to read/.
 */
#ifndef TMR_FILES_H
#define TMR_FILES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <tracemark/format.h>

#include "error.h"

#define TMR_STATE_STREAM "state_0"
#define TMR_MORE_FILES \
	"raise the limit with 'ulimit -n', or read one host's folder at a time"

/* What babeltrace2 keeps to itself of a packet's context. */
struct tmr_packet_mark {
	uint64_t cycles;
	uint64_t sequence;
	uint64_t discarded;
};

/* The whole packets in bytes [from, to) of a stream file. */
struct tmr_span {
	char *name;
	int64_t from, to;
	int64_t file_size;
	unsigned int cpu;
	uint8_t session[TM_UUID_SIZE];
	bool opens_empty; /* with the packet that gives a file's losses a base */
	struct tmr_packet_mark first; /* cycles: when the packet begins */
	uint64_t first_end; /* when it ends */
	struct tmr_packet_mark last; /* cycles: when the packet ends */
	/* The same for the packets that are not empty, or 0 if all are. */
	uint64_t events_begin, events_end;
	int64_t last_events_at; /* where the last such packet begins */
	/* When each packet ends that counts a loss and is full; or NULL */
	GArray *filled;
};

bool tmr_is_trace(const char *dir);

/* The names in @dir, sorted, hidden ones too; NULL on failure. */
GPtrArray *tmr_list_dir(const char *dir, struct tm_error *error);

/* Adds the path of every trace at or below @dir to @traces. */
int tmr_find_traces(const char *dir, GPtrArray *traces, struct tm_error *error);

/* The names of the stream files of the trace in @dir; NULL on failure. */
GPtrArray *tmr_list_streams(const char *dir, struct tm_error *error);

/* Takes at most @max_packets, from byte @from on. NULL on failure. */
struct tmr_span *tmr_span_scan(const char *dir, const char *name, int64_t from,
			       uint64_t max_packets, struct tm_error *error);
void tmr_span_free(void *span);

/* Whether the lossy packet that ends at @cycles has filled its sub-buffer */
bool tmr_span_fills(const struct tmr_span *span, uint64_t cycles);

/* Makes a temporary trace of @dir's metadata and @spans, and returns its path. */
char *tmr_excerpt_make(const char *dir, const GPtrArray *spans,
		       struct tm_error *error);
void tmr_excerpt_remove(char *excerpt);

#endif
