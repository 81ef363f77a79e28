// SPDX-License-Identifier: GPL-2.0-only
/* Prepares TM_CMD_EVENT_DECLARE for the sources that make events on request. */
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "events/btf.h"
#include "events/dynamic.h"
#include "ftrace.h"
#include "kallsyms.h"

int dynamic_tracefs_events(char ***names, struct tm_error *error)
{
	char *text = ftrace_read("available_events", NULL);
	size_t count = 0, lines = 1;
	char *rest, *name;

	if (!text)
		return tm_fail(
			error, ENOENT,
			"cannot read the kernel's list of events; mount tracefs on /sys/kernel/tracing, and check that lockdown allows tracing");
	for (rest = text; (rest = strchr(rest, '\n')); rest++)
		lines++;
	*names = malloc((lines + 1) * sizeof(**names) + strlen(text) + 1);
	if (!*names) {
		free(text);
		return tm_fail_memory(error);
	}
	rest = memcpy(*names + lines + 1, text, strlen(text) + 1);
	free(text);

	/* Those of system calls share two tracepoints, which have no layout. */
	while ((name = strsep(&rest, "\n")))
		if (*name && !g_str_has_prefix(name, "syscalls:"))
			(*names)[count++] = name;
	(*names)[count] = NULL;
	return 0;
}

/* The target is SYMBOL or MODULE:SYMBOL. */
static int prepare_kprobe(const char *target, bool at_return,
			  struct dynamic_declaration *declaration,
			  struct tm_error *error)
{
	const char *colon = strchr(target, ':');
	const char *symbol = colon ? colon + 1 : target;
	g_autofree char *wanted =
		colon ? g_strndup(target, colon - target) : NULL;
	char module[TM_NAME_SIZE];
	int ret;

	if (strpbrk(target, "*?["))
		return tm_fail(
			error, EINVAL,
			"a kprobe takes one function, not the pattern '%s'; use function:%s",
			target, symbol);
	if (strchr(target, '+'))
		return tm_fail(
			error, EINVAL,
			"a kprobe goes at the start of a function; leave the offset out of '%s'",
			target);
	ret = tm_function_locate(TM_KALLSYMS, wanted, symbol, module, error);
	if (ret)
		return ret;

	declaration->data =
		calloc(TM_MAX_ARGUMENTS, sizeof(struct tm_argument));
	if (!declaration->data)
		return tm_fail_memory(error);
	declaration->size =
		sizeof(struct tm_argument) *
		btf_describe(module, symbol, at_return, declaration->data);
	return 0;
}

static int prepare_functions(const char *glob,
			     struct dynamic_declaration *declaration,
			     struct tm_error *error)
{
	g_autofree struct tm_functions *functions =
		g_new(struct tm_functions, 1);
	const char *globs[] = { glob, NULL };
	int ret = tm_functions_find(TM_KALLSYMS, globs, functions, error);
	g_autofree const char **names = NULL;
	size_t results_at;

	if (ret)
		return ret;
	results_at = functions->size + sizeof(struct tm_function) + 1;
	declaration->size = results_at + functions->count;
	declaration->data = calloc(1, declaration->size);
	if (!declaration->data)
		return tm_fail_memory(error);
	memcpy(declaration->data, functions->list, functions->size);

	names = g_new(const char *, functions->count);
	for (size_t i = 0; i < functions->count; i++)
		names[i] = functions->items[i]->name;
	btf_describe_results(functions->modules, names, functions->count,
			     (__u8 *)declaration->data + results_at);
	return 0;
}

int dynamic_prepare(const struct tm_pattern *pattern,
		    struct dynamic_declaration *declaration,
		    struct tm_error *error)
{
	const char *name = pattern->globs[0];
	const char *target = strchr(name, ':') + 1;

	*declaration = (struct dynamic_declaration){ .name = name };
	if (pattern->kind == TM_PATTERN_FUNCTION) {
		declaration->system = "function";
		declaration->source = TM_SOURCE_FUNCTION;
		return prepare_functions(target, declaration, error);
	}
	declaration->system = "kprobe";
	declaration->source = TM_SOURCE_KPROBE;
	return prepare_kprobe(target, g_str_has_prefix(name, "kretprobe:"),
			      declaration, error);
}
