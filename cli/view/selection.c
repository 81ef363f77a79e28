// SPDX-License-Identifier: GPL-2.0-only
/*
 * Selects events by name, time, task, CPU and host. Losses are shown whatever
 * the names and tasks, since the events that were wanted may be among them.
 */
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "pattern.h"
#include "view/selection.h"
#include "words.h"

#define NS_PER_SECOND INT64_C(1000000000)
#define NS_PER_DAY (86400 * NS_PER_SECOND)

enum verdict {
	UNDECIDED,
	SHOWN,
	HIDDEN,
};

struct range {
	int first, last;
};

struct selection {
	struct tm_patterns patterns;
	bool matched[TM_MAX_PATTERNS];
	bool with_state;
	int own_tid; /* whose events are left out; or 0 */
	GByteArray *verdicts; /* by the type's index */
	GArray *pids, *cpus; /* of struct range; empty for all */
	int64_t begin_ns, end_ns;
};

static struct {
	char **events, **pids, **cpus;
	char *begin, *end, *last, *host;
} given;

const struct poptOption selection_options[] = {
	{ "events", 'e', POPT_ARG_ARGV, &given.events, 0,
	  "only these events, spelt as for enable", "EVENTS" },
	CLI_EVENT_ALIAS(&given.events),
	{ "begin", 0, POPT_ARG_STRING, &given.begin, 0,
	  "from this long after the first event (1.5s), or this time of day (14:02:07.5)",
	  "TIME" },
	{ "end", 0, POPT_ARG_STRING, &given.end, 0, "up to this time", "TIME" },
	{ "last", 0, POPT_ARG_STRING, &given.last, 0,
	  "only this much of the trace's end", "TIME" },
	{ "pid", 'p', POPT_ARG_ARGV, &given.pids, 0,
	  "only these processes or threads", "PIDS" },
	{ "cpu", 0, POPT_ARG_ARGV, &given.cpus, 0,
	  "only these CPUs, such as 0,4-7", "CPUS" },
	{ "host", 0, POPT_ARG_STRING, &given.host, 0, "only this host",
	  "HOST" },
	POPT_TABLEEND
};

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

/* A date and time, or the first such time of day not long before the trace. */
static int64_t parse_clock(const char *option, const char *text,
			   int64_t origin_ns)
{
	g_autoptr(GTimeZone) zone = g_time_zone_new_local();
	g_autoptr(GDateTime) origin =
		g_date_time_new_from_unix_local(origin_ns / NS_PER_SECOND);
	g_autofree char *day = g_date_time_format(origin, "%F ");
	size_t hour = strcspn(text, "-:");
	bool dated = text[hour] == '-';
	bool has_seconds = strchr(text, ':') != strrchr(text, ':');
	g_autofree char *whole =
		g_strconcat(dated ? "" : day, hour == 1 ? "0" : "", text,
			    has_seconds ? "" : ":00", NULL);
	g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, zone);
	const char *digit = strchr(text, '.');
	int64_t ns;

	if (!time || g_date_time_get_year(time) < 1970 ||
	    g_date_time_get_year(time) > 2200)
		exit(cli_usage(
			"%s: '%s' is not a time; write 1.5s, 14:02:07.5 or '2031-05-27 14:02'",
			option, text));
	ns = g_date_time_to_unix(time) * NS_PER_SECOND;
	for (int64_t unit = NS_PER_SECOND / 10;
	     digit && g_ascii_isdigit(*++digit); unit /= 10)
		ns += (*digit - '0') * unit;
	return !dated && ns < origin_ns - NS_PER_DAY / 2 ? ns + NS_PER_DAY : ns;
}

static int64_t parse_duration(const char *option, const char *text)
{
	return (int64_t)MIN(cli_time(option, text), (uint64_t)INT64_MAX / 2);
}

static int64_t parse_moment(const char *option, const char *text,
			    int64_t origin_ns)
{
	if (strchr(text, ':'))
		return parse_clock(option, text, origin_ns);
	return origin_ns + parse_duration(option, text);
}

static void set_times(struct selection *selection, int64_t begin_ns,
		      int64_t end_ns)
{
	selection->begin_ns = INT64_MIN;
	selection->end_ns = INT64_MAX;
	if (given.begin)
		selection->begin_ns =
			parse_moment("--begin", given.begin, begin_ns);
	if (given.end)
		selection->end_ns = parse_moment("--end", given.end, begin_ns);
	if (given.last)
		selection->begin_ns = MIN(end_ns, selection->end_ns) -
				      parse_duration("--last", given.last);
}

struct selection *selection_new(bool with_state, bool following)
{
	struct selection *selection = g_new0(struct selection, 1);
	struct tm_error error;

	if (given.begin && given.last)
		exit(cli_usage("give --begin or --last, not both"));
	if (following && (given.begin || given.end || given.last))
		exit(cli_usage(
			"--follow shows what happens now; leave out --begin, --end and --last"));
	for (char **text = given.events; text && *text; text++)
		if (tm_patterns_parse(&selection->patterns,
				      cli_plain_spaces(*text), false, &error))
			exit(cli_usage("%s", error.message));
	selection->with_state = with_state;
	/* Showing its own system calls would give a watcher more to show. */
	selection->own_tid = following ? getpid() : 0;
	selection->verdicts = g_byte_array_new();
	selection->pids = parse_ranges("--pid", given.pids);
	selection->cpus = parse_ranges("--cpu", given.cpus);
	/* Refuses a misspelt time before a long trace is opened. */
	set_times(selection, 0, 0);
	return selection;
}

void selection_free(struct selection *selection)
{
	tm_patterns_free(&selection->patterns);
	g_byte_array_unref(selection->verdicts);
	g_array_unref(selection->pids);
	g_array_unref(selection->cpus);
	g_free(selection);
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

int selection_bind(struct selection *selection, struct tmr_reader *reader,
		   struct tm_error *error)
{
	int64_t end_ns = 0;

	if (given.last && tmr_reader_find_end(reader, &end_ns, error))
		return -1;
	set_times(selection, tmr_reader_begin_ns(reader), end_ns);
	if (selection->end_ns < selection->begin_ns)
		return tm_fail(error, EINVAL,
			       "--end is before --begin; swap them");
	tmr_reader_skip_chunks(reader, selection->begin_ns);
	return given.host ? check_host(tmr_reader_hosts(reader), error) : 0;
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

/* A pattern matches a type by its name in the list, or by its name here. */
static bool decide(struct selection *selection,
		   const struct tmr_event_type *type)
{
	const struct tm_patterns *patterns = &selection->patterns;
	bool state = type->kind == TMR_EVENT_TASK_STATE ||
		     type->kind == TMR_EVENT_OTHER_STATE;
	bool shown = (!patterns->count ||
		      patterns->items[0].flags & TM_RULE_EXCLUDE) &&
		     (!state || selection->with_state);

	for (size_t i = 0; i < patterns->count; i++) {
		const struct tm_pattern *pattern = &patterns->items[i];

		if (!tm_pattern_matches(pattern, type->full_name,
					source_of(type)) &&
		    !g_pattern_match_simple(pattern->text, type->name))
			continue;
		selection->matched[i] = true;
		shown = !(pattern->flags & TM_RULE_EXCLUDE);
	}
	return shown;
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

static bool has_task(const GArray *pids, const struct tmr_task *task)
{
	return task && (contains(pids, task->tid) ||
			(task->pid && contains(pids, task->pid)));
}

/* An exit goes with its entry, unless it is itself asked for by name. */
static bool has_name(struct selection *selection, const struct tmr_event *event)
{
	const struct tm_patterns *patterns = &selection->patterns;

	if (!event->call)
		return has_type(selection, event->type);
	for (size_t i = 0; i < patterns->count; i++)
		if (!strcmp(patterns->items[i].text, event->type->name))
			return has_type(selection, event->type);
	return has_type(selection, event->call);
}

bool selection_has(struct selection *selection, const struct tmr_event *event)
{
	bool lost = event->type->kind == TMR_EVENT_LOST;

	if (selection->own_tid && event->task &&
	    event->task->tid == selection->own_tid &&
	    !strcmp(event->host->name, g_get_host_name()))
		return false;
	return (lost || has_name(selection, event)) &&
	       event->time_ns >= selection->begin_ns &&
	       (!given.host || !strcmp(event->host->name, given.host)) &&
	       (!selection->cpus->len ||
		contains(selection->cpus, (int)event->cpu)) &&
	       (lost || !selection->pids->len ||
		has_task(selection->pids, event->task) ||
		has_task(selection->pids, event->target));
}

bool selection_is_over(const struct selection *selection,
		       const struct tmr_event *event)
{
	return event->time_ns > selection->end_ns;
}

void selection_tell_unmatched(const struct selection *selection)
{
	for (size_t i = 0; i < selection->patterns.count; i++) {
		const struct tm_pattern *pattern =
			&selection->patterns.items[i];

		if (!selection->matched[i] && !pattern->optional &&
		    !(pattern->flags & TM_RULE_EXCLUDE))
			cli_tell(
				"no event matches '%s'; 'tracectl report' lists those in the trace",
				pattern->text);
	}
}
