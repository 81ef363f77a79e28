// SPDX-License-Identifier: GPL-2.0-only
/*
 * Values stay the same, though their layout may not: every array becomes a
 * sequence, and every text a string.
 */
#include <string.h>

#include "export/record.h"

static struct tm_field_def define(const struct tmr_field *field)
{
	struct tm_field_def def = { field->name, TM_FIELD_STRING, 1, 0, 0 };

	if (field->element == TMR_VALUE_STRING)
		return def;
	def.kind = field->kind == TMR_VALUE_ARRAY ? TM_FIELD_SEQUENCE :
						    TM_FIELD_INT;
	def.size = field->bits / CHAR_BIT;
	def.flags = (field->element == TMR_VALUE_SIGNED ? TM_FIELD_SIGNED : 0) |
		    (field->base == 16 ? TM_FIELD_HEX : 0) |
		    (field->base == 8 ? TM_FIELD_OCTAL : 0);
	return def;
}

static struct tm_descriptor *describe(uint16_t id, const char *full_name,
				      const char *name,
				      const struct tmr_fields *fields,
				      const struct tmr_field *number)
{
	g_autofree struct tm_field_def *defs =
		g_new(struct tm_field_def, fields->count + 1);

	for (unsigned int i = 0; i < fields->count; i++) {
		defs[i] = define(&fields->at[i]);
		if (&fields->at[i] != number)
			continue;
		defs[i].kind = TM_FIELD_INT;
		defs[i].size = sizeof(uint32_t);
	}
	return tm_descriptor_new(id, full_name, name, defs, fields->count);
}

struct tm_descriptor *record_describe(uint16_t id,
				      const struct tmr_event_type *type,
				      const struct ctf_change *change)
{
	g_autofree char *format =
		type->format ? g_uri_escape_string(type->format, NULL, FALSE) :
			       NULL;
	/* As the metadata spells the two */
	g_autofree char *uri = g_strconcat(
		type->full_name, format ? "?format=" : NULL, format, NULL);

	return describe(id, uri, change->name ?: type->name, &type->payload,
			change->text_field);
}

struct tm_descriptor *record_describe_contexts(
	const struct tmr_fields *contexts)
{
	return describe(0, "tracemark:context", "context", contexts, NULL);
}

void record_put_number(GString *packet, uint64_t number, size_t size)
{
	g_string_append_len(packet, (const char *)&number, (gssize)size);
}

static void put_value(GString *packet, const struct tmr_field *field,
		      struct tmr_value value)
{
	uint16_t count = MIN(value.number, UINT16_MAX);

	if (field->element == TMR_VALUE_STRING) {
		g_string_append_len(packet, value.text,
				    (gssize)strlen(value.text) + 1);
	} else if (value.kind == TMR_VALUE_ARRAY) {
		record_put_number(packet, count, sizeof(count));
		for (uint16_t i = 0; i < count; i++)
			put_value(packet, field,
				  tmr_value_element(&value, field, i));
	} else {
		record_put_number(packet, value.number, field->bits / CHAR_BIT);
	}
}

void record_put_fields(GString *packet, const struct tmr_event *event,
		       const struct ctf_change *change)
{
	const struct tmr_fields *context = &event->type->context;
	const struct tmr_fields *payload = &event->type->payload;

	for (unsigned int i = 0; i < context->count; i++)
		put_value(packet, &context->at[i],
			  tmr_event_context(event, &context->at[i]));
	for (unsigned int i = 0; i < payload->count; i++) {
		const struct tmr_field *field = &payload->at[i];
		struct tmr_value value = tmr_event_value(event, field);

		if (field == change->text_field)
			record_put_number(packet, change->number_of(value.text),
					  sizeof(uint32_t));
		else
			put_value(packet, field, value);
	}
}
