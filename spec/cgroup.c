// SPDX-License-Identifier: LGPL-2.1-or-later
/* Brings the ways to write a cgroup's path into the kernel's one. */
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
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
			found = strdup(entry.mnt_dir);
	if (mounts)
		endmntent(mounts);
	return found ?: strdup(USUAL_MOUNT);
}

/* NULL unless the path is the folder, or within it */
static const char *below(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	if (strncmp(path, folder, length) != 0)
		return NULL;
	return !path[length] || path[length] == '/' ? path + length : NULL;
}

/* With one '/' before each name, and no other */
static char *join_names(const char *path)
{
	char *whole = calloc(1, strlen(path) + 2), *end = whole;
	size_t length;

	for (; whole && *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		*end++ = '/';
		end = mempcpy(end, path, length);
	}
	return whole;
}

char *tm_cgroup_tidy(const char *path)
{
	char *whole = join_names(strncmp(path, "0::/", 4) ? path : path + 4);
	char *mount = tm_cgroup_mount(), *tidy = NULL;

	if (whole && mount) {
		/* A trace may be read on another machine than its own. */
		const char *rest = below(whole, mount)		     ?:
					   below(whole, USUAL_MOUNT) ?:
								       whole;

		tidy = strdup(*rest ? rest : "/");
	}
	free(mount);
	free(whole);
	return tidy;
}
