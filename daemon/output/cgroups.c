// SPDX-License-Identifier: GPL-2.0-only
/* Walks the cgroup v2 file system for each folder's id. */
#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "cgroup.h"
#include "descriptor.h"
#include "output/cgroups.h"

static bool has_context(const struct tm_log *log)
{
	const struct tm_descriptor *context;

	for (uint32_t i = 0; (context = tm_log_context(log, i)); i++)
		if (tm_descriptor_field(context, "cgroup"))
			return true;
	return false;
}

/* A 32-bit kernel's inode number is half of the id, but the handle is all. */
static void add(GPtrArray *found, int dir, const char *name, const char *path)
{
	union {
		struct file_handle head;
		char room[sizeof(struct file_handle) + sizeof(uint64_t)];
	} handle = { .head.handle_bytes = sizeof(uint64_t) };
	struct cgroup_name *cgroup;
	int mount;

	if (name_to_handle_at(dir, name, &handle.head, &mount, 0))
		return;
	cgroup = g_malloc(sizeof(*cgroup) + strlen(path) + 1);
	memcpy(&cgroup->id, handle.head.f_handle, sizeof(cgroup->id));
	memcpy(cgroup->path, path, strlen(path) + 1);
	g_ptr_array_add(found, cgroup);
}

static void add_children(GPtrArray *found, const char *mount, const char *path)
{
	g_autofree char *folder = g_strconcat(mount, path, NULL);
	DIR *dir = opendir(folder);
	const struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		g_autofree char *child = NULL;

		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		child = g_build_filename(path, entry->d_name, NULL);
		add(found, dirfd(dir), entry->d_name, child);
	}
	closedir(dir);
}

GPtrArray *cgroups_visible(void)
{
	GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *mount = tm_cgroup_mount();

	if (mount)
		add(found, AT_FDCWD, mount, "/");
	for (guint i = 0; i < found->len; i++)
		add_children(found, mount,
			     ((struct cgroup_name *)found->pdata[i])->path);
	return found;
}

GPtrArray *cgroups_list(const struct tm_log *log)
{
	return has_context(log) ? cgroups_visible() : g_ptr_array_new();
}
