/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each session's own thread, which does what needs no request: draining,
 * rotating, dumping, and trying a failed output again.
 */
#ifndef TRACECTLD_WORKER_H
#define TRACECTLD_WORKER_H

#include "session/session.h"

int worker_start(struct session *session, struct tm_error *error);

/*
 * Acts on the session's state in the kernel, as the worker would; a session that
 * has stopped then has a whole trace. The session is locked.
 */
int worker_catch_up(struct session *session, struct tm_error *error);

#endif /* TRACECTLD_WORKER_H */
