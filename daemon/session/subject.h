/* SPDX-License-Identifier: GPL-2.0-only */
/* What a table counts: single events, whole system calls, or pairs of events. */
#ifndef TRACECTLD_SUBJECT_H
#define TRACECTLD_SUBJECT_H

#include "session/session.h"

/*
 * Makes the table's events known to the kernel, adds their rules to a request for
 * TM_CMD_TABLE_ADD, and fills in the spec's columns. Notices may be NULL.
 */
int subject_put(struct session *session, const struct tm_settings *table,
		GByteArray *request, struct tm_table_spec *spec, bool *paired,
		GPtrArray *notices, struct tm_error *error);

#endif /* TRACECTLD_SUBJECT_H */
