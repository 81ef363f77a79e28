// SPDX-License-Identifier: LGPL-2.1-or-later
/* Brings the ways to write a cgroup's path into the kernel's one. */
#include <glib.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>

#include "cgroup.h"

#define USUAL_MOUNT "/sys/fs/cgroup"

char *tm_cgroup_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent entry;
	char *found = NULL;
	char text[4096];

	while (mounts && !found &&
	       getmntent_r(mounts, &entry, text, sizeof(text)))
		if (!strcmp(entry.mnt_type, "cgroup2"))
			found = g_strdup(entry.mnt_dir);
	if (mounts)
		endmntent(mounts);
	return found ?: g_strdup(USUAL_MOUNT);
}

/* NULL unless the path is the folder, or within it */
static const char *below(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	if (strncmp(path, folder, length) != 0)
		return NULL;
	return !path[length] || path[length] == '/' ? path + length : NULL;
}

char *tm_cgroup_tidy(const char *path)
{
	g_autofree char *mount = tm_cgroup_mount();
	g_autofree char *whole = NULL;
	const char *rest;

	if (g_str_has_prefix(path, "0::/"))
		path += strlen("0::");
	whole = g_canonicalize_filename(path + strspn(path, "/"), "/");
	/* A trace may be read on another machine than its own. */
	rest = below(whole, mount) ?: below(whole, USUAL_MOUNT) ?: whole;
	return g_strdup(*rest ? rest : "/");
}
