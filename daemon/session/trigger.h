/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the triggers that users describe into the kernel's. */
#ifndef TRACECTLD_TRIGGER_H
#define TRACECTLD_TRIGGER_H

#include "session/session.h"

/* Returns the trigger's id, or a negative errno. */
int trigger_add(struct session *session, const struct tm_settings *keys,
		GPtrArray *notices, struct tm_error *error);
int trigger_remove(struct session *session, uint32_t id,
		   struct tm_error *error);

/* Its part of a session's settings, or NULL */
const struct tm_settings *trigger_find(const struct tm_settings *session,
				       uint32_t id);
/* As enable_renew(), for the events of its triggers */
void trigger_renew(struct session *session, GPtrArray *notices);

#endif /* TRACECTLD_TRIGGER_H */
