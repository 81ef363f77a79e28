// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * How tasks begin and end, and become another through execve.
 */
#include "state.h"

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
	tma_marked_end_task(task, time_ns);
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
	tma_subjects_clear(&task->call.subjects);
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
	if (leader->named_ns < time_ns)
		tma_task_set_comm(leader, thread->public.comm);

	tma_phase_break(thread, time_ns);
	thread->public.dead = true;
	tma_task_end(thread, time_ns);
	if (cpu)
		tma_phase_run(leader, cpu, time_ns, prio, false);
}

void tma_life_fork(struct host *host, struct cpu *cpu, struct tma_event *event)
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
	child->public.vtid = (int)tmr_event_int(raw, TMR_KEY_CHILD_VTID);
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

void tma_life_exec(struct host *host, struct cpu *cpu, struct tma_event *event)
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

/* With no switch or exec event to tell, the one thread that can be @leader now */
static struct task *thread_in_exec(const struct host *host,
				   const struct task *leader)
{
	struct task *found = NULL;

	for (unsigned int i = 0; i < host->in_exec->len; i++) {
		struct task *task = host->in_exec->pdata[i];

		if (!tma_task_may_become(task, leader->public.tid))
			continue;
		if (found)
			return NULL;
		found = task;
	}
	return found && found != leader && (!found->cpu || !leader->cpu) &&
			       tma_task_call(&found->public) ?
		       found :
		       NULL;
}

/* Comes before the exit of a call is paired. */
void tma_life_return(struct host *host, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	struct task *task = task_of(event->task);
	struct task *thread;

	if (!task || !tma_call_is_exec(raw->type) ||
	    tmr_event_int(raw, TMR_KEY_RET) ||
	    (task->call.span.type && tma_call_is_exec(task->call.span.type)))
		return;
	thread = thread_in_exec(host, task);
	if (thread)
		tma_task_take_over(thread, task, raw->time_ns);
}
