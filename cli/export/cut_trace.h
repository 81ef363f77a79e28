/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes some of one session's events as a trace of the usual format, whose
 * clock counts nanoseconds since 1970.
 */
#ifndef TRACECTL_EXPORT_CUT_TRACE_H
#define TRACECTL_EXPORT_CUT_TRACE_H

#include "read/reader.h"

struct cut_trace;

/*
 * @dir is an empty folder. @followed is as in struct tmr_trace. @begin_ns is when
 * the selection begins, or 0 if it has the session's first event.
 */
struct cut_trace *cut_trace_begin(const char *dir, const struct tmr_trace *of,
				  const char *followed, int64_t begin_ns,
				  bool compress);

/* Says that the event's ring lacks what came before @until_ns, or with INT64_MAX all. */
void cut_trace_lack(struct cut_trace *trace, const struct tmr_event *event,
		    int64_t until_ns);

void cut_trace_gap(struct cut_trace *trace, const struct tmr_event *gap);
/* Says that every ring lacks all from @time_ns on. */
void cut_trace_break_off(struct cut_trace *trace, int64_t time_ns);

/* Adds an event or a loss, at no time before that of its ring's latest. */
void cut_trace_add(struct cut_trace *trace, const struct tmr_event *event);

/* Names the code that user stacks point into, as the trace in @dir does. */
void cut_trace_add_code(struct cut_trace *trace, const char *dir);

/* The errno of the first failure to write, or 0 */
int cut_trace_error(const struct cut_trace *trace);

/* Frees the trace, and returns the same. */
int cut_trace_finish(struct cut_trace *trace);

#endif
