/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads the module and starts the daemon, and says why if that fails. */
#ifndef TM_LAUNCH_H
#define TM_LAUNCH_H

#include <stdbool.h>

#include "error.h"

bool tm_module_is_loaded(void);

/* These are for root. Each succeeds if its work is done already. */
int tm_launch_module(struct tm_error *error);
int tm_launch_daemon(struct tm_error *error);

#endif /* TM_LAUNCH_H */
