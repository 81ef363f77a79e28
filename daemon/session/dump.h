/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides which of the dumps that the kernel asks for are written and kept. */
#ifndef TRACECTLD_DUMP_H
#define TRACECTLD_DUMP_H

#include "session/session.h"

/* The session is locked and refreshed. Does nothing unless a dump is due. */
int dump_if_due(struct session *session, struct tm_error *error);
/* Lets the session record as before. */
int dump_release(struct session *session, struct tm_error *error);

#endif /* TRACECTLD_DUMP_H */
