/* SPDX-License-Identifier: GPL-2.0-only */
/* Limits a session to some processes. */
#ifndef TRACECTLD_FOLLOW_H
#define TRACECTLD_FOLLOW_H

#include "session/session.h"

/* Adds the pids of keys to those that the session, which is locked, follows. */
int follow_processes(struct session *session, const struct tm_settings *keys,
		     GPtrArray *notices, struct tm_error *error);
int follow_cgroups(struct session *session, const struct tm_settings *keys,
		   struct tm_error *error);

#endif /* TRACECTLD_FOLLOW_H */
