/* SPDX-License-Identifier: GPL-2.0-only */
/* --filter when reading: the syntax and the meaning that it has when recording. */
#ifndef TRACECTL_FILTERING_H
#define TRACECTL_FILTERING_H

#include "model.h"

struct filtering;

/* @text has passed cli_reading_filter(). If it is blank there is no filter: NULL. */
struct filtering *filtering_new(const char *text);
void filtering_free(struct filtering *filtering);

/* What the reader is told by tmr_reader_skip_chunks() and tmr_reader_seek() */
struct filtering_window {
	int64_t skip_ns, seek_ns, end_ns;
};

/*
 * Checks the filter against the trace, before that is read.
 * Without this, the entry of a call that only its exit can decide does not pass.
 */
int filtering_bind(struct filtering *filtering, struct tmr_reader *reader,
		   struct filtering_window window, struct tm_error *error);

/* It must see each event, once. Returns whether the event passes. */
bool filtering_take(struct filtering *filtering, const struct tma_event *event);
bool filtering_passes_span(struct filtering *filtering,
			   const struct tma_span *span);

/* After reading: tells the user of what was left out for want of a value. */
void filtering_explain(const struct filtering *filtering);

#endif
