/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes what a flight session's rings hold as a trace, and leaves them intact. */
#ifndef TRACECTLD_SNAPSHOT_H
#define TRACECTLD_SNAPSHOT_H

#include "session/session.h"

struct snapshot {
	const char *cause;
	/* A folder of this user's choice; or NULL, for the session's output */
	const char *folder;
	const struct identity *user;
	uint64_t last_ns; /* 0 for all */
	uint64_t keep; /* of this cause, in the session's folder; 0 for all */
	uint32_t trigger; /* the latency trigger that asked for it; or 0 */
	bool automatic; /* with the kernel's messages, and synced */
	/* Optional: called once the rings are copied, before the slow writing */
	int (*copied)(struct session *session, struct tm_error *error);

	/* Results */
	char *path; /* to free */
	uint64_t begin_ns; /* the window that every CPU covers, or 0 */
	uint64_t end_ns;
};

/* The session is locked and refreshed. A failure leaves no files. */
int snapshot_take(struct session *session, struct snapshot *snapshot,
		  struct tm_error *error);

#endif /* TRACECTLD_SNAPSHOT_H */
