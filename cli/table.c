// SPDX-License-Identifier: GPL-2.0-only
/* tracectl table: adds, shows and removes a session's tables. */
#include <string.h>

#include "session_options.h"
#include "table/print.h"
#include "table/stored.h"

static struct {
	const char *trace;
	int all, json;
} given;

static int add_table(const char **words)
{
	struct json_object *request = tm_request("table_add", cli_session);

	if (!words[0])
		return cli_usage(
			"the table has no name; write 'tracectl table add NAME EVENTS'");
	if (words[1])
		tm_object_append(request, "events",
				 json_object_new_string(
					 cli_events(cli_join(words + 1))));
	tm_settings_free(cli_settings(request, TM_IN_TABLE, words[0]));
	if (tm_call(cli_ctl(), request))
		return cli_ctl_fail();
	cli_say("added table %s to %s%s", words[0], cli_reply_text("name"),
		strcmp(cli_reply_text("state"), "stopped") ?
			"" :
			"; it counts once the session has started");
	return EXIT_SUCCESS;
}

static int print_tables(struct json_object *tables)
{
	if (given.json)
		cli_print_json("tables", tables);
	else
		tables_print(stdout, tables, SIZE_MAX);
	return EXIT_SUCCESS;
}

static int show_stored(const char *dir, const char *name)
{
	struct tm_error error;
	g_autoptr(json_object) tables = tables_load(dir, &error);

	if (!tables)
		return cli_fail(&error);
	for (size_t i = tm_list_length(tables); name && i--;)
		if (strcmp(tm_object_text(tm_list_item(tables, i), "name"),
			   name) != 0)
			json_object_array_del_idx(tables, i, 1);
	if (name && !tm_list_length(tables))
		return cli_error(
			"%s has no table '%s'; leave the name out to see them all",
			dir, name);
	return print_tables(tables);
}

static int show_tables(const char *name)
{
	struct json_object *request, *tables;

	if (given.trace && cli_session)
		return cli_usage("give either --trace or --session");
	if (given.trace)
		return show_stored(given.trace, name);
	/* No table can have such a name. */
	if (name && (strchr(name, '/') || *name == '.'))
		return show_stored(name, NULL);

	request = tm_request("table_show", cli_session);
	tm_object_set_text(request, "name", name);
	if (tm_call(cli_ctl(), request))
		return name && g_file_test(name, G_FILE_TEST_IS_DIR) ?
			       show_stored(name, NULL) :
			       cli_ctl_fail();
	tables = tm_object_get(cli_ctl()->reply, "tables");
	if (!tm_list_length(tables) && !given.json)
		cli_say("%s has no tables; 'tracectl table add' makes one",
			cli_reply_text("name"));
	return print_tables(tables);
}

static int remove_tables(const char *name)
{
	struct json_object *request;

	if (name && given.all)
		return cli_usage("give either a table's name or --all");
	request = tm_request("table_remove", cli_session);
	tm_object_set_text(request, "name", name);
	tm_object_set_flag(request, "all", given.all);
	if (tm_call(cli_ctl(), request))
		return cli_ctl_fail();
	if (given.all)
		cli_say("removed all tables from %s", cli_reply_text("name"));
	else
		cli_say("removed table %s from %s",
			tm_object_text(cli_ctl()->reply, "name"),
			cli_reply_text("name"));
	return EXIT_SUCCESS;
}

int cmd_table(int argc, const char **argv)
{
	static const char *const actions[] = { "add", "show", "remove", NULL };
	const struct poptOption options[] = {
		CLI_SESSION_OPTION,
		{ "trace", 0, POPT_ARG_STRING, &given.trace, 0,
		  "show: those of a snapshot, a dump or a recovered trace",
		  "DIR" },
		{ "json", 0, POPT_ARG_NONE, &given.json, 0, "show: print JSON",
		  NULL },
		{ "all", 'a', POPT_ARG_NONE, &given.all, 0,
		  "remove: every table", NULL },
		cli_settings_options(TM_IN_TABLE, "Options of add:"),
		POPT_TABLEEND
	};
	const char **words = cli_parse(argc, argv, options, 1, INT_MAX);
	const char *action = cli_choice("table", words[0], actions);

	if (given.trace && strcmp(action, "show") != 0)
		return cli_usage("a trace's tables can only be shown");
	if (!strcmp(action, "add"))
		return add_table(words + 1);
	if (cli_settings_given())
		return cli_usage(
			"a table is described only to 'table add'; afterwards it goes by its name");
	if (words[1] && words[2])
		return cli_usage(
			"unexpected argument '%s'; name a session with -s, or a trace with --trace",
			words[2]);
	return strcmp(action, "show") ? remove_tables(words[1]) :
					show_tables(words[1]);
}
