// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The tasks of a host: their ids and names.
 */
#include <string.h>

#include "state.h"

static bool is_followed(const struct host *host, int pid)
{
	return host->public.raw->whole ||
	       g_hash_table_contains(host->public.raw->followed, &pid);
}

struct task *tma_task_new(struct host *host, int tid)
{
	struct task *task = g_new0(struct task, 1);

	task->public.host = &host->public;
	task->public.tid = tid;
	task->public.traced = is_followed(host, tid);
	return task;
}

struct task *tma_task_find(struct host *host, int tid)
{
	return g_hash_table_lookup(host->tasks, &tid);
}

struct task *tma_task_get(struct host *host, struct cpu *cpu, int64_t tid)
{
	struct task *task =
		(int)tid ? tma_task_find(host, (int)tid) : cpu->idle;

	if (!task) {
		task = tma_task_new(host, (int)tid);
		g_hash_table_insert(host->tasks, &task->public.tid, task);
	}
	return task;
}

/* Fills all of @to, so that names compare as memory. */
void tma_comm_copy(char *to, const char *comm)
{
	size_t length = strnlen(comm, TMA_COMM_SIZE - 1);

	memset(to, 0, TMA_COMM_SIZE);
	memcpy(to, comm, length);
}

/* The name that execve gives to a task that runs @path */
void tma_comm_of_path(char *to, const char *path)
{
	const char *slash = strrchr(path, '/');

	tma_comm_copy(to, slash ? slash + 1 : path);
}

void tma_task_set_comm(struct task *task, const char *comm)
{
	if (!*comm || !task->public.tid)
		return;
	tma_comm_copy(task->public.comm, comm);
	task->named_ns = task->public.host->end_ns;
	task->renamed = false;
	if (task->former_pid && !task->public.pid &&
	    !memcmp(task->former_comm, task->public.comm, TMA_COMM_SIZE))
		tma_task_set_pid(task, task->former_pid);
	task->former_pid = 0;
}

void tma_task_set_pid(struct task *task, int64_t pid)
{
	if (task->public.pid == (int)pid)
		return;
	task->public.pid = (int)pid;
	task->public.traced |= is_followed(host_of(task), (int)pid);
}

struct task *tma_task_named(struct host *host, struct cpu *cpu,
			    const struct tmr_event *event, enum tmr_key tid,
			    enum tmr_key comm)
{
	struct task *task = tma_task_get(host, cpu, tmr_event_int(event, tid));

	tma_task_set_comm(task, tmr_event_text(event, comm));
	return task;
}

/* A dump may be newer than the events, so it only fills in what is unknown. */
struct task *tma_tasks_dumped(struct host *host, struct cpu *cpu,
			      const struct tmr_event *event)
{
	struct task *task =
		tma_task_get(host, cpu, tmr_event_int(event, TMR_KEY_TID));

	if (event->time_ns < host->public.raw->skipped_ns) {
		tma_comm_copy(task->former_comm,
			      tmr_event_text(event, TMR_KEY_NAME));
		task->former_pid = (int)tmr_event_int(event, TMR_KEY_PID);
		return task;
	}
	if (!task->public.comm[0])
		tma_task_set_comm(task, tmr_event_text(event, TMR_KEY_NAME));
	if (!task->public.pid)
		tma_task_set_pid(task, tmr_event_int(event, TMR_KEY_PID));
	if (!task->public.ppid)
		task->public.ppid = (int)tmr_event_int(event, TMR_KEY_PPID);
	return task;
}

/*
 * A quiet CPU's events reach back into what was skipped of the busy ones. There
 * a task may have changed its name, or have left its id to another.
 */
void tma_tasks_pass_seek(struct host *host)
{
	GHashTableIter tasks;
	void *value;

	host->past_seek = true;
	g_hash_table_iter_init(&tasks, host->tasks);
	while (g_hash_table_iter_next(&tasks, NULL, &value)) {
		struct task *task = value;

		if (task->cpu || !task->named_ns)
			continue;
		memcpy(task->former_comm, task->public.comm, TMA_COMM_SIZE);
		task->former_pid = task->public.pid;
		tma_comm_copy(task->public.comm, "");
		task->public.pid = 0;
		task->public.ppid = 0;
	}
}

/* task_rename, whose "pid" is a tid, and is absent from some kernels */
void tma_tasks_rename(struct host *host, struct cpu *cpu,
		      struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;

	if (raw->type->payload.known[TMR_KEY_PID])
		event->target = &tma_task_named(host, cpu, raw, TMR_KEY_PID,
						TMR_KEY_NEWCOMM)
					 ->public;
}
