/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Writes a session's CTF 1.8 metadata, as text that only ever grows:
 *
 *	size_t offset = 0;
 *
 *	tm_metadata_begin(out, log, &anchor, NULL);
 *	tm_metadata_append(out, log, &offset);
 *	... and again whenever the log has grown
 *
 * The text is valid after each call, and the same input gives the same text.
 * Look for write errors on @out, which may be an open_memstream().
 */
#ifndef TRACE_CTF_METADATA_H
#define TRACE_CTF_METADATA_H

#include <stdio.h>

#include "ctf/clock.h"
#include "ctf/log.h"

/* The stream class, and the one file, of the events that user space writes */
#define TM_STATE_STREAM_ID 255
#define TM_STATE_STREAM_NAME "state_0"

/**
 * tm_metadata_begin() - write the trace, its environment and its clock
 * @out: an empty file
 * @log: a log that has its session
 * @anchor: a moment near the trace's events
 * @env: more of the environment: key, value, ..., NULL; or NULL
 */
void tm_metadata_begin(FILE *out, const struct tm_log *log,
		       const struct tm_anchor *anchor, const char *const *env);

/* The same for events that were cut from a trace, and count ns since 1970 */
void tm_metadata_begin_cut(FILE *out, const uint8_t *clock_uuid,
			   const char *const *env);

/* Writes the channels and events from byte *@offset of the log, and moves it. */
void tm_metadata_append(FILE *out, const struct tm_log *log, size_t *offset);

/* Writes a stream class, such as TM_STATE_STREAM_ID. @context may be NULL. */
void tm_metadata_stream(FILE *out, uint32_t stream_id,
			const struct tm_descriptor *context);

/* Writes an event of a stream class that is already written. */
void tm_metadata_event(FILE *out, uint32_t stream_id,
		       const struct tm_descriptor *event);

/* Writes a sentence on what the trace lacks, once stream class 0 is written. */
void tm_metadata_shortfall(FILE *out, size_t index, const char *text);

#endif
