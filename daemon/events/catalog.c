// SPDX-License-Identifier: GPL-2.0-only
/* Makes the events that patterns name known to the kernel, whatever their tier. */
#include <fnmatch.h>

#include "events/catalog.h"
#include "events/dynamic.h"
#include "events/probes.h"
#include "events/programs.h"
#include "events/shortfall.h"
#include "kernel.h"

struct catalog {
	const struct tm_patterns *patterns;
	GPtrArray *notices;
	GPtrArray *shortfalls;
	char **tracefs; /* the names that the bridge can serve */
	GPtrArray *wanted; /* those among them that the patterns select */
	GPtrArray *known; /* descriptors */
	char *lack; /* why the bridge leaves some of those out */
	bool waits; /* a pattern waits for a module */
};

static void release_catalog(struct catalog *catalog)
{
	free(catalog->tracefs);
	g_free(catalog->lack);
	g_ptr_array_unref(catalog->wanted);
	g_clear_pointer(&catalog->known, g_ptr_array_unref);
}

int catalog_parse(struct tm_patterns *patterns, const GPtrArray *events,
		  struct tm_error *error)
{
	int err = 0;

	for (guint i = 0; !err && i < events->len; i++)
		err = tm_patterns_parse(patterns, events->pdata[i], false,
					error);
	return err;
}

static void add_descriptor(const struct kernel_reply *reply, void *known)
{
	size_t size;
	const void *descriptor = kernel_bytes(reply, TM_A_DESCRIPTOR, &size);

	if (descriptor)
		g_ptr_array_add(known, g_memdup2(descriptor, size));
}

static int read_known(struct catalog *catalog, struct tm_error *error)
{
	g_ptr_array_set_size(catalog->known, 0);
	return kernel_dump(kernel_request(TM_CMD_EVENT_GET), add_descriptor,
			   catalog->known, error);
}

static int declare(enum tm_source source, const char *name, const void *data,
		   size_t size, struct tm_error *error)
{
	GByteArray *request = kernel_request(TM_CMD_EVENT_DECLARE);

	kernel_put_u32(request, TM_A_SOURCE, source);
	kernel_put_text(request, TM_A_EVENT_NAME, name);
	if (size)
		kernel_put(request, TM_A_DATA, data, size);
	return kernel_call(request, NULL, NULL, error);
}

/* Takes over the sentence, which may be NULL. */
static void fall_short(struct catalog *catalog, char *sentence)
{
	if (sentence)
		notice(catalog->shortfalls, "%s", sentence);
	g_free(sentence);
}

static int refuse(const struct tm_pattern *pattern, const char *why,
		  struct tm_error *error)
{
	return tm_fail(
		error, ENOPKG,
		"cannot record '%s': %s; choose other events, or mend what 'tracectl doctor' finds",
		pattern->text, why);
}

static int load_source(const struct tm_pattern *pattern, const char *system,
		       struct tm_error *error)
{
	g_autofree char *why = NULL;
	int err = probes_load(system, error);

	if (!err)
		why = shortfall_of_module(system);
	return why ? refuse(pattern, why, error) : err;
}

static int declare_dynamic(const struct tm_pattern *pattern, uid_t caller,
			   GPtrArray *shortfalls, struct tm_error *error)
{
	struct dynamic_declaration made = {};
	int err;

	if (pattern->kind == TM_PATTERN_STATIC ||
	    pattern->flags & TM_RULE_EXCLUDE)
		return 0;
	if (caller)
		return tm_fail(
			error, EPERM,
			"only root may trace '%s', which patches %s and reads its arguments; use sudo",
			pattern->text,
			pattern->kind == TM_PATTERN_PROGRAM ?
				"every user's copy of a program" :
				"the kernel");
	if (pattern->kind == TM_PATTERN_PROGRAM)
		return load_source(pattern, "uprobe", error) ?:
			       programs_declare(pattern, shortfalls, error);
	err = dynamic_prepare(pattern, &made, error);
	if (!err)
		err = load_source(pattern, made.system, error);
	if (!err &&
	    declare(made.source, made.name, made.data, made.size, error))
		err = tm_error_prepend(error, "%s: ", made.name);
	free(made.data);
	return err;
}

/* Module names may have a dash for an underscore, or the reverse. */
static bool is_of_system(const char *event, const char *system)
{
	for (; *system; event++, system++)
		if (*event != *system &&
		    !(*event && strchr("-_", *event) && strchr("-_", *system)))
			return false;
	return *event == ':';
}

static bool tracefs_has_system(char **names, size_t count, const char *system)
{
	for (size_t i = 0; i < count; i++)
		if (is_of_system(names[i], system))
			return true;
	return false;
}

/* For a system that tracefs does not show, such as syscalls */
static bool names_system(const struct tm_pattern *pattern, const char *system)
{
	if (!(pattern->sources & 1 << TM_SOURCE_WRITTEN))
		return false;
	for (unsigned int i = 0; i < pattern->nr_globs; i++) {
		const char *glob = pattern->globs[i];
		g_autofree char *part = g_strndup(glob, strcspn(glob, ":"));

		if (!fnmatch(part, system, 0))
			return true;
	}
	return false;
}

static bool needs_system(const struct catalog *catalog, const char *system)
{
	size_t count = catalog->tracefs ? g_strv_length(catalog->tracefs) : 0;

	if (tracefs_has_system(catalog->tracefs, count, system))
		return tracefs_has_system((char **)catalog->wanted->pdata,
					  catalog->wanted->len, system);
	for (size_t i = 0; i < catalog->patterns->count; i++)
		if (names_system(&catalog->patterns->items[i], system))
			return true;
	return false;
}

static void load_probes(struct catalog *catalog)
{
	g_autoptr(GPtrArray) systems = probes_unloaded();
	struct tm_error error;

	for (guint i = systems->len; i--;)
		if (!needs_system(catalog, systems->pdata[i]))
			g_ptr_array_remove_index_fast(systems, i);
	/* The bridge serves what they do not. */
	if (probes_load_systems(systems, &error))
		notice(catalog->notices, "%s", error.message);
}

static bool is_demand(const struct tm_pattern *pattern)
{
	return !pattern->optional && !(pattern->flags & TM_RULE_EXCLUDE);
}

static bool names_syscalls(const struct tm_pattern *pattern)
{
	for (unsigned int i = 0; i < pattern->nr_globs; i++)
		if (g_str_has_prefix(pattern->globs[i], "syscalls:"))
			return true;
	return false;
}

/* The bridge cannot stand in for this probe, and tracefs need not list its events. */
static int check_syscalls(struct catalog *catalog, struct tm_error *error)
{
	const struct tm_patterns *patterns = catalog->patterns;
	g_autofree char *why = shortfall_of_module("syscalls");

	for (size_t i = 0; why && i < patterns->count; i++)
		if (is_demand(&patterns->items[i]) &&
		    names_syscalls(&patterns->items[i]))
			return refuse(&patterns->items[i], why, error);
	if (tm_patterns_select(patterns, "syscalls:sys_enter_read",
			       TM_SOURCE_WRITTEN))
		fall_short(catalog, g_steal_pointer(&why));
	return 0;
}

static int check_patterns(struct catalog *catalog, struct tm_error *error)
{
	g_autoptr(GArray) names =
		g_array_new(FALSE, FALSE, sizeof(struct tm_event_name));
	struct tm_event_name name;

	for (guint i = 0; i < catalog->known->len; i++) {
		const struct tm_descriptor *event = catalog->known->pdata[i];

		name = (struct tm_event_name){ event_name(event),
					       event->source };
		g_array_append_val(names, name);
	}
	for (char **at = catalog->tracefs; at && *at; at++) {
		name = (struct tm_event_name){ *at, TM_SOURCE_BRIDGE };
		g_array_append_val(names, name);
	}
	for (size_t i = 0; i < catalog->patterns->count; i++) {
		int result = tm_pattern_check(&catalog->patterns->items[i],
					      (const void *)names->data,
					      names->len, error);

		if (result < 0)
			return tm_error_word(error,
					     catalog->patterns->items[i].text);
		if (result == TM_PATTERN_WAITS) {
			notice(catalog->notices, "%s", error->message);
			catalog->waits = true;
		}
	}
	return 0;
}

/* Leaves in the wanted list what no source offers yet. */
static void drop_served(struct catalog *catalog)
{
	g_autoptr(GHashTable) served =
		g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < catalog->known->len; i++) {
		const struct tm_descriptor *event = catalog->known->pdata[i];

		if (event->source <= TM_SOURCE_BRIDGE)
			g_hash_table_add(served, (char *)event_name(event));
	}
	for (guint i = catalog->wanted->len; i--;)
		if (g_hash_table_contains(served, catalog->wanted->pdata[i]))
			g_ptr_array_remove_index_fast(catalog->wanted, i);
}

/* Leaves in the wanted list what the bridge cannot offer either. */
static int bridge_the_rest(struct catalog *catalog, struct tm_error *error)
{
	GPtrArray *wanted = catalog->wanted;
	struct tm_error why;

	drop_served(catalog);
	if (!wanted->len && !catalog->waits)
		return 0;
	if (probes_load("bridge", &why) && wanted->len)
		notice(catalog->notices, "%s", why.message);
	catalog->lack = shortfall_of_module("bridge");
	if (catalog->lack)
		return 0;
	for (guint i = wanted->len; i--;) {
		if (!declare(TM_SOURCE_BRIDGE, wanted->pdata[i], NULL, 0,
			     &why)) {
			g_ptr_array_remove_index_fast(wanted, i);
			continue;
		}
		g_free(catalog->lack);
		catalog->lack = g_strdup_printf(
			"some events are not recorded, such as %s: %s",
			(char *)wanted->pdata[i], why.message);
	}
	return read_known(catalog, error);
}

/* Of the kernel's own events; with no pattern, whether all of them select one */
static bool serves_any(const struct catalog *catalog,
		       const struct tm_pattern *pattern)
{
	for (guint i = 0; i < catalog->known->len; i++) {
		const struct tm_descriptor *event = catalog->known->pdata[i];
		const char *name = event_name(event);

		if (pattern ? tm_pattern_matches(pattern, name, event->source) :
			      event->source != TM_SOURCE_MARKER &&
				      tm_patterns_select(catalog->patterns,
							 name, event->source))
			return true;
	}
	return false;
}

static bool wants_unserved(const struct catalog *catalog,
			   const struct tm_pattern *pattern)
{
	for (guint i = 0; i < catalog->wanted->len; i++)
		if (tm_pattern_matches(pattern, catalog->wanted->pdata[i],
				       TM_SOURCE_BRIDGE))
			return true;
	return false;
}

/* Refuses a pattern that gets none of its events, or the default set if all do. */
static int check_unserved(struct catalog *catalog, struct tm_error *error)
{
	if (!catalog->wanted->len)
		return 0;
	for (size_t i = 0; i < catalog->patterns->count; i++) {
		const struct tm_pattern *pattern = &catalog->patterns->items[i];

		if (!(pattern->flags & TM_RULE_EXCLUDE) &&
		    wants_unserved(catalog, pattern) &&
		    !serves_any(catalog, pattern->optional ? NULL : pattern))
			return refuse(pattern, catalog->lack, error);
	}
	fall_short(catalog, g_steal_pointer(&catalog->lack));
	return 0;
}

/* Finds the events that only the bridge offers, though a probe should. */
static void check_tiers(struct catalog *catalog)
{
	g_autoptr(GHashTable) quick = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < catalog->known->len; i++) {
		const struct tm_descriptor *event = catalog->known->pdata[i];

		if (event->source < TM_SOURCE_BRIDGE)
			g_hash_table_add(quick, (char *)event_name(event));
	}
	for (guint i = 0; i < catalog->known->len; i++) {
		const struct tm_descriptor *event = catalog->known->pdata[i];
		const char *name = event_name(event);

		if (event->source == TM_SOURCE_BRIDGE &&
		    !g_hash_table_contains(quick, name) &&
		    tm_patterns_select(catalog->patterns, name, event->source))
			fall_short(catalog, shortfall_of_bridged(name));
	}
}

GPtrArray *catalog_resolve(const struct tm_patterns *patterns, uid_t caller,
			   GPtrArray *notices, GPtrArray *shortfalls,
			   struct tm_error *error)
{
	__attribute__((cleanup(release_catalog))) struct catalog catalog = {
		.patterns = patterns,
		.notices = notices,
		.shortfalls = shortfalls,
		.wanted = g_ptr_array_new(),
		.known = g_ptr_array_new_with_free_func(g_free),
	};

	for (size_t i = 0; i < patterns->count; i++) {
		if (declare_dynamic(&patterns->items[i], caller, shortfalls,
				    error)) {
			tm_error_word(error, patterns->items[i].text);
			return NULL;
		}
	}
	if (dynamic_tracefs_events(&catalog.tracefs, error)) {
		notice(notices, "%s", error->message);
		catalog.tracefs = NULL;
	}
	for (char **at = catalog.tracefs; at && *at; at++)
		if (tm_patterns_select(patterns, *at, TM_SOURCE_BRIDGE))
			g_ptr_array_add(catalog.wanted, *at);
	load_probes(&catalog);
	if (check_syscalls(&catalog, error) || read_known(&catalog, error) ||
	    check_patterns(&catalog, error) ||
	    bridge_the_rest(&catalog, error) || check_unserved(&catalog, error))
		return NULL;
	check_tiers(&catalog);
	return g_steal_pointer(&catalog.known);
}
