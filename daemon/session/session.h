/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The daemon's side of a session, and the table of them all.
 *
 * Whoever works on a session, a client's thread or its own worker, holds its
 * lock, also while an output blocks. So nothing that serves other sessions, or
 * "status", takes it: what they need is constant, atomic, or under status_lock.
 */
#ifndef TRACECTLD_SESSION_H
#define TRACECTLD_SESSION_H

#include <pthread.h>

#include "identity.h"
#include "kernel.h"
#include "output/writer.h"

#define MAX_USER_SESSIONS 8
#define DEFAULT_CHANNEL "default"
#define STATE_FOLDER "/var/lib/tracemark"
#define NS_PER_US 1000

struct settings {
	enum drain_method drain;
	uint64_t quota; /* of buffer memory, for each user but root */
};

extern struct settings settings;

struct ring {
	int fd;
	uint32_t channel;
	uint32_t cpu;
	uint32_t subbuf_size;
	uint32_t subbuf_count;
	void *map;
	uint64_t next_seq; /* after the last packet stored; 0 if unknown */
	uint64_t discarded; /* the kernel's loss count in that packet */
	uint64_t base; /* the count from which the open trace starts */
	int stream; /* in the open trace, or -1 */
	bool begun; /* that stream has a packet */
	struct tm_flush flush; /* the last */
};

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

struct session {
	/* Constant once it is ready */
	uint32_t id;
	char name[TM_NAME_SIZE];
	struct identity owner;
	enum tm_mode mode;
	char *location; /* a folder, or a relay's URL */
	bool relayed;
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
	struct drain drain;
	gint64 retry_at; /* 0 unless the output is failing */
	gint64 retry_delay;
	gint64 dump_credit_at[TM_ON_OOPS + 1];
	json_object *dumped_firings; /* by trigger, as of the last dump */
	uint64_t snapshots; /* numbered so far, of any cause */

	/* Changed under both locks, and read under either */
	pthread_mutex_t status_lock;
	json_object *description;
	struct tm_error output_error;
	char *last_dump;
	json_object *shortfalls; /* the log's */

	_Atomic uint64_t bytes;
	_Atomic uint64_t chunks;
	_Atomic uint64_t dumps;
	_Atomic uint64_t skipped_dumps;
	_Atomic uint64_t unsent;
	_Atomic int damage; /* the errno with which the disk lost stored data */
};

/*
 * Enters a session in the table, unseen until session_publish(), and returns it
 * locked. Without a name it gets a free one.
 */
struct session *session_new(const char *name, const struct identity *owner,
			    struct tm_error *error);
void session_publish(struct session *session);
void session_close_files(struct session *session);
/* Closes its files, and takes it out of the table. */
void session_withdraw(struct session *session);

/* Both fail if another session, or the owner's quota, stands in the way. */
int session_set_location(struct session *session, const char *location,
			 struct tm_error *error);
int session_set_memory(struct session *session, uint64_t bytes,
		       struct tm_error *error);
uint64_t session_memory_left(const struct session *session);

/* These give references. Root sees all sessions, and others their own. */
GPtrArray *session_list(uid_t caller);
struct session *session_find(uid_t caller, const char *name,
			     struct tm_error *error);
struct session *session_get(struct session *session);
void session_put(struct session *session);

/* Fails, without the lock, if the session has been destroyed. */
int session_lock(struct session *session, struct tm_error *error);
void session_unlock(struct session *session);
/* Has its worker look at it again. */
void session_wake(struct session *session);

/* Reads its state and its log from the kernel, and opens new rings. */
int session_refresh(struct session *session, struct tm_error *error);
int session_read_log(struct session *session, struct tm_error *error);
int session_now(struct session *session, struct tm_anchor *now,
		struct tm_error *error);

/* Takes over a changed copy of the description. */
void session_describe(struct session *session, json_object *description);
json_object *session_copy_description(struct session *session);

/* For "status"; a failure also sets the time of the next attempt. */
void session_output_failed(struct session *session,
			   const struct tm_error *error);
void session_output_works(struct session *session);

#endif /* TRACECTLD_SESSION_H */
