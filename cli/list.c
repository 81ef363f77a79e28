// SPDX-License-Identifier: GPL-2.0-only
/* tracectl list: shows the events of the kernel, of a module's file or of a program. */
#include <stdio.h>

#include "module_file.h"
#include "pattern.h"
#include "program_events.h"
#include "program_word.h"
#include "session.h"
#include "text.h"

#define NAME_COLUMN 40

static void show_event(struct json_object *event, bool with_fields)
{
	struct json_object *fields = tm_object_get(event, "fields");
	size_t width = tm_text_print(stdout, tm_object_text(event, "name"));

	for (size_t i = 0; with_fields && i < tm_list_length(fields); i++) {
		struct json_object *field = tm_list_item(fields, i);

		if (i)
			fputs(", ", stdout);
		else
			printf("%*s",
			       width < NAME_COLUMN ?
				       (int)(NAME_COLUMN - width) :
				       1,
			       "");
		tm_text_print(stdout, tm_object_text(field, "type"));
		putchar(' ');
		tm_text_print(stdout, tm_object_text(field, "name"));
	}
	putchar('\n');
}

static void show(struct json_object *events, bool json, bool with_fields)
{
	if (json)
		cli_print_json("events", events);
	for (size_t i = 0; !json && i < tm_list_length(events); i++)
		show_event(tm_list_item(events, i), with_fields);
}

/* Leaves what the pattern selects, and names the markers that would not work. */
static void select_markers(struct json_object *events, const char *pattern)
{
	struct tm_patterns patterns = { 0 };

	tm_patterns_parse(&patterns, pattern ? pattern : "*", false, NULL);
	for (size_t i = tm_list_length(events); i--;) {
		struct json_object *event = tm_list_item(events, i);
		const char *name = tm_object_text(event, "name");

		if (!tm_patterns_select(&patterns, name, TM_SOURCE_MARKER))
			json_object_array_del_idx(events, i, 1);
		else if (tm_object_get(event, "error"))
			cli_tell("%s will stay off: %s", name,
				 tm_object_text(event, "error"));
		else if (tm_object_get(event, "warning"))
			cli_tell("%s %s", name,
				 tm_object_text(event, "warning"));
	}
	tm_patterns_free(&patterns);
}

static int list_module(const char *path, const char *pattern, bool json,
		       bool with_fields)
{
	struct tm_error error;
	struct json_object *events = module_file_events(path, &error);
	int status = EXIT_SUCCESS;

	if (!events)
		return cli_fail(&error);
	select_markers(events, pattern);
	if (pattern && !tm_list_length(events))
		status = cli_error(
			"no marker of %s matches '%s'; leave out the pattern to see them all",
			path, pattern);
	else
		show(events, json, with_fields);
	if (!pattern && !tm_list_length(events))
		cli_tell("%s has no markers", path);
	json_object_put(events);
	return status;
}

static int list_program(const char *program, const char *pattern, bool json,
			bool with_fields)
{
	struct tm_error error;
	struct json_object *events = program_events(program, pattern, &error);
	int status = EXIT_SUCCESS;

	if (!events)
		return cli_fail(&error);
	if (pattern && !tm_list_length(events))
		status = cli_error(
			"no probe or function of %s matches '%s'; leave out the pattern to see them all",
			program ?: "a program", pattern);
	else
		show(events, json, with_fields);
	if (!pattern && !tm_list_length(events))
		cli_tell(
			"%s has no probes, and names no function; if it is stripped, install its debug symbols",
			program);
	json_object_put(events);
	return status;
}

int cmd_list(int argc, const char **argv)
{
	static const char *module, *program;
	static int json, names;
	static const struct poptOption table[] = {
		{ "module", 'm', POPT_ARG_STRING, &module, 0,
		  "the markers in this file, without loading it", "FILE.ko" },
		{ "program", 0, POPT_ARG_STRING, &program, 0,
		  "the probes and functions of this program or library",
		  "FILE" },
		{ "names", 0, POPT_ARG_NONE, &names, 0, "leave out the fields",
		  NULL },
		{ "json", 0, POPT_ARG_NONE, &json, 0, "print JSON", NULL },
		POPT_TABLEEND
	};
	const char *pattern =
		cli_join(cli_parse(argc, argv, table, 0, INT_MAX));

	if (module && program)
		return cli_usage("give --module or --program, not both");
	if (program || (pattern && tm_program_word_file(pattern)))
		return list_program(program, cli_plain_spaces(pattern), json,
				    !names);
	pattern = cli_events(cli_within("*", pattern));
	if (module)
		return list_module(module, pattern, json, !names);
	if (tracectl_events_list(cli_ctl(), pattern))
		return cli_ctl_fail();
	show(tm_object_get(cli_ctl()->reply, "events"), json, !names);
	return EXIT_SUCCESS;
}
