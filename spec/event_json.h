/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An event as "list" gives it: {"name", "source", "fields": [{"name", "type"}]} */
#ifndef TM_EVENT_JSON_H
#define TM_EVENT_JSON_H

#include <tracemark/format.h>

#include "object.h"

struct json_object *tm_event_json(const struct tm_descriptor *descriptor);

/* The same in steps, for an event that has no descriptor */
struct json_object *tm_event_json_new(const char *name, enum tm_source source);
void tm_event_json_add(struct json_object *event, const char *name,
		       const struct tm_field *field);

#endif /* TM_EVENT_JSON_H */
