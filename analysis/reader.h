/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads the events of a trace, or of a folder of traces, in time order.
 *
 *	struct tmr_reader *reader = tmr_reader_open(dir, error);
 *	const struct tmr_event *event;
 *
 *	while (tmr_reader_next(reader, &event, error) > 0)
 *		if (event->type->kind == TMR_EVENT_FUNCTION_ENTRY && event->task)
 *			enter(event->task, tmr_event_int(event, TMR_KEY_IP));
 *	tmr_reader_close(reader);
 *
 * Memory does not grow with the number of events. As with libbabeltrace2 and
 * GLib beneath it, a process has one thread that reads, and aborts when it is
 * out of memory.
 */
#ifndef TMR_READER_H
#define TMR_READER_H

#include "error.h"
#include "read/event.h"
#include "tasks.h"

struct tmr_reader;
struct tmr_source;

/* @dir is a trace, or has chunks, dumps or hosts' traces somewhere below it. */
struct tmr_reader *tmr_reader_open(const char *dir, struct tm_error *error);
void tmr_reader_close(struct tmr_reader *reader);

/* Returns 1 and an event that lasts until the next call, 0 at the end, or -1. */
int tmr_reader_next(struct tmr_reader *reader, const struct tmr_event **event,
		    struct tm_error *error);

/*
 * Has @fn called before a task is freed: after its last event, or by
 * tmr_reader_end_tasks() or tmr_reader_close().
 */
void tmr_reader_on_task_end(struct tmr_reader *reader, tmr_task_end_fn *fn,
			    void *data);
void tmr_reader_end_tasks(struct tmr_reader *reader);

/* The time of the first event, state dumps aside. */
int64_t tmr_reader_begin_ns(const struct tmr_reader *reader);
/* The same for the last, which takes some decoding; ask before reading. */
int tmr_reader_find_end(struct tmr_reader *reader, int64_t *end_ns,
			struct tm_error *error);

/* Saves reading the chunks that end before @time_ns and are not yet begun. */
void tmr_reader_skip_chunks(struct tmr_reader *reader, int64_t time_ns);

/* Of struct tmr_host, by index. */
const GPtrArray *tmr_reader_hosts(const struct tmr_reader *reader);

/* Messages about the parts of files that cannot be read. */
const GPtrArray *tmr_reader_warnings(const struct tmr_reader *reader);

/*
 * For watch.c. tmr_reader_add() takes over a source that has been open. Until
 * tmr_reader_release(), that source gives only such events as come before those
 * of the sources that are already released.
 */
struct tmr_reader *tmr_reader_new(void);
void tmr_reader_add(struct tmr_reader *reader, struct tmr_source *source);
void tmr_reader_release(struct tmr_reader *reader);

#endif
