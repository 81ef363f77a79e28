/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The one judge of what a session may be, for the command line, session files
 * and the daemon alike. It knows all that can be known without the machine: not
 * which events exist, nor how much memory is free.
 */
#ifndef TM_JUDGE_H
#define TM_JUDGE_H

#include "settings.h"

/*
 * Reads and checks the keys that belong to scopes. Returns NULL on failure.
 *
 * The result has one form. A session's channels begin with the default one,
 * and a channel's own events and filter have become its first rule.
 */
struct tm_settings *tm_judge(struct json_object *object, unsigned int scopes,
			     struct tm_error *error);

/* For a channel, a trigger or a table that joins a session later */
int tm_judge_channel(const struct tm_settings *session,
		     const struct tm_settings *channel, struct tm_error *error);
int tm_judge_trigger(const struct tm_settings *session,
		     const struct tm_settings *trigger, struct tm_error *error);
int tm_judge_table(const struct tm_settings *session,
		   const struct tm_settings *table, struct tm_error *error);

/* Fails for a setting that only root may give. */
int tm_judge_unprivileged(const struct tm_settings *session,
			  struct tm_error *error);

#endif /* TM_JUDGE_H */
