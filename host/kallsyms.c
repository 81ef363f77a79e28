// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the running kernel's functions by name or glob, in /proc/kallsyms. */
#include <fnmatch.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kallsyms.h"
#include "suggest.h"

/* What is left of an event's name after "function:" */
#define MAX_NAME (TM_EVENT_NAME_SIZE - 16)

struct symbol {
	const char *address; /* in hex */
	const char *name;
	const char *module; /* "" if it is built in */
};

/* Padding before a function, and its unlikely parts, have symbols too. */
static bool is_function(char type, const char *name)
{
	return type && strchr("tTwW", type) &&
	       !g_str_has_prefix(name, "__pfx_") &&
	       !g_str_has_prefix(name, "__cfi_") && !strstr(name, ".cold");
}

/* A line is "ADDRESS TYPE NAME", and perhaps "\t[MODULE]". */
static bool parse_line(char *line, struct symbol *symbol)
{
	char *name = strchr(line, ' '), *end;

	if (!name || !name[1] || name[2] != ' ')
		return false;
	name += 3;
	end = name + strcspn(name, "\t\n");
	symbol->address = line;
	symbol->name = name;
	symbol->module = "";
	if (end[0] == '\t' && end[1] == '[') {
		symbol->module = end + 2;
		end[strcspn(end, "]")] = '\0';
	}
	*end = '\0';
	return end > name && end - name <= MAX_NAME &&
	       is_function(name[-2], name);
}

static int each_function(const char *kallsyms,
			 void (*visit)(const struct symbol *symbol, void *data),
			 void *data, struct tm_error *error)
{
	FILE *file = fopen(kallsyms, "re");
	struct symbol symbol;
	char *line = NULL;
	size_t room = 0;
	int ret = 0;

	if (!file)
		return tm_fail_errno(error, "cannot open %s", kallsyms);
	while (getline(&line, &room, file) > 0)
		if (parse_line(line, &symbol))
			visit(&symbol, data);
	if (ferror(file))
		ret = tm_fail_errno(error, "cannot read %s", kallsyms);
	free(line);
	fclose(file);
	return ret;
}

/* The compiler's copy "name.isra.0" is as near as can be to "name". */
static void suggest(const struct symbol *symbol, void *data)
{
	struct tm_suggestions *near = data;
	char spelling[MAX_NAME + 1];
	size_t length = strcspn(symbol->name, ".");

	/* Measuring them all would take seconds. */
	if (symbol->name[0] != near->typed[0] &&
	    !strstr(symbol->name, near->typed))
		return;
	memcpy(spelling, symbol->name, length);
	spelling[length] = '\0';
	tm_suggest(near, spelling, symbol->name);
}

static int fail_no_match(const char *kallsyms, const char *glob,
			 struct tm_error *error)
{
	struct tm_suggestions near = { .typed = glob };

	tm_fail(error, ENOENT, "no kernel function matches '%.250s'", glob);
	if (!strpbrk(glob, "*?["))
		each_function(kallsyms, suggest, &near, NULL);
	if (tm_suggestions_append(&near, error))
		return -ENOENT;
	return tm_error_append(
		error,
		"; it may be inlined, or in a module that is not loaded");
}

static bool matches(const char *glob, const char *name)
{
	return !strncmp(glob, name, strcspn(glob, "*?[\\")) &&
	       !fnmatch(glob, name, 0);
}

/* Sets used[i] if globs[i] matches. */
static bool select_name(const char *const *globs, const char *name, bool *used)
{
	bool selected = false;

	for (size_t i = 0; globs[i]; i++) {
		bool excludes = globs[i][0] == '!';

		if (!matches(globs[i] + excludes, name))
			continue;
		selected = !excludes;
		if (used)
			used[i] = true;
	}
	return selected;
}

bool tm_functions_select(const char *const *globs, const char *name)
{
	return select_name(globs, name, NULL);
}

struct search {
	const char *const *globs;
	bool *used;
	struct tm_functions *functions;
	size_t excess; /* functions for which there was no room */
	bool hidden; /* the kernel shows no addresses */
};

static void collect(const struct symbol *symbol, void *data)
{
	struct search *search = data;
	struct tm_functions *functions = search->functions;
	struct tm_function *function;
	size_t size;
	__u64 address;

	if (!select_name(search->globs, symbol->name, search->used))
		return;
	size = sizeof(*function) + strlen(symbol->name) + 1;
	address = strtoull(symbol->address, NULL, 16);
	search->hidden |= !address;
	for (size_t i = 0; i < functions->count && !search->excess; i++)
		if (functions->items[i]->address == address)
			return;
	if (functions->count == TM_MAX_FUNCTIONS ||
	    functions->size + size > sizeof(functions->list)) {
		search->excess++;
		return;
	}

	function = (void *)(functions->list + functions->size);
	function->address = address;
	memcpy(function->name, symbol->name, size - sizeof(*function));
	functions->modules[functions->count] = g_intern_string(symbol->module);
	functions->items[functions->count++] = function;
	functions->size += size;
}

int tm_functions_find(const char *kallsyms, const char *const *globs,
		      struct tm_functions *functions, struct tm_error *error)
{
	g_autofree bool *used = g_new0(bool, g_strv_length((char **)globs) + 1);
	g_autofree char *all = g_strjoinv(",", (char **)globs);
	struct search search = { .globs = globs,
				 .used = used,
				 .functions = functions };
	int ret;

	functions->count = 0;
	functions->size = 0;
	ret = each_function(kallsyms, collect, &search, error);
	if (ret)
		return ret;

	for (size_t i = 0; globs[i]; i++)
		if (!used[i])
			return fail_no_match(kallsyms,
					     globs[i] + (globs[i][0] == '!'),
					     error);
	if (search.hidden)
		return tm_fail(
			error, EPERM,
			"the kernel hides the addresses of its functions; run as root, with 'sysctl kernel.kptr_restrict=1' or 0");
	if (search.excess)
		return tm_fail(
			error, E2BIG,
			"'%.250s' matches %zu functions, and at most %d, with %d bytes of names, can be hooked at once; narrow it",
			all, functions->count + search.excess, TM_MAX_FUNCTIONS,
			TM_MAX_DATA);
	if (!functions->count)
		return tm_fail(
			error, ENOENT,
			"'%.250s' leaves no function; exclusions go after what they narrow",
			all);
	return 0;
}

struct location {
	const char *module;
	const char *name;
	char *found;
	unsigned int count;
};

static void locate(const struct symbol *symbol, void *data)
{
	struct location *location = data;

	if (strcmp(symbol->name, location->name) != 0 ||
	    (location->module && strcmp(symbol->module, location->module) != 0))
		return;
	g_strlcpy(location->found, symbol->module, TM_NAME_SIZE);
	location->count++;
}

int tm_function_locate(const char *kallsyms, const char *module,
		       const char *name, char found[TM_NAME_SIZE],
		       struct tm_error *error)
{
	struct location location = { .module = module,
				     .name = name,
				     .found = found };
	int ret = each_function(kallsyms, locate, &location, error);

	if (ret)
		return ret;
	if (!location.count && module)
		return tm_fail(
			error, ENOENT,
			"no loaded module '%.100s' has a function '%.250s'; load it first",
			module, name);
	if (!location.count)
		return fail_no_match(kallsyms, name, error);
	if (location.count > 1)
		return tm_fail(
			error, ENOTUNIQ,
			"%u functions are named '%s'; name the module, as in kprobe:MODULE:%s, or trace them all with function:%s",
			location.count, name, name, name);
	return 0;
}
