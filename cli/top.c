// SPDX-License-Identifier: GPL-2.0-only
/*
 * tracectl top: one table, in a session that records no events. The session is
 * tied to our connection, so it ends even if we are killed.
 */
#include <stdio.h>
#include <string.h>

#include "session_options.h"
#include "table/print.h"
#include "table/screen.h"
#include "text.h"
#include "units.h"
#include "workload.h"

#define NS_PER_MS 1000000
#define USUAL_PERIOD_NS 1000000000
#define SHORTEST_PERIOD_NS 10000000
#define KEYBOARD_MS 50
#define SMALLEST_BUFFER (TM_MIN_SUBBUF_SIZE * TM_MIN_SUBBUFS)

struct top {
	struct workload workload;
	char *session;
	uint64_t period_ns; /* 0 if the table is shown only at the end */
	bool json;
	bool on_screen;
	json_object *last; /* the table at the last refresh */
	uint64_t last_ns;
};

static const char *key_text(json_object *row)
{
	return tm_object_format(tm_object_get(row, "key"));
}

/* The sums wrap, and their difference is right all the same. */
static uint64_t bits_of(json_object *row, const char *key)
{
	int64_t number = json_object_get_int64(tm_object_get(row, key));

	return number < 0 ? (uint64_t)number : tm_object_number(row, key);
}

/* Tells each row what it has gained since the last refresh. */
static void add_recent(struct top *top, json_object *table, uint64_t now)
{
	g_autoptr(GHashTable) before =
		g_hash_table_new(g_str_hash, g_str_equal);
	json_object *old_rows = tm_object_get(top->last, "rows");
	json_object *rows = tm_object_get(table, "rows");

	for (size_t i = 0; i < tm_list_length(old_rows); i++)
		g_hash_table_insert(before,
				    (char *)key_text(tm_list_item(old_rows, i)),
				    tm_list_item(old_rows, i));
	for (size_t i = 0; i < tm_list_length(rows); i++) {
		json_object *row = tm_list_item(rows, i);
		json_object *old = g_hash_table_lookup(before, key_text(row));
		uint64_t sum = bits_of(row, "sum") - bits_of(old, "sum");

		tm_object_set_number(row, "recent_count",
				     bits_of(row, "count") -
					     bits_of(old, "count"));
		if (tm_object_get(row, "sum"))
			tm_object_set(row, "recent_sum",
				      json_object_new_int64((int64_t)sum));
	}
	tm_object_set_number(table, "recent_ns", MAX(now - top->last_ns, 1));
}

static int compare_recent(const void *first, const void *second)
{
	static const char *const keys[] = { "recent_sum", "recent_count", "sum",
					    "count" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		int64_t a = json_object_get_int64(
			tm_object_get(*(json_object *const *)first, keys[i]));
		int64_t b = json_object_get_int64(
			tm_object_get(*(json_object *const *)second, keys[i]));

		if (a != b)
			return a > b ? -1 : 1;
	}
	return 0;
}

static void print_text(const struct top *top, json_object *table, uint64_t now)
{
	g_autofree char *heading =
		g_strdup_printf("%s, for %s", tm_object_text(table, "title"),
				tm_format_time(now).text);
	g_autofree char *text = NULL;
	FILE *memory;
	size_t size;

	if (tm_object_get(table, "recent_ns"))
		json_object_array_sort(tm_object_get(table, "rows"),
				       compare_recent);
	if (!top->on_screen) {
		table_print(stdout, table, heading, SIZE_MAX);
		return;
	}
	memory = open_memstream(&text, &size);
	if (!memory)
		return;
	table_print(memory, table, heading, screen_height());
	fclose(memory);
	screen_show(text);
}

/* The last showing has the totals, with no rates. */
static int show(struct top *top, uint64_t now, bool is_last)
{
	json_object *table;

	if (tm_call(cli_ctl(), tm_request("table_show", top->session)))
		return -1;
	table = tm_list_item(tm_object_get(cli_ctl()->reply, "tables"), 0);
	if (!table)
		return -1;
	tm_object_set_number(table, "elapsed_ns", now);
	if (top->period_ns && (top->json || !is_last))
		add_recent(top, table, now);
	if (top->json && top->period_ns)
		tm_text_print_line(stdout, table);
	else if (top->json)
		tm_text_print_document(stdout, table);
	else
		print_text(top, table, now);
	if (!top->json && !top->on_screen && !is_last)
		putchar('\n');

	json_object_put(top->last);
	top->last = json_object_get(table);
	top->last_ns = now;
	return 0;
}

/* Refreshes until it is time to end. Returns nonzero if a request fails. */
static int watch(struct top *top)
{
	uint64_t due = top->period_ns ?: UINT64_MAX, now = 0;

	while (workload_runs(&top->workload,
			     MIN((due - MIN(now, due)) / NS_PER_MS + 1,
				 top->on_screen ? KEYBOARD_MS : 1000))) {
		if (top->on_screen && screen_wants_to_quit())
			break;
		now = workload_elapsed_ns(&top->workload);
		if (now < due)
			continue;
		if (show(top, now, false))
			return -1;
		/* Whoever read us has gone, as head does. */
		if (fflush(stdout))
			break;
		now = workload_elapsed_ns(&top->workload);
		due = now - now % top->period_ns + top->period_ns;
	}
	return 0;
}

static int fail(void)
{
	return *tracectl_error(cli_ctl()) ?
		       cli_ctl_fail() :
		       cli_error("another program has removed the table");
}

static int count(struct top *top)
{
	bool has_command = top->workload.pid;
	int failed, status;
	uint64_t now;

	if (top->on_screen) {
		screen_open(!has_command);
		screen_show("counting; Ctrl-C finishes");
	} else if (!has_command && !top->workload.duration_ns) {
		cli_tell("counting; Ctrl-C finishes");
	}
	workload_release(&top->workload);
	failed = watch(top);
	if (top->on_screen)
		screen_close();
	top->on_screen = false;

	failed = failed ?: tracectl_session_stop(cli_ctl(), top->session);
	now = workload_elapsed_ns(&top->workload);
	failed = failed ?: show(top, now, true);
	failed = failed ?: tracectl_session_destroy(cli_ctl(), top->session);
	if (failed)
		failed = fail();
	status = workload_finish(&top->workload);
	return status ?: failed;
}

/* Takes over the request, which says whom to follow. */
static int begin(struct top *top, json_object *request, json_object *table,
		 bool all_tasks)
{
	if (top->workload.pid && !all_tasks &&
	    !tm_object_get(request, "cgroups"))
		tm_object_append(request, "pids",
				 json_object_new_int(top->workload.pid));
	tm_object_append(request, "tables", table);
	tm_object_set_text(request, "mode", "flight");
	tm_object_set_number(request, "buffer_size", SMALLEST_BUFFER);
	tm_object_set_flag(request, "tables_only", true);
	tm_object_set_flag(request, "tied", true);
	tm_object_set_flag(request, "start", true);
	if (tm_call(cli_ctl(), request))
		return cli_ctl_fail();
	top->session = g_strdup(cli_reply_text("name"));
	return 0;
}

/* Options may follow the events, so only -- begins the command. */
static const char **split_command(int *argc, const char **argv)
{
	for (int i = 1; i < *argc; i++) {
		if (strcmp(argv[i], "--") != 0)
			continue;
		argv[i] = NULL;
		*argc = i;
		return argv + i + 1;
	}
	return argv + *argc;
}

int cmd_top(int argc, const char **argv)
{
	static const char *every, *duration;
	static int all_tasks, json;
	const struct poptOption options[] = {
		cli_settings_options(TM_IN_TABLE | TM_IN_FOLLOW, NULL),
		{ "all-tasks", 'a', POPT_ARG_NONE, &all_tasks, 0,
		  "the whole machine, not only the command", NULL },
		{ "every", 0, POPT_ARG_STRING, &every, CLI_TIME,
		  "show the table this often (on a terminal: 1s)", "TIME" },
		{ "duration", 'd', POPT_ARG_STRING, &duration, CLI_TIME,
		  "finish after this time, such as 10s", "TIME" },
		{ "json", 0, POPT_ARG_NONE, &json, 0, "print JSON", NULL },
		POPT_TABLEEND
	};
	const char **command = split_command(&argc, argv);
	const char **events = cli_parse(argc, argv, options, 0, INT_MAX);
	json_object *request = tm_request("create", NULL);
	json_object *table = json_object_new_object();
	struct top top = { .period_ns = cli_nonzero(cli_time, "--every", every),
			   .json = json };
	int status;

	if (every && top.period_ns < SHORTEST_PERIOD_NS)
		return cli_usage("--every is too little; give at least 10ms");
	if (events[0])
		tm_object_append(
			table, "events",
			json_object_new_string(cli_events(cli_join(events))));
	tm_settings_free(cli_settings(table, TM_IN_TABLE, "top"));
	tm_settings_free(cli_settings(request, TM_IN_FOLLOW, NULL));
	if (all_tasks && tm_object_get(request, "pids"))
		return cli_usage("give either --all-tasks or --pid");
	if (all_tasks && tm_object_get(request, "cgroups"))
		return cli_usage("give either --all-tasks or --cgroup");
	/* A command keeps the terminal for its own output, unless told. */
	top.on_screen = !json && (every || !command[0]) && screen_is_there();
	if (top.on_screen && !every)
		top.period_ns = USUAL_PERIOD_NS;

	status =
		workload_prepare(&top.workload, command,
				 cli_nonzero(cli_time, "--duration", duration));
	if (status)
		return status;
	status = begin(&top, request, table, all_tasks);
	if (status)
		workload_cancel(&top.workload);
	else
		status = count(&top);
	json_object_put(top.last);
	g_free(top.session);
	return status;
}
