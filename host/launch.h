/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Starts the daemon, and says why if that fails. */
#ifndef TM_LAUNCH_H
#define TM_LAUNCH_H

#include "error.h"

/* For root. Succeeds if the daemon runs already. */
int tm_launch_daemon(struct tm_error *error);

#endif /* TM_LAUNCH_H */
