/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sessions that end with their client: when it hangs up or, if its connection
 * went with an earlier daemon, when its process exits.
 */
#ifndef TRACECTLD_TIE_H
#define TRACECTLD_TIE_H

#include "session/session.h"

/* What tells a process from a later one with its pid; 0 if it is gone */
uint64_t tie_birth(pid_t pid);
/* Ends an adopted session once the process that made it has exited. */
void tie_watch(struct session *session);
/* Writes the session out, destroys it, and drops the caller's reference. */
void tie_end(void *session);

#endif /* TRACECTLD_TIE_H */
