/* SPDX-License-Identifier: GPL-2.0-only */
/* Compresses a finished trace where it lies. */
#ifndef TRACECTLD_COMPRESS_H
#define TRACECTLD_COMPRESS_H

#include "identity.h"

/*
 * Does what is left to do of the trace in dir, and calls pause after each packet.
 * Returns 0 or a negative errno. However it ends, the trace has all its events.
 */
int compress_trace(const struct identity *user, int dir,
		   void (*pause)(void *data), void *data);

#endif /* TRACECTLD_COMPRESS_H */
