// SPDX-License-Identifier: GPL-2.0-only
/* Lists the processes that a session traces. It misses the orphans among them. */
#include <fcntl.h>
#include <glob.h>

#include "cgroup.h"
#include "output/files.h"
#include "session/traced.h"

static void add(GArray *pids, GHashTable *seen, int pid)
{
	if (pid > 0 && g_hash_table_add(seen, GINT_TO_POINTER(pid)))
		g_array_append_val(pids, pid);
}

static void add_listed(GArray *pids, GHashTable *seen, const char *path)
{
	g_autofree char *text = NULL;
	char *rest;
	int pid;

	g_file_get_contents(path, &text, NULL, NULL);
	for (rest = text; rest && (pid = (int)strtol(rest, &rest, 10));)
		add(pids, seen, pid);
}

static void add_children(GArray *pids, GHashTable *seen, int parent)
{
	g_autofree char *pattern =
		g_strdup_printf("/proc/%d/task/*/children", parent);
	glob_t files = {};

	glob(pattern, GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++)
		add_listed(pids, seen, files.gl_pathv[i]);
	globfree(&files);
}

/* One that joins later is no member now, and a dump of it would go stale. */
static void add_members(GArray *pids, GHashTable *seen, const char *cgroup)
{
	g_autofree char *mount = tm_cgroup_mount();
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(folders, g_build_filename(mount, cgroup, NULL));
	for (guint i = 0; i < folders->len; i++) {
		const char *folder = folders->pdata[i], *name;
		g_autofree char *list =
			g_build_filename(folder, "cgroup.procs", NULL);
		g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

		if (dir)
			add_listed(pids, seen, list);
		while (dir && (name = g_dir_read_name(dir)))
			g_ptr_array_add(folders,
					g_build_filename(folder, name, NULL));
	}
}

static void add_all(const struct session *session, GArray *pids,
		    GHashTable *seen)
{
	auto_fd proc =
		files_open_folder(&session->owner, AT_FDCWD, "/proc", false);
	g_autoptr(GPtrArray) names = files_list(&session->owner, proc);

	for (guint i = 0; i < names->len; i++)
		add(pids, seen, (int)strtol(names->pdata[i], NULL, 10));
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

GArray *traced_processes(const struct session *session)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(int));
	const struct tm_log_entry *entry;
	bool whole = true;
	size_t offset = 0;

	if (!session->settings->all_calls)
		g_hash_table_add(seen, GINT_TO_POINTER(getpid()));
	while ((entry = tm_log_next(session->log, &offset))) {
		if (entry->type != TM_LOG_FOLLOW)
			continue;
		add(pids, seen, (int)*(const uint64_t *)(entry + 1));
		whole = false;
	}
	for (guint i = 0; i < pids->len; i++)
		add_children(pids, seen, g_array_index(pids, int, i));
	for (offset = 0; (entry = tm_log_next(session->log, &offset));) {
		if (entry->type != TM_LOG_CGROUP)
			continue;
		add_members(pids, seen, (const char *)(entry + 1));
		whole = false;
	}
	if (whole)
		add_all(session, pids, seen);
	g_array_sort(pids, compare);
	return pids;
}
