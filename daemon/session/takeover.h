/* SPDX-License-Identifier: GPL-2.0-only */
/* Adopts the sessions that the kernel has: an earlier daemon's, and the boot's. */
#ifndef TRACECTLD_TAKEOVER_H
#define TRACECTLD_TAKEOVER_H

#include "error.h"

/* It touches no output: that is left to each session's worker. */
int takeover_sessions(struct tm_error *error);

#endif /* TRACECTLD_TAKEOVER_H */
