// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Tells which task caused each event. An event may say so itself, in a field or
 * a context. Otherwise it lies between two switches of its CPU, and the model
 * looks ahead to the second. That one names the task where the first is missing,
 * and shows if the task or its name has changed with no event to say so.
 */
#include <string.h>

#include "state.h"

/* In a long stay, looking further ahead would cost more than it finds. */
#define MAX_CHECK 1000

struct cpu *tma_cpu_get(struct host *host, unsigned int number)
{
	struct cpu *cpu;

	if (number >= host->cpus->len)
		g_ptr_array_set_size(host->cpus, (int)number + 1);
	if (host->cpus->pdata[number])
		return host->cpus->pdata[number];
	cpu = g_new0(struct cpu, 1);
	cpu->number = number;
	cpu->idle = tma_task_new(host, 0);
	g_snprintf(cpu->idle->public.comm, TMA_COMM_SIZE, "swapper/%u", number);
	host->cpus->pdata[number] = cpu;
	return cpu;
}

/* A session that follows some tasks records these for those tasks alone. */
static bool proves_traced(const struct tmr_event_type *type)
{
	switch (type->kind) {
	case TMR_EVENT_MARKER:
	case TMR_EVENT_FORK:
	case TMR_EVENT_EXEC:
	case TMR_EVENT_IRQ_ENTRY:
	case TMR_EVENT_SOFTIRQ_ENTRY:
	case TMR_EVENT_SYSCALL_ENTRY:
	case TMR_EVENT_SYSCALL_EXIT:
	case TMR_EVENT_FUNCTION_ENTRY:
	case TMR_EVENT_SAMPLE:
	case TMR_EVENT_BLOCK:
		return !type->note;
	default:
		return false;
	}
}

/*
 * One of a switch's two tasks is traced, and an idle task never is. A ring that
 * has tracemark:running puts that before each switch away from a stranger.
 */
static bool switch_proves_traced(const struct tmr_event *event, bool announced,
				 int64_t blind_ns)
{
	return !tmr_event_int(event, TMR_KEY_NEXT_TID) ||
	       (event->ring->kinds & TMR_KIND_BIT(TMR_EVENT_RUNNING) &&
		!announced && event->time_ns > blind_ns);
}

struct search {
	struct foresight *found;
	int64_t from_ns, blind_ns;
	unsigned int events, limit;
	bool announced;
};

static bool foresee(const struct tmr_event *event, void *data)
{
	struct search *search = data;
	struct foresight *found = search->found;
	enum tmr_event_kind kind = event->type->kind;

	if (kind == TMR_EVENT_GAP || kind == TMR_EVENT_LOST)
		return event->loss.until_ns <= search->from_ns;
	if (event->time_ns < search->from_ns)
		return true;
	/* Beyond it, the next switch may be another task's. */
	if (kind == TMR_EVENT_OTHER_STATE && event_is_leave(event))
		return false;
	if (kind == TMR_EVENT_SWITCH) {
		found->valid = true;
		found->time_ns = event->time_ns;
		found->tid = (int)tmr_event_int(event, TMR_KEY_PREV_TID);
		found->prio = (int)tmr_event_int(event, TMR_KEY_PREV_PRIO);
		tma_comm_copy(found->comm,
			      tmr_event_text(event, TMR_KEY_PREV_COMM));
		if (!event->host->whole)
			found->traced |= switch_proves_traced(
				event, search->announced, search->blind_ns);
		return false;
	}
	if (kind == TMR_EVENT_EXEC)
		found->exec_tid = (int)tmr_event_int(event, TMR_KEY_OLD_TID);
	if (kind == TMR_EVENT_EXEC || kind == TMR_EVENT_RENAME ||
	    tma_call_renames(event))
		found->naming_ns = event->time_ns;
	found->calls_exec |= tma_call_is_exec(event->type);
	found->traced |= proves_traced(event->type);
	search->announced |= kind == TMR_EVENT_RUNNING;
	return ++search->events < search->limit;
}

static void look_ahead(struct host *host, struct cpu *cpu, int64_t from_ns,
		       unsigned int limit)
{
	struct search search = {
		.found = &cpu->next,
		.from_ns = from_ns,
		.blind_ns = MAX(from_ns, cpu->blind_ns[ASPECT_SWITCHES]),
		.limit = limit,
		.announced = cpu->outsider,
	};

	cpu->next = (struct foresight){ 0 };
	tmr_reader_look_ahead(host->reader, foresee, &search);
	cpu->unforeseen = search.events + 1;
}

/* For the reader's current event, which is a gap that ends at @from_ns. */
void tma_cpu_foresee(struct host *host, struct cpu *cpu, int64_t from_ns)
{
	look_ahead(host, cpu, from_ns,
		   cpu->current && !from_ns ? MAX_CHECK : UINT_MAX);
}

/* The CPU's task was known, or at least one and the same, only until then. */
void tma_cpu_lose_track(struct cpu *cpu, int64_t time_ns)
{
	if (cpu->current)
		tma_phase_break(cpu->current, time_ns);
	tma_call_abandon(&cpu->call);
	cpu->outsider = NULL;
}

/* Whether @task can be the one that turns up with @tid, by calling execve */
static bool may_take_over(const struct task *task, int tid, bool calls_exec)
{
	const struct tmr_event_type *call = task->call.span.type;

	return tid && task->public.tid && tma_task_may_become(task, tid) &&
	       (calls_exec || (call && tma_call_is_exec(call)));
}

/* Switches went unrecorded until @time_ns, under a filter or in a pause. */
static void miss_switches(struct host *host, struct cpu *cpu, int64_t time_ns)
{
	host->public.missed_switches++;
	host->doubt_ns[ASPECT_SWITCHES] =
		MAX(host->doubt_ns[ASPECT_SWITCHES], time_ns);
	tma_cpu_lose_track(cpu, cpu->switch_ns);
	cpu->switch_ns = time_ns;
	cpu->next.valid = false;
}

static void check_foresight(struct host *host, struct cpu *cpu)
{
	const struct foresight *next = &cpu->next;
	struct task *task = cpu->current;

	if (!next->valid || !task)
		return;
	if (next->tid == task->public.tid)
		task->public.traced |= next->traced && next->tid;
	else if (task->public.traced && next->exec_tid != task->public.tid &&
		 !may_take_over(task, next->tid, next->calls_exec))
		miss_switches(host, cpu, next->time_ns);
}

/* Since when the CPU has had one task, as far as the trace shows */
static int64_t steady_since(const struct host *host, const struct cpu *cpu)
{
	return MAX(MAX(host->session_ns, cpu->switch_ns),
		   cpu->blind_ns[ASPECT_SWITCHES]);
}

/* Learns from the next switch who has been on the CPU, after a start or a gap. */
static void adopt_foresight(struct host *host, struct cpu *cpu, int64_t now_ns)
{
	const struct foresight *next = &cpu->next;
	struct task *task;

	if (now_ns < steady_since(host, cpu))
		return;
	/* A thread that calls execve on the way has another tid until then. */
	if (next->calls_exec && !next->exec_tid)
		return;
	task = tma_task_get(host, cpu, next->exec_tid ?: next->tid);
	task->public.traced |= next->traced && task->public.tid;
	if (next->naming_ns)
		task->renamed = true;
	else
		tma_task_set_comm(task, next->comm);
	tma_phase_run(task, cpu, steady_since(host, cpu), next->prio, false);
	tma_call_move(&cpu->call, task);
}

static struct task *task_by_context(struct host *host, struct cpu *cpu,
				    const struct tmr_event *event)
{
	const struct tmr_field *field = event->type->context.known[TMR_KEY_TID];
	struct task *task = cpu->current;
	int tid = (int)tmr_event_context(event, field).number;
	struct task *named;

	if (task && task->public.tid == tid)
		return task;
	named = tma_task_get(host, cpu, tid);
	if (task && task->public.traced && may_take_over(task, tid, false) &&
	    (task->public.pid || (cpu->next.valid && cpu->next.tid == tid)))
		tma_task_take_over(task, named, event->time_ns);
	return named;
}

/* The field in which an event names the task that causes it, if it has one */
static const struct tmr_field *own_tid(const struct tmr_event_type *type)
{
	switch (type->kind) {
	case TMR_EVENT_FORK:
		return type->payload.known[TMR_KEY_PARENT_TID];
	case TMR_EVENT_EXEC:
	case TMR_EVENT_EXIT:
	case TMR_EVENT_RUNNING:
	case TMR_EVENT_FUNCTION_ENTRY:
	case TMR_EVENT_FUNCTION_EXIT:
	case TMR_EVENT_SAMPLE:
	case TMR_EVENT_BLOCK:
		return type->payload.known[TMR_KEY_TID];
	default:
		return NULL;
	}
}

static struct task *find_cause(struct host *host, struct cpu *cpu,
			       const struct tmr_event *event)
{
	const struct tmr_field *own = own_tid(event->type);
	struct task *task = cpu->current;

	if (own)
		return tma_task_get(host, cpu,
				    (int)tmr_event_value(event, own).number);
	if (event->type->context.known[TMR_KEY_TID])
		return task_by_context(host, cpu, event);
	if (task && (task->public.traced || proves_traced(event->type)))
		return task;
	/* Strangers come and go on a CPU with no switch in the trace. */
	return cpu->introduced && !proves_traced(event->type) &&
			       event->time_ns >=
				       cpu->blind_ns[ASPECT_SWITCHES] ?
		       cpu->outsider :
		       NULL;
}

static void take_contexts(struct task *task, const struct tmr_event *event)
{
	const struct tmr_field *const *known = event->type->context.known;

	if (known[TMR_KEY_COMM])
		tma_task_set_comm(
			task,
			tmr_event_context(event, known[TMR_KEY_COMM]).text);
	if (known[TMR_KEY_PID])
		tma_task_set_pid(
			task, (int)tmr_event_context(event, known[TMR_KEY_PID])
				      .number);
}

/* The daemon writes a note for its caller, whom older traces do not name. */
static struct task *note_writer(struct host *host, struct cpu *cpu,
				const struct tmr_event *event)
{
	if (tmr_event_int(event, TMR_KEY_TID))
		return tma_task_named(host, cpu, event, TMR_KEY_TID,
				      TMR_KEY_COMM);
	return host->public.raw->whole &&
			       !event->type->payload.known[TMR_KEY_TID] ?
		       find_cause(host, cpu, event) :
		       NULL;
}

void tma_cpu_attribute(struct host *host, struct cpu *cpu,
		       struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	enum tmr_event_kind kind = raw->type->kind;
	struct task *task;
	bool needed;

	if (!cpu->current && cpu->next.valid)
		adopt_foresight(host, cpu, raw->time_ns);
	if (raw->type->note) {
		event->task = (struct tma_task *)note_writer(host, cpu, raw);
		return;
	}
	task = find_cause(host, cpu, raw);
	event->task = (struct tma_task *)task;
	cpu->introduced = kind == TMR_EVENT_RUNNING;
	if (task) {
		if (!task->public.traced)
			task->public.traced =
				task->public.tid && proves_traced(raw->type);
		take_contexts(task, raw);
		if (tmr_type_is_stack(raw->type))
			tma_task_set_pid(task, tmr_event_int(raw, TMR_KEY_PID));
		if (kind == TMR_EVENT_EXIT || kind == TMR_EVENT_RUNNING ||
		    tmr_type_is_stack(raw->type))
			tma_task_set_comm(task,
					  tmr_event_text(raw, TMR_KEY_COMM));
		if (kind == TMR_EVENT_RUNNING)
			cpu->outsider = task;
	}
	if (!cpu->current || cpu->next.valid || raw->ring != cpu->ring)
		return;
	/* Only the next switch tells the name that prctl has set. */
	needed = kind == TMR_EVENT_SYSCALL_EXIT &&
		 cpu->current->call.span.type && cpu->current->call.renames;
	if (needed || !--cpu->unforeseen) {
		look_ahead(host, cpu, 0, needed ? UINT_MAX : MAX_CHECK);
		/* This event may be the one that explains a change. */
		if (kind == TMR_EVENT_EXEC)
			cpu->next.exec_tid =
				(int)tmr_event_int(raw, TMR_KEY_OLD_TID);
		cpu->next.calls_exec |= tma_call_is_exec(raw->type);
		check_foresight(host, cpu);
	}
}

/* Makes @prev the CPU's task, as the switch away from it shows that it was. */
static void confirm(struct host *host, struct cpu *cpu, struct task *prev,
		    const struct tmr_event *event)
{
	struct task *task = cpu->current;
	int64_t now_ns = event->time_ns;

	if (task == prev)
		return;
	if (task && task->public.traced &&
	    may_take_over(task, prev->public.tid, false)) {
		tma_task_take_over(task, prev, now_ns);
		return;
	}
	if (task && (task->public.traced || prev->public.traced))
		miss_switches(host, cpu, now_ns);
	else if (task)
		tma_cpu_lose_track(cpu, now_ns);
	tma_phase_run(prev, cpu,
		      task ? now_ns : MIN(steady_since(host, cpu), now_ns),
		      (int)tmr_event_int(event, TMR_KEY_PREV_PRIO), false);
	tma_call_move(&cpu->call, prev);
}

/* Older traces have only prev_state, which knows four states. */
static char end_state(const struct tmr_event *event)
{
	const char *letter = tmr_event_text(event, TMR_KEY_PREV_TASK_STATE);

	if (*letter)
		return *letter;
	switch (tmr_event_int(event, TMR_KEY_PREV_STATE)) {
	case TMR_STATE_RUNNABLE:
		return 'R';
	case TMR_STATE_UNINTERRUPTIBLE:
		return 'D';
	case TMR_STATE_DEAD:
		return 'X';
	default:
		return 'S';
	}
}

void tma_cpu_switch(struct host *host, struct cpu *cpu, struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	struct task *prev =
		tma_task_get(host, cpu, tmr_event_int(raw, TMR_KEY_PREV_TID));
	struct task *next = tma_task_named(host, cpu, raw, TMR_KEY_NEXT_TID,
					   TMR_KEY_NEXT_COMM);
	char state = end_state(raw);
	bool elsewhere = prev->cpu && prev->cpu != cpu;

	event->task = &prev->public;
	event->target = &next->public;
	/* A second channel or session repeats the switches of the first. */
	if (raw->ring != cpu->ring && next == cpu->current)
		return;
	cpu->ring = raw->ring;
	if (!host->public.raw->whole) {
		prev->public.traced |=
			prev->public.tid &&
			switch_proves_traced(raw, cpu->outsider == prev,
					     cpu->blind_ns[ASPECT_SWITCHES]);
		next->public.traced |=
			next->public.tid &&
			(!prev->public.tid || cpu->outsider == prev);
	}
	if (elsewhere && strchr(DEAD_STATES, state) && prev->public.traced) {
		/* A leader dies with the tid of the thread that took its own. */
		tma_cpu_lose_track(cpu, cpu->switch_ns);
	} else {
		confirm(host, cpu, prev, raw);
		tma_task_set_comm(prev, tmr_event_text(raw, TMR_KEY_PREV_COMM));
		take_contexts(prev, raw);
		tma_phase_leave(prev, cpu, raw->time_ns, state);
	}
	if (prev->public.dead)
		host->dying = prev;
	tma_handler_switch(cpu, prev, next, raw->time_ns);
	tma_phase_run(next, cpu, raw->time_ns,
		      (int)tmr_event_int(raw, TMR_KEY_NEXT_PRIO), true);
	cpu->switch_ns = raw->time_ns;
	cpu->outsider = NULL;

	/* In a gap, the next switch may be among what is missing. */
	if (raw->time_ns < cpu->blind_ns[ASPECT_SWITCHES]) {
		tma_cpu_lose_track(cpu, raw->time_ns);
		return;
	}
	look_ahead(host, cpu, 0, MAX_CHECK);
	check_foresight(host, cpu);
}

/* A name is in doubt if the next switch has another, and no event says why. */
const char *tma_cpu_comm(const struct cpu *cpu, const struct task *task,
			 int64_t time_ns)
{
	const struct foresight *next = &cpu->next;
	const char *comm = task->public.comm;

	if (task->named_ns == time_ns || !task->public.tid)
		return comm;
	if (task->renamed)
		return "";
	return task == cpu->current && next->valid &&
			       next->naming_ns < time_ns &&
			       memcmp(comm, next->comm, TMA_COMM_SIZE) ?
		       "" :
		       comm;
}
