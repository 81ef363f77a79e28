// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The tasks of a host: their births, ids, names and ends.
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

/* Without forks or tracemark:running, nothing tells a child from a stranger. */
static bool may_be_traced(const struct task *task)
{
	return task->public.tid && task->has_run && !task->public.traced &&
	       !(task->public.host->kinds & (TMR_KIND_BIT(TMR_EVENT_FORK) |
					     TMR_KIND_BIT(TMR_EVENT_RUNNING)));
}

void tma_task_end(struct task *task, int64_t time_ns)
{
	struct host *host = host_of(task);

	tma_call_finish(task, time_ns);
	if (!task->public.dead)
		tma_phase_break(task, time_ns);
	task->public.end_ns = time_ns;
	host->public.unsure_tasks += may_be_traced(task);
	if (host->observer->task_end)
		host->observer->task_end(&task->public, host->observer->data);

	if (task->cpu)
		task->cpu->current = NULL;
	for (unsigned int i = 0; i < host->cpus->len; i++) {
		struct cpu *cpu = host->cpus->pdata[i];

		if (cpu && cpu->outsider == task)
			cpu->outsider = NULL;
	}
	if (task->public.tid)
		g_hash_table_remove(host->tasks, &task->public.tid);
	g_ptr_array_remove_fast(host->in_exec, task);
	if (task->frames)
		g_array_unref(task->frames);
	g_free(task);
}

/* A thread that calls execve goes on under the tid of its leader, which dies. */
void tma_task_take_over(struct task *thread, struct task *leader,
			int64_t time_ns)
{
	struct cpu *cpu = thread->cpu;
	int prio = thread->span.stay.prio;

	tma_call_finish(leader, time_ns);
	tma_call_move(&thread->call, leader);
	if (leader->frames)
		g_array_unref(leader->frames);
	leader->frames = g_steal_pointer(&thread->frames);
	leader->public.traced |= thread->public.traced;
	leader->public.pid = leader->public.tid;
	tma_task_set_comm(leader, thread->public.comm);

	tma_phase_break(thread, time_ns);
	thread->public.dead = true;
	tma_task_end(thread, time_ns);
	if (cpu)
		tma_phase_run(leader, cpu, time_ns, prio, false);
}

/* A dump may be newer than the events, so it only fills in what is unknown. */
struct task *tma_tasks_dumped(struct host *host, struct cpu *cpu,
			      const struct tmr_event *event)
{
	struct task *task =
		tma_task_get(host, cpu, tmr_event_int(event, TMR_KEY_TID));

	if (!task->public.comm[0])
		tma_task_set_comm(task, tmr_event_text(event, TMR_KEY_NAME));
	if (!task->public.pid)
		tma_task_set_pid(task, tmr_event_int(event, TMR_KEY_PID));
	if (!task->public.ppid)
		task->public.ppid = (int)tmr_event_int(event, TMR_KEY_PPID);
	return task;
}

void tma_tasks_fork(struct host *host, struct cpu *cpu, struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	struct task *child =
		tma_task_find(host, (int)tmr_event_int(raw, TMR_KEY_CHILD_TID));

	if (child && &child->public == event->task)
		return;
	/* Either the dump told of it early, or its tid's last owner died unseen. */
	if (child) {
		child->public.dead = true;
		tma_task_end(child, raw->time_ns);
	}
	child = tma_task_named(host, cpu, raw, TMR_KEY_CHILD_TID,
			       TMR_KEY_CHILD_COMM);
	event->target = &child->public;
	if (child == cpu->idle)
		return;
	child->public.pid = (int)tmr_event_int(raw, TMR_KEY_CHILD_PID);
	if (child->public.pid == child->public.tid)
		child->public.ppid =
			(int)tmr_event_int(raw, TMR_KEY_PARENT_PID);
	child->public.traced = true;
	tma_phase_born(child, cpu, raw->time_ns);
	if (!event->task)
		return;
	tma_task_set_comm(task_of(event->task),
			  tmr_event_text(raw, TMR_KEY_PARENT_COMM));
	if (!event->task->pid)
		event->task->pid = (int)tmr_event_int(raw, TMR_KEY_PARENT_PID);
}

void tma_tasks_exec(struct host *host, struct cpu *cpu, struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	struct task *thread =
		tma_task_find(host, (int)tmr_event_int(raw, TMR_KEY_OLD_TID));
	struct task *task = task_of(event->task);
	char comm[TMA_COMM_SIZE];

	if (!task || task == cpu->idle)
		return;
	if (thread && thread != task)
		tma_task_take_over(thread, task, raw->time_ns);
	task->public.pid = task->public.tid;
	task->call.renames = false;
	tma_comm_of_path(comm, tmr_event_text(raw, TMR_KEY_FILENAME));
	if (!raw->type->context.known[TMR_KEY_COMM])
		tma_task_set_comm(task, comm);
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
