/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A marker's line, where its format says more than its fields.
 */
#ifndef TRACECTL_VIEW_MARKER_H
#define TRACECTL_VIEW_MARKER_H

#include <glib.h>

#include "read/event.h"

/* Appends name=value for a field that the format says nothing more about. */
typedef void field_appender(GString *line, const struct tmr_event *event,
			    unsigned int index);

/* Appends nothing and returns false unless @event has such a format. */
bool append_marker(GString *line, const struct tmr_event *event,
		   field_appender *append_field);

#endif
