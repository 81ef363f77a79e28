// SPDX-License-Identifier: GPL-2.0-only
/* Lists the probes and functions of a program, with no daemon and no rights. */
#include <string.h>

#include "cli.h"
#include "event_json.h"
#include "program.h"
#include "program_events.h"
#include "program_path.h"
#include "text.h"

struct listing {
	struct json_object *events;
	GHashTable *seen; /* a probe may have many sites */
	GPtrArray *notices;
};

static int add_site(const struct program_site *site, void *data,
		    struct tm_error *error G_GNUC_UNUSED)
{
	struct json_object *event =
		tm_event_json_new(site->name, TM_SOURCE_UPROBE);
	struct listing *listing = data;

	for (unsigned int i = 0; i < site->spec.nr_values; i++) {
		const struct tm_uprobe_value *value = &site->spec.values[i];
		struct tm_field field = { 0, value->kind, value->size,
					  value->flags, 1 };

		if (value->kind != TM_VALUE_LENGTH)
			tm_event_json_add(event, value->name, &field);
	}
	if (g_hash_table_add(listing->seen, g_strdup(tm_object_format(event))))
		json_object_array_add(listing->events, event);
	else
		json_object_put(event);
	return 0;
}

/* A pattern that finds nothing is no error if it is one of @several. */
static int add_pattern(struct listing *listing, const char *pattern,
		       bool several, struct tm_error *error)
{
	struct program_visitor visitor = { add_site, listing, listing->notices,
					   several };
	struct json_object *request = json_object_new_object();
	struct tm_program_word word;
	int ret;

	tm_object_set_text(request, "pattern", pattern);
	tm_programs_anchor(request);
	ret = tm_program_word_parse(&word, tm_object_text(request, "pattern"), error) ?:
		      program_visit(&word, &visitor, error);
	json_object_put(request);
	return ret;
}

static int add_named(struct listing *listing, const char *program,
		     const char *glob, struct tm_error *error)
{
	g_autofree char *file = tm_program_escape(program);
	g_autofree char *probes = NULL, *functions = NULL;

	if (!file)
		return tm_fail_memory(error);
	probes = g_strdup_printf("usdt:%s:%s", file, glob);
	functions = g_strdup_printf("uprobe:%s:%s", file, glob);
	return add_pattern(listing, probes, true, error) ?:
		       add_pattern(listing, functions, true, error);
}

/* Probes come before functions, which may be thousands. */
static int compare_events(const void *a, const void *b)
{
	const char *x = tm_object_text(*(struct json_object **)a, "name");
	const char *y = tm_object_text(*(struct json_object **)b, "name");

	return g_str_has_prefix(y, "usdt:") - g_str_has_prefix(x, "usdt:") ?:
		       strcmp(x, y);
}

struct json_object *program_events(const char *program, const char *patterns,
				   struct tm_error *error)
{
	g_auto(GStrv) words =
		g_strsplit_set(patterns ?: "*", TM_LIST_SEPARATORS, 0);
	g_autoptr(GHashTable) seen =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	struct listing listing = { json_object_new_array(), seen, notices };
	g_autofree char *path = program ? tm_program_find(program) : NULL;
	int ret = 0;

	for (char **word = words; !ret && *word; word++) {
		if (!**word)
			continue;
		if (tm_program_word_file(*word))
			ret = add_pattern(&listing, *word, false, error);
		else if (program && **word != '!')
			ret = add_named(&listing, path ?: program, *word,
					error);
		else
			ret = tm_fail(
				error, EINVAL,
				"'%s' names nothing in a program; list it by itself",
				*word);
	}
	if (ret) {
		json_object_put(listing.events);
		return NULL;
	}
	for (guint i = 0; i < notices->len; i++)
		cli_tell("%s", (char *)notices->pdata[i]);
	json_object_array_sort(listing.events, compare_events);
	return listing.events;
}
