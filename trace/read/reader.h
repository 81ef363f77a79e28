/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads the events of a trace, or of a folder of traces, in time order.
 *
 *	struct tmr_reader *reader = tmr_reader_open(dir, error);
 *	const struct tmr_event *event;
 *
 *	while (tmr_reader_next(reader, &event, error) > 0)
 *		if (event->type->kind == TMR_EVENT_IRQ_ENTRY)
 *			count(event->cpu, tmr_event_int(event, TMR_KEY_IRQ));
 *	tmr_reader_close(reader);
 *
 * It gives what was recorded, and where something is missing. For tasks, calls
 * and all else that events only imply, read through analysis/model.h.
 *
 * Memory does not grow with the number of events. One thread of a process reads,
 * and for a long reading the reader starts others that decode. As with GLib
 * beneath it, the process aborts when it is out of memory.
 */
#ifndef TMR_READER_H
#define TMR_READER_H

#include <glib.h>

#include "error.h"
#include "read/event.h"
#include "read/news.h"

/* All that the traces have from one machine. The strings are interned. */
struct tmr_host {
	const char *name;
	const char *kernel_release;
	unsigned int index; /* counts from 0 */
	bool whole; /* all its tasks were traced */
	/* Otherwise these pids, as keys, and their children */
	GHashTable *followed;
	/* Changes once an earlier session's events are over */
	const char *session;
	/* A seek has passed over some of its events before this time; or 0 */
	int64_t skipped_ns;
	bool cut; /* no seek, but the export that made the trace */
};

struct tmr_reader;
struct tmr_source;

/* @dir is a trace, or has chunks, dumps or hosts' traces somewhere below it. */
struct tmr_reader *tmr_reader_open(const char *dir, struct tm_error *error);
void tmr_reader_close(struct tmr_reader *reader);

/* What it was opened with; NULL for a watcher's reader */
const char *tmr_reader_dir(const struct tmr_reader *reader);

/* Returns 1 and an event that lasts until the next call, 0 at the end, or -1. */
int tmr_reader_next(struct tmr_reader *reader, const struct tmr_event **event,
		    struct tm_error *error);

/*
 * Shows @fn the events that follow the one just given in its stream file, until
 * it returns false. Only from a TMR_EVENT_GAP that opens the file does this go
 * on for more than some thousands.
 */
typedef bool tmr_ahead_fn(const struct tmr_event *event, void *data);
void tmr_reader_look_ahead(struct tmr_reader *reader, tmr_ahead_fn *fn,
			   void *data);

/* The time of the first event, state dumps aside. */
int64_t tmr_reader_begin_ns(const struct tmr_reader *reader);
/* The same for the last, which takes some decoding; ask before reading. */
int tmr_reader_find_end(struct tmr_reader *reader, int64_t *end_ns,
			struct tm_error *error);

/* No earlier than that, and known without decoding */
int64_t tmr_reader_limit_ns(const struct tmr_reader *reader);

/* Whether time will step back to @time_ns or before, with a later chunk */
bool tmr_reader_returns_to(const struct tmr_reader *reader, int64_t time_ns);

/* Saves reading the chunks that end before @time_ns and are not yet begun. */
void tmr_reader_skip_chunks(struct tmr_reader *reader, int64_t time_ns);

/*
 * Says which time is wanted; ask before reading, after tmr_reader_skip_chunks().
 * Of a large trace, reading then begins shortly before @begin_ns, with a gap for
 * what it skips. It still gives the state dump, and does not end at @end_ns.
 */
int tmr_reader_seek(struct tmr_reader *reader, int64_t begin_ns, int64_t end_ns,
		    struct tm_error *error);

/* One folder with a metadata file */
struct tmr_trace {
	const char *dir; /* interned */
	const struct tmr_host *host;
	int64_t begin_ns, end_ns;
	int64_t bytes; /* of its whole packets, were they not compressed */
	const char *session; /* interned: its uuid in base 64 */
	const char *followed; /* interned: pids between spaces, or "" */
	const char *shortfalls; /* interned: a sentence on each line */
};

/* Of struct tmr_trace, by time: those that are not yet begun. The caller's. */
GArray *tmr_reader_traces(struct tmr_reader *reader);

/* The @dir of the trace that the event just given belongs to */
const char *tmr_reader_trace(const struct tmr_reader *reader);

/* Leaves out the host's traces; ask before reading. */
void tmr_reader_skip_host(struct tmr_reader *reader,
			  const struct tmr_host *host);

/*
 * Each struct tmr_event_type that the traces describe, whether or not it occurs;
 * ask before reading. The array is the caller's, or NULL on failure.
 */
GPtrArray *tmr_reader_types(struct tmr_reader *reader, struct tm_error *error);

/* Of struct tmr_host, by index. */
const GPtrArray *tmr_reader_hosts(const struct tmr_reader *reader);

/* Messages about what cannot be read, and what could not be recorded. */
const GPtrArray *tmr_reader_warnings(const struct tmr_reader *reader);
/* Reading may add to those. */
void tmr_reader_listen(struct tmr_reader *reader,
		       const struct tmr_listener *listener);

/*
 * For watch.c. tmr_reader_add() takes over a source, files open. Until
 * tmr_reader_release(), that source gives only such events as come before those
 * of the sources that are already released.
 */
struct tmr_reader *tmr_reader_new(void);
void tmr_reader_add(struct tmr_reader *reader, struct tmr_source *source);
void tmr_reader_release(struct tmr_reader *reader);

#endif
