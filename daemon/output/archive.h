/* SPDX-License-Identifier: GPL-2.0-only */
/* Names the chunks and dumps in a session's folder, and bounds their number. */
#ifndef TRACECTLD_ARCHIVE_H
#define TRACECTLD_ARCHIVE_H

#include "identity.h"

/* YYYYMMDD-HHMMSS, in UTC */
char *archive_time(uint64_t wall_ns);
/* TIME-CAUSE-NUMBER. Numbers give the order: the wall clock can step. */
char *archive_name(uint64_t wall_ns, const char *cause, uint64_t number);
/* Removes all but the newest of one cause. A keep of 0 keeps all. */
void archive_prune(const struct identity *user, int dir, const char *cause,
		   uint64_t keep);

#endif /* TRACECTLD_ARCHIVE_H */
