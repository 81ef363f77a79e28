/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event's values as JSON, just as they were recorded.
 */
#ifndef TRACECTL_VIEW_JSON_VALUE_H
#define TRACECTL_VIEW_JSON_VALUE_H

#include <glib.h>

#include "read/event.h"

void append_json_string(GString *out, const char *text);
void append_json_value(GString *out, const struct tmr_field *field,
		       struct tmr_value value);
/* Appends an object of the event's payload, or of its @context. */
void append_json_fields(GString *out, const struct tmr_event *event,
			bool context);

#endif
