/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gives readers what they need to name descriptors: the kernel's events on each
 * change, in every channel that records a call on a file, and dumps of those
 * that were open already.
 */
#ifndef TRACECTLD_TRACKING_H
#define TRACECTLD_TRACKING_H

#include "rules.h"
#include "session/session.h"

/* Adds those events to a channel's rules if they need them, and says if so. */
int tracking_add_rules(const struct session *session, struct tm_rules *rules,
		       const GPtrArray *known, bool *added,
		       struct tm_error *error);
/* After the kernel has taken such rules */
void tracking_set(struct session *session, unsigned int channel, bool on);
/* After the session has been given more processes */
void tracking_restart(struct session *session);

/* For a stream session: a dump is due as soon as it runs. */
void tracking_ask_dump(struct session *session);
/* Makes a step of the dump, if one is due. */
int tracking_step(struct session *session, struct tm_error *error);
/* When that is, by g_get_monotonic_time(); or 0 */
gint64 tracking_deadline(const struct session *session);
/* Names do not outlast a loss, so a dump follows. */
void tracking_note_loss(struct session *session);
/* Whether that is now. A loss lasts until its packet ends, so flush first. */
bool tracking_needs_flush(const struct session *session);

/* The session runs again, after it last stopped at that time. */
void tracking_resume(struct session *session, uint64_t stop_time);
/* If a flight session runs, dumps all for its next snapshot, and returns true. */
bool tracking_take(struct session *session);
/* Into a snapshot, ahead of its state dump */
int tracking_write(struct session *session, struct writer *writer,
		   struct tm_error *error);

#endif /* TRACECTLD_TRACKING_H */
