/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads what a session's tables have counted. The session is locked. */
#ifndef TRACECTLD_COUNTS_H
#define TRACECTLD_COUNTS_H

#include "session/session.h"

/* These take the table of that name, or with NULL all of them. */
int counts_read(const struct session *session, const char *name,
		json_object *list, struct tm_error *error);
uint64_t counts_memory(const struct session *session, const char *name);

/* Puts them beside a trace, if it has a folder. */
int counts_store(const struct session *session, struct writer *writer,
		 struct tm_error *error);

#endif /* TRACECTLD_COUNTS_H */
