/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Prepares TM_CMD_EVENT_DECLARE for the sources that make events on request.
 * Once declared, an event is listed by TM_CMD_EVENT_GET with its fields, and
 * the ordinary rules of its pattern select it. Declaring again is harmless.
 *
 * The bridge: load its probe module, and declare each wanted name among
 * dynamic_tracefs_events() with TM_SOURCE_BRIDGE and no data. While the bridge
 * is loaded, it declares the events of present and future modules by itself.
 *
 * A TM_PATTERN_KPROBE or TM_PATTERN_FUNCTION that does not exclude: call
 * dynamic_prepare(), load the module, and declare.
 */
#ifndef TM_DYNAMIC_H
#define TM_DYNAMIC_H

#include <stddef.h>

#include "counter.h"
#include "pattern.h"

/*
 * The names, SYSTEM:NAME, of the events in tracefs that the bridge can serve,
 * followed by NULL. One free() releases them all.
 */
int dynamic_tracefs_events(char ***names, struct tm_error *error);

struct dynamic_declaration {
	const char *system; /* whose probe module takes it */
	enum tm_source source;
	const char *name; /* points into the pattern */
	void *data; /* at most 64,000 bytes, for the caller to free() */
	size_t size; /* may be 0 */
};

/* Reads the kernel's symbols and BTF, and refuses what is not there. */
int dynamic_prepare(const struct tm_pattern *pattern,
		    struct dynamic_declaration *declaration,
		    struct tm_error *error);

#endif /* TM_DYNAMIC_H */
