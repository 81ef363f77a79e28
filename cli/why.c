// SPDX-License-Identifier: GPL-2.0-only
/*
 * tracectl why: finds a stall in a trace, and follows it back to its cause.
 */
#include <string.h>

#include "cli.h"
#include "moment.h"
#include "progress.h"
#include "reading.h"
#include "text.h"
#include "units.h"
#include "why/answer.h"
#include "why/dump.h"
#include "why/phrases.h"

/* Another stall is worth a line if the worst is at most so many times as bad. */
#define RIVAL 10

static struct {
	char *tid, *at, *span;
	int json;
} given;

static const struct poptOption options[] = {
	{ "tid", 't', POPT_ARG_STRING, &given.tid, 0,
	  "the worst wait of this thread: 207, srv-207 or srv", "TID" },
	{ "at", 0, POPT_ARG_STRING, &given.at, CLI_TIME,
	  "the wait that went on at this time, spelt as for --begin", "TIME" },
	{ "span", 0, POPT_ARG_STRING, &given.span, 0,
	  "the longest time from the marker NAME_begin to NAME_end", "NAME" },
	{ "json", 0, POPT_ARG_NONE, &given.json, 0, "print JSON", NULL },
	SELECTION_OPTIONS,
	POPT_TABLEEND
};

struct inquiry {
	struct selection *selection;
	struct tma_query query;
	struct dump dump;
	struct answer answer;
	char comm[TMA_COMM_SIZE];

	/* What the first reading has found */
	struct tma_model *model; /* finished; the ending has its stacks */
	struct tma_stall stall;
	bool found, has_gaps;
	unsigned int kinds;
};

/* A name may itself end in a number, so "jbd2/vda1-8" needs its tid. */
static void parse_task(struct inquiry *inquiry, const char *typed)
{
	g_autofree char *text = g_strstrip(g_strdup(typed));
	const char *dash = strrchr(text, '-');
	const char *number = dash && dash != text ? dash + 1 : text;

	if (g_ascii_isalpha(*text) &&
	    (!*number || number[strspn(number, "0123456789")])) {
		g_strlcpy(inquiry->comm, text, sizeof(inquiry->comm));
		inquiry->query.comm = inquiry->comm;
	} else {
		inquiry->query.tid =
			(int)cli_count("--tid", number, 1, INT_MAX);
	}
}

static bool is_selected(const struct tma_span *span, void *selection)
{
	struct tma_span part;

	return selection_cut(selection, span, &part);
}

static bool is_asked(void)
{
	return given.tid || given.at || given.span || selection_is_given();
}

__printf(2, 3) static void note(struct inquiry *inquiry, const char *format,
				...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(inquiry->answer.notes,
			g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

/*
 * A snapshot's rings end one after another. To read on past the first would make
 * every wait that is still going on unknown.
 */
static bool is_ragged_end(const struct tmr_reader *reader,
			  const struct tmr_event *event)
{
	return event->type->kind == TMR_EVENT_GAP &&
	       event->time_ns > tmr_reader_begin_ns(reader) &&
	       event->loss.until_ns >= tmr_reader_limit_ns(reader) &&
	       event->loss.until_ns != INT64_MAX &&
	       event->ring->kinds & TMR_KIND_BIT(TMR_EVENT_SWITCH) &&
	       tmr_reader_hosts(reader)->len == 1;
}

static void choose(struct inquiry *inquiry, const struct tma_search *search)
{
	const struct tma_stall *stall = tma_search_stall(search, 0);
	const struct tma_stall *input = tma_search_input(search);
	struct answer *answer = &inquiry->answer;
	unsigned int rank = 0;

	if (answer->ending &&
	    tma_ending_silence(answer->ending, &inquiry->stall)) {
		inquiry->found = true;
		return;
	}
	/* The trigger has timed it, whatever the trace has kept of it. */
	stall = stall ?: inquiry->query.like;
	inquiry->found = stall;
	if (stall)
		inquiry->stall = *stall;
	if (inquiry->query.like || given.at)
		return;
	while ((stall = tma_search_stall(search, ++rank)))
		if (tma_stall_ns(stall) > tma_stall_ns(&inquiry->stall) / RIVAL)
			g_array_append_vals(answer->others, stall, 1);
	if (input && tma_stall_ns(input) > tma_stall_ns(&inquiry->stall))
		g_array_append_vals(answer->others, input, 1);
}

static int search_trace(struct inquiry *inquiry, struct tmr_reader *reader,
			struct tm_error *error)
{
	struct tma_search *search = tma_search_new(&inquiry->query);
	struct tma_model *model =
		tma_model_new(reader, tma_search_observer(search));
	struct tma_ending *ending = inquiry->answer.ending;
	const struct tma_event *event;
	int got;

	inquiry->model = model;
	while ((got = selection_next_of_all(inquiry->selection, model, &event,
					    error)) > 0) {
		if (!inquiry->dump.fatal && is_ragged_end(reader, event->raw))
			break;
		tma_search_add(search, event);
		if (ending)
			tma_ending_add(ending, event);
		inquiry->kinds |= event->host->kinds;
		inquiry->has_gaps |= event->raw->type->kind == TMR_EVENT_LOST;
	}
	progress_clear();
	if (ending)
		tma_ending_close(ending, model);
	if (ending && !ending->host)
		g_clear_pointer(&inquiry->answer.ending, tma_ending_free);
	tma_model_finish(model);
	choose(inquiry, search);
	tma_search_free(search);
	return got < 0 ? -1 : 0;
}

static void set_query(struct inquiry *inquiry, const struct tmr_reader *reader)
{
	int64_t origin_ns = tmr_reader_begin_ns(reader);
	struct tma_query *query = &inquiry->query;
	const struct dump *dump = &inquiry->dump;

	inquiry->answer.origin_ns = origin_ns;
	inquiry->answer.hosts = tmr_reader_hosts(reader);
	query->marked = given.span;
	query->narrowed = !selection_has_all_tasks(inquiry->selection);
	query->wanted = is_selected;
	query->data = inquiry->selection;
	if (given.at)
		query->at_ns = moment_parse(
			"--at", given.at,
			(struct moment_range){ origin_ns, origin_ns,
					       tmr_reader_limit_ns(reader) });
	if (is_asked() || !inquiry->answer.hosts->len)
		return;

	if (dump->fatal || dump->by_sysrq) {
		inquiry->answer.ending = tma_ending_new();
	} else if (dump->trigger && dump->stall.tid) {
		query->like = &dump->stall;
		inquiry->answer.trigger = dump->trigger;
	} else if (dump->trigger) {
		note(inquiry,
		     "trigger %u fired in an interrupt, at a pair of %s that is no task's wait; this is the worst stall instead",
		     dump->trigger,
		     tm_format_time(tma_stall_ns(&dump->stall)).text);
	}
}

static bool has_step(const struct tma_explanation *explanation,
		     const struct tma_step *step, int tid)
{
	for (unsigned int i = 0; step_is_shown(explanation, step, i); i++)
		if (has_step(explanation, step->steps->pdata[i], tid))
			return true;
	return step->tid == tid;
}

/* What is a step of the stall is no other wait. */
static void drop_explained(struct answer *answer)
{
	const struct tma_explanation *explanation = answer->explanation;
	const struct tma_stall *stall = &explanation->stall;

	for (unsigned int i = answer->others->len; i--;) {
		const struct tma_stall *other =
			&g_array_index(answer->others, struct tma_stall, i);
		int64_t both_ns = MIN(other->end_ns, stall->end_ns) -
				  MAX(other->begin_ns, stall->begin_ns);

		if (other->host == stall->host &&
		    other->kind != TMA_STALL_MARKED &&
		    both_ns > tma_stall_ns(other) / 2 &&
		    has_step(explanation, explanation->first, other->tid))
			g_array_remove_index(answer->others, i);
	}
}

static void add_notes(struct inquiry *inquiry)
{
	const struct tma_explanation *explanation = inquiry->answer.explanation;

	if (explanation)
		phrase_add_advice(inquiry->answer.notes, explanation);
	else if (!(inquiry->kinds & TMR_KIND_BIT(TMR_EVENT_SWITCH)))
		note(inquiry,
		     "the trace has no sched_switch, so its waits are unknown; record with -e default");
	if (inquiry->query.like || given.at)
		return;
	if (inquiry->kinds & TMR_KIND_BIT(TMR_EVENT_SWITCH) &&
	    !(inquiry->kinds & TMR_KIND_BIT(TMR_EVENT_SYSCALL_ENTRY)) &&
	    !inquiry->query.narrowed && !given.tid)
		note(inquiry,
		     "with no system calls, a wait for a lock or a reply looks idle; add -e syscalls, or name the task with --tid");
	if (inquiry->has_gaps)
		note(inquiry,
		     "events were lost, and a worse stall may be among them; raise --buffer-size");
}

static bool is_outside(const struct inquiry *inquiry,
		       const struct tmr_reader *reader)
{
	return given.at && (inquiry->query.at_ns < inquiry->answer.origin_ns ||
			    inquiry->query.at_ns > tmr_reader_limit_ns(reader));
}

static int fail_to_find(const struct inquiry *inquiry,
			const struct tmr_reader *reader)
{
	int64_t limit_ns = tmr_reader_limit_ns(reader);

	if (is_outside(inquiry, reader))
		return cli_error(
			"--at %s is outside the trace; that runs for %s",
			given.at,
			tm_format_time(limit_ns - inquiry->answer.origin_ns)
				.text);
	if (given.span)
		return cli_error(
			"the trace has no such span with both its ends; 'tracectl report' lists its spans");
	if (!(inquiry->kinds & TMR_KIND_BIT(TMR_EVENT_SWITCH)))
		return cli_error(
			"what that task did is unknown, as the trace has no sched_switch; record with -e default");
	return cli_error(
		"the trace does not show what that task did%s; 'tracectl report --top 0' lists its tasks",
		given.at || selection_is_given() ? " there" : "");
}

static void print_answer(const struct answer *answer)
{
	json_object *document;

	if (!given.json) {
		answer_print(stdout, answer);
		return;
	}
	document = answer_json(answer);
	tm_text_print_document(stdout, document);
	json_object_put(document);
}

/* After damage, tells the user, and answers from what came before. */
static int inquire(struct inquiry *inquiry, struct tmr_reader *reader)
{
	struct answer *answer = &inquiry->answer;
	struct tma_history *history = NULL;
	struct tmr_reader *again = NULL;
	int status = EXIT_SUCCESS;
	struct tm_error error;

	set_query(inquiry, reader);
	if (search_trace(inquiry, reader, &error))
		status = cli_fail(&error);
	if (!inquiry->found &&
	    (given.tid || given.span || is_outside(inquiry, reader)))
		return fail_to_find(inquiry, reader);

	if (inquiry->found) {
		again = tmr_reader_open(tmr_reader_dir(reader), &error);
		if (!again)
			return cli_fail(&error);
		history = tma_history_read(again, &inquiry->stall, 1, &error);
		if (error.code && !status)
			status = cli_fail(&error);
		answer->explanation = tma_explain(history, &inquiry->stall);
		drop_explained(answer);
	}
	add_notes(inquiry);
	print_answer(answer);
	tma_explanation_free(answer->explanation);
	tma_history_free(history);
	tmr_reader_close(again);
	return status;
}

/* Times are those of all that a folder holds, as in view. */
static char *choose_trace(const char *typed)
{
	g_autofree char *dir = reading_choose(typed, false);
	char *newest = dir && !given.at && !selection_is_timed() ?
			       dump_find_newest(dir) :
			       NULL;

	if (newest)
		cli_tell("its newest snapshot is %s", newest);
	return newest ?: g_steal_pointer(&dir);
}

int cmd_why(int argc, const char **argv)
{
	const char *typed = cli_parse(argc, argv, options, 0, 1)[0];
	struct inquiry inquiry = { .selection = selection_new(true, false) };
	struct answer *answer = &inquiry.answer;
	struct tmr_reader *reader = NULL;
	g_autofree char *dir = NULL;
	int status = EXIT_FAILURE;

	if (given.tid)
		parse_task(&inquiry, given.tid);
	if (given.at)
		moment_parse("--at", given.at, (struct moment_range){ 0 });
	selection_from_start(inquiry.selection);
	dir = choose_trace(typed);
	if (dir)
		reader = reading_open(dir, inquiry.selection);

	answer->others = g_array_new(FALSE, FALSE, sizeof(struct tma_stall));
	answer->notes = g_ptr_array_new_with_free_func(g_free);
	if (reader) {
		inquiry.dump = dump_read(dir);
		status = inquire(&inquiry, reader);
	}
	g_array_unref(answer->others);
	g_ptr_array_unref(answer->notes);
	tma_ending_free(answer->ending);
	g_clear_pointer(&inquiry.model, tma_model_free);
	tmr_reader_close(reader);
	selection_free(inquiry.selection);
	return status;
}
