/* SPDX-License-Identifier: GPL-2.0-only */
/* The machine's cgroups, for a state dump or a table. */
#ifndef TRACECTLD_CGROUPS_H
#define TRACECTLD_CGROUPS_H

#include <glib.h>

#include "ctf/log.h"

struct cgroup_name {
	uint64_t id; /* as in the context */
	char path[]; /* as in /proc/PID/cgroup */
};

/* Those that the thread may see */
GPtrArray *cgroups_visible(void);
/* The same if a channel has the context; else none. */
GPtrArray *cgroups_list(const struct tm_log *log);

#endif /* TRACECTLD_CGROUPS_H */
