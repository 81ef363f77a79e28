// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads the model's state at the end of a trace.
 */
#include <string.h>

#include "state.h"
#include "why/ending.h"

/* A busy CPU has a timer tick at least every 10 ms, and softirqs after many. */
#define SILENT_NS 100000000

static void free_cpus(void *cpus)
{
	g_array_unref(cpus);
}

struct tma_ending *tma_ending_new(void)
{
	struct tma_ending *ending = g_new0(struct tma_ending, 1);

	ending->hosts = g_ptr_array_new_with_free_func(free_cpus);
	ending->tasks = g_array_new(FALSE, TRUE, sizeof(struct tma_last_task));
	return ending;
}

void tma_ending_free(struct tma_ending *ending)
{
	if (!ending)
		return;
	g_ptr_array_unref(ending->hosts);
	g_array_unref(ending->tasks);
	g_free(ending->crash);
	g_free(ending);
}

void tma_ending_add(struct tma_ending *ending, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	bool crash = raw->type->kind == TMR_EVENT_CRASH;
	struct tma_last_cpu *cpu;

	if (!crash && !tmr_event_is_activity(raw))
		return;
	while (ending->hosts->len <= raw->host->index)
		g_ptr_array_add(ending->hosts,
				g_array_new(FALSE, TRUE, sizeof(*cpu)));
	ending->host = raw->host;
	ending->cpus = ending->hosts->pdata[raw->host->index];
	if (raw->cpu >= ending->cpus->len)
		g_array_set_size(ending->cpus, raw->cpu + 1);
	cpu = &g_array_index(ending->cpus, struct tma_last_cpu, raw->cpu);
	if (crash) {
		cpu->crashed = true;
		g_free(ending->crash);
		ending->crash =
			g_strndup(raw->message, strcspn(raw->message, "\n"));
		return;
	}
	cpu->event = raw->type->name;
	cpu->event_ns = raw->time_ns;
	/* Without switches, a context may still name the last event's task. */
	cpu->task.tid = event->task && raw->type->kind != TMR_EVENT_SWITCH &&
					!raw->type->note ?
				event->task->tid :
				-1;
}

static struct tma_last_task describe(const struct task *task)
{
	const struct tma_span *call = tma_task_call(&task->public);
	struct tma_last_task last = {
		.tid = task->public.tid,
		.state = 'R',
		.sure = task->cpu,
		.cpu = task->span.cpu,
		.since_ns = task->span.begin_ns,
		.stack = task->cpu ? NULL : task->span.stack,
		.call = call ? call->call.name : NULL,
		.path = call ? g_intern_string(call->call.path) : NULL,
	};

	tma_comm_copy(last.comm, task->public.comm);
	return last;
}

static void close_cpu(struct tma_last_cpu *last, struct host *host,
		      unsigned int number)
{
	const struct cpu *cpu = tma_cpu_get(host, number);
	const struct handler *handler =
		cpu->irq.span.type ? &cpu->irq : &cpu->softirq;
	const struct task *task = cpu->current;

	if (!task && last->event && last->task.tid >= 0)
		task = tma_task_get(host, tma_cpu_get(host, number),
				    last->task.tid);
	last->task =
		task ? describe(task) : (struct tma_last_task){ .tid = -1 };
	/* A stranger may have given way to another with no event. */
	last->task.sure &= task && task->public.traced;
	last->task.cpu = number;
	if (handler->span.type &&
	    handler->span.begin_ns >= cpu->blind_ns[ASPECT_HANDLERS])
		last->handler = g_intern_string(handler->span.handler.of->name);
	last->event = g_intern_string(last->event);
}

static int compare_tasks(const void *a, const void *b)
{
	const struct tma_last_task *x = a, *y = b;

	if (x->held != y->held)
		return y->held - x->held;
	if (x->since_ns != y->since_ns)
		return x->since_ns > y->since_ns ? 1 : -1;
	return (x->tid > y->tid) - (x->tid < y->tid);
}

void tma_ending_close(struct tma_ending *ending, struct tma_model *model)
{
	GHashTableIter tasks;
	struct host *host;
	void *value;

	if (!ending->host)
		return;
	host = (struct host *)tma_model_host(model, ending->host->index);
	ending->end_ns = host->public.end_ns;
	for (unsigned int i = 0; i < ending->cpus->len; i++)
		close_cpu(&g_array_index(ending->cpus, struct tma_last_cpu, i),
			  host, i);

	g_hash_table_iter_init(&tasks, host->tasks);
	while (g_hash_table_iter_next(&tasks, NULL, &value)) {
		const struct task *task = value;
		bool asleep = task->span.kind == TMA_SLEEP;
		struct tma_last_task last = describe(task);

		if (!task->public.traced || task->public.dead ||
		    (!asleep && task->span.kind != TMA_WAIT))
			continue;
		if (asleep)
			last.state = tma_search_state(&task->public);
		last.held = !asleep || tma_search_is_held(&task->public);
		last.sure = host_saw(host, ASPECT_SWITCHES, last.since_ns);
		g_array_append_val(ending->tasks, last);
	}
	g_array_sort(ending->tasks, compare_tasks);
}

bool tma_ending_silence(const struct tma_ending *ending,
			struct tma_stall *stall)
{
	const struct tma_last_cpu *worst = NULL;

	for (unsigned int i = 0; ending->host && i < ending->cpus->len; i++) {
		const struct tma_last_cpu *cpu =
			&g_array_index(ending->cpus, struct tma_last_cpu, i);

		if (cpu->task.sure && (cpu->task.tid || cpu->handler) &&
		    ending->end_ns - cpu->event_ns >= SILENT_NS &&
		    (!worst || cpu->event_ns < worst->event_ns))
			worst = cpu;
	}
	if (!worst)
		return false;
	*stall = (struct tma_stall){
		.kind = TMA_STALL_SILENCE,
		.host = ending->host->index,
		.cpu = worst->task.cpu,
		.tid = worst->task.tid,
		.begin_ns = worst->event_ns,
		.end_ns = ending->end_ns,
		.unfinished = true,
		.name = worst->task.call,
		.detail = worst->task.path,
		.held_ns = ending->end_ns - worst->event_ns,
	};
	tma_comm_copy(stall->comm, worst->task.comm);
	return true;
}
