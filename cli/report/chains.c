// SPDX-License-Identifier: GPL-2.0-only
/*
 * Explains the page's cases, the shortest first, for as long as their events fit
 * in a bounded memory. For the others, the page shows the command.
 */
#include <string.h>

#include "object.h"
#include "report/chains.h"
#include "selection.h"
#include "text.h"
#include "why/phrases.h"

#define MAX_EVENTS 500000
#define MAX_STEPS 40

struct slow_case {
	struct tma_stall stall;
	json_object *row;
};

static void add_case(GArray *cases, json_object *row, unsigned int host,
		     const char *call)
{
	struct slow_case slow = { .row = row };
	struct tma_stall *stall = &slow.stall;

	stall->kind = call ? TMA_STALL_CALL : TMA_STALL_WAIT;
	stall->host = host;
	stall->cpu = tm_object_number(row, "cpu");
	stall->tid = (int)tm_object_number(row, "tid");
	stall->begin_ns = (int64_t)tm_object_number(row, "time_ns");
	stall->end_ns =
		stall->begin_ns + (int64_t)tm_object_number(row, "duration_ns");
	stall->name = g_intern_string(call);
	if (stall->tid && tma_stall_ns(stall))
		g_array_append_val(cases, slow);
}

static void find_cases(GArray *cases, json_object *figures, unsigned int host)
{
	json_object *calls = tm_object_get(figures, "syscalls");
	json_object *wakeups =
		tm_object_get(tm_object_get(figures, "wakeups"), "worst");

	for (size_t i = 0; i < tm_list_length(wakeups); i++)
		add_case(cases, tm_list_item(wakeups, i), host, NULL);
	for (size_t i = 0; i < tm_list_length(calls); i++)
		add_case(cases,
			 tm_object_get(tm_list_item(calls, i), "slowest"), host,
			 tm_object_text(tm_list_item(calls, i), "name"));
}

static int shortest_first(const void *a, const void *b)
{
	int64_t x = tma_stall_ns(&((const struct slow_case *)a)->stall);
	int64_t y = tma_stall_ns(&((const struct slow_case *)b)->stall);

	return (x > y) - (x < y);
}

/* How many of the sorted cases fit, if events come at an even rate */
static unsigned int count_fitting(const GArray *cases, json_object *figures)
{
	double events = (double)tm_object_number(figures, "events");
	double room_ns = (double)tm_object_number(figures, "duration_ns") *
			 MAX_EVENTS / MAX(events, 1);
	unsigned int count = 0;

	if (events <= MAX_EVENTS)
		return cases->len;
	for (; count < cases->len; count++) {
		room_ns -= (double)tma_stall_ns(
			&g_array_index(cases, struct slow_case, count).stall);
		if (room_ns < 0)
			break;
	}
	return count;
}

static void put_phrase(json_object *object, const char *key, char *phrase)
{
	tm_object_set(object, key, tm_text_json(phrase));
	g_free(phrase);
}

static const char *track_of(const struct tma_step *step)
{
	switch (step->state) {
	case TMA_STATE_RUNNING:
	case TMA_STATE_RECLAIMING:
		return "running";
	case TMA_STATE_RUNNABLE:
		return "ready";
	case TMA_STATE_SLEEPING:
	case TMA_STATE_BLOCKED:
	case TMA_STATE_STOPPED:
		return "asleep";
	case TMA_STATE_MIXED:
	case TMA_STATE_UNBORN:
	case TMA_STATE_UNKNOWN:
		return "other";
	default:
		return "cause";
	}
}

static void add_steps(json_object *why,
		      const struct tma_explanation *explanation,
		      const struct tma_step *step, char *phrase, size_t above,
		      int64_t origin_ns)
{
	size_t index = tm_list_length(tm_object_get(why, "steps"));
	char *place = phrase_place(step->stack);
	json_object *row =
		tm_object_append(why, "steps", json_object_new_object());

	put_phrase(row, "text", phrase);
	put_phrase(row, "name", phrase_subject(step));
	if (place)
		put_phrase(row, "place", place);
	tm_object_set_text(row, "state", track_of(step));
	tm_object_set_number(row, "tid", MAX(step->tid, 0));
	tm_object_set_number(row, "above", above);
	for (unsigned int i = 0; i < step->pieces->len; i++) {
		struct tma_piece piece =
			g_array_index(step->pieces, struct tma_piece, i);

		tm_object_append(
			row, "stretches",
			json_object_new_int64(piece.begin_ns - origin_ns));
		tm_object_append(
			row, "stretches",
			json_object_new_int64(piece.end_ns - piece.begin_ns));
	}
	for (unsigned int i = 0;
	     step_is_shown(explanation, step, i) &&
	     tm_list_length(tm_object_get(why, "steps")) < MAX_STEPS;
	     i++)
		add_steps(why, explanation, step->steps->pdata[i],
			  phrase_step(step->steps->pdata[i], step), index,
			  origin_ns);
}

static json_object *explain(const struct tma_history *history,
			    const struct tma_stall *stall, int64_t origin_ns)
{
	struct tma_explanation *explanation = tma_explain(history, stall);
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	json_object *why = json_object_new_object();

	add_steps(why, explanation, explanation->first,
		  phrase_first(explanation, origin_ns), 0, origin_ns);
	g_ptr_array_add(notes, phrase_shares(explanation));
	phrase_add_advice(notes, explanation);
	for (unsigned int i = 0; i < notes->len; i++)
		tm_object_append(why, "notes", tm_text_json(notes->pdata[i]));
	tma_explanation_free(explanation);
	return why;
}

/* The report has told of any damage already. */
static void explain_cases(const GArray *cases, struct tmr_reader *reader,
			  int64_t origin_ns)
{
	g_autofree struct tma_stall *stalls =
		g_new(struct tma_stall, cases->len);
	int64_t begin_ns = INT64_MAX, end_ns = 0;
	struct tma_history *history;
	struct tm_error error;

	for (unsigned int i = 0; i < cases->len; i++) {
		stalls[i] = g_array_index(cases, struct slow_case, i).stall;
		begin_ns = MIN(begin_ns, stalls[i].begin_ns);
		end_ns = MAX(end_ns, stalls[i].end_ns);
	}
	/* The report may have skipped hours, and this need not read them either. */
	if (selection_is_timed()) {
		tmr_reader_skip_chunks(reader, begin_ns);
		if (tmr_reader_seek(reader, begin_ns, end_ns, &error))
			return;
	}
	history = tma_history_read(reader, stalls, cases->len, &error);
	for (unsigned int i = 0; i < cases->len; i++)
		tm_object_set(g_array_index(cases, struct slow_case, i).row,
			      "why", explain(history, &stalls[i], origin_ns));
	tma_history_free(history);
}

void chains_add(json_object *figures, struct tmr_reader *reader)
{
	g_autoptr(GArray) cases =
		g_array_new(FALSE, FALSE, sizeof(struct slow_case));
	json_object *shown = tm_object_get(figures, "hosts");
	const GPtrArray *hosts = tmr_reader_hosts(reader);
	struct tmr_reader *again;
	struct tm_error error;
	size_t next = 0;

	for (unsigned int i = 0; i < hosts->len; i++)
		if (selection_has_host(hosts->pdata[i]))
			find_cases(cases, tm_list_item(shown, next++), i);
	g_array_sort(cases, shortest_first);
	g_array_set_size(cases, count_fitting(cases, figures));
	if (!cases->len)
		return;
	again = tmr_reader_open(tmr_reader_dir(reader), &error);
	if (again)
		explain_cases(cases, again, tmr_reader_begin_ns(reader));
	tmr_reader_close(again);
}
