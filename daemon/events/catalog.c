// SPDX-License-Identifier: GPL-2.0-only
/* Makes the events that patterns name known to the kernel, whatever their tier. */
#include <fnmatch.h>

#include "events/catalog.h"
#include "events/dynamic.h"
#include "events/probes.h"
#include "kernel.h"

struct catalog {
	const struct tm_patterns *patterns;
	json_object *notices;
	char **tracefs; /* the names that the bridge can serve */
	GPtrArray *wanted; /* those among them that the patterns select */
	GPtrArray *known; /* descriptors */
	bool waits; /* a pattern waits for a module */
};

static void release_catalog(struct catalog *catalog)
{
	free(catalog->tracefs);
	g_ptr_array_unref(catalog->wanted);
	g_clear_pointer(&catalog->known, g_ptr_array_unref);
}

int catalog_parse(struct tm_patterns *patterns, json_object *events,
		  struct tm_error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < value_count(events); i++)
		err = tm_patterns_parse(
			patterns, json_object_get_string(value_at(events, i)),
			false, error);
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

static int declare_dynamic(const struct tm_pattern *pattern, uid_t caller,
			   struct tm_error *error)
{
	struct dynamic_declaration made = {};
	int err;

	if (pattern->kind == TM_PATTERN_STATIC ||
	    pattern->flags & TM_RULE_EXCLUDE)
		return 0;
	if (caller)
		return tm_fail(
			error, EPERM,
			"only root may trace '%s', which patches the kernel and reads its arguments; use sudo",
			pattern->text);
	err = dynamic_prepare(pattern, &made, error);
	if (!err)
		err = probes_load(made.module, error);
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
			return result;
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

static int bridge_the_rest(struct catalog *catalog, struct tm_error *error)
{
	GPtrArray *wanted = catalog->wanted;
	guint refused = 0;
	struct tm_error why;
	const char *example;

	drop_served(catalog);
	if (!wanted->len && !catalog->waits)
		return 0;
	if (probes_load(DYNAMIC_BRIDGE_MODULE, error))
		return wanted->len ? -error->code : 0;
	for (guint i = 0; i < wanted->len; i++) {
		if (declare(TM_SOURCE_BRIDGE, wanted->pdata[i], NULL, 0,
			    &why)) {
			example = wanted->pdata[i];
			refused++;
		}
	}
	if (refused)
		notice(catalog->notices,
		       "%u of the events cannot be recorded, such as %s: %s",
		       refused, example, why.message);
	return read_known(catalog, error);
}

GPtrArray *catalog_resolve(const struct tm_patterns *patterns, uid_t caller,
			   json_object *notices, struct tm_error *error)
{
	__attribute__((cleanup(release_catalog))) struct catalog catalog = {
		.patterns = patterns,
		.notices = notices,
		.wanted = g_ptr_array_new(),
		.known = g_ptr_array_new_with_free_func(g_free),
	};

	for (size_t i = 0; i < patterns->count; i++)
		if (declare_dynamic(&patterns->items[i], caller, error))
			return NULL;
	if (dynamic_tracefs_events(&catalog.tracefs, error)) {
		notice(notices, "%s", error->message);
		catalog.tracefs = NULL;
	}
	for (char **at = catalog.tracefs; at && *at; at++)
		if (tm_patterns_select(patterns, *at, TM_SOURCE_BRIDGE))
			g_ptr_array_add(catalog.wanted, *at);
	load_probes(&catalog);
	if (read_known(&catalog, error) || check_patterns(&catalog, error) ||
	    bridge_the_rest(&catalog, error))
		return NULL;
	return g_steal_pointer(&catalog.known);
}

void catalog_renew(json_object *events, uid_t caller, json_object *notices)
{
	g_auto(auto_patterns) patterns = {};
	g_autoptr(GPtrArray) known = NULL;
	struct tm_error error;

	if (!catalog_parse(&patterns, events, &error))
		known = catalog_resolve(&patterns, caller, NULL, &error);
	if (!known)
		notice(notices, "%s", error.message);
}
