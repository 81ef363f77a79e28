/* SPDX-License-Identifier: GPL-2.0-only */
/* What becomes of the sessions when the daemon ends. */
#ifndef TRACECTLD_LEAVE_H
#define TRACECTLD_LEAVE_H

#include <stdbool.h>

/* Whether systemd is shutting the machine down */
bool leave_machine_is_stopping(void);

/*
 * Stores what the streams have recorded. For good, it stops them and completes
 * their traces; else they record on, for the next daemon. Flight sessions
 * record on in either case. All stay locked, so the daemon must exit next.
 */
void leave_sessions(bool for_good);

#endif /* TRACECTLD_LEAVE_H */
