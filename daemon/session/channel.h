/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds a channel to a session: its buffers' sizes, contexts and first rules. */
#ifndef TRACECTLD_CHANNEL_H
#define TRACECTLD_CHANNEL_H

#include "session/session.h"

/* Reads a channel's keys, but for the name, from keys. */
int channel_add(struct session *session, const char *name, json_object *keys,
		uid_t caller, json_object *notices, struct tm_error *error);
/* Returns its number, or a negative errno. */
int channel_find(struct session *session, const char *name,
		 struct tm_error *error);

/* The rules that keys give: its own events and filter, then its list */
json_object *channel_rules(json_object *keys);

#endif /* TRACECTLD_CHANNEL_H */
