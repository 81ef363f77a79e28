// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Takes each event from the reader to the parts of the model that it bears on.
 */
#include <string.h>

#include "fd_tables.h"
#include "state.h"

struct tma_model {
	struct tmr_reader *reader;
	struct tma_observer observer;
	GPtrArray *hosts;
	struct tma_event event;
	struct tma_span call; /* that the event ends */
};

static struct host *get_host(struct tma_model *model, unsigned int index)
{
	while (model->hosts->len <= index) {
		struct host *host = g_new0(struct host, 1);

		host->public.raw = tmr_reader_hosts(model->reader)
					   ->pdata[model->hosts->len];
		host->reader = model->reader;
		host->observer = &model->observer;
		host->cpus = g_ptr_array_new_with_free_func(g_free);
		host->tasks = g_hash_table_new(g_int_hash, g_int_equal);
		host->in_exec = g_ptr_array_new();
		host->handlers = tma_handlers_new();
		host->fds = tma_fd_tables_new(model->reader);
		host->shapes = g_ptr_array_new_with_free_func(g_free);
		host->gaps = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		g_ptr_array_add(model->hosts, host);
	}
	return model->hosts->pdata[index];
}

static void bury(struct host *host)
{
	struct task *task = g_steal_pointer(&host->dying);

	if (!task)
		return;
	tma_fd_tables_bury(host->fds, task->public.tid);
	tma_task_end(task, host->public.end_ns);
}

static int by_tid(const void *a, const void *b)
{
	const struct tma_task *x = a, *y = b;

	return (x->tid > y->tid) - (x->tid < y->tid);
}

/* Between two sessions anything may have happened, even a reboot. */
static void end_session(struct host *host)
{
	int64_t end_ns = host->public.end_ns;
	g_autoptr(GList) tasks = NULL;

	bury(host);
	tma_marked_end_session(host);
	tasks = g_list_sort(g_hash_table_get_values(host->tasks), by_tid);
	for (const GList *link = tasks; link; link = link->next)
		tma_task_end(link->data, end_ns);
	for (unsigned int i = 0; i < host->cpus->len; i++) {
		struct cpu *cpu = host->cpus->pdata[i];

		if (!cpu)
			continue;
		tma_call_abandon(&cpu->call);
		tma_subjects_clear(&cpu->call.subjects);
		tma_task_end(cpu->idle, end_ns);
	}
	g_clear_pointer(&host->cgroups, g_hash_table_destroy);
	g_ptr_array_set_size(host->cpus, 0);
	g_hash_table_remove_all(host->gaps);
	tma_fd_tables_free(host->fds);
	host->fds = tma_fd_tables_new(host->reader);
	memset(host->blind_ns, 0, sizeof(host->blind_ns));
	memset(host->doubt_ns, 0, sizeof(host->doubt_ns));
	host->stray_calls = false;
	host->stray_exec = false;
	host->session_ns = 0;
}

static void track(struct tma_model *model, struct host *host, struct cpu *cpu)
{
	struct tma_event *event = &model->event;

	switch (event->raw->type->kind) {
	case TMR_EVENT_WAKING:
	case TMR_EVENT_WAKEUP:
	case TMR_EVENT_WAKEUP_NEW:
		event->target = &tma_task_named(host, cpu, event->raw,
						TMR_KEY_TID, TMR_KEY_COMM)
					 ->public;
		tma_phase_wake(cpu, event);
		break;
	case TMR_EVENT_FORK:
		tma_life_fork(host, cpu, event);
		break;
	case TMR_EVENT_EXEC:
		tma_life_exec(host, cpu, event);
		break;
	case TMR_EVENT_BLOCK:
		tma_stack_block(host, event);
		break;
	case TMR_EVENT_RENAME:
		tma_tasks_rename(host, cpu, event);
		break;
	case TMR_EVENT_FUNCTION_ENTRY:
	case TMR_EVENT_FUNCTION_EXIT:
		tma_function_track(event);
		break;
	case TMR_EVENT_SYSCALL_ENTRY:
		tma_call_enter(host, cpu, event);
		break;
	case TMR_EVENT_SYSCALL_EXIT:
		tma_life_return(host, event);
		tma_call_exit(host, cpu, event, &model->call);
		break;
	case TMR_EVENT_OTHER:
		tma_disks_track(host, event);
		break;
	case TMR_EVENT_MARKER:
		tma_marked_track(host, event);
		break;
	case TMR_EVENT_IRQ_ENTRY:
	case TMR_EVENT_SOFTIRQ_ENTRY:
		tma_handler_enter(host, cpu, event->raw);
		break;
	case TMR_EVENT_IRQ_EXIT:
	case TMR_EVENT_SOFTIRQ_EXIT:
		tma_handler_exit(host, cpu, event->raw, event->task);
		break;
	default:
		break;
	}
}

/* An event that a CPU recorded, at the time that it happened */
static void take_activity(struct tma_model *model, struct host *host,
			  struct cpu *cpu)
{
	struct tma_event *event = &model->event;
	int64_t now_ns = event->raw->time_ns;

	if (!host->public.begin_ns)
		host->public.begin_ns = now_ns;
	if (!host->session_ns)
		host->session_ns = now_ns;
	host->public.end_ns = MAX(host->public.end_ns, now_ns);
	if (host->gaps_due)
		tma_gaps_apply(host);
	if (cpu->paused)
		cpu->switch_ns = MAX(cpu->switch_ns, now_ns);
	cpu->paused = false;

	if (event->raw->type->kind == TMR_EVENT_SWITCH) {
		tma_cpu_switch(host, cpu, event);
	} else {
		tma_cpu_attribute(host, cpu, event);
		track(model, host, cpu);
	}
	if (event->raw->type->context.known[TMR_KEY_CGROUP])
		tma_containers_track(host, event);
	if (event->task)
		event->comm = tma_cpu_comm(cpu, task_of(event->task), now_ns);
}

int tma_model_next(struct tma_model *model, const struct tma_event **next,
		   struct tm_error *error)
{
	struct tma_event *event = &model->event;
	const struct tmr_event *raw;
	int got = tmr_reader_next(model->reader, &raw, error);
	struct host *host;
	struct cpu *cpu;

	if (got <= 0)
		return got;
	host = get_host(model, raw->host->index);
	bury(host);
	if (host->session != raw->host->session)
		end_session(host);
	host->session = raw->host->session;
	if (!host->past_seek && raw->time_ns >= raw->host->skipped_ns)
		tma_tasks_pass_seek(host);
	cpu = tma_cpu_get(host, raw->cpu);
	*event = (struct tma_event){ .raw = raw,
				     .host = &host->public,
				     .comm = "" };
	*next = event;

	tma_fd_tables_take(host->fds, raw);
	if (raw->type->kind == TMR_EVENT_GAP ||
	    raw->type->kind == TMR_EVENT_LOST)
		tma_gap_note(host, raw);
	else if (raw->type->kind == TMR_EVENT_DUMP_START)
		tma_gap_dump(host, raw);
	else if (raw->type->kind == TMR_EVENT_TASK_STATE)
		event->target = &tma_tasks_dumped(host, cpu, raw)->public;
	else if (tmr_event_is_activity(raw))
		take_activity(model, host, cpu);
	else if (raw->type->kind == TMR_EVENT_OTHER_STATE)
		event->target = tma_containers_note(host, cpu, raw);
	if (raw->type->kind == TMR_EVENT_OTHER_STATE)
		tma_disks_dumped(host, raw);
	return 1;
}

struct tma_host *tma_model_host(struct tma_model *model, unsigned int index)
{
	return &get_host(model, index)->public;
}

void tma_model_finish(struct tma_model *model)
{
	for (unsigned int i = 0; i < model->hosts->len; i++)
		end_session(model->hosts->pdata[i]);
}

static void free_host(void *data)
{
	struct host *host = data;

	g_ptr_array_unref(host->cpus);
	g_ptr_array_unref(host->in_exec);
	g_hash_table_destroy(host->tasks);
	g_hash_table_destroy(host->handlers);
	tma_fd_tables_free(host->fds);
	g_ptr_array_unref(host->shapes);
	tma_disks_free(host->disks);
	tma_marked_free(host->marked);
	tma_stacks_free(host->stacks);
	g_hash_table_destroy(host->gaps);
	g_free(host);
}

struct tma_model *tma_model_new(struct tmr_reader *reader,
				const struct tma_observer *observer)
{
	struct tma_model *model = g_new0(struct tma_model, 1);

	model->reader = reader;
	if (observer)
		model->observer = *observer;
	model->hosts = g_ptr_array_new_with_free_func(free_host);
	return model;
}

void tma_model_free(struct tma_model *model)
{
	tma_model_finish(model);
	g_ptr_array_unref(model->hosts);
	g_free(model);
}
