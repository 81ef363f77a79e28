// SPDX-License-Identifier: LGPL-2.1-or-later
/* Names sources and field types for users. */
#include <stdio.h>

#include "descriptor.h"
#include "error.h"
#include "event_json.h"

struct json_object *tm_event_json_new(const char *name, enum tm_source source)
{
	static const char *const sources[] = {
		[TM_SOURCE_WRITTEN] = "written",
		[TM_SOURCE_GENERATED] = "generated",
		[TM_SOURCE_BRIDGE] = "bridge",
		[TM_SOURCE_MARKER] = "marker",
		[TM_SOURCE_KPROBE] = "kprobe",
		[TM_SOURCE_FUNCTION] = "function",
		[TM_SOURCE_TRACER] = "tracer",
		[TM_SOURCE_UPROBE] = "uprobe",
	};
	struct json_object *event = json_object_new_object();

	tm_object_set_text(event, "name", name);
	tm_object_set_text(event, "source",
			   source < ARRAY_SIZE(sources) ? sources[source] :
							  "unknown");
	tm_object_set(event, "fields", json_object_new_array());
	return event;
}

/* s32, u64, string, u8[6], u8[] */
void tm_event_json_add(struct json_object *event, const char *name,
		       const struct tm_field *field)
{
	struct json_object *entry =
		tm_object_append(event, "fields", json_object_new_object());
	char type[24], count[12] = "";

	if (field->kind == TM_FIELD_ARRAY)
		snprintf(count, sizeof(count), "[%u]", field->count);
	else if (field->kind == TM_FIELD_SEQUENCE)
		snprintf(count, sizeof(count), "[]");
	if (field->kind == TM_FIELD_STRING || field->flags & TM_FIELD_TEXT)
		snprintf(type, sizeof(type), "string");
	else
		snprintf(type, sizeof(type), "%c%d%s",
			 field->flags & TM_FIELD_SIGNED ? 's' : 'u',
			 8 * field->size, count);

	tm_object_set_text(entry, "name", name);
	tm_object_set_text(entry, "type", type);
}

struct json_object *tm_event_json(const struct tm_descriptor *descriptor)
{
	struct json_object *event = tm_event_json_new(
		tm_descriptor_text(descriptor, descriptor->name),
		descriptor->source);

	for (unsigned int i = 0; i < descriptor->nr_fields; i++) {
		const struct tm_field *field = &descriptor->fields[i];

		tm_event_json_add(event,
				  tm_descriptor_text(descriptor, field->name),
				  field);
	}
	return event;
}
