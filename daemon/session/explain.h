/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds the answer of "tracectl why" to a latency trigger's dump. */
#ifndef TRACECTLD_EXPLAIN_H
#define TRACECTLD_EXPLAIN_H

#include "session/session.h"

/*
 * Begins on the locked session's last dump, and returns. The answer goes to
 * extra/why.txt there, and its first line to the session's news.
 */
void explain_last_dump(struct session *session);

#endif /* TRACECTLD_EXPLAIN_H */
