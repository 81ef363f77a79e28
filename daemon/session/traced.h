/* SPDX-License-Identifier: GPL-2.0-only */
/* Which processes a session traces, as far as /proc tells. */
#ifndef TRACECTLD_TRACED_H
#define TRACECTLD_TRACED_H

#include "session/session.h"

/* An array of int, with the newest last */
GArray *traced_processes(const struct session *session);

#endif /* TRACECTLD_TRACED_H */
