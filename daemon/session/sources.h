/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the sources of a session's events. Where they fall short, the session's
 * log says so from then on, and with it every trace and crash buffer.
 */
#ifndef TRACECTLD_SOURCES_H
#define TRACECTLD_SOURCES_H

#include "events/catalog.h"
#include "session/session.h"

/* catalog_resolve(), for a locked session that has a channel */
GPtrArray *sources_resolve(struct session *session,
			   const struct tm_patterns *patterns,
			   GPtrArray *notices, struct tm_error *error);

/* The same for patterns that were accepted earlier: a failure is a shortfall. */
void sources_renew(struct session *session, const GPtrArray *events,
		   GPtrArray *notices);

#endif /* TRACECTLD_SOURCES_H */
