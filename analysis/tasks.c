// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Follows a host's events to learn which task is on each CPU, what it is
 * called and which system call it is in. Whatever lost events may have made
 * untrue is forgotten.
 */
#include <stdlib.h>
#include <string.h>

#include "tasks.h"

struct cpu {
	struct tmr_task *idle;
	struct tmr_task *current; /* NULL while unknown */
	struct tmr_call call; /* of whichever unknown task entered one last */
};

static void set_pid(struct tmr_task *task, int64_t pid)
{
	task->pid = (int)pid;
	task->followed |=
		g_hash_table_contains(task->host->followed, &task->pid);
}

static struct tmr_task *new_task(struct tmr_host *host, int tid)
{
	struct tmr_task *task = g_new0(struct tmr_task, 1);

	task->host = host;
	task->tid = tid;
	task->followed = g_hash_table_contains(host->followed, &tid);
	return task;
}

static void free_task(void *data)
{
	struct tmr_task *task = data;
	struct tmr_host *host = task->host;

	if (host->on_task_end)
		host->on_task_end(task, host->on_task_end_data);
	g_free(task);
}

static void free_cpu(void *data)
{
	struct cpu *cpu = data;

	free_task(cpu->idle);
	g_free(cpu);
}

static struct cpu *get_cpu(struct tmr_host *host, unsigned int number)
{
	while (host->cpus->len <= number) {
		struct cpu *cpu = g_new0(struct cpu, 1);

		cpu->idle = new_task(host, 0);
		g_snprintf(cpu->idle->comm, TMR_COMM_SIZE, "swapper/%u",
			   host->cpus->len);
		g_ptr_array_add(host->cpus, cpu);
	}
	return host->cpus->pdata[number];
}

static struct tmr_task *find_task(struct tmr_host *host, int tid)
{
	return g_hash_table_lookup(host->tasks, &tid);
}

static struct tmr_task *get_task(struct tmr_host *host, struct cpu *cpu,
				 int64_t tid)
{
	struct tmr_task *task =
		(int)tid ? find_task(host, (int)tid) : cpu->idle;

	if (!task) {
		task = new_task(host, (int)tid);
		g_hash_table_insert(host->tasks, &task->tid, task);
	}
	return task;
}

static void end_task(struct tmr_host *host, struct tmr_task *task)
{
	if (!task || !task->tid)
		return;
	for (unsigned int i = 0; i < host->cpus->len; i++)
		if (get_cpu(host, i)->current == task)
			get_cpu(host, i)->current = NULL;
	g_hash_table_remove(host->tasks, &task->tid);
}

static void set_comm(struct tmr_task *task, const char *comm)
{
	size_t length = strnlen(comm, TMR_COMM_SIZE - 1);

	if (!length || !task->tid)
		return;
	memcpy(task->comm, comm, length);
	task->comm[length] = '\0';
}

static struct tmr_task *named_task(const struct tmr_event *event,
				   struct cpu *cpu, enum tmr_key tid,
				   enum tmr_key comm)
{
	struct tmr_task *task =
		get_task(event->host, cpu, tmr_event_int(event, tid));

	set_comm(task, tmr_event_text(event, comm));
	return task;
}

/* A dump may be newer than the events, so it only fills in what is unknown. */
static struct tmr_task *dumped_task(const struct tmr_event *event,
				    struct cpu *cpu)
{
	struct tmr_task *task =
		get_task(event->host, cpu, tmr_event_int(event, TMR_KEY_TID));

	if (!task->comm[0])
		set_comm(task, tmr_event_text(event, TMR_KEY_NAME));
	if (!task->pid)
		set_pid(task, tmr_event_int(event, TMR_KEY_PID));
	return task;
}

/* Of all events, only the scheduler's are recorded for the task they name. */
static bool needs_followed_task(const struct tmr_event_type *type)
{
	return type->kind == TMR_EVENT_FORK || type->kind == TMR_EVENT_EXEC ||
	       !g_str_has_prefix(type->name, "sched_");
}

static struct tmr_task *running_task(const struct tmr_event *event,
				     struct cpu *cpu)
{
	const struct tmr_field *const *known = event->type->context.known;
	struct tmr_task *task = cpu->current;

	/* The children that a snapshot or a chunk never saw born show here. */
	if (task && !tmr_task_is_traced(task)) {
		task->followed = task->tid && needs_followed_task(event->type);
		if (!task->followed)
			task = NULL;
	}
	if (known[TMR_KEY_TID]) {
		int tid = (int)tmr_event_context(event, known[TMR_KEY_TID])
				  .number;

		if (!task || task->tid != tid)
			task = get_task(event->host, cpu, tid);
	}
	if (task && known[TMR_KEY_COMM])
		set_comm(task,
			 tmr_event_context(event, known[TMR_KEY_COMM]).text);
	if (task && known[TMR_KEY_PID])
		set_pid(task,
			(int64_t)tmr_event_context(event, known[TMR_KEY_PID])
				.number);
	return task;
}

static void track_switch(struct tmr_event *event, struct cpu *cpu)
{
	event->task =
		named_task(event, cpu, TMR_KEY_PREV_TID, TMR_KEY_PREV_COMM);
	event->target =
		named_task(event, cpu, TMR_KEY_NEXT_TID, TMR_KEY_NEXT_COMM);
	/* One of the two is followed, and an idle task never is. */
	event->task->followed |= !event->target->tid;
	event->target->followed |= !event->task->tid;
	if (!cpu->current && !event->task->call.type)
		event->task->call = cpu->call;
	cpu->call.type = NULL;
	cpu->current = event->target;
	if (tmr_event_int(event, TMR_KEY_PREV_STATE) == TMR_STATE_DEAD)
		event->host->dying = event->task;
}

static void track_fork(struct tmr_event *event, struct cpu *cpu)
{
	struct tmr_host *host = event->host;
	struct tmr_task *namesake =
		find_task(host, (int)tmr_event_int(event, TMR_KEY_CHILD_TID));

	if (namesake != event->task)
		end_task(host, namesake);
	event->target =
		named_task(event, cpu, TMR_KEY_CHILD_TID, TMR_KEY_CHILD_COMM);
	event->target->pid = (int)tmr_event_int(event, TMR_KEY_CHILD_PID);
	event->target->followed = true;
	if (event->task && !event->task->pid)
		event->task->pid =
			(int)tmr_event_int(event, TMR_KEY_PARENT_PID);
}

static void track_exec(struct tmr_event *event, struct cpu *cpu)
{
	const char *path = tmr_event_text(event, TMR_KEY_FILENAME);
	const char *slash = strrchr(path, '/');
	struct tmr_task *before = event->task;

	event->task =
		get_task(event->host, cpu, tmr_event_int(event, TMR_KEY_TID));
	event->task->pid = event->task->tid;
	event->task->followed = true;
	set_comm(event->task, slash ? slash + 1 : path);
	if (!before) {
		event->task = NULL;
	} else if (before != event->task) {
		/* A thread that calls execve takes over its leader's tid. */
		event->task->call = before->call;
		if (cpu->current)
			cpu->current = event->task;
	}
}

/* rt_sigreturn forgets its number, and execveat returns as execve. */
static bool is_exit_of(const struct tmr_event_type *exit,
		       const struct tmr_event_type *entry)
{
	return exit->syscall == entry->syscall ||
	       !strcmp(exit->syscall, "unknown") ||
	       (!strcmp(exit->syscall, "execve") &&
		!strcmp(entry->syscall, "execveat"));
}

static void track_call(struct tmr_event *event, struct cpu *cpu)
{
	struct tmr_call *call = event->task ? &event->task->call : &cpu->call;
	unsigned int epoch = event->host->call_epoch;

	if (event->type->kind == TMR_EVENT_SYSCALL_ENTRY) {
		*call = (struct tmr_call){ event->type, event->time_ns, epoch };
		return;
	}
	if (call->type && call->epoch == epoch &&
	    is_exit_of(event->type, call->type)) {
		event->call = call->type;
		event->call_ns = tmr_elapsed(call->begin_ns, event->time_ns);
	}
	call->type = NULL;
}

static void track_loss(struct tmr_event *event, struct cpu *cpu)
{
	if (event->loss.kinds & TMR_KIND_BIT(TMR_EVENT_SWITCH))
		cpu->current = NULL;
	/* Any task may have run there, left its call and entered another. */
	if (event->loss.kinds & TMR_KIND_BIT(TMR_EVENT_SYSCALL_ENTRY))
		event->host->call_epoch++;
	if (event->loss.kinds & TMR_KIND_BIT(TMR_EVENT_FUNCTION_ENTRY))
		event->host->function_losses++;
}

/* Updates the host, and fills in the event's tasks and system call. */
void tmr_host_track(struct tmr_host *host, struct tmr_event *event)
{
	struct cpu *cpu = get_cpu(host, event->cpu);

	end_task(host, g_steal_pointer(&host->dying));
	event->task = NULL;
	event->target = NULL;
	event->call = NULL;

	switch (event->type->kind) {
	case TMR_EVENT_LOST:
		track_loss(event, cpu);
		return;
	case TMR_EVENT_TASK_STATE:
		event->target = dumped_task(event, cpu);
		return;
	case TMR_EVENT_OTHER_STATE:
		return;
	default:
		event->task = running_task(event, cpu);
	}

	switch (event->type->kind) {
	case TMR_EVENT_SWITCH:
		track_switch(event, cpu);
		break;
	case TMR_EVENT_WAKING:
	case TMR_EVENT_WAKEUP:
	case TMR_EVENT_WAKEUP_NEW:
		event->target =
			named_task(event, cpu, TMR_KEY_TID, TMR_KEY_COMM);
		break;
	case TMR_EVENT_FORK:
		track_fork(event, cpu);
		break;
	case TMR_EVENT_EXEC:
		track_exec(event, cpu);
		break;
	case TMR_EVENT_FUNCTION_ENTRY:
	case TMR_EVENT_FUNCTION_EXIT:
		event->task =
			get_task(host, cpu, tmr_event_int(event, TMR_KEY_TID));
		break;
	case TMR_EVENT_SYSCALL_ENTRY:
	case TMR_EVENT_SYSCALL_EXIT:
		track_call(event, cpu);
		break;
	default:
		break;
	}
}

/*
 * Learns from an event that is yet to come: a CPU's first switch tells who ran
 * there until then, and a snapshot's state dump, at its end, names the tasks.
 */
void tmr_host_foresee(struct tmr_host *host, const struct tmr_event *event)
{
	struct cpu *cpu = get_cpu(host, event->cpu);

	if (event->type->kind == TMR_EVENT_TASK_STATE)
		dumped_task(event, cpu);
	else if (event->type->kind == TMR_EVENT_SWITCH)
		cpu->current = named_task(event, cpu, TMR_KEY_PREV_TID,
					  TMR_KEY_PREV_COMM);
}

struct tmr_host *tmr_host_new(const char *name, const char *kernel_release,
			      unsigned int index)
{
	struct tmr_host *host = g_new0(struct tmr_host, 1);

	host->name = g_intern_string(name);
	host->kernel_release = g_intern_string(kernel_release);
	host->index = index;
	host->followed =
		g_hash_table_new_full(g_int_hash, g_int_equal, g_free, NULL);
	host->tasks =
		g_hash_table_new_full(g_int_hash, g_int_equal, NULL, free_task);
	host->cpus = g_ptr_array_new_with_free_func(free_cpu);
	return host;
}

void tmr_host_follow(struct tmr_host *host, const char *pids)
{
	g_auto(GStrv) words = g_strsplit(pids, " ", -1);

	host->whole |= !words[0];
	for (char **word = words; *word; word++) {
		int pid = (int)strtol(*word, NULL, 10);

		if (pid)
			g_hash_table_add(host->followed,
					 g_memdup2(&pid, sizeof(pid)));
	}
}

void tmr_host_end_tasks(struct tmr_host *host)
{
	host->dying = NULL;
	g_ptr_array_set_size(host->cpus, 0);
	g_hash_table_remove_all(host->tasks);
}

void tmr_host_free(struct tmr_host *host)
{
	tmr_host_end_tasks(host);
	g_ptr_array_unref(host->cpus);
	g_hash_table_destroy(host->tasks);
	g_hash_table_destroy(host->followed);
	g_free(host);
}
