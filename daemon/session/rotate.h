/* SPDX-License-Identifier: GPL-2.0-only */
/* Ends a chunk: gives it its final name, and removes the oldest. */
#ifndef TRACECTLD_ROTATE_H
#define TRACECTLD_ROTATE_H

#include "output/tidy.h"
#include "session/session.h"

/* The size at which a chunk ends, or 0. Some settings need chunks to act on. */
uint64_t rotate_limit(const struct tm_settings *settings);

/* What is to be done to the session's finished traces; it lasts as the session. */
struct tidy_order rotate_order(const struct session *session);
/* Has that done in the background. */
void rotate_tidy(const struct session *session);

/*
 * Ends the open trace after the packets that it has. If path is not NULL, it
 * gets the chunk's, to free. The next packet opens the next chunk.
 */
int rotate_cut(struct session *session, char **path, struct tm_error *error);

/* The same, without another write to a trace whose output fails */
void rotate_salvage(struct session *session);

/* Finishes a cut that a failure, or the daemon's death, interrupted. */
int rotate_resume(struct session *session, struct tm_error *error);

#endif /* TRACECTLD_ROTATE_H */
