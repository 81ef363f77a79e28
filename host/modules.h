/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads kernel modules as modprobe would, and says why if that fails. */
#ifndef TM_MODULES_H
#define TM_MODULES_H

#include <stdbool.h>

#include "error.h"

/* These two are about tracemark.ko. */
bool tm_module_is_loaded(void);
int tm_launch_module(struct tm_error *error);

/* Succeeds if it is loaded already. The error has no remedy. */
int tm_module_load(const char *name, struct tm_error *error);

#endif /* TM_MODULES_H */
