/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session's tables, in which the kernel counts events. (table.h is the daemon's
 * own table of sessions.) All of this needs the session's lock.
 */
#ifndef TRACECTLD_COUNTING_H
#define TRACECTLD_COUNTING_H

#include "session/session.h"

int counting_add(struct session *session, const struct tm_settings *keys,
		 GPtrArray *notices, struct tm_error *error);
int counting_remove(struct session *session, const char *name,
		    struct tm_error *error);
/* As enable_renew(), for the events of its tables */
void counting_renew(struct session *session, GPtrArray *notices);

/* Its part of the session's settings; or NULL, with the error set */
const struct tm_settings *counting_find(const struct session *session,
					const char *name,
					struct tm_error *error);

#endif /* TRACECTLD_COUNTING_H */
