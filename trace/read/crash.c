// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A dying kernel records no event of its death, but extra/kmsg has the end of
 * its log. The log's clock is not the trace's. The two meet at the log's last
 * line, after which the session froze, so the crash began as long before that
 * as its message took to print.
 */
#include <json.h>
#include <stdlib.h>
#include <string.h>

#include "object.h"
#include "read/crash.h"

/* How far ahead of its numbered line an oops may say what went wrong */
#define MAX_PREAMBLE 8

struct line {
	double seconds; /* 0 if the log has no times */
	const char *text;
};

/* A line may begin with a level and a time: "<4>[   12.345678] ". */
static struct line split_line(char *text)
{
	struct line line = { 0, text };
	char *end;

	if (*text == '<' && strchr(text, '>'))
		line.text = text = strchr(text, '>') + 1;
	if (*text != '[')
		return line;
	line.seconds = g_ascii_strtod(text + 1, &end);
	if (*end == ']')
		line.text = end + 1 + (end[1] == ' ');
	return line;
}

static int find_last(const struct line *lines, int from, int to,
		     const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);

	while (to-- > MAX(from, 0))
		if (g_regex_match(regex, lines[to].text, 0, NULL))
			return to;
	return -1;
}

/* The first line of the latest crash, or -1. A fatal oops is its panic's start. */
static int find_start(const struct line *lines, int count, bool *panic)
{
	int oops = find_last(lines, 0, count, ": [0-9a-f]{4} \\[#[0-9]+\\]");
	int fatal =
		find_last(lines, oops, count, "^Kernel panic - not syncing");
	int cause = find_last(lines, oops - MAX_PREAMBLE, oops,
			      "^BUG: |^kernel BUG at ");

	*panic = fatal >= 0;
	if (*panic &&
	    (oops < 0 || find_last(lines, fatal, fatal + 1,
				   "Fatal exception|Attempted to kill") < 0))
		return fatal;
	return cause >= 0 ? cause : oops;
}

/* When the session froze; false for a trace that no crash ended. */
static bool find_freeze(const struct tmr_source *source, int64_t *time_ns)
{
	g_autofree char *path =
		g_build_filename(source->dir, "extra", "snapshot.json", NULL);
	json_object *summary = json_object_from_file(path);
	const char *cause = tm_object_text(summary, "cause");
	bool crashed = !strcmp(cause, "oops") || !strcmp(cause, "recover");

	*time_ns = (int64_t)tm_object_number(tm_object_get(summary, "window"),
					     "end_ns");
	/* Nothing dates a recovered crash but the last event before it. */
	if (!*time_ns || !strcmp(cause, "recover"))
		*time_ns = source->events_end_ns;
	json_object_put(summary);
	return crashed && *time_ns;
}

static bool take_message(struct tmr_crash *crash, const struct line *lines,
			 int count)
{
	int start = find_start(lines, count, &crash->panic);
	GString *message;
	double printing;

	if (start < 0)
		return false;
	message = g_string_new(lines[start].text);
	crash->cpu = -1;
	for (int i = start + 1; i < count; i++) {
		if (crash->cpu < 0 && g_str_has_prefix(lines[i].text, "CPU: "))
			crash->cpu = (int)strtol(
				lines[i].text + strlen("CPU: "), NULL, 10);
		g_string_append_printf(message, "\n%s", lines[i].text);
	}
	crash->message = g_string_free(message, FALSE);
	printing = lines[count - 1].seconds - lines[start].seconds;
	crash->begin_ns = crash->end_ns;
	if (printing > 0 && printing < G_MAXINT)
		crash->begin_ns -= (int64_t)(printing * 1e9);
	return true;
}

bool tmr_crash_find(const struct tmr_source *source, struct tmr_crash *crash)
{
	g_autofree char *path =
		g_build_filename(source->dir, "extra", "kmsg", NULL);
	g_autoptr(GArray) lines =
		g_array_new(FALSE, FALSE, sizeof(struct line));
	g_autofree char *log = NULL;
	char *text;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    !find_freeze(source, &crash->end_ns) ||
	    !g_file_get_contents(path, &log, NULL, NULL))
		return false;
	for (char *rest = g_strchomp(log); (text = strsep(&rest, "\n"));) {
		struct line line = split_line(text);

		g_array_append_val(lines, line);
	}
	return take_message(crash, (const struct line *)lines->data,
			    (int)lines->len);
}
