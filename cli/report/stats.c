// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts the model's events and sums its spans. Only a whole span is timed as a
 * call, a handler or a wake-up.
 */
#include <string.h>

#include "report/spans.h"
#include "report/stats.h"

/* Of the tasks that have ended, so many of the busiest are kept by name. */
#define MAX_TASKS 10000

static struct cpu_stats *get_cpu(struct host_stats *stats, unsigned int number)
{
	if (number >= stats->cpus->len)
		g_ptr_array_set_size(stats->cpus, (int)number + 1);
	if (!stats->cpus->pdata[number])
		stats->cpus->pdata[number] = g_new0(struct cpu_stats, 1);
	return stats->cpus->pdata[number];
}

static struct type_stats *get_type(struct host_stats *stats,
				   const struct tmr_event_type *type)
{
	struct type_stats *counts;

	if (type->index >= stats->types->len)
		g_array_set_size(stats->types, type->index + 1);
	counts = &g_array_index(stats->types, struct type_stats, type->index);
	counts->type = type;
	return counts;
}

static struct task_stats *get_task(struct tma_task *task)
{
	if (!task->user)
		task->user = g_new0(struct task_stats, 1);
	return task->user;
}

static struct incident incident(const struct tma_span *span)
{
	struct incident found = { span->begin_ns, tma_span_ns(span), span->cpu,
				  -1, "" };

	if (span->task) {
		found.tid = span->task->tid;
		memcpy(found.comm, span->task->comm, sizeof(found.comm));
	}
	return found;
}

static void add_wakeup(struct host_stats *stats, const struct tma_span *span)
{
	struct incident *worst = stats->worst_wakeups;
	int place = (int)MIN(stats->wakeups.count, WORST_WAKEUPS);
	int64_t ns = tma_span_ns(span);

	histogram_add(&stats->wakeups, ns);
	for (; place && worst[place - 1].duration_ns < ns; place--)
		if (place < WORST_WAKEUPS)
			worst[place] = worst[place - 1];
	if (place < WORST_WAKEUPS)
		worst[place] = incident(span);
}

static void add_phase(struct host_stats *stats, const struct tma_span *span)
{
	int64_t ns = tma_span_ns(span);
	struct task_stats *task;

	if (!span->task->tid) {
		get_cpu(stats, span->cpu)->idle_ns += ns;
		return;
	}
	task = get_task(span->task);
	task->has_phases = true;
	task->phase_ns[span->kind] += ns;
	if (span->kind == TMA_STAY) {
		get_cpu(stats, span->cpu)->busy_ns += ns;
		task->switches += span->has_end;
	} else if (span->kind == TMA_WAIT && span->wake.woken &&
		   tma_span_is_whole(span)) {
		add_wakeup(stats, span);
	}
}

static struct syscall_stats *get_syscall(struct host_stats *stats,
					 const struct tmr_event_type *of)
{
	struct type_stats *type = get_type(stats, of);

	if (type->syscall)
		return type->syscall;
	type->syscall = g_hash_table_lookup(stats->syscalls, of->syscall);
	if (!type->syscall) {
		type->syscall = g_new0(struct syscall_stats, 1);
		type->syscall->name = of->syscall;
		g_hash_table_insert(stats->syscalls, (char *)of->syscall,
				    type->syscall);
	}
	return type->syscall;
}

static void add_call(struct host_stats *stats, const struct tma_span *span)
{
	struct syscall_stats *call;

	if (span->call.may_repeat && span->type->role == TMR_CALL_UNKNOWN)
		return;
	io_add_call(stats->io, span);
	call = get_syscall(stats, span->type);
	call->calls += !span->call.may_repeat;
	call->returns += span->has_end;
	call->errors += span->has_end && tmr_errno_name(span->call.ret);
	call->unfinished += span->call.unfinished;
	if (span->task && !span->call.may_repeat)
		get_task(span->task)->syscalls++;
	if (!tma_span_is_whole(span))
		return;
	if (tma_span_ns(span) >= call->times.max_ns)
		call->slowest = incident(span);
	histogram_add(&call->times, tma_span_ns(span));
	stats->calls_by_cpu += !span->task;
}

static void add_handler(struct host_stats *stats, const struct tma_span *span)
{
	struct tma_handler *handler = span->handler.of;
	struct cpu_stats *cpu = get_cpu(stats, span->cpu);
	struct interrupt_stats *interrupt = handler->user;

	if (!interrupt) {
		interrupt = g_new0(struct interrupt_stats, 1);
		interrupt->handler = handler;
		handler->user = interrupt;
		g_ptr_array_add(stats->interrupts, interrupt);
	}
	histogram_add(&interrupt->times, span->handler.own_ns);
	if (handler->soft)
		cpu->softirq_ns += span->handler.own_ns;
	else
		cpu->irq_ns += span->handler.own_ns;
}

void stats_add_span(const struct tma_span *span)
{
	struct host_stats *stats = span->host->user;

	if (span->stack)
		hot_add_span(stats->hot, span);
	if (span->kind == TMA_CALL)
		add_call(stats, span);
	else if (span->kind == TMA_HANDLER)
		add_handler(stats, span);
	else if (span->kind == TMA_MARKED)
		spans_add(stats->spans, span);
	else if (span->kind <= TMA_UNKNOWN)
		add_phase(stats, span);
}

static void add_loss(struct host_stats *stats, const struct tmr_event *event)
{
	bool missed = event->type->kind == TMR_EVENT_MISSED;
	const char *stream = missed ? "missed by probes" : event->ring->name;
	struct loss_stats *sum = g_hash_table_lookup(stats->losses, stream);

	if (!sum) {
		sum = g_new0(struct loss_stats, 1);
		sum->stream = stream;
		sum->cpu = event->cpu;
		g_hash_table_insert(stats->losses, (char *)stream, sum);
	}
	sum->events += (int64_t)event->loss.events;
	sum->packets += (int64_t)event->loss.packets;
	if (!missed)
		get_cpu(stats, event->cpu);
}

static void add_crash(struct host_stats *stats, const struct tmr_event *event)
{
	g_free(stats->crash);
	stats->crash = g_strndup(event->message, strcspn(event->message, "\n"));
}

static void add_stack(struct host_stats *stats, const struct tma_event *event)
{
	struct task_stats *task;

	hot_add_event(stats->hot, event);
	if (event->raw->type->kind != TMR_EVENT_SAMPLE || !event->task)
		return;
	task = get_task(event->task);
	if (tma_sample_is_in_kernel(event))
		task->kernel_ns += tma_sample_ns(event);
	else
		task->user_ns += tma_sample_ns(event);
}

void stats_add_event(const struct tma_event *event)
{
	struct host_stats *stats = event->host->user;
	const struct tmr_event *raw = event->raw;
	struct cpu_stats *cpu;

	if (raw->type->kind == TMR_EVENT_CRASH)
		add_crash(stats, raw);
	else if (tmr_event_is_alarm(raw))
		add_loss(stats, raw);
	if (!raw->type->recorded)
		return;
	get_type(stats, raw->type)->count++;
	stats->events++;
	if (!tmr_event_is_activity(raw))
		return;
	if (event->request)
		io_add_request(stats->io, event->request);
	cpu = get_cpu(stats, raw->cpu);
	cpu->events++;
	cpu->switches += raw->type->kind == TMR_EVENT_SWITCH;
	if (tmr_type_is_stack(raw->type))
		add_stack(stats, event);
}

static int64_t sampled_ns(const struct task_stats *task)
{
	return task->user_ns + task->kernel_ns;
}

static int busiest_first(const void *a, const void *b)
{
	const struct task_stats *x = *(struct task_stats *const *)a;
	const struct task_stats *y = *(struct task_stats *const *)b;

	if (x->phase_ns[TMA_STAY] != y->phase_ns[TMA_STAY])
		return x->phase_ns[TMA_STAY] > y->phase_ns[TMA_STAY] ? -1 : 1;
	if (sampled_ns(x) != sampled_ns(y))
		return sampled_ns(x) > sampled_ns(y) ? -1 : 1;
	if (x->syscalls != y->syscalls)
		return x->syscalls > y->syscalls ? -1 : 1;
	return (x->tid > y->tid) - (x->tid < y->tid);
}

void stats_sort_tasks(struct host_stats *stats)
{
	g_ptr_array_sort(stats->tasks, busiest_first);
	while (stats->tasks->len > MAX_TASKS) {
		g_autofree struct task_stats *task = g_ptr_array_steal_index(
			stats->tasks, stats->tasks->len - 1);

		stats->other_tasks++;
		stats->other_cpu_ns += task->phase_ns[TMA_STAY];
	}
}

void stats_end_task(struct tma_task *task)
{
	struct host_stats *stats = task->host->user;
	struct task_stats *times = task->user;

	if (!times || !task->tid ||
	    !(times->phase_ns[TMA_STAY] || times->switches || times->syscalls ||
	      sampled_ns(times))) {
		g_free(times);
		return;
	}
	times->tid = task->tid;
	times->pid = task->pid;
	times->inner_tid = tma_task_inner_tid(task);
	times->cgroup = task->cgroup;
	memcpy(times->comm, task->comm, sizeof(times->comm));
	g_ptr_array_add(stats->tasks, times);
	if (stats->tasks->len >= 2 * MAX_TASKS)
		stats_sort_tasks(stats);
}

static void free_interrupt(void *data)
{
	struct interrupt_stats *interrupt = data;

	histogram_clear(&interrupt->times);
	g_free(interrupt);
}

static void free_syscall(void *data)
{
	struct syscall_stats *call = data;

	histogram_clear(&call->times);
	g_free(call);
}

struct host_stats *stats_new(const struct tma_host *host)
{
	struct host_stats *stats = g_new0(struct host_stats, 1);

	stats->host = host;
	stats->hot = hot_new(host);
	stats->io = io_new();
	stats->cpus = g_ptr_array_new_with_free_func(g_free);
	stats->tasks = g_ptr_array_new_with_free_func(g_free);
	stats->types = g_array_new(FALSE, TRUE, sizeof(struct type_stats));
	stats->syscalls = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						free_syscall);
	stats->interrupts = g_ptr_array_new_with_free_func(free_interrupt);
	stats->spans = spans_new();
	stats->losses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return stats;
}

void stats_free(void *data)
{
	struct host_stats *stats = data;

	g_ptr_array_unref(stats->cpus);
	g_ptr_array_unref(stats->tasks);
	g_array_unref(stats->types);
	g_hash_table_destroy(stats->syscalls);
	g_ptr_array_unref(stats->interrupts);
	g_hash_table_destroy(stats->spans);
	g_hash_table_destroy(stats->losses);
	histogram_clear(&stats->wakeups);
	hot_free(stats->hot);
	io_free(stats->io);
	g_free(stats->crash);
	g_free(stats);
}
