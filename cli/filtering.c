// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides which events and spans pass a filter. A test whose value the trace does
 * not have stays unanswered, and only what is sure to pass does.
 *
 * A system call is one thing. Its entry answers what it can, and leaves that in
 * the call's notes for the exit. If an entry cannot decide, a scout reads the
 * trace once ahead, and lists those that will pass.
 */
#include <string.h>

#include "call.h"
#include "cli.h"
#include "filtering.h"
#include "filtering/tests.h"

#define UNDECIDED (MAY_PASS | MAY_FAIL)

/* A call's notes */
enum {
	KNOWN,
	RESULTS,
	OUTLOOK
};

/* A call, by its entry */
struct call_key {
	int64_t time_ns;
	int tid;
};

struct filtering {
	struct tm_filter filter;
	GPtrArray *bound; /* of struct bound_filter, by the type's index */
	/* The tests that its exits answer, by a call's name; NULL if unknown */
	GHashTable *late;
	/* The tests that kept something out by having no answer */
	uint32_t wanting;

	char *dir; /* to scout; NULL if that cannot be done, or has been */
	struct filtering_window window;
	GArray *passing; /* of struct call_key: the scout's list */
	size_t undecided; /* the calls in the window that a scout still awaits */
};

static struct filtering *filtering_of(const struct tm_filter *filter)
{
	struct filtering *filtering = g_new0(struct filtering, 1);

	filtering->filter = *filter;
	filtering->bound = g_ptr_array_new_with_free_func(g_free);
	return filtering;
}

struct filtering *filtering_new(const char *text)
{
	struct tm_filter filter;

	if (tm_filter_parse(&filter, text, NULL) || !filter.nr_tests)
		return NULL;
	return filtering_of(&filter);
}

void filtering_free(struct filtering *filtering)
{
	if (!filtering)
		return;
	g_ptr_array_unref(filtering->bound);
	g_clear_pointer(&filtering->passing, g_array_unref);
	g_clear_pointer(&filtering->late, g_hash_table_unref);
	g_free(filtering->dir);
	g_free(filtering);
}

static uint32_t late_tests(const struct filtering *filtering,
			   const struct tmr_event_type *call)
{
	return filtering->late ? GPOINTER_TO_UINT(g_hash_table_lookup(
					 filtering->late, call->syscall)) :
				 UINT32_MAX;
}

int filtering_bind(struct filtering *filtering, struct tmr_reader *reader,
		   struct filtering_window window, struct tm_error *error)
{
	g_autoptr(GPtrArray) types = tmr_reader_types(reader, error);

	if (!types)
		return -1;
	filtering->dir = g_strdup(tmr_reader_dir(reader));
	filtering->window = window;
	filtering->late = g_hash_table_new(g_str_hash, g_str_equal);
	for (unsigned int i = 0; i < types->len; i++) {
		const struct tmr_event_type *type = types->pdata[i];

		if (type->kind == TMR_EVENT_SYSCALL_EXIT)
			g_hash_table_insert(
				filtering->late, (void *)type->syscall,
				GUINT_TO_POINTER(
					late_tests(filtering, type) |
					tests_of_exit(&filtering->filter,
						      type)));
	}
	return tests_check(&filtering->filter, types, error);
}

static const struct bound_filter *bound_to(struct filtering *filtering,
					   const struct tmr_event_type *type)
{
	GPtrArray *bound = filtering->bound;

	if (bound->len <= type->index)
		g_ptr_array_set_size(bound, (int)type->index + 1);
	if (!bound->pdata[type->index])
		bound->pdata[type->index] =
			tests_bind(&filtering->filter, type);
	return bound->pdata[type->index];
}

/*
 * The tests that the entry's exit may answer, or answer better, as it repeats what
 * the probe could not read at first. Only a scout makes that worth the wait.
 */
static uint32_t left_to_exit(const struct filtering *filtering,
			     const struct bound_filter *bound,
			     const struct tmr_event *entry)
{
	return late_tests(filtering, entry->type) & ~bound->of_task &
	       (filtering->late ? UINT32_MAX : ~bound->own);
}

static bool conclude(struct filtering *filtering, struct answers answers)
{
	uint32_t open = 0;
	unsigned int outlook =
		tests_outlook(&filtering->filter, answers, &open);

	if (outlook == UNDECIDED)
		filtering->wanting |= open;
	return outlook == MAY_PASS;
}

/* @exit is NULL if the call has none, or if only its span is at hand. */
static bool call_passes(struct filtering *filtering,
			const struct tma_span *span,
			const struct tma_event *exit)
{
	const uint32_t *notes = span->call.notes;
	struct answers answers = { notes[KNOWN], notes[RESULTS] };
	const struct bound_filter *first = bound_to(filtering, span->type);

	if (notes[OUTLOOK] && notes[OUTLOOK] != UNDECIDED)
		return notes[OUTLOOK] == MAY_PASS;
	tests_ask_span(first, span, !span->has_begin, &answers);
	if (exit) {
		const struct bound_filter *last =
			bound_to(filtering, exit->raw->type);

		tests_ask_event(last, exit,
				(last->own & ~answers.known) |
					(span->has_begin ? 0 : last->of_task),
				&answers);
	}
	/* The entry's own answers stand where no better have come. */
	if (span->has_begin)
		answers.known |= exit ? ~first->of_task : first->own;
	return conclude(filtering, answers);
}

static int by_entry(const void *a, const void *b)
{
	const struct call_key *x = a, *y = b;

	if (x->time_ns != y->time_ns)
		return x->time_ns < y->time_ns ? -1 : 1;
	return (x->tid > y->tid) - (x->tid < y->tid);
}

static void scout_call(struct filtering *scout, const struct tma_span *span,
		       const struct tma_event *exit)
{
	struct call_key key = { span->call.entry_ns, span->call.entry_tid };

	if (span->call.notes[OUTLOOK] != UNDECIDED)
		return;
	scout->undecided--;
	if (call_passes(scout, span, exit))
		g_array_append_val(scout->passing, key);
}

static void scout_span(const struct tma_span *span, void *scout)
{
	if (span->kind == TMA_CALL && !span->has_end)
		scout_call(scout, span, NULL);
}

static unsigned int ask_entry(struct filtering *filtering,
			      const struct tma_event *event)
{
	const struct bound_filter *bound =
		bound_to(filtering, event->raw->type);
	struct answers answers = {};

	tests_ask_event(bound, event, UINT32_MAX, &answers);
	answers.known &= ~left_to_exit(filtering, bound, event->raw);
	event->call_notes[KNOWN] = answers.known;
	event->call_notes[RESULTS] = answers.results;
	event->call_notes[OUTLOOK] =
		tests_outlook(&filtering->filter, answers, NULL);
	return event->call_notes[OUTLOOK];
}

/* It stops at any damage, which the real reading will meet and tell of. */
static void scout_trace(struct filtering *scout, struct tmr_reader *reader)
{
	struct tma_model *model = tma_model_new(
		reader,
		&(struct tma_observer){ .span = scout_span, .data = scout });
	int64_t end_ns = scout->window.end_ns;
	const struct tma_event *event;
	struct tm_error error;

	while (tma_model_next(model, &event, &error) > 0) {
		bool beyond = event->raw->time_ns > end_ns &&
			      tmr_event_is_activity(event->raw);

		if (event->call_notes && !beyond)
			scout->undecided +=
				ask_entry(scout, event) == UNDECIDED;
		else if (event->call)
			scout_call(scout, event->call, event);
		if (beyond && !scout->undecided &&
		    !tmr_reader_returns_to(reader, end_ns))
			break;
	}
	tma_model_free(model);
}

static void send_scout(struct filtering *filtering)
{
	g_autofree char *dir = g_steal_pointer(&filtering->dir);
	struct filtering *scout = filtering_of(&filtering->filter);
	struct tm_error error;
	struct tmr_reader *reader = tmr_reader_open(dir, &error);

	scout->late = g_hash_table_ref(filtering->late);
	scout->window = filtering->window;
	scout->passing = g_array_new(FALSE, FALSE, sizeof(struct call_key));
	if (reader)
		tmr_reader_skip_chunks(reader, scout->window.skip_ns);
	if (reader &&
	    !tmr_reader_seek(reader, scout->window.seek_ns, INT64_MAX, &error))
		scout_trace(scout, reader);
	else
		cli_tell(
			"calls are left out, as the trace cannot be read twice: %s",
			error.message);
	tmr_reader_close(reader);
	g_array_sort(scout->passing, by_entry);
	filtering->passing = g_steal_pointer(&scout->passing);
	filtering->wanting |= scout->wanting;
	filtering_free(scout);
}

static bool entry_passes(struct filtering *filtering,
			 const struct tma_event *event)
{
	struct call_key key = { event->raw->time_ns,
				event->task ? event->task->tid : 0 };
	unsigned int outlook = ask_entry(filtering, event);

	if (outlook == UNDECIDED && filtering->dir)
		send_scout(filtering);
	if (outlook == UNDECIDED && filtering->passing)
		outlook = g_array_binary_search(filtering->passing, &key,
						by_entry, NULL) ?
				  MAY_PASS :
				  MAY_FAIL;
	event->call_notes[OUTLOOK] = outlook;
	return outlook == MAY_PASS;
}

bool filtering_take(struct filtering *filtering, const struct tma_event *event)
{
	struct answers answers = {};

	if (event->call_notes)
		return entry_passes(filtering, event);
	if (event->call)
		return call_passes(filtering, event->call, event);
	/* A child's return from its birth belongs to its parent's call. */
	if (event->raw->type->kind == TMR_EVENT_SYSCALL_EXIT &&
	    ~bound_to(filtering, event->raw->type)->of_task &
		    tests_all(&filtering->filter))
		return false;
	tests_ask_event(bound_to(filtering, event->raw->type), event,
			UINT32_MAX, &answers);
	if (!tmr_event_is_activity(event->raw))
		return tests_outlook(&filtering->filter, answers, NULL) ==
		       MAY_PASS;
	return conclude(filtering, answers);
}

bool filtering_passes_span(struct filtering *filtering,
			   const struct tma_span *span)
{
	static const struct tmr_event_type no_type = { .name = "",
						       .full_name = "" };
	const struct bound_filter *bound;
	struct answers answers = {};

	if (span->kind == TMA_CALL)
		return call_passes(filtering, span, NULL);
	/* Index 0 is that of what the reader adds, which has no fields either. */
	bound = bound_to(filtering, span->type ?: &no_type);
	answers.known = ~bound->of_task & ~bound->own;
	tests_ask_span(bound, span, true, &answers);
	return tests_outlook(&filtering->filter, answers, NULL) == MAY_PASS;
}

void filtering_explain(const struct filtering *filtering)
{
	for (unsigned int i = 0; i < filtering->filter.nr_tests; i++) {
		const char *field = filtering->filter.tests[i].field;

		if (!(filtering->wanting & 1U << i) || !tm_common_field(field))
			continue;
		cli_tell(
			"events whose %s is unknown are left out; record with --context %s",
			field, strcmp(field, "common_pid") ? field : "tid");
		return;
	}
}
