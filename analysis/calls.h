/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Pairs function_entry with function_exit, on a stack for each task.
 */
#ifndef TRACECTL_CALLS_H
#define TRACECTL_CALLS_H

#include <glib.h>

#include "read/event.h"

struct call_step {
	unsigned int depth; /* the number of traced callers */
	/* For an exit: */
	bool paired; /* its entry was seen */
	bool timed; /* and no loss in between makes that a guess */
	int64_t duration_ns;
	unsigned int missed; /* callees above it whose exits never came */
};

/* *@stack starts as NULL, and is the caller's to g_array_unref(). */
struct call_step calls_track(GArray **stack, const struct tmr_event *event);

#endif
