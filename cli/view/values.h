/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event's values as people read them.
 */
#ifndef TRACECTL_VIEW_VALUES_H
#define TRACECTL_VIEW_VALUES_H

#include <glib.h>

#include "read/event.h"

/* Appends name=value for each field of the payload, apart by @separator. */
void append_payload(GString *line, const struct tmr_event *event,
		    const char *separator);

/* Appends name=value for one of them. */
void append_payload_field(GString *line, const struct tmr_event *event,
			  unsigned int index);

/* Appends " {name=value ...}" and the stack's lines, or nothing. */
void append_context(GString *line, const struct tmr_event *event,
		    const char *cgroup);

/* Appends "cat-7 [20] S ==> sh-8 [20]" for a sched_switch. */
void append_switch(GString *line, const struct tmr_event *event);

#endif
