/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table of sessions. Changes, and the checks of names, folders and quotas
 * that they need, are made under its lock. Lookups read a published copy.
 */
#ifndef TRACECTLD_TABLE_H
#define TRACECTLD_TABLE_H

#include "session/session.h"

#define MAX_USER_SESSIONS 8

/*
 * Makes a session, unseen until session_publish(), and returns it locked.
 * Without a name it gets a free one.
 */
struct session *session_enter(const char *name, const struct identity *owner,
			      struct tm_error *error);
void session_publish(struct session *session);
/* Closes its files, and takes it out of the table. */
void session_withdraw(struct session *session);

/* Both fail if another session, or the owner's quota, stands in the way. */
int session_set_location(struct session *session, const char *location,
			 struct tm_error *error);
int session_set_memory(struct session *session, uint64_t bytes,
		       struct tm_error *error);
/* Counts memory that is taken already, even if that passes the quota. */
void session_count_memory(struct session *session, uint64_t bytes);
uint64_t session_memory_left(const struct session *session);

/* These give references. Root sees all sessions, and others their own. */
GPtrArray *session_list(uid_t caller);
struct session *session_find(uid_t caller, const char *name,
			     struct tm_error *error);

#endif /* TRACECTLD_TABLE_H */
