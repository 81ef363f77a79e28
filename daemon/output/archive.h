/* SPDX-License-Identifier: GPL-2.0-only */
/* Names the chunks and dumps in a session's folder, and bounds them. */
#ifndef TRACECTLD_ARCHIVE_H
#define TRACECTLD_ARCHIVE_H

#include "identity.h"

/* YYYYMMDD-HHMMSS, in UTC */
char *archive_time(uint64_t wall_ns);
/* TIME-CAUSE-NUMBER. Numbers give the order: the wall clock can step. */
char *archive_name(uint64_t wall_ns, const char *cause, uint64_t number);
/* The names of one cause, or with NULL of all; newest first */
GPtrArray *archive_list(const struct identity *user, int dir,
			const char *cause);
/* Removes all but the newest of one cause. A keep of 0 keeps all. */
void archive_prune(const struct identity *user, int dir, const char *cause,
		   uint64_t keep);
/* Removes the oldest until all fit, but for each cause's newest. 0 is no limit. */
void archive_bound(const struct identity *user, int dir, uint64_t limit);

#endif /* TRACECTLD_ARCHIVE_H */
