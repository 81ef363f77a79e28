// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shows a marker's plain text around its fields, so that
 * "queue %u is full, took %dms" reads "queue=3 is full, took=5ms".
 */
#include <string.h>

#include "../../kmod/marker_format.h"
#include "view/append.h"
#include "view/marker.h"

/* NULL if the format is not that of the fields, as in a damaged trace */
static const struct tm_marker_format *parse(const struct tmr_event_type *type)
{
	static GHashTable *by_format; /* which is interned */
	struct tm_marker_format *parsed;
	unsigned int count = 0;

	if (!by_format)
		by_format = g_hash_table_new(NULL, NULL);
	if (!g_hash_table_lookup_extended(by_format, type->format, NULL,
					  (void **)&parsed)) {
		parsed = g_new(struct tm_marker_format, 1);
		if (strlen(type->format) >= TM_MAX_TEXT ||
		    tm_marker_parse(parsed, type->format, NULL))
			g_clear_pointer(&parsed, g_free);
		g_hash_table_insert(by_format, (void *)type->format, parsed);
	}
	for (unsigned int i = 0; parsed && i < parsed->nr_args; i++)
		count += parsed->args[i].use == TM_ARG_FIELD;
	return count == type->payload.count ? parsed : NULL;
}

/* Returns false, and appends nothing, for mere punctuation. */
static bool append_words(GString *line, const char *start, const char *end)
{
	g_autoptr(GString) words = NULL;

	if (!tm_marker_is_text(start, end))
		return false;
	words = g_string_new(NULL);
	for (; start < end; start += *start == '%' ? 2 : 1)
		g_string_append_c(words, *start);
	append_text(line, words->str);
	return true;
}

static void append_arg(GString *line, const struct tmr_event *event,
		       const struct tm_marker_arg *arg, unsigned int index,
		       field_appender *append_field)
{
	const struct tmr_field *field = &event->type->payload.at[index];
	struct tmr_value value = tmr_event_value(event, field);
	int64_t number = field->bits == 32 ? (int32_t)value.number :
					     (int64_t)value.number;
	const char *error =
		*arg->extension == 'e' ? tmr_errno_name(number) : NULL;

	if (error && strchr(error, '?')) {
		g_string_append_printf(line, "%s=%d", field->name, (int)number);
	} else if (error) {
		g_string_append_printf(line, "%s=-%s", field->name, error);
	} else if (arg->pointee && value.kind == TMR_VALUE_STRING &&
		   !strchr("dDE", *arg->extension)) {
		/* The kernel made this text; no user chose it. */
		g_string_append_printf(line, "%s=", field->name);
		append_text(line, value.text);
	} else {
		append_field(line, event, index);
	}
	if (arg->pointee == TM_POINTEE_UNSERVED)
		g_string_append_printf(line, " (%%p%s not followed)",
				       arg->extension);
}

/* Brackets and quotes that open after a field's name go, so their ends do too. */
static const char *after_closers(const char *format,
				 const struct tm_marker_arg *arg)
{
	const char *after = format + arg->end;

	for (unsigned int i = arg->label; i < arg->percent; i++)
		if (strchr("([{<'\"", format[i]) && *after &&
		    strchr(")]}>'\"", *after))
			after++;
	return after;
}

bool append_marker(GString *line, const struct tmr_event *event,
		   field_appender *append_field)
{
	const char *format = event->type->format, *text = format, *end;
	const struct tm_marker_format *parsed =
		format ? parse(event->type) : NULL;
	unsigned int index = 0;

	if (!parsed)
		return false;
	for (unsigned int i = 0; i < parsed->nr_args; i++) {
		const struct tm_marker_arg *arg = &parsed->args[i];
		bool words;

		if (arg->use != TM_ARG_FIELD)
			continue;
		words = append_words(line, text, format + arg->label);
		if (words ? g_ascii_isalnum(line->str[line->len - 1]) : index)
			g_string_append_c(line, ' ');
		append_arg(line, event, arg, index++, append_field);
		text = after_closers(format, arg);
	}
	for (end = text + strlen(text); end > text && g_ascii_isspace(end[-1]);)
		end--;
	append_words(line, text, end);
	return true;
}
