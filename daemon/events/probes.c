// SPDX-License-Identifier: GPL-2.0-only
/* Finds the installed probe modules, and loads them on demand. */
#include <pthread.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "events/probes.h"
#include "modules.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GPtrArray *installed;
static struct stat index_status; /* of modules.dep, when that list was made */

/* Whether a file in the module's folder of sysfs begins with the text */
static bool says(const char *system, const char *file, const char *text)
{
	g_autofree char *path = g_strdup_printf(
		"/sys/module/" PROBE_PREFIX "%s/%s", system, file);
	g_autofree char *content = NULL;

	g_strdelimit(path, "-", '_');
	return g_file_get_contents(path, &content, NULL, NULL) &&
	       g_str_has_prefix(content, text);
}

static bool is_loaded(const char *system)
{
	return says(system, "initstate", "live");
}

static void read_index(const char *path)
{
	g_autofree char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	for (char *at = text; at && (at = strstr(at, "/" PROBE_PREFIX));) {
		g_autofree char *system = NULL;

		at += strlen("/" PROBE_PREFIX);
		system = g_strndup(at, strcspn(at, " .\n"));
		if (!g_ptr_array_find_with_equal_func(installed, system,
						      g_str_equal, NULL))
			g_ptr_array_add(installed, g_steal_pointer(&system));
	}
}

static void update_installed(void)
{
	g_autofree char *path = NULL;
	struct stat status = {};
	struct utsname system;

	uname(&system);
	path = g_strdup_printf("/lib/modules/%s/modules.dep", system.release);
	stat(path, &status);
	if (installed && status.st_ino == index_status.st_ino &&
	    status.st_mtime == index_status.st_mtime)
		return;
	index_status = status;
	g_clear_pointer(&installed, g_ptr_array_unref);
	installed = g_ptr_array_new_with_free_func(g_free);
	read_index(path);
}

GPtrArray *probes_installed(void)
{
	GPtrArray *systems = g_ptr_array_new_with_free_func(g_free);

	pthread_mutex_lock(&lock);
	update_installed();
	for (guint i = 0; i < installed->len; i++)
		g_ptr_array_add(systems, g_strdup(installed->pdata[i]));
	pthread_mutex_unlock(&lock);
	return systems;
}

GPtrArray *probes_unloaded(void)
{
	static const char *const on_request[] = { "bridge", "kprobe", "uprobe",
						  "function", NULL };
	GPtrArray *systems = probes_installed();

	for (guint i = systems->len; i--;)
		if (g_strv_contains(on_request, systems->pdata[i]) ||
		    is_loaded(systems->pdata[i]))
			g_ptr_array_remove_index(systems, i);
	return systems;
}

enum probe_state probes_state(const char *system)
{
	g_autoptr(GPtrArray) systems = NULL;

	if (is_loaded(system))
		return says(system, "parameters/empty", "Y") ? PROBE_EMPTY :
							       PROBE_WORKS;
	systems = probes_installed();
	return g_ptr_array_find_with_equal_func(systems, system, g_str_equal,
						NULL) ?
		       PROBE_UNLOADED :
		       PROBE_MISSING;
}

int probes_load(const char *system, struct tm_error *error)
{
	g_autofree char *module = g_strconcat(PROBE_PREFIX, system, NULL);

	if (is_loaded(system) || !tm_module_load(module, error))
		return 0;
	return tm_error_advise(error, "'tracectl doctor' finds the cause");
}

/* One that fails keeps no other from loading. */
int probes_load_systems(GPtrArray *systems, struct tm_error *error)
{
	int err = 0;

	for (guint i = 0; i < systems->len; i++)
		err = probes_load(systems->pdata[i], error) ?: err;
	return err;
}
