/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the installed probe modules, and loads them on demand. */
#ifndef TRACECTLD_PROBES_H
#define TRACECTLD_PROBES_H

#include <glib.h>

#include "error.h"

/* A probe module is named for its system, or for its source: see dynamic.h. */
#define PROBE_PREFIX "tracemark-probe-"

enum probe_state {
	PROBE_MISSING,
	PROBE_UNLOADED,
	PROBE_EMPTY, /* loaded, but it stands in for one that did not build */
	PROBE_WORKS,
};

enum probe_state probes_state(const char *system);
GPtrArray *probes_installed(void);
/* Those that offer a system's events, and are installed but not loaded */
GPtrArray *probes_unloaded(void);
int probes_load_systems(GPtrArray *systems, struct tm_error *error);
/* Does nothing if it is loaded. */
int probes_load(const char *system, struct tm_error *error);

#endif /* TRACECTLD_PROBES_H */
