/* SPDX-License-Identifier: GPL-2.0-only */
/* Starts, stops and ends a session, which the caller has locked. */
#ifndef TRACECTLD_LIFECYCLE_H
#define TRACECTLD_LIFECYCLE_H

#include "session/session.h"

int lifecycle_start(struct session *session, GPtrArray *notices,
		    struct tm_error *error);
/* Fails, though the session has stopped, if its trace cannot be made whole. */
int lifecycle_stop(struct session *session, struct tm_error *error);

/* Stops it and writes all that can be written; the rest is counted as unsent. */
void lifecycle_finish(struct session *session, GPtrArray *notices);
int lifecycle_destroy(struct session *session, struct tm_error *error);

#endif /* TRACECTLD_LIFECYCLE_H */
