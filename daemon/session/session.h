/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The daemon's side of a session.
 *
 * Whoever works on a session, a client's thread or its own worker, holds its
 * lock, also while an output blocks. So nothing that serves other sessions, or
 * "status", takes it: what they need is constant, atomic, or published.
 */
#ifndef TRACECTLD_SESSION_H
#define TRACECTLD_SESSION_H

#include <limits.h>
#include <pthread.h>

#include "identity.h"
#include "kernel.h"
#include "output/fd_dump.h"
#include "output/writer.h"
#include "session/ring.h"
#include "settings.h"

#define STATE_FOLDER "/var/lib/tracemark"
#define NS_PER_US 1000

struct daemon_options {
	enum drain_method drain;
	uint64_t quota; /* of buffer memory, for each user but root */
};

extern struct daemon_options daemon_options;

/* A stream session's way to its output. Times are g_get_monotonic_time()'s. */
struct drain {
	struct writer *writer; /* NULL between traces */
	struct conduit conduit;
	struct tm_anchor anchor; /* of the open trace; 0 if yet to be taken */
	uint64_t trace_bytes;
	bool chunked; /* traces go to subfolders */
	char *finished; /* the final name of a chunk that has yet to get it */
	bool state_due;
	gint64 rotate_at;
	gint64 beacon_at;
	uint64_t settled; /* the stop_time up to which the trace is whole */
};

/* What tracking.c keeps. Times are g_get_monotonic_time()'s, but for since. */
struct tracking {
	uint32_t channels; /* a bit for each that records the changes */
	uint64_t since; /* by the session's clock: none has been missed; or 0 */
	bool broken; /* some may have been, and the trace is yet to say so */
	bool lost; /* the next pass is for the sake of a loss */
	struct fd_pass *pass; /* under way; or NULL */
	gint64 begun_at;
	gint64 due_at; /* the next pass; or 0 */
	gint64 rested_at; /* no loss brings one sooner */
	GPtrArray *taken; /* packets for a snapshot; or NULL */
};

/* What "status" tells of a session, beside its settings and counters */
struct session_news {
	struct tm_error output_error; /* its code is 0 while the output works */
	uint64_t dumps;
	char last_dump[PATH_MAX];
	char why[512]; /* the first line of that dump's explanation; or "" */
	bool explaining; /* that line is yet to come */
	size_t nr_shortfalls;
	const char *shortfalls[TM_MAX_SHORTFALLS]; /* they belong to the log */
};

struct session {
	_Atomic unsigned int references;

	/* Constant once it is ready */
	uint32_t id;
	char name[TM_NAME_SIZE];
	struct identity owner;
	enum tm_mode mode;
	char *location; /* a folder, or a relay's URL */
	const struct output_ops *output;
	bool tied;
	uint64_t client_birth; /* of a tied session's owner.pid */
	unsigned int made_folders;
	int wake_fd;

	/* Under the table's lock */
	bool ready;
	uint64_t memory;

	pthread_mutex_t turnstile;
	pthread_mutex_t lock;
	bool complete; /* fully made, so worth taking over */
	_Atomic bool gone; /* may be read without the lock */
	struct kernel_session kernel; /* as last read */
	bool was_running;
	int log_fd;
	struct tm_log *log;
	GPtrArray *rings;
	json_object *noted_bases; /* for rings that are yet to be opened */
	struct extras_source extras;
	struct code_store *code; /* NULL without user stacks */
	struct drain drain;
	struct tracking tracking;
	gint64 retry_at; /* 0 unless the output is failing */
	gint64 retry_delay;
	gint64 dump_credit_at[TM_ON_OOPS + 1];
	json_object *dumped_firings; /* by trigger, as of the last dump */
	uint64_t snapshots; /* numbered so far, of any cause */

	/* Published: read them under the lock, or else take a copy. */
	const struct tm_settings *settings;
	const struct session_news *news;

	_Atomic uint64_t bytes;
	_Atomic uint64_t chunks;
	_Atomic uint64_t skipped_dumps;
	_Atomic uint64_t unsent;
	_Atomic int damage; /* the errno with which the disk lost stored data */
};

/* Returns it locked. table.h gives it a name and makes it known. */
struct session *session_new(const struct identity *owner,
			    struct tm_error *error);
void session_close_files(struct session *session);

struct session *session_get(struct session *session);
void session_put(struct session *session);

/* Fails, without the lock, if the session has been destroyed. */
int session_lock(struct session *session, struct tm_error *error);
void session_unlock(struct session *session);
/* Has its worker look at it again. */
void session_wake(struct session *session);

int session_read_log(struct session *session, struct tm_error *error);
int session_now(struct session *session, struct tm_anchor *now,
		struct tm_error *error);

/* Takes over a changed copy of its settings; pointers into the old ones end. */
void session_set_settings(struct session *session,
			  struct tm_settings *settings);
void session_set_news(struct session *session, const struct session_news *news);
/* These need no lock. */
struct tm_settings *session_copy_settings(struct session *session);
struct session_news session_copy_news(struct session *session);

/* Says where a trace of the session goes, but not yet which trace. */
struct output_target session_target(const struct session *session);

/* For "status"; a failure also sets the time of the next attempt. */
void session_output_failed(struct session *session,
			   const struct tm_error *error);
void session_output_works(struct session *session);

#endif /* TRACECTLD_SESSION_H */
