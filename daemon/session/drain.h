/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Moves a stream session's packets to its open trace. A packet leaves its ring
 * only once it is stored, so neither a failure nor the daemon's death loses one.
 *
 * The session is locked. Functions return 0, or a negative errno; the caller
 * then calls drain_failed().
 */
#ifndef TRACECTLD_DRAIN_H
#define TRACECTLD_DRAIN_H

#include "session/session.h"

#define LIVE_PERIOD_US 250000

/* Opens the trace, if it is not open, and writes the state dump if due. */
int drain_open(struct session *session, struct tm_error *error);
void drain_close(struct session *session);
/* Has a trace that holds no event yet take the wall time anew. */
void drain_drop_anchor(struct session *session);
void drain_failed(struct session *session, const struct tm_error *error);

/* Stores a ring's oldest packet. Returns 1, or 0 if none is finished. */
int drain_packet(struct session *session, struct ring *ring,
		 struct tm_error *error);
/* For a ring that has no finished packet */
int drain_rest(struct ring *ring, struct tm_error *error);
/*
 * Stores every earlier event; with only_idle, of those rings alone that have no
 * packet waiting.
 */
int drain_flush(struct session *session, bool only_idle,
		struct tm_error *error);
/* Flushes, and tells live viewers how far each stream has come. */
int drain_beacons(struct session *session, struct tm_error *error);

/* The hidden folder in which chunk number, from 1, is written */
char *drain_chunk_folder(uint64_t number);

#endif /* TRACECTLD_DRAIN_H */
