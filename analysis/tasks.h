/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The hosts of a trace, and what their events tell about their tasks.
 */
#ifndef TMR_TASKS_H
#define TMR_TASKS_H

#include <glib.h>

#include "read/event.h"

#define TMR_COMM_SIZE 16

/* A system call that was entered and has not yet returned. */
struct tmr_call {
	const struct tmr_event_type *type;
	int64_t begin_ns;
	unsigned int epoch;
};

/* Each CPU has an idle task of its own, with tid 0. */
struct tmr_task {
	int tid;
	int pid; /* 0 while unknown */
	char comm[TMR_COMM_SIZE]; /* "" while unknown; any bytes but NUL */
	bool followed; /* see tmr_task_is_traced() */
	struct tmr_host *host;
	struct tmr_call call;
	void *user; /* the caller's; see tmr_reader_on_task_end() */
};

typedef void tmr_task_end_fn(struct tmr_task *task, void *data);

struct tmr_host {
	const char *name;
	const char *kernel_release;
	unsigned int index; /* counts from 0 */
	bool whole; /* all its tasks were traced */
	unsigned int function_losses; /* so far, in streams of such events */
	void *user; /* the caller's */

	/* The rest belongs to read/. */
	const char *session;
	GHashTable *followed; /* pids */
	GHashTable *tasks;
	GPtrArray *cpus;
	struct tmr_task *dying;
	unsigned int call_epoch;
	tmr_task_end_fn *on_task_end;
	void *on_task_end_data;
};

/*
 * A session that follows some processes meets other tasks only where they wake
 * those or trade a CPU with them, which tells nothing of their own times.
 */
static inline bool tmr_task_is_traced(const struct tmr_task *task)
{
	return task->host->whole || task->followed;
}

/* For reader.c alone. */
struct tmr_host *tmr_host_new(const char *name, const char *kernel_release,
			      unsigned int index);
void tmr_host_follow(struct tmr_host *host, const char *pids);
void tmr_host_end_tasks(struct tmr_host *host);
void tmr_host_free(struct tmr_host *host);
void tmr_host_foresee(struct tmr_host *host, const struct tmr_event *event);
void tmr_host_track(struct tmr_host *host, struct tmr_event *event);

#endif
