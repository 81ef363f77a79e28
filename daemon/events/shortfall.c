// SPDX-License-Identifier: GPL-2.0-only
/* Puts into words where the sources of events fall short. */
#include "events/shortfall.h"
#include "events/probes.h"
#include "pattern.h"

/* The modules that every installation has, and what is lost without each */
static const struct essential {
	const char *system;
	const char *loss; /* NULL if the bridge can stand in */
} essentials[] = {
	{ "syscalls", "no system call is recorded" },
	{ "bridge",
	  "no event is recorded that lacks a working probe of its own" },
	{ "kprobe", "no kprobe is recorded" },
	{ "uprobe", "no probe in a program is recorded" },
	{ "function", "no function is traced" },
	{ "sched", NULL },
	{ "irq", NULL },
};

static const struct essential *find_essential(const char *system)
{
	for (size_t i = 0; i < G_N_ELEMENTS(essentials); i++)
		if (!strcmp(essentials[i].system, system))
			return &essentials[i];
	return NULL;
}

char *shortfall_of_module(const char *system)
{
	static const char *const causes[] = {
		[PROBE_MISSING] = "is not installed",
		[PROBE_UNLOADED] = "does not load",
		[PROBE_EMPTY] = "does not build for this kernel",
	};
	const struct essential *essential = find_essential(system);
	enum probe_state state = probes_state(system);

	/* Which of the others to build is the user's choice. */
	if (state == PROBE_WORKS || (state == PROBE_MISSING && !essential))
		return NULL;
	if (essential && essential->loss)
		return g_strdup_printf("%s, as " PROBE_PREFIX "%s %s",
				       essential->loss, system, causes[state]);
	return g_strdup_printf("%s events %s, as " PROBE_PREFIX "%s %s", system,
			       probes_state("bridge") == PROBE_WORKS ?
				       "go through the slower bridge" :
				       "are not recorded",
			       system, causes[state]);
}

static bool has_written_probe(const char *event)
{
	struct tm_patterns written = {};
	bool found;

	tm_patterns_parse(&written, TM_WRITTEN_EVENTS, false, NULL);
	found = tm_patterns_select(&written, event, TM_SOURCE_WRITTEN);
	tm_patterns_free(&written);
	return found;
}

static char *shortfall_of_generated(const char *system, const char *event)
{
	/* Every kernel keeps to itself what some of their events need. */
	static const char *const partial[] = { "kmem", "net", "tcp",
					       "workqueue", NULL };

	if (probes_state(system) != PROBE_WORKS ||
	    g_strv_contains(partial, system))
		return NULL;
	return g_strdup_printf(
		"%s goes through the slower bridge, as its probe does not build for this kernel",
		event);
}

char *shortfall_of_bridged(const char *event)
{
	g_autofree char *system = g_strndup(event, strcspn(event, ":"));

	if (!find_essential(system))
		return shortfall_of_module(system) ?:
			       shortfall_of_generated(system, event);
	/* Such a system's other events are always the bridge's. */
	if (!has_written_probe(event))
		return NULL;
	return shortfall_of_module(system) ?:
					     g_strdup_printf(
						     "%s goes through the slower bridge, as this kernel has changed its tracepoint",
						     event);
}

void shortfall_survey(GPtrArray *sentences)
{
	g_autoptr(GPtrArray) systems = probes_installed();
	struct tm_error error;

	for (size_t i = 0; i < G_N_ELEMENTS(essentials); i++)
		g_ptr_array_add(systems, g_strdup(essentials[i].system));
	/* Whichever fails to load is found below. */
	for (guint i = 0; i < systems->len; i++)
		probes_load(systems->pdata[i], &error);
	for (guint i = 0; i < systems->len; i++) {
		g_autofree char *text = shortfall_of_module(systems->pdata[i]);

		if (text)
			notice(sentences, "%s", text);
	}
}
