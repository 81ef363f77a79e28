/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps from a member the command lines that /proc keeps from them. */
#ifndef TRACECTLD_PRIVACY_H
#define TRACECTLD_PRIVACY_H

#include "identity.h"
#include "rules.h"

/* Limits the events that have command lines to the member's own tasks, if need be. */
int privacy_confine(const struct identity *user, struct tm_rules *rules,
		    struct tm_error *error);
/* A sentence on what that would leave out of the patterns' events; or NULL */
const char *privacy_shortfall(const struct identity *user,
			      const struct tm_patterns *patterns);

#endif /* TRACECTLD_PRIVACY_H */
