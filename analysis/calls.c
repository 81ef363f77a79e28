// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Pairs the entry of a system call with its exit. The call belongs to its task,
 * which may sleep, move to another CPU or change its tid in between. A call of
 * an unknown task belongs to its CPU, and pairs only if no switch can have come
 * between the two.
 *
 * An exit has no entry if seccomp denied the call, or if tracing began within
 * it. An entry has no exit if the task dies in the call, or outlasts the trace.
 */
#include <linux/prctl.h>
#include <string.h>

#include "state.h"

bool tma_call_is_exec(const struct tmr_event_type *type)
{
	return type->role == TMR_CALL_EXEC;
}

/* Whether the event is the entry of a call that may rename its task, or its exit */
bool tma_call_renames(const struct tmr_event *event)
{
	const struct tmr_event_type *type = event->type;

	if (type->role == TMR_CALL_EXEC)
		return type->kind == TMR_EVENT_SYSCALL_EXIT &&
		       !tmr_event_int(event, TMR_KEY_RET) &&
		       !(event->ring->kinds & TMR_KIND_BIT(TMR_EVENT_EXEC));
	return type->role == TMR_CALL_PRCTL &&
	       tmr_event_int(event, TMR_KEY_OPTION) == PR_SET_NAME;
}

static void end_without_exit(struct call *call, int64_t time_ns,
			     bool unfinished)
{
	struct tma_span *span = &call->span;
	struct host *host = (struct host *)span->host;

	if (!span->type)
		return;
	span->end_ns = time_ns;
	span->call.unfinished = unfinished;
	host->stray_calls |= !span->task;
	if (span->task && tma_call_is_exec(span->type)) {
		g_ptr_array_remove_fast(host->in_exec, span->task);
		host->stray_exec = true;
	}
	host_tell(host, span);
	span->type = NULL;
}

/* Nothing tells when the call ended. */
void tma_call_abandon(struct call *call)
{
	end_without_exit(call, call->span.begin_ns, false);
}

const struct tma_span *tma_task_call(const struct tma_task *public)
{
	const struct task *task = task_of(public);
	const struct tma_span *span = &task->call.span;

	return span->type && task_saw(task, ASPECT_CALLS, span->call.entry_ns) ?
		       span :
		       NULL;
}

/* The task ends, or the trace does. */
void tma_call_finish(struct task *task, int64_t time_ns)
{
	if (tma_task_call(&task->public) &&
	    task->public.host->kinds & TMR_KIND_BIT(TMR_EVENT_SYSCALL_EXIT))
		end_without_exit(&task->call, time_ns, true);
	else
		tma_call_abandon(&task->call);
}

void tma_call_move(struct call *from, struct task *to)
{
	if (!from->span.type)
		return;
	tma_call_abandon(&to->call);
	tma_subjects_clear(&to->call.subjects);
	to->call = *from;
	from->subjects = (struct subjects){};
	to->call.span.task = &to->public;
	from->span.type = NULL;
}

/* Whether the CPU has had one task, if an unknown one, since @time_ns */
static bool is_steady(const struct cpu *cpu, int64_t time_ns)
{
	return cpu->ring && time_ns >= cpu->switch_ns &&
	       time_ns >= cpu->blind_ns[ASPECT_SWITCHES];
}

static struct call *call_of(struct host *host, struct cpu *cpu,
			    const struct tma_event *event)
{
	int64_t now_ns = event->raw->time_ns;

	if (event->task)
		return &task_of(event->task)->call;
	/* Any task that is not known to be elsewhere may be leaving its call. */
	if (!is_steady(cpu, now_ns))
		host->doubt_ns[ASPECT_CALLS] = now_ns;
	return &cpu->call;
}

static void begin_span(struct tma_span *span, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;

	*span = (struct tma_span){
		.kind = TMA_CALL,
		.host = event->host,
		.task = event->task,
		.cpu = raw->cpu,
		.begin_ns = raw->time_ns,
		.type = raw->type,
		.call.name = raw->type->syscall,
		.call.action = raw->type->syscall,
		.call.entry_ns = raw->time_ns,
		.call.entry_tid = event->task ? event->task->tid : 0,
	};
}

void tma_call_enter(struct host *host, struct cpu *cpu, struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	struct call *call = call_of(host, cpu, event);
	const struct tmr_field *held = tma_held_duration(raw->type);
	const char *path;

	tma_call_abandon(call);
	begin_span(&call->span, event);
	call->span.has_begin = true;
	if (held)
		call->span.begin_ns -=
			(int64_t)MIN(tmr_event_value(raw, held).number,
				     (uint64_t)MAX(raw->time_ns, 0));
	event->call_notes = call->span.call.notes;
	event->shape = tma_shape_of(host, raw->type);
	tma_subjects_enter(host, call, event);
	call->renames = tma_call_is_exec(raw->type) || tma_call_renames(raw);
	if (!call->renames)
		return;
	path = tmr_event_text(raw, TMR_KEY_FILENAME);
	tma_comm_of_path(call->comm, strcmp(path, "(fault)") ? path : "");
	if (event->task && tma_call_is_exec(raw->type))
		g_ptr_array_add(host->in_exec, event->task);
}

/* rt_sigreturn forgets its number, and execveat returns as execve. */
static bool is_exit_of(const struct tmr_event_type *exit,
		       const struct tmr_event_type *entry)
{
	return exit->syscall == entry->syscall ||
	       exit->role == TMR_CALL_UNKNOWN ||
	       (tma_call_is_exec(exit) && tma_call_is_exec(entry));
}

static void rename_task(struct task *task, const struct cpu *cpu,
			const struct call *call)
{
	const struct foresight *next = &cpu->next;

	if (call && tma_call_is_exec(call->span.type) && call->comm[0])
		tma_task_set_comm(task, call->comm);
	else if (task == cpu->current && next->valid && call &&
		 next->naming_ns <= task->public.host->end_ns)
		tma_task_set_comm(task, next->comm);
	else
		task->renamed = true;
}

static bool pairs(const struct cpu *cpu, const struct call *call)
{
	int64_t begin_ns = call->span.call.entry_ns;

	if (call->span.task)
		return tma_task_call(call->span.task);
	return is_steady(cpu, begin_ns) &&
	       begin_ns >= cpu->blind_ns[ASPECT_CALLS];
}

/*
 * Whether another task may have made the entry of an execve that has returned to
 * @leader. There is none at all for a program that the kernel itself starts.
 */
static bool may_have_entered(const struct host *host, const struct task *leader)
{
	for (unsigned int i = 0; i < host->in_exec->len; i++)
		if (tma_task_may_become(host->in_exec->pdata[i],
					leader->public.tid))
			return true;
	return host->stray_exec;
}

void tma_call_exit(struct host *host, struct cpu *cpu, struct tma_event *event,
		   struct tma_span *span)
{
	const struct tmr_event *raw = event->raw;
	struct call *call = call_of(host, cpu, event);
	int64_t ret = tmr_event_int(raw, TMR_KEY_RET);
	struct task *task = task_of(event->task);
	bool named = raw->type->context.known[TMR_KEY_COMM];
	bool matches;

	event->shape = tma_shape_of(host, raw->type);
	matches = call->span.type && is_exit_of(raw->type, call->span.type);
	if (task && !ret && !named &&
	    (matches ? call->renames : tma_call_renames(raw)))
		rename_task(task, cpu,
			    matches && pairs(cpu, call) ? call : NULL);

	if (matches && pairs(cpu, call)) {
		*span = call->span;
		/* The kernel has measured it, a little before this record. */
		if (span->begin_ns != span->call.entry_ns)
			span->begin_ns += raw->time_ns - span->call.entry_ns;
		call->span.type = NULL;
		if (task && tma_call_is_exec(span->type))
			g_ptr_array_remove_fast(host->in_exec, task);
	} else {
		tma_call_abandon(call);
		if (raw->type->role == TMR_CALL_FORK && !ret)
			return;
		begin_span(span, event);
		/* Those two return under another name, or another tid. */
		span->call.may_repeat = matches || !task || host->stray_calls ||
					(!ret && tma_call_is_exec(raw->type) &&
					 may_have_entered(host, task)) ||
					raw->type->role == TMR_CALL_UNKNOWN;
	}
	span->cpu = raw->cpu;
	span->end_ns = raw->time_ns;
	span->has_end = true;
	span->call.ret = ret;
	tma_subjects_exit(&call->subjects, event, span);
	event->call = span;
	host_tell(host, span);
}
