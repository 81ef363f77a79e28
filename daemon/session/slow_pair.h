/* SPDX-License-Identifier: GPL-2.0-only */
/* The wait at which a latency trigger fired, for a snapshot to name. */
#ifndef TRACECTLD_SLOW_PAIR_H
#define TRACECTLD_SLOW_PAIR_H

#include "ctf/summary.h"
#include "session/session.h"

struct slow_pair {
	const struct tm_settings *trigger; /* NULL if there is no such wait */
	struct tm_slow_pair pair;
};

/*
 * That of the trigger @id; with 0, of the one that has stopped the session. It
 * lasts while the session stays locked.
 */
struct slow_pair slow_pair_find(struct session *session, uint32_t id);

/* The key "trigger" of snapshot.json */
json_object *slow_pair_json(const struct slow_pair *slow,
			    const struct tm_summary *summary);

#endif /* TRACECTLD_SLOW_PAIR_H */
