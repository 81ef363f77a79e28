/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Traces as folders: where they are, and which streams they have.
 */
#ifndef TMR_FILES_H
#define TMR_FILES_H

#include <glib.h>
#include <stdbool.h>

#include "error.h"

#define TMR_STATE_STREAM "state_0"
#define TMR_MORE_FILES \
	"raise the limit with 'ulimit -n', or read one host's folder at a time"

bool tmr_is_trace(const char *dir);

/* The names in @dir, sorted, hidden ones too; NULL on failure. */
GPtrArray *tmr_list_dir(const char *dir, struct tm_error *error);

/* Adds the path of every trace at or below @dir to @traces. */
int tmr_find_traces(const char *dir, GPtrArray *traces, struct tm_error *error);

/*
 * The names of the streams of the trace in @dir, without the suffix that a
 * compressed one's file has; NULL on failure.
 */
GPtrArray *tmr_list_streams(const char *dir, struct tm_error *error);

/* Explains an errno from opening @name in @dir, or @dir if @name is NULL. */
int tmr_fail_to_read(const char *dir, const char *name, int code,
		     struct tm_error *error);

#endif
