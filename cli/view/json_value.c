// SPDX-License-Identifier: GPL-2.0-only
/*
 * Appends values as JSON that is safe in a terminal and in a page.
 */
#include <stdlib.h>

#include "text.h"
#include "view/append.h"
#include "view/json_value.h"

static void append_escaped(GString *out, const char *text)
{
	char *json = NULL;
	size_t size = 0;
	FILE *file = open_memstream(&json, &size);

	if (!file)
		g_error("out of memory");
	tm_text_print_json(file, text);
	fclose(file);
	g_string_append_len(out, json, (gssize)size);
	free(json);
}

void append_json_string(GString *out, const char *text)
{
	const char *end = text;

	while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\' &&
	       *end != '<')
		end++;
	if (*end) {
		append_escaped(out, text);
		return;
	}
	g_string_append_c(out, '"');
	g_string_append_len(out, text, end - text);
	g_string_append_c(out, '"');
}

void append_json_value(GString *out, const struct tmr_field *field,
		       struct tmr_value value)
{
	switch (value.kind) {
	case TMR_VALUE_UNSIGNED:
		append_number(out, value.number, 10, 0, 0);
		break;
	case TMR_VALUE_SIGNED:
		append_signed(out, (int64_t)value.number);
		break;
	case TMR_VALUE_STRING:
		append_json_string(out, value.text);
		break;
	case TMR_VALUE_ARRAY:
		g_string_append_c(out, '[');
		for (uint64_t i = 0; i < value.number; i++) {
			if (i)
				g_string_append_c(out, ',');
			append_json_value(out, field,
					  tmr_value_element(&value, field, i));
		}
		g_string_append_c(out, ']');
		break;
	}
}

void append_json_fields(GString *out, const struct tmr_event *event,
			bool context)
{
	const struct tmr_fields *fields =
		context ? &event->type->context : &event->type->payload;

	g_string_append_c(out, '{');
	for (unsigned int i = 0; i < fields->count; i++) {
		const struct tmr_field *field = &fields->at[i];

		if (i)
			g_string_append_c(out, ',');
		append_json_string(out, field->name);
		g_string_append_c(out, ':');
		append_json_value(out, field,
				  context ? tmr_event_context(event, field) :
					    tmr_event_value(event, field));
	}
	g_string_append_c(out, '}');
}
