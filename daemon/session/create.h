/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a session from what tm_judge() has read: all of it, or nothing. */
#ifndef TRACECTLD_CREATE_H
#define TRACECTLD_CREATE_H

#include "session/session.h"

/*
 * Returns a reference to the session, or NULL. With patient, it does not wait
 * for a relay, and one that cannot be reached yet is no failure.
 */
struct session *create_session(const struct tm_settings *keys,
			       const struct identity *owner, bool patient,
			       GPtrArray *notices, struct tm_error *error);

/* PARENT/NAME-TIME; without a parent, in the owner's usual place */
char *create_default_folder(const struct session *session, const char *parent);

#endif /* TRACECTLD_CREATE_H */
