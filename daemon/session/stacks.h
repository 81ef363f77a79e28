/* SPDX-License-Identifier: GPL-2.0-only */
/* A session's stacks: what it asks of the kernel, and who saves their symbols. */
#ifndef TRACECTLD_STACKS_H
#define TRACECTLD_STACKS_H

#include "session/session.h"

/* Before a channel is added; then the log has been read. */
int stacks_check(struct session *session, struct tm_error *error);
/* Adds to the TM_CMD_CHANNEL_ADD of the session's next channel. */
void stacks_put(GByteArray *request, const struct session *session,
		uint32_t contexts);
/* Has the symbols saved that have come due, if the session has user stacks. */
void stacks_heed(struct session *session);

#endif /* TRACECTLD_STACKS_H */
