// SPDX-License-Identifier: GPL-2.0-only
/*
 * An answer as JSON. Keys and their words may be added to, and never renamed.
 */
#include "object.h"
#include "stacks.h"
#include "text.h"
#include "why/answer.h"
#include "why/phrases.h"

static const char *const link_names[] = {
	[TMA_LINK_SELF] = "self",     [TMA_LINK_WAKER] = "waker",
	[TMA_LINK_SENDER] = "sender", [TMA_LINK_PARENT] = "parent",
	[TMA_LINK_HOLDER] = "holder",
};

static const char *const state_names[TMA_NR_STATES] = {
	[TMA_STATE_MIXED] = "mixed",
	[TMA_STATE_SLEEPING] = "sleeping",
	[TMA_STATE_BLOCKED] = "blocked",
	[TMA_STATE_STOPPED] = "stopped",
	[TMA_STATE_RUNNABLE] = "runnable",
	[TMA_STATE_RUNNING] = "running",
	[TMA_STATE_RECLAIMING] = "reclaiming",
	[TMA_STATE_INTERRUPTED] = "interrupted",
	[TMA_STATE_UNBORN] = "unborn",
	[TMA_STATE_THROTTLED] = "throttled",
	[TMA_STATE_IDLE_CPU] = "idle_cpu",
	[TMA_STATE_DISK] = "disk",
	[TMA_STATE_PACKET] = "packet",
	[TMA_STATE_TIMER] = "timer",
	[TMA_STATE_INTERRUPT] = "interrupt",
	[TMA_STATE_UNKNOWN] = "unknown",
};

static const char *const cause_names[TMA_NR_CAUSES] = {
	[TMA_CAUSE_DISK] = "disk",
	[TMA_CAUSE_IO] = "io",
	[TMA_CAUSE_NETWORK] = "network",
	[TMA_CAUSE_TIMER] = "timer",
	[TMA_CAUSE_DEVICE] = "device",
	[TMA_CAUSE_MEMORY] = "memory",
	[TMA_CAUSE_CPU] = "cpu",
	[TMA_CAUSE_HANDLERS] = "interrupts",
	[TMA_CAUSE_THROTTLED] = "throttled",
	[TMA_CAUSE_IDLE_CPU] = "idle_cpu",
	[TMA_CAUSE_RUNNING] = "running",
	[TMA_CAUSE_UNKNOWN] = "unknown",
};

static void put_int(json_object *object, const char *key, int64_t number)
{
	tm_object_set(object, key, json_object_new_int64(number));
}

/* NULL gives null. */
static void put_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text ? tm_text_json(text) : NULL);
}

static void put_true(json_object *object, const char *key, bool flag)
{
	if (flag)
		tm_object_set_flag(object, key, true);
}

static void put_phrase(json_object *object, const char *key, char *phrase)
{
	put_text(object, key, phrase);
	g_free(phrase);
}

static void put_task(json_object *object, const char *comm, int tid)
{
	json_object_object_add(object, "tid",
			       tid < 0 ? NULL : json_object_new_int(tid));
	put_text(object, "comm", tid < 0 ? NULL : comm);
}

/* With the keys of view's frames */
static void put_stack(json_object *object, const struct tma_stack *stack)
{
	json_object *frames = stack ? json_object_new_array() : NULL;

	json_object_object_add(object, "stack", frames);
	for (unsigned int i = 0; stack && i < stack->count; i++) {
		const struct tma_location *place = stack->frames[i];
		json_object *frame = json_object_new_object();

		put_text(frame, "name", place->label);
		put_text(frame, "object", place->object);
		if (place->file) {
			put_text(frame, "file", place->file);
			put_int(frame, "line", place->line);
		}
		put_true(frame, "kernel", place->kernel);
		put_true(frame, "inlined", place->inlined);
		put_true(frame, "missing", place->missing);
		json_object_array_add(frames, frame);
	}
}

static void put_stall(json_object *object, const struct answer *answer,
		      const struct tma_stall *stall)
{
	const struct tmr_host *host = answer->hosts->pdata[stall->host];

	put_task(object, stall->comm, stall->tid);
	put_int(object, "begin_ns", stall->begin_ns);
	put_int(object, "duration_ns", tma_stall_ns(stall));
	put_int(object, "offset_ns", stall->begin_ns - answer->origin_ns);
	put_text(object, "host", host->name);
	tm_object_set_flag(object, "unfinished", stall->unfinished);
	if (stall->kind != TMA_STALL_MARKED)
		return;
	put_text(object, "span", stall->name);
	put_text(object, "key", stall->detail);
}

static json_object *step_json(const struct answer *answer,
			      const struct tma_step *step, char *phrase)
{
	json_object *object = json_object_new_object();
	json_object *pieces = json_object_new_array();

	put_task(object, step->comm, step->tid);
	put_text(object, "state", state_names[step->state]);
	put_int(object, "begin_ns", step->begin_ns);
	put_int(object, "duration_ns", step->duration_ns);
	put_text(object, "syscall", step->call);
	put_text(object, "path", step->path);
	put_stack(object, step->stack);
	put_text(object, "link", link_names[step->link]);
	put_phrase(object, "text", phrase);
	put_int(object, "count", step->count);
	if (step->source)
		put_text(object, "source", step->source);
	if (step->request)
		put_text(object, "request", step->request);
	put_true(object, "io", step->io);
	put_true(object, "memory", step->memory);
	put_true(object, "page_fault", step->fault);
	put_true(object, "priority_inversion", step->inverts);

	for (unsigned int i = 0; i < step->pieces->len; i++) {
		struct tma_piece piece =
			g_array_index(step->pieces, struct tma_piece, i);
		json_object *pair = json_object_new_array();

		json_object_array_add(pair,
				      json_object_new_int64(piece.begin_ns -
							    answer->origin_ns));
		json_object_array_add(
			pair,
			json_object_new_int64(piece.end_ns - piece.begin_ns));
		json_object_array_add(pieces, pair);
	}
	tm_object_set(object, "stretches", pieces);
	return object;
}

/* From @step down through the longest at each level; the rest are branches. */
static json_object *chain_json(const struct answer *answer,
			       const struct tma_step *step, char *phrase)
{
	const struct tma_explanation *explanation = answer->explanation;
	json_object *chain = json_object_new_array();

	for (;;) {
		json_object *object = step_json(answer, step, phrase);
		struct tma_step **below = (void *)step->steps->pdata;

		json_object_array_add(chain, object);
		if (!step_is_shown(explanation, step, 0))
			return chain;
		for (unsigned int i = 1; step_is_shown(explanation, step, i);
		     i++)
			tm_object_append(
				object, "branches",
				chain_json(answer, below[i],
					   phrase_step(below[i], step)));
		phrase = phrase_step(below[0], step);
		step = below[0];
	}
}

static json_object *share_json(const struct tma_share *share)
{
	json_object *object = json_object_new_object();
	json_object *culprits;

	put_text(object, "cause", cause_names[share->cause]);
	put_int(object, "duration_ns", share->ns);
	culprits = tm_object_list(object, "culprits");
	for (unsigned int i = 0; i < MIN(share->culprits->len, 10U); i++) {
		const struct tma_culprit *culprit =
			&g_array_index(share->culprits, struct tma_culprit, i);
		json_object *row = json_object_new_object();

		put_task(row, culprit->comm, culprit->tid);
		put_text(row, "source", culprit->source);
		put_int(row, "duration_ns", culprit->ns);
		json_object_array_add(culprits, row);
	}
	return object;
}

static void put_explanation(json_object *object, const struct answer *answer)
{
	const struct tma_explanation *explanation = answer->explanation;

	put_stall(object, answer, &explanation->stall);
	put_task(object, explanation->first->comm, explanation->first->tid);
	if (answer->trigger)
		put_int(object, "trigger", answer->trigger);
	tm_object_set(object, "chain",
		      chain_json(answer, explanation->first,
				 phrase_first(explanation, answer->origin_ns)));
	for (int i = 0; i < TMA_NR_CAUSES && explanation->shares[i].ns; i++)
		tm_object_append(object, "causes",
				 share_json(&explanation->shares[i]));
	put_phrase(object, "summary", phrase_shares(explanation));
}

static json_object *last_task_json(const struct tma_last_task *task)
{
	json_object *object = json_object_new_object();

	put_task(object, task->comm, task->tid);
	json_object_object_add(object, "since_ns",
			       task->since_ns && task->tid >= 0 ?
				       json_object_new_int64(task->since_ns) :
				       NULL);
	put_text(object, "syscall", task->call);
	put_text(object, "path", task->path);
	put_stack(object, task->stack);
	tm_object_set_flag(object, "sure", task->sure);
	return object;
}

static json_object *ending_json(const struct tma_ending *ending)
{
	json_object *object = json_object_new_object();

	put_text(object, "host", ending->host->name);
	put_int(object, "end_ns", ending->end_ns);
	put_text(object, "crash", ending->crash);
	tm_object_list(object, "cpus");
	tm_object_list(object, "tasks");
	for (unsigned int i = 0; i < ending->cpus->len; i++) {
		const struct tma_last_cpu *cpu =
			&g_array_index(ending->cpus, struct tma_last_cpu, i);
		json_object *row;

		if (!cpu->event)
			continue;
		row = tm_object_append(object, "cpus",
				       last_task_json(&cpu->task));
		put_int(row, "cpu", i);
		put_text(row, "handler", cpu->handler);
		put_text(row, "last_event", cpu->event);
		put_int(row, "last_event_ns", cpu->event_ns);
		tm_object_set_flag(row, "crashed", cpu->crashed);
	}
	for (unsigned int i = 0; i < ending->tasks->len; i++) {
		const struct tma_last_task *task =
			&g_array_index(ending->tasks, struct tma_last_task, i);
		json_object *row =
			tm_object_append(object, "tasks", last_task_json(task));

		put_text(row, "state", (char[]){ task->state, '\0' });
		tm_object_set_flag(row, "blocked", task->held);
	}
	return object;
}

json_object *answer_json(const struct answer *answer)
{
	static const char *const unknown[] = { "tid", "comm", "begin_ns",
					       "duration_ns" };
	json_object *object = json_object_new_object();

	for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++)
		put_text(object, unknown[i], NULL);
	if (answer->explanation)
		put_explanation(object, answer);
	tm_object_list(object, "chain");
	tm_object_list(object, "causes");
	tm_object_list(object, "notes");
	tm_object_list(object, "others");
	for (unsigned int i = 0; i < answer->notes->len; i++)
		tm_object_append(object, "notes",
				 tm_text_json(answer->notes->pdata[i]));
	for (unsigned int i = 0; answer->others && i < answer->others->len;
	     i++) {
		const struct tma_stall *stall =
			&g_array_index(answer->others, struct tma_stall, i);
		json_object *row = tm_object_append(object, "others",
						    json_object_new_object());

		put_stall(row, answer, stall);
		put_phrase(row, "text", phrase_stall(stall));
	}
	if (answer->ending)
		tm_object_set(object, "ending", ending_json(answer->ending));
	return object;
}
