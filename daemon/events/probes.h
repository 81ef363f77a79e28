/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the installed probe modules, and loads them on demand. */
#ifndef TRACECTLD_PROBES_H
#define TRACECTLD_PROBES_H

#include <glib.h>

#include "error.h"

/* The systems whose module tracemark-probe-SYSTEM is installed but not loaded */
GPtrArray *probes_unloaded(void);
int probes_load_systems(GPtrArray *systems, struct tm_error *error);
/* Takes a module's whole name, and does nothing if it is loaded. */
int probes_load(const char *module, struct tm_error *error);

#endif /* TRACECTLD_PROBES_H */
