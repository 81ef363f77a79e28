// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Keeps the model's spans that reach into a stall, and adds to each what only
 * the events at its ends tell.
 */
#include <string.h>

#include "state.h"
#include "why/history.h"

/* A task's time on a CPU is divided among its calls of at least this length. */
#define LONG_CALL_NS 1000000
/* A trace that describes more entries than this has every call. */
#define MOST_CALLS 300

#define append(array, item)                                                   \
	g_array_append_vals(                                                  \
		*(array) ?:                                                   \
			   (*(array) = g_array_new(FALSE, FALSE, sizeof(item))), \
		&(item), 1)

static void *last_of(GArray *array)
{
	return array ? array->data + (size_t)(array->len - 1) *
					     g_array_get_element_size(array) :
		       NULL;
}

static bool matters(const struct tma_history *history, struct tma_piece time)
{
	unsigned int index =
		tma_first_after(history->windows, time.begin_ns - 1);

	return index < history->windows->len &&
	       g_array_index(history->windows, struct tma_piece, index)
			       .begin_ns <= time.end_ns;
}

static struct tma_piece time_of(const struct tma_span *span)
{
	return (struct tma_piece){ span->begin_ns, span->end_ns };
}

static struct life *life_of(struct tma_task *task)
{
	if (task && !task->user) {
		struct life *life = g_new0(struct life, 1);

		life->tid = task->tid;
		life->next.wait.queued_on = -1;
		task->user = life;
	}
	return task ? task->user : NULL;
}

static struct processor *processor_of(struct machine *machine, unsigned int cpu)
{
	while (machine->processors->len <= cpu)
		g_ptr_array_add(machine->processors,
				g_new0(struct processor, 1));
	return machine->processors->pdata[cpu];
}

static void add_phase(struct life *life, struct phase phase)
{
	append(&tma_life_keep(life)->phases, phase);
}

static void drop_moves(struct life *life, int64_t from_ns)
{
	if (life->moves)
		g_array_set_size(life->moves,
				 tma_first_after(life->moves, from_ns));
}

static void take_phase(struct tma_history *history, const struct tma_span *span)
{
	struct machine *machine = span->host->user;
	struct life *life = life_of(span->task);
	struct phase phase = life->next;

	phase.time = time_of(span);
	phase.kind = span->kind;
	phase.cpu = span->cpu;
	phase.stack = span->stack;
	if (span->kind == TMA_STAY)
		life->state = span->stay.end_state;
	if (!matters(history, phase.time)) {
		drop_moves(life, span->begin_ns);
		return;
	}
	/* The model knows a wait's CPU only once the task runs there. */
	if (span->kind == TMA_WAIT && !span->has_end) {
		phase.cpu = life->next.cpu;
		if (!machine->has_moves)
			phase.wait.queued_on = -1;
	}
	if (span->kind == TMA_SLEEP)
		phase.wake = (struct wake){ .by = TMA_STATE_UNKNOWN,
					    .lack = TMA_LACKS_END };
	if (span->kind == TMA_STAY) {
		struct stay stay = { phase.time, life, span->stay.prio };

		phase.prio = stay.prio;
		append(&processor_of(machine, span->cpu)->stays, stay);
	}
	add_phase(life, phase);
}

static bool has_timed_out(struct tma_history *history,
			  const struct tma_span *call)
{
	unsigned int traits =
		tma_meaning(history->meanings, call->type)->traits;

	return call->has_end && (call->call.ret == -ETIMEDOUT ||
				 (!call->call.ret && traits & CALL_TIMES_OUT));
}

/* An exit with no entry ends the sleep before it, if no call has come between. */
static int64_t begin_of_call(const struct life *life,
			     const struct tma_span *call)
{
	for (unsigned int i = life->phases ? life->phases->len : 0;
	     !call->has_begin && i--;) {
		const struct phase *phase =
			&g_array_index(life->phases, struct phase, i);

		if (phase->time.end_ns < life->returned_ns ||
		    phase->kind == TMA_UNKNOWN)
			break;
		if (phase->kind == TMA_SLEEP && !phase->in_program)
			return phase->time.begin_ns;
	}
	return call->begin_ns;
}

static void take_call(struct tma_history *history, const struct tma_span *span)
{
	struct life *life = life_of(span->task);
	struct kept_call call = { .time = { begin_of_call(life, span),
					    span->end_ns } };

	if (span->has_end)
		life->returned_ns = span->end_ns;
	if ((span->end_ns - call.time.begin_ns < LONG_CALL_NS &&
	     life->left_ns < call.time.begin_ns) ||
	    !matters(history, call.time))
		return;
	call.name = span->call.name;
	call.path = g_intern_string(span->call.path);
	call.timed_out = has_timed_out(history, span);
	append(&tma_life_keep(life)->calls, call);
}

static void take_handler(struct tma_history *history,
			 const struct tma_span *span)
{
	struct processor *processor = processor_of(span->host->user, span->cpu);
	struct kept_handler handler = { .time = time_of(span) };

	if (!matters(history, handler.time))
		return;
	handler.name = g_intern_string(span->handler.of->name);
	handler.life = tma_life_keep(life_of(span->task));
	append(span->handler.of->soft ? &processor->softirqs : &processor->irqs,
	       handler);
}

static void take_span(const struct tma_span *span, void *history)
{
	if (span->kind == TMA_HANDLER)
		take_handler(history, span);
	else if (span->kind == TMA_CALL && span->task)
		take_call(history, span);
	else if (span->kind <= TMA_UNKNOWN)
		take_phase(history, span);
}

static void free_array(GArray *array)
{
	if (array)
		g_array_unref(array);
}

static void free_life(void *data)
{
	struct life *life = data;

	free_array(life->phases);
	free_array(life->moves);
	free_array(life->reclaims);
	free_array(life->calls);
	g_free(life);
}

static void end_task(struct tma_task *task, void *unused G_GNUC_UNUSED)
{
	struct machine *machine = task->host->user;
	struct life *life = task->user;

	if (!life)
		return;
	tma_comm_copy(life->comm, task->comm);
	life->cgroup = task->cgroup;
	life->traced = task->traced;
	if (life->kept)
		g_ptr_array_add(machine->lives, life);
	else
		free_life(life);
}

static bool is_in_program(const struct tma_history *history,
			  const struct tma_task *task)
{
	const struct life *life = task->user;

	return history->has_all_calls && life->returned_ns &&
	       !task_of(task)->call.span.type &&
	       host_saw(host_of(task_of(task)), ASPECT_CALLS,
			life->returned_ns);
}

static void take_switch(struct tma_history *history,
			const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	struct processor *processor = processor_of(event->host->user, raw->cpu);
	struct life *prev = life_of(event->task);
	struct phase *wait = last_of(life_of(event->target)->phases);
	struct stay *stay = last_of(processor->stays);
	bool runnable = prev->state && strchr(RUNNABLE_STATES, prev->state);

	prev->left_ns = raw->time_ns;
	prev->next = (struct phase){
		.prio = (int)tmr_event_int(raw, TMR_KEY_PREV_PRIO),
		.cpu = raw->cpu,
		.state = prev->state,
		.in_program = is_in_program(history, event->task),
		.wait.queued_on = runnable ? (int)raw->cpu : -1,
		.wait.preempted = runnable,
	};
	/* A task may set its own priority, and then keep the CPU. */
	if (stay && stay->time.end_ns == raw->time_ns)
		stay->prio = prev->next.prio;
	if (wait && wait->kind == TMA_WAIT && wait->time.end_ns == raw->time_ns)
		wait->wait.after = tma_life_keep(prev);
}

/*
 * The model knows no sleep whose beginning is missing. But a task that is woken,
 * and has not run since all CPUs' events are whole, has slept at least that long.
 */
static struct phase *infer_sleep(struct tma_history *history,
				 const struct tma_event *event)
{
	const struct host *host = (const struct host *)event->host;
	struct life *life = event->target->user;
	struct phase *last = last_of(life->phases);
	struct phase sleep = { .time = { MAX(host->session_ns, life->left_ns),
					 event->raw->time_ns },
			       .kind = TMA_SLEEP };

	for (int i = ASPECT_SWITCHES; i <= ASPECT_WAKES; i++)
		sleep.time.begin_ns =
			MAX(sleep.time.begin_ns,
			    MAX(host->blind_ns[i], host->doubt_ns[i]));
	if (!event->target->traced ||
	    sleep.time.begin_ns >= sleep.time.end_ns ||
	    !matters(history, sleep.time))
		return NULL;
	if (last && last->time.end_ns > sleep.time.begin_ns)
		last->time.end_ns =
			MAX(last->time.begin_ns, sleep.time.begin_ns);
	sleep.prio = life->next.prio;
	add_phase(life, sleep);
	return last_of(life->phases);
}

static void take_waking(struct tma_history *history,
			const struct tma_event *event,
			const struct meaning *meaning)
{
	const struct tmr_event *raw = event->raw;
	const struct tma_span *begun = &task_of(event->target)->span;
	struct machine *machine = event->host->user;
	struct life *life = life_of(event->target);
	struct phase *sleep = last_of(life->phases);

	/* It was running or runnable already. */
	if (begun->kind != TMA_WAIT || begun->begin_ns != raw->time_ns)
		return;
	life->next.prio = (int)tmr_event_int(raw, TMR_KEY_PRIO);
	life->next.cpu = tmr_event_int(raw, TMR_KEY_TARGET_CPU);
	life->next.wait.queued_on = -1;
	life->next.wait.preempted = false;
	if (raw->type->kind == TMR_EVENT_WAKEUP_NEW)
		return;
	/* Only on its own CPU is it in the queue as soon as it is woken. */
	life->next.wait.queued_on = (int)raw->cpu;
	if (!sleep || sleep->kind != TMA_SLEEP ||
	    sleep->time.end_ns != raw->time_ns)
		sleep = infer_sleep(history, event);
	if (sleep)
		sleep->wake =
			tma_waker(machine, processor_of(machine, raw->cpu),
				  event, meaning);
}

static void take_move(const struct tma_event *event,
		      const struct meaning *meaning)
{
	const struct tmr_event *raw = event->raw;
	struct task *task = tma_task_find((struct host *)event->host,
					  (int)tmr_event_int(raw, TMR_KEY_TID));
	struct move move = { { raw->time_ns, raw->time_ns },
			     tma_clue_number(meaning, raw, 0),
			     tma_clue_number(meaning, raw, 1) };

	if (task)
		append(&life_of(&task->public)->moves, move);
}

static void take_reclaim(struct tma_history *history,
			 const struct tma_event *event, bool begins)
{
	struct life *life = event->task->user;
	struct tma_piece time = { life->reclaim_ns, event->raw->time_ns };

	if (!begins && time.begin_ns && matters(history, time) &&
	    task_saw(task_of(event->task), ASPECT_SWITCHES, time.begin_ns))
		append(&life->reclaims, time);
	life->reclaim_ns = begins ? time.end_ns : 0;
}

struct disk_search {
	GPtrArray *meanings;
	GHashTable *disks;
};

static bool take_disk(const struct tmr_event *event, void *data)
{
	struct disk_search *search = data;
	const struct meaning *meaning =
		tma_meaning(search->meanings, event->type);

	if (meaning->clue == CLUE_DISK_NAME)
		g_hash_table_insert(
			search->disks,
			GUINT_TO_POINTER(tma_clue_number(meaning, event, 0)),
			(char *)g_intern_string(
				tma_clue_text(meaning, event, 1)));
	return true;
}

static void take_gap(struct tma_history *history, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	struct machine *machine = event->host->user;
	struct disk_search search = { history->meanings, machine->disks };
	struct kept_gap gap = { { raw->time_ns, raw->loss.until_ns },
				raw->ring,
				raw->type->kind == TMR_EVENT_LOST };

	machine->kinds = event->host->kinds;
	/* A snapshot's state dump comes at its end. */
	if (!gap.time.end_ns &&
	    raw->ring->kinds & TMR_KIND_BIT(TMR_EVENT_TASK_STATE))
		tmr_reader_look_ahead(((struct host *)event->host)->reader,
				      take_disk, &search);
	if (!gap.time.end_ns)
		return;
	/* The ring's last gap may have waited for this one to tell its end. */
	for (unsigned int i = machine->gaps->len; i--;) {
		struct kept_gap *open =
			&g_array_index(machine->gaps, struct kept_gap, i);

		if (open->ring != gap.ring)
			continue;
		if (open->time.end_ns == INT64_MAX)
			open->time.end_ns = gap.time.end_ns;
		break;
	}
	g_array_append_val(machine->gaps, gap);
}

static void take_event(struct tma_history *history,
		       const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	const struct meaning *meaning =
		tma_meaning(history->meanings, raw->type);
	struct tma_piece now = { raw->time_ns, raw->time_ns };
	struct machine *machine = event->host->user;
	enum tmr_event_kind kind = raw->type->kind;
	struct life *life = life_of(event->task);

	if (kind == TMR_EVENT_GAP || kind == TMR_EVENT_LOST) {
		take_gap(history, event);
	} else if (kind == TMR_EVENT_SWITCH) {
		take_switch(history, event);
	} else if (TMR_KIND_BIT(kind) & TMR_WAKE_KINDS) {
		take_waking(history, event, meaning);
	} else if (kind == TMR_EVENT_FORK && event->target &&
		   matters(history, now)) {
		life_of(event->target)->born_ns = raw->time_ns;
		life_of(event->target)->parent = tma_life_keep(life);
	} else if (meaning->clue == CLUE_MIGRATION) {
		take_move(event, meaning);
	} else if (life && (meaning->clue == CLUE_RECLAIM_BEGIN ||
			    meaning->clue == CLUE_RECLAIM_END)) {
		take_reclaim(history, event,
			     meaning->clue == CLUE_RECLAIM_BEGIN);
	}
	tma_wakers_track(machine, processor_of(machine, raw->cpu), event,
			 meaning, history->meanings);
}

/* The model tells of no handler that has not returned. */
static void close_handlers(struct tma_history *history, const struct host *host)
{
	for (unsigned int i = 0; i < 2 * host->cpus->len; i++) {
		const struct cpu *cpu = host->cpus->pdata[i / 2];
		struct tma_span span;

		if (!cpu)
			continue;
		span = i % 2 ? cpu->irq.span : cpu->softirq.span;
		if (!span.type || !cpu->current ||
		    !cpu->current->public.traced ||
		    span.begin_ns < cpu->blind_ns[ASPECT_HANDLERS])
			continue;
		span.cpu = cpu->number;
		span.end_ns = host->public.end_ns;
		take_handler(history, &span);
	}
}

static int compare_pieces(const void *a, const void *b)
{
	const struct tma_piece *x = a, *y = b;

	return (x->begin_ns > y->begin_ns) - (x->begin_ns < y->begin_ns);
}

static GArray *windows_of(const struct tma_stall *stalls, unsigned int count)
{
	GArray *windows = g_array_new(FALSE, FALSE, sizeof(struct tma_piece));
	struct tma_piece *at;
	unsigned int kept = 0;

	g_array_set_size(windows, count);
	at = (struct tma_piece *)windows->data;
	for (unsigned int i = 0; i < count; i++)
		at[i] = (struct tma_piece){ stalls[i].begin_ns,
					    stalls[i].end_ns };
	g_array_sort(windows, compare_pieces);
	for (unsigned int i = 0; i < count; i++) {
		if (kept && at[i].begin_ns <= at[kept - 1].end_ns)
			at[kept - 1].end_ns =
				MAX(at[kept - 1].end_ns, at[i].end_ns);
		else
			at[kept++] = at[i];
	}
	return g_array_set_size(windows, kept);
}

static void free_processor(void *data)
{
	struct processor *processor = data;

	free_array(processor->stays);
	free_array(processor->irqs);
	free_array(processor->softirqs);
	g_free(processor);
}

static void free_machine(void *data)
{
	struct machine *machine = data;

	g_ptr_array_unref(machine->lives);
	g_ptr_array_unref(machine->processors);
	g_array_unref(machine->gaps);
	g_hash_table_destroy(machine->disks);
	g_free(machine);
}

/* Which events were chosen, whether or not they occurred */
static struct machine survey(struct tma_history *history,
			     struct tmr_reader *reader)
{
	g_autoptr(GPtrArray) types = tmr_reader_types(reader, NULL);
	struct machine common = { 0 };
	unsigned int calls = 0;

	for (unsigned int i = 0; types && i < types->len; i++) {
		const struct tmr_event_type *type = types->pdata[i];

		calls += type->kind == TMR_EVENT_SYSCALL_ENTRY;
		common.has_moves |= !strcmp(type->name, "sched_migrate_task");
		common.has_timers |= !strcmp(type->name, "hrtimer_expire_exit");
		common.has_requests |= !strcmp(type->name, "block_rq_complete");
	}
	history->has_all_calls = calls > MOST_CALLS;
	return common;
}

static void add_machines(struct tma_history *history, struct tmr_reader *reader,
			 struct tma_model *model)
{
	struct machine common = survey(history, reader);

	for (unsigned int i = 0; i < tmr_reader_hosts(reader)->len; i++) {
		struct machine *machine = g_memdup2(&common, sizeof(common));
		struct tma_host *host = tma_model_host(model, i);

		machine->whole = host->raw->whole;
		machine->lives = g_ptr_array_new_with_free_func(free_life);
		machine->processors =
			g_ptr_array_new_with_free_func(free_processor);
		machine->gaps =
			g_array_new(FALSE, FALSE, sizeof(struct kept_gap));
		machine->disks = g_hash_table_new(NULL, NULL);
		host->user = machine;
		g_ptr_array_add(history->machines, machine);
	}
}

struct tma_history *tma_history_read(struct tmr_reader *reader,
				     const struct tma_stall *stalls,
				     unsigned int count, struct tm_error *error)
{
	struct tma_history *history = g_new0(struct tma_history, 1);
	struct tma_model *model = tma_model_new(
		reader, &(struct tma_observer){ .span = take_span,
						.task_end = end_task,
						.data = history });
	const struct tma_event *event;
	int64_t end_ns = 0;

	history->machines = g_ptr_array_new_with_free_func(free_machine);
	history->meanings = tma_meanings_new();
	history->windows = windows_of(stalls, count);
	add_machines(history, reader, model);
	for (unsigned int i = 0; i < count; i++)
		end_ns = MAX(end_ns, stalls[i].end_ns);

	error->code = 0;
	while (tma_model_next(model, &event, error) > 0) {
		take_event(history, event);
		/* A gap after the stalls would make what is open unknown. */
		if (event->raw->time_ns > end_ns &&
		    (tmr_event_is_activity(event->raw) ||
		     event->raw->loss.until_ns))
			break;
	}
	for (unsigned int i = 0; i < history->machines->len; i++) {
		struct tma_host *host = tma_model_host(model, i);

		((struct machine *)host->user)->begin_ns = host->begin_ns;
		close_handlers(history, (struct host *)host);
	}
	tma_model_finish(model);
	history->model = model;
	g_clear_pointer(&history->windows, g_array_unref);
	g_clear_pointer(&history->meanings, g_ptr_array_unref);
	return history;
}

void tma_history_free(struct tma_history *history)
{
	if (!history)
		return;
	tma_model_free(history->model);
	g_ptr_array_unref(history->machines);
	g_free(history);
}
