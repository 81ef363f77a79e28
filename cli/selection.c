// SPDX-License-Identifier: GPL-2.0-only
/*
 * Selects events by name, time, task, CPU, host and filter. Losses are shown whatever
 * the names and tasks, since the events that were wanted may be among them, and
 * so is a crash.
 */
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "filtering.h"
#include "moment.h"
#include "pattern.h"
#include "progress.h"
#include "selection.h"
#include "session.h"
#include "units.h"
#include "words.h"

enum verdict {
	UNDECIDED,
	SHOWN,
	HIDDEN,
};

struct range {
	int first, last;
};

/* What an event must pass */
enum test {
	TEST_TIME = 1,
	TEST_HOST = 2,
	TEST_CPU = 4,
	TEST_TASK = 8,
	TEST_NAME = 16,
	TEST_FILTER = 32,
	ALL_TESTS = 63,
};

struct selection {
	struct tmr_reader *reader; /* NULL while following */
	struct tm_patterns patterns;
	bool matched[TM_MAX_PATTERNS];
	bool with_all;
	bool from_start;
	bool has_switches;
	int own_tid; /* whose events are left out; or 0 */
	GByteArray *verdicts; /* by the type's index */
	GArray *pids, *cpus; /* of struct range; empty for all */
	int64_t begin_ns, end_ns;
	struct filtering *filtering; /* or NULL */
	bool filtered_out; /* the latest event is */

	unsigned int passed; /* the tests that any event has passed */
	bool selected; /* one has passed them all */
};

static struct {
	char **events, **pids, **cpus;
	const char **filters;
	char *begin, *end, *last, *host;
	int from_start;
} given;

const struct poptOption selection_options[] = {
	{ "events", 'e', POPT_ARG_ARGV, &given.events, CLI_LIST,
	  "only these events, spelt as for enable", "EVENTS" },
	CLI_EVENT_ALIAS(&given.events),
	{ "begin", 0, POPT_ARG_STRING, &given.begin, CLI_TIME,
	  "from this long after the first event (1.5s), or this time of day (14:02:07.5)",
	  "TIME" },
	{ "end", 0, POPT_ARG_STRING, &given.end, CLI_TIME, "up to this time",
	  "TIME" },
	{ "last", 0, POPT_ARG_STRING, &given.last, CLI_TIME,
	  "only this much of the trace's end", "TIME" },
	{ "from-start", 0, POPT_ARG_NONE, &given.from_start, 0,
	  "read all that precedes that time, to know more about it", NULL },
	{ "pid", 'p', POPT_ARG_ARGV, &given.pids, CLI_PIDS,
	  "only these processes or threads", "PIDS" },
	{ "cpu", 0, POPT_ARG_ARGV, &given.cpus, CLI_LIST,
	  "only these CPUs, such as 0,4-7", "CPUS" },
	{ "host", 0, POPT_ARG_STRING, &given.host, 0, "only this host",
	  "HOST" },
	{ "filter", 0, POPT_ARG_ARGV, &given.filters, 0,
	  "only where this holds, such as 'ret < 0' or 'duration > 10ms'",
	  "EXPRESSION" },
	POPT_TABLEEND
};

static void describe_option(GString *text, const char *option,
			    const char *value)
{
	if (value)
		g_string_append_printf(text, "%s%s '%s'", text->len ? " " : "",
				       option, value);
}

static void describe_lists(GString *text, const char *option, char **lists)
{
	g_autofree char *all = lists ? g_strjoinv(",", lists) : NULL;

	describe_option(text, option, all);
}

char *selection_describe(void)
{
	GString *text = g_string_new(NULL);

	describe_lists(text, "-e", given.events);
	describe_lists(text, "--pid", given.pids);
	describe_lists(text, "--cpu", given.cpus);
	describe_option(text, "--filter",
			given.filters ? *given.filters : NULL);
	describe_option(text, "--host", given.host);
	describe_option(text, "--begin", given.begin);
	describe_option(text, "--end", given.end);
	describe_option(text, "--last", given.last);
	return g_string_free(text, FALSE);
}

bool selection_is_given(void)
{
	g_autofree char *text = selection_describe();

	return *text;
}

bool selection_is_timed(void)
{
	return given.begin || given.end || given.last;
}

static struct range parse_range(const char *option, char *word)
{
	char *dash = strchr(word + 1, '-');
	struct range range;

	if (dash)
		*dash = '\0';
	range.first = (int)cli_count(option, word, 0, INT_MAX);
	range.last =
		dash ? (int)cli_count(option, dash + 1, range.first, INT_MAX) :
		       range.first;
	return range;
}

static GArray *parse_ranges(const char *option, char **lists)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct range));

	for (char **list = lists; list && *list; list++) {
		g_auto(GStrv) words = g_strsplit_set(*list, ", \t\r\n", -1);

		for (char **word = words; *word; word++) {
			struct range range;

			if (!**word)
				continue;
			range = parse_range(option, *word);
			g_array_append_val(ranges, range);
		}
	}
	/* An empty "$(pidof NAME)" must not come to mean every task. */
	if (lists && !ranges->len)
		exit(cli_usage("%s is empty; give it a number", option));
	return ranges;
}

static void set_times(struct selection *selection, struct moment_range range,
		      int64_t last_ns)
{
	selection->begin_ns = INT64_MIN;
	selection->end_ns = INT64_MAX;
	if (given.begin)
		selection->begin_ns =
			moment_parse("--begin", given.begin, range);
	if (selection->begin_ns > range.from_ns &&
	    selection->begin_ns <= range.to_ns)
		range.from_ns = selection->begin_ns;
	if (given.end)
		selection->end_ns = moment_parse("--end", given.end, range);
	if (given.last)
		selection->begin_ns = MIN(last_ns, selection->end_ns) -
				      moment_parse_length("--last", given.last);
}

static enum tm_source source_of(const struct tmr_event_type *type)
{
	if (type->kind == TMR_EVENT_MARKER)
		return TM_SOURCE_MARKER;
	if (g_str_has_prefix(type->full_name, "function:"))
		return TM_SOURCE_FUNCTION;
	if (g_str_has_prefix(type->full_name, "kprobe:") ||
	    g_str_has_prefix(type->full_name, "kretprobe:"))
		return TM_SOURCE_KPROBE;
	return TM_SOURCE_WRITTEN;
}

/* It goes by its file, whatever its types, or as a driver's marker would. */
static bool matches_in_program(const struct tm_pattern *pattern,
			       const struct tmr_event_type *type)
{
	g_auto(GStrv) parts = NULL;
	g_autofree char *untyped = NULL;

	if (!type->in_program)
		return false;
	parts = g_strsplit_set(type->full_name, "{}", 3);
	untyped = g_strconcat(parts[0], parts[1] ? parts[2] : NULL, NULL);
	return tm_pattern_matches(pattern, type->full_name, TM_SOURCE_UPROBE) ||
	       tm_pattern_matches(pattern, untyped, TM_SOURCE_UPROBE) ||
	       tm_pattern_matches(pattern, type->name, source_of(type));
}

/* A pattern matches a type by its name in the list, or by its name here. */
static bool decide(struct selection *selection,
		   const struct tmr_event_type *type)
{
	const struct tm_patterns *patterns = &selection->patterns;
	bool aside = tmr_type_is_state(type) || type->kind == TMR_EVENT_RUNNING;
	bool shown = (!patterns->count ||
		      patterns->items[0].flags & TM_RULE_EXCLUDE) &&
		     (!aside || selection->with_all);

	for (size_t i = 0; i < patterns->count; i++) {
		const struct tm_pattern *pattern = &patterns->items[i];

		if (!tm_pattern_matches(pattern, type->full_name,
					source_of(type)) &&
		    !matches_in_program(pattern, type) &&
		    !g_pattern_match_simple(pattern->text, type->name))
			continue;
		selection->matched[i] = true;
		shown = !(pattern->flags & TM_RULE_EXCLUDE);
	}
	return shown;
}

struct selection *selection_new(bool with_all, bool following)
{
	static const struct tmr_event_type switches = {
		.name = "sched_switch",
		.full_name = "sched:sched_switch",
	};
	struct selection *selection = g_new0(struct selection, 1);
	struct tm_error error;

	if (given.begin && given.last)
		exit(cli_usage("give --begin or --last, not both"));
	if (following && selection_is_timed())
		exit(cli_usage(
			"--follow shows what happens now; leave out --begin, --end and --last"));
	for (char **text = given.events; text && *text; text++)
		if (tm_patterns_parse(&selection->patterns,
				      cli_plain_spaces(*text), false, &error))
			exit(cli_usage("%s", error.message));
	selection->filtering = filtering_new(cli_reading_filter(given.filters));
	selection->with_all = with_all;
	selection->from_start = given.from_start;
	/* Showing its own system calls would give a watcher more to show. */
	selection->own_tid = following ? getpid() : 0;
	selection->verdicts = g_byte_array_new();
	selection->pids = parse_ranges("--pid", given.pids);
	selection->cpus = parse_ranges("--cpu", given.cpus);
	/* Refuses a misspelt time before a long trace is opened. */
	set_times(selection, (struct moment_range){ 0 }, 0);
	selection->has_switches = decide(selection, &switches);
	memset(selection->matched, 0, sizeof(selection->matched));
	return selection;
}

void selection_free(struct selection *selection)
{
	tm_patterns_free(&selection->patterns);
	g_byte_array_unref(selection->verdicts);
	g_array_unref(selection->pids);
	g_array_unref(selection->cpus);
	filtering_free(selection->filtering);
	g_free(selection);
}

void selection_from_start(struct selection *selection)
{
	selection->from_start = true;
}

static int check_host(const GPtrArray *hosts, struct tm_error *error)
{
	tm_fail(error, ENOENT, "the trace has no host '%s'; it has",
		given.host);
	for (unsigned int i = 0; i < hosts->len; i++) {
		const struct tmr_host *host = hosts->pdata[i];

		if (!strcmp(host->name, given.host))
			return 0;
		tm_error_append(error, "%s %s", i ? "," : "", host->name);
	}
	return hosts->len ? -ENOENT : 0;
}

static int skip_rest(const struct selection *selection,
		     struct tmr_reader *reader, struct tm_error *error)
{
	const GPtrArray *hosts = tmr_reader_hosts(reader);
	int64_t begin_ns =
		selection->from_start ? INT64_MIN : selection->begin_ns;
	/* Only the forks since a chunk's state dump tell a process's threads. */
	struct filtering_window window = { begin_ns,
					   selection->pids->len ? INT64_MIN :
								  begin_ns,
					   selection->end_ns };

	if (selection->filtering &&
	    filtering_bind(selection->filtering, reader, window, error))
		return -1;
	for (unsigned int i = 0; i < hosts->len; i++)
		if (!selection_has_host(hosts->pdata[i]))
			tmr_reader_skip_host(reader, hosts->pdata[i]);
	tmr_reader_skip_chunks(reader, begin_ns);
	return tmr_reader_seek(reader, window.seek_ns, window.end_ns, error);
}

int selection_bind(struct selection *selection, struct tmr_reader *reader,
		   struct tm_error *error)
{
	int64_t origin_ns = tmr_reader_begin_ns(reader);
	struct moment_range range = { origin_ns, origin_ns,
				      tmr_reader_limit_ns(reader) };
	int64_t end_ns = 0;

	selection->reader = reader;
	if (given.last && tmr_reader_find_end(reader, &end_ns, error))
		return -1;
	set_times(selection, range, end_ns);
	if (selection->end_ns < selection->begin_ns)
		return tm_fail(error, EINVAL,
			       "--end is before --begin; swap them");
	/* What comes before the first event shows at its time. */
	if (selection->begin_ns == origin_ns)
		selection->begin_ns = INT64_MIN;
	if (given.host && check_host(tmr_reader_hosts(reader), error))
		return -1;
	return skip_rest(selection, reader, error);
}

static bool has_type(struct selection *selection,
		     const struct tmr_event_type *type)
{
	static const guint8 undecided = UNDECIDED;
	GByteArray *verdicts = selection->verdicts;

	while (verdicts->len <= type->index)
		g_byte_array_append(verdicts, &undecided, 1);
	if (verdicts->data[type->index] == UNDECIDED)
		verdicts->data[type->index] =
			decide(selection, type) ? SHOWN : HIDDEN;
	return verdicts->data[type->index] == SHOWN;
}

static bool contains(const GArray *ranges, int number)
{
	for (unsigned int i = 0; i < ranges->len; i++) {
		struct range range = g_array_index(ranges, struct range, i);

		if (number >= range.first && number <= range.last)
			return true;
	}
	return false;
}

static bool has_task(const GArray *pids, const struct tma_task *task)
{
	return task && (contains(pids, task->tid) ||
			(task->pid && contains(pids, task->pid)));
}

bool selection_has_cpu(const struct selection *selection, unsigned int cpu)
{
	return !selection->cpus->len || contains(selection->cpus, (int)cpu);
}

bool selection_is_by_host(void)
{
	return !given.events && !given.pids && !given.cpus && !given.filters &&
	       !selection_is_timed();
}

char *selection_pids(const struct selection *selection)
{
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < selection->pids->len; i++)
		g_string_append_printf(
			text, "%s%d", i ? " " : "",
			g_array_index(selection->pids, struct range, i).first);
	return g_string_free(text, FALSE);
}

bool selection_has_host(const struct tmr_host *host)
{
	return !given.host || !strcmp(host->name, given.host);
}

/* An exit goes with its entry, unless it is itself asked for by name. */
static bool has_name(struct selection *selection, const struct tma_event *event)
{
	const struct tm_patterns *patterns = &selection->patterns;
	const struct tmr_event_type *type = event->raw->type;

	if (!event->call)
		return has_type(selection, type);
	for (size_t i = 0; i < patterns->count; i++)
		if (!strcmp(patterns->items[i].text, type->name))
			return has_type(selection, type);
	return has_type(selection, event->call->type);
}

static bool has_time(const struct selection *selection, int64_t begin_ns,
		     int64_t end_ns)
{
	return end_ns >= selection->begin_ns && begin_ns <= selection->end_ns;
}

bool selection_has(struct selection *selection, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	unsigned int passed = 0;

	if (raw->type->kind == TMR_EVENT_GAP)
		return false;
	if (selection->own_tid && event->task &&
	    event->task->tid == selection->own_tid &&
	    !strcmp(raw->host->name, g_get_host_name()))
		return false;
	if (has_time(selection, raw->time_ns,
		     MAX(raw->time_ns, raw->loss.until_ns)))
		passed |= TEST_TIME;
	if (selection_has_host(raw->host))
		passed |= TEST_HOST;
	if (selection_has_cpu(selection, raw->cpu) ||
	    raw->type->kind == TMR_EVENT_MISSED)
		passed |= TEST_CPU;
	if (tmr_event_is_alarm(raw))
		return passed == (TEST_TIME | TEST_HOST | TEST_CPU);
	if (!selection->pids->len || has_task(selection->pids, event->task) ||
	    has_task(selection->pids, event->target))
		passed |= TEST_TASK;
	if (has_name(selection, event))
		passed |= TEST_NAME;
	if (!selection->filtered_out)
		passed |= TEST_FILTER;
	/* The state dump is no answer to a question about anything else. */
	if (!tmr_event_is_state(raw) ||
	    (selection->patterns.count && passed & TEST_NAME)) {
		selection->passed |= passed;
		selection->selected |= passed == ALL_TESTS;
	}
	return passed == ALL_TESTS;
}

int selection_next_of_all(struct selection *selection, struct tma_model *model,
			  const struct tma_event **event,
			  struct tm_error *error)
{
	int got = tma_model_next(model, event, error);

	if (got > 0 && selection->filtering)
		selection->filtered_out =
			!filtering_take(selection->filtering, *event);
	return got;
}

int selection_next(struct selection *selection, struct tma_model *model,
		   const struct tma_event **event, struct tm_error *error)
{
	int got = selection_next_of_all(selection, model, event, error);

	if (got > 0 && (*event)->raw->time_ns > selection->end_ns &&
	    tmr_event_is_activity((*event)->raw))
		got = tmr_reader_returns_to(selection->reader,
					    selection->end_ns);
	if (got <= 0)
		progress_clear();
	return got;
}

bool selection_cut(struct selection *selection, const struct tma_span *span,
		   struct tma_span *part)
{
	if (!has_time(selection, span->begin_ns, span->end_ns) ||
	    !selection_has_host(span->host->raw) ||
	    !selection_has_cpu(selection, span->cpu) ||
	    (selection->pids->len && !has_task(selection->pids, span->task)) ||
	    !(span->type ? has_type(selection, span->type) :
			   selection->has_switches) ||
	    (selection->filtering &&
	     !filtering_passes_span(selection->filtering, span)))
		return false;
	*part = *span;
	if (span->end_ns > selection->end_ns) {
		part->end_ns = selection->end_ns;
		part->has_end = false;
		if (span->kind == TMA_CALL)
			part->call.unfinished = true;
	}
	if (span->begin_ns < selection->begin_ns && !span->type) {
		part->begin_ns = selection->begin_ns;
		part->has_begin = false;
	}
	return span->kind != TMA_HANDLER || part->has_end;
}

void selection_narrow(const struct selection *selection, int64_t *begin_ns,
		      int64_t *end_ns)
{
	*begin_ns = MIN(MAX(*begin_ns, selection->begin_ns), *end_ns);
	*end_ns = MAX(MIN(*end_ns, selection->end_ns), *begin_ns);
}

bool selection_has_all_tasks(const struct selection *selection)
{
	return !selection->pids->len && !selection->filtering &&
	       selection->has_switches;
}

static bool tell_of_unmatched(const struct selection *selection)
{
	bool told = false;

	for (size_t i = 0; i < selection->patterns.count; i++) {
		const struct tm_pattern *pattern =
			&selection->patterns.items[i];

		if (selection->matched[i] || pattern->optional ||
		    pattern->flags & TM_RULE_EXCLUDE)
			continue;
		cli_tell(
			"no event matches '%s'; 'tracectl report' lists those in the trace",
			pattern->text);
		told = true;
	}
	return told;
}

static void tell_of_times(const struct selection *selection)
{
	int64_t begin_ns = tmr_reader_begin_ns(selection->reader);
	int64_t end_ns = tmr_reader_limit_ns(selection->reader);
	struct moment_text begin = moment_format(begin_ns);
	struct moment_text end = moment_format(end_ns);

	cli_tell(
		"no event lies in that time; the trace runs for %s, from %s%s to %s%s in local time",
		tm_format_time(end_ns - begin_ns).text, begin.date, begin.zone,
		end.date, end.zone);
}

void selection_explain(const struct selection *selection)
{
	unsigned int failed = ALL_TESTS & ~selection->passed;

	/* A pattern may well match what lies outside the time, and was not read. */
	if (selection_is_timed() && failed & TEST_TIME) {
		tell_of_times(selection);
		return;
	}
	if (selection->filtering)
		filtering_explain(selection->filtering);
	if (tell_of_unmatched(selection) || selection->selected)
		return;
	if (!selection->passed)
		cli_tell(
			"the trace has no events; check that its session was started, and that the chosen events happened");
	else if (failed & TEST_CPU)
		cli_tell(
			"no event is of those CPUs; 'tracectl report' lists the trace's");
	else if (failed & TEST_TASK)
		cli_tell(
			"no event is known to be of those tasks; 'tracectl report --top 0' lists the trace's");
	else if (failed & TEST_NAME)
		cli_tell("-e leaves out every event");
	else if (failed & TEST_FILTER)
		cli_tell("no event passes the filter");
	else
		cli_tell(
			"no event meets all the options at once; leave one out");
}
