/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps a session's rings open as the kernel gains them. */
#ifndef TRACECTLD_RINGS_H
#define TRACECTLD_RINGS_H

#include "session/session.h"

/* Reads its state and its log from the kernel, and opens new rings. */
int session_refresh(struct session *session, struct tm_error *error);

/* Gives up all that the rings hold, and returns the number of events. */
uint64_t rings_abandon(struct session *session);

#endif /* TRACECTLD_RINGS_H */
