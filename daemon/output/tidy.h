/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Compresses a folder's finished traces and bounds their size, in a thread that
 * takes only the time that nothing else wants. The folder itself says what is
 * left to do, so the work outlasts its session, and any daemon can resume it.
 */
#ifndef TRACECTLD_TIDY_H
#define TRACECTLD_TIDY_H

#include "identity.h"

struct tidy_order {
	const struct identity *user;
	const char *folder;
	bool is_trace; /* the folder is one trace, and not a session's */
	bool compress;
	uint64_t keep_size; /* or 0 */
};

/* Returns at once. A failure goes to the daemon's messages. */
void tidy_later(const struct tidy_order *order);

/* Waits for all that is in the folder now, and hurries the thread meanwhile. */
int tidy_now(const struct tidy_order *order, struct tm_error *error);

#endif /* TRACECTLD_TIDY_H */
