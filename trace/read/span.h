/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a reader takes of one stream file, as the packets at its two ends tell.
 * Internal to read/.
 */
#ifndef TMR_SPAN_H
#define TMR_SPAN_H

#include "read/packets.h"

struct tmr_packet_mark {
	uint64_t cycles;
	uint64_t sequence;
	uint64_t discarded;
};

/* Offsets are the plain file's, so they hold if it is compressed meanwhile. */
struct tmr_span {
	char *name;
	struct tmr_file file;
	int64_t from, to; /* equal if it has no packet */
	int64_t head_size, tail_size; /* of the unsound bytes at either end */
	bool cut_off; /* the file should go on after it */

	unsigned int cpu;
	uint32_t stream_id;
	uint8_t session[TM_UUID_SIZE];
	size_t packet_size; /* the largest that has been seen */
	bool opens_empty; /* with the packet that gives a file's losses a base */
	struct tmr_packet_mark first; /* cycles: when the packet begins */
	struct tmr_packet_mark last; /* cycles: when the packet ends */
	bool has_events;
	/* The same for the packets that are not empty, or 0 if all are. */
	uint64_t events_begin, events_end;
	int64_t first_events_at, last_events_at; /* where those two begin */

	/* A seek narrows these two, which are at first @from and @to. */
	int64_t start; /* where reading begins */
	int64_t stop; /* where it is expected to end */
	struct tm_packet_header skipped; /* the packet before a later start */
};

/* Opens the file, and has no packet yet. NULL on failure. */
struct tmr_span *tmr_span_new(const char *dir, const char *name,
			      struct tm_error *error);
int tmr_span_open(struct tmr_span *span, const char *dir,
		  struct tm_error *error);
void tmr_span_free(void *span);

/* Takes the packets from @from on. Its cost is the logarithm of their number. */
void tmr_span_scan(struct tmr_span *span, int64_t from);

bool tmr_span_is_state(const struct tmr_span *span);

#endif
