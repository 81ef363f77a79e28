/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens a session's rings, and takes packets from them. */
#ifndef TRACECTLD_RINGS_H
#define TRACECTLD_RINGS_H

#include "session/session.h"

/* Opens those that are new: of a new channel, or of a CPU that came online. */
int rings_open(struct session *session, struct tm_error *error);
void ring_free(void *ring);

/* These return 0 or a negative errno; -EAGAIN if no packet is finished. */
int ring_get(struct ring *ring, struct tm_packet *packet);
int ring_put(struct ring *ring);
/* Fills ring->flush. */
int ring_flush(struct ring *ring, bool even_if_empty);
/* Explains such an errno, and returns it. */
int ring_fail(struct tm_error *error, int err, const struct ring *ring);

/* Gives up all that the rings hold, and returns the number of events. */
uint64_t rings_abandon(struct session *session);

#endif /* TRACECTLD_RINGS_H */
