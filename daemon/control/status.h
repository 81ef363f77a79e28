/* SPDX-License-Identifier: GPL-2.0-only */
/* A session's status. It never waits for the session's output. */
#ifndef TRACECTLD_STATUS_H
#define TRACECTLD_STATUS_H

#include "session/session.h"

/* NULL on failure; with ENOENT, the session has just been destroyed. */
json_object *status_of(struct session *session, struct tm_error *error);

#endif /* TRACECTLD_STATUS_H */
