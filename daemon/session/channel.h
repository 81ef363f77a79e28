/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds a channel to a session: its buffers' sizes, contexts and first rules. */
#ifndef TRACECTLD_CHANNEL_H
#define TRACECTLD_CHANNEL_H

#include "session/session.h"

int channel_add(struct session *session, const struct tm_settings *keys,
		GPtrArray *notices, struct tm_error *error);
/* Returns its number, or a negative errno. */
int channel_find(struct session *session, const char *name,
		 struct tm_error *error);

#endif /* TRACECTLD_CHANNEL_H */
