// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Divides each task's life into stays on a CPU, sleeps and waits. A stay needs
 * only its own CPU's events. Off a CPU, a gap on any CPU may hide a whole stay,
 * so what such a gap overlaps is unknown.
 */
#include <string.h>

#include "state.h"

static void tell(struct task *task, struct tma_span *span)
{
	struct host *host = host_of(task);

	if (!task->public.traced)
		return;
	/* Until it was known to be traced, it had no spans. */
	if (task->public.tid && task->told_ns < span->begin_ns)
		host_tell(host, &(struct tma_span){ .kind = TMA_UNKNOWN,
						    .host = span->host,
						    .task = span->task,
						    .cpu = span->cpu,
						    .begin_ns = task->told_ns,
						    .end_ns = span->begin_ns });
	task->told_ns = span->end_ns;
	if (span->kind != TMA_UNKNOWN ||
	    (task->public.tid && tma_span_ns(span)))
		host_tell(host, span);
}

static void end_phase(struct task *task, int64_t time_ns, bool has_end)
{
	const struct host *host = host_of(task);
	struct tma_span *span = &task->span;

	if (!span->begin_ns)
		return;
	span->end_ns = MAX(time_ns, span->begin_ns);
	span->has_end = has_end;
	if (span->kind != TMA_STAY &&
	    !host_saw(host, ASPECT_SWITCHES, span->begin_ns))
		span->kind = TMA_UNKNOWN;
	else if (span->kind == TMA_SLEEP &&
		 !host_saw(host, ASPECT_WAKES, span->begin_ns))
		span->kind = TMA_OFF_CPU;
	if (span->kind == TMA_UNKNOWN)
		span->stack = NULL;
	if (task->cpu)
		task->cpu->current = NULL;
	task->cpu = NULL;
	/* An idle task neither sleeps nor waits. */
	if (task->public.tid || span->kind == TMA_STAY)
		tell(task, span);
}

static void begin_phase(struct task *task, enum tma_span_kind kind,
			unsigned int cpu, int64_t time_ns, bool has_begin)
{
	const struct host *host = host_of(task);

	/* A task that is first seen after a gap may have run in it. */
	if (!task->told_ns)
		task->told_ns =
			host_saw(host, ASPECT_SWITCHES, host->session_ns) ?
				time_ns :
				host->session_ns;
	task->span = (struct tma_span){
		.kind = kind,
		.host = task->public.host,
		.task = &task->public,
		.cpu = cpu,
		.begin_ns = time_ns,
		.has_begin = has_begin,
	};
}

/* Nothing tells what a task does off a CPU, unless switches are recorded. */
static bool has_switches(const struct task *task)
{
	return task->public.host->kinds & TMR_KIND_BIT(TMR_EVENT_SWITCH);
}

void tma_phase_born(struct task *task, struct cpu *cpu, int64_t time_ns)
{
	if (!has_switches(task))
		return;
	task->told_ns = time_ns;
	begin_phase(task, TMA_OFF_CPU, cpu->number, time_ns, true);
}

/* Unless the switch to it was @seen, the task is only known to run by then. */
void tma_phase_run(struct task *task, struct cpu *cpu, int64_t time_ns,
		   int prio, bool seen)
{
	struct tma_span *span = &task->span;

	if (span->kind == TMA_SLEEP)
		span->kind = task->woken_early ? TMA_WAIT : TMA_OFF_CPU;
	if (span->kind == TMA_STAY && span->begin_ns) {
		/* The switch away from it is missing, and so is its time. */
		end_phase(task, span->begin_ns, false);
	} else {
		if (!seen)
			span->kind = TMA_UNKNOWN;
		if (span->kind == TMA_WAIT)
			span->cpu = cpu->number;
		/* A wake-up of a task that proves to have been running is none. */
		if (!seen && span->begin_ns >= time_ns)
			task->told_ns = MIN(task->told_ns, time_ns);
		else
			end_phase(task, time_ns, seen);
	}
	begin_phase(task, TMA_STAY, cpu->number, time_ns, seen);
	span->stay.prio = prio;
	task->woken_early = false;
	task->has_run = true;
	task->cpu = cpu;
	cpu->current = task;
}

void tma_phase_leave(struct task *task, struct cpu *cpu, int64_t time_ns,
		     char state)
{
	const struct tma_stack *stack = g_steal_pointer(&task->blocked_at);

	/* One from before this stay belongs to a switch that is missing. */
	if (task->blocked_ns < task->span.begin_ns)
		stack = NULL;
	task->span.stay.end_state = state;
	end_phase(task, time_ns, true);
	task->public.dead = task->public.tid && strchr(DEAD_STATES, state);
	begin_phase(task, strchr(RUNNABLE_STATES, state) ? TMA_WAIT : TMA_SLEEP,
		    cpu->number, time_ns, true);
	task->span.stack = stack;
}

static void set_waker(struct tma_span *span, const struct cpu *cpu,
		      const struct tma_event *event)
{
	const struct handler *handler =
		cpu->irq.span.type ? &cpu->irq : &cpu->softirq;

	span->wake.woken = true;
	span->wake.waker_tid = event->task ? event->task->tid : -1;
	if (handler->span.type &&
	    handler->span.begin_ns >= cpu->blind_ns[ASPECT_HANDLERS])
		span->wake.waker = handler->span.handler.of;
}

void tma_phase_wake(struct cpu *cpu, const struct tma_event *event)
{
	struct task *task = task_of(event->target);
	struct tma_span *span = &task->span;
	int64_t now_ns = event->raw->time_ns;
	const struct tma_stack *stack;

	if (!has_switches(task))
		return;
	/* It may still leave its CPU as if to sleep, and then only waits. */
	if (task->cpu) {
		task->woken_early = true;
		return;
	}
	if (span->kind == TMA_WAIT &&
	    host_saw(host_of(task), ASPECT_SWITCHES, span->begin_ns))
		return;
	if (span->kind == TMA_SLEEP)
		set_waker(span, cpu, event);
	end_phase(task, now_ns, true);
	stack = span->stack;
	begin_phase(task, TMA_WAIT, span->cpu, now_ns,
		    host_saw(host_of(task), ASPECT_WAKES, now_ns));
	span->stack = stack;
	set_waker(span, cpu, event);
}

/* What the task does after @time_ns is unknown. */
void tma_phase_break(struct task *task, int64_t time_ns)
{
	struct tma_span *span = &task->span;

	if (!span->begin_ns)
		return;
	if (span->kind == TMA_SLEEP &&
	    (task->woken_early ||
	     !(task->public.host->kinds & TMR_KIND_BIT(TMR_EVENT_WAKING))))
		span->kind = TMA_OFF_CPU;
	end_phase(task, time_ns, false);
	begin_phase(task, TMA_UNKNOWN, span->cpu, span->end_ns, false);
}
