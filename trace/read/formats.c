// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Takes the names of flags and enums, and the bases of numbers, from the
 * "print fmt" of a tracefs format file, as libtraceevent parses it.
 */
#include <event-parse.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "read/formats.h"

struct name {
	uint64_t value;
	const char *text;
};

struct parse {
	const struct tmr_fields *fields;
	GArray *styles;
};

/* The style of the field that @arg reads as it is, or masked if that is fine. */
static struct tmr_style *style_of(const struct parse *parse,
				  const struct tep_print_arg *arg, bool masked)
{
	const struct tmr_field *field;

	while (arg && arg->type != TEP_PRINT_FIELD) {
		if (arg->type == TEP_PRINT_TYPE)
			arg = arg->typecast.item;
		else if (arg->type == TEP_PRINT_OP && masked &&
			 !strcmp(arg->op.op, "&"))
			arg = arg->op.left;
		else
			return NULL;
	}
	field = arg ? tmr_fields_find(parse->fields, arg->field.name) : NULL;
	if (!field)
		return NULL;
	return &g_array_index(parse->styles, struct tmr_style,
			      field - parse->fields->at);
}

static void take_names(struct tmr_style *style, bool flags,
		       const struct tep_print_flag_sym *list)
{
	if (!style || style->names)
		return;
	style->flags = flags;
	style->names = g_array_new(FALSE, FALSE, sizeof(struct name));
	for (; list; list = list->next) {
		struct name name;
		char *end;

		if (!list->value || !list->str || !list->str[0])
			continue;
		name.value = strtoull(list->value, &end, 0);
		name.text = g_intern_string(list->str);
		/* The kernel leaves some enums as words, of unknown value. */
		if (end != list->value)
			g_array_append_val(style->names, name);
	}
}

static void find_names(const struct parse *parse,
		       const struct tep_print_arg *arg)
{
	if (!arg)
		return;
	if (arg->type == TEP_PRINT_FLAGS) {
		take_names(style_of(parse, arg->flags.field, true), true,
			   arg->flags.flags);
	} else if (arg->type == TEP_PRINT_SYMBOL) {
		take_names(style_of(parse, arg->symbol.field, false), false,
			   arg->symbol.symbols);
	} else if (arg->type == TEP_PRINT_OP) {
		find_names(parse, arg->op.left);
		find_names(parse, arg->op.right);
	}
}

/* Pairs each conversion of the printf format with its argument. */
static void find_bases(const struct parse *parse, const char *format,
		       const struct tep_print_arg *arg)
{
	while (arg && (format = strchr(format, '%'))) {
		struct tmr_style *style;

		for (format++;
		     *format && strchr("-+ #0123456789.*hlLzZt", *format);
		     format++)
			if (*format == '*' && arg)
				arg = arg->next;
		if (!*format || !arg)
			return;
		if (*format++ == '%')
			continue;
		style = style_of(parse, arg, false);
		if (style && strchr("pxX", format[-1]))
			style->hex = true;
		if (style && format[-1] == 'p' && *format &&
		    strchr("sSfF", *format))
			style->code = true;
		if (style && format[-1] == 'p' && *format == 'I') {
			style->socket = format[1] == 'S';
			style->inet = !style->socket;
		}
		arg = arg->next;
	}
}

static void clear_style(void *data)
{
	struct tmr_style *style = data;

	g_clear_pointer(&style->names, g_array_unref);
}

GArray *tmr_styles_parse(const char *format, const struct tmr_fields *fields)
{
	struct tep_handle *tep = tep_alloc();
	struct parse parse = { fields, NULL };
	struct tep_event *event = NULL;

	tep_set_loglevel(TEP_LOG_NONE);
	if (tep)
		tep_parse_format(tep, &event, format, strlen(format), "trace");
	if (event && event->print_fmt.format) {
		parse.styles =
			g_array_new(FALSE, TRUE, sizeof(struct tmr_style));
		g_array_set_clear_func(parse.styles, clear_style);
		g_array_set_size(parse.styles, fields->count);
		find_bases(&parse, event->print_fmt.format,
			   event->print_fmt.args);
		for (const struct tep_print_arg *arg = event->print_fmt.args;
		     arg; arg = arg->next)
			find_names(&parse, arg);
	}
	tep_free(tep);
	return parse.styles;
}

bool tmr_style_name(const struct tmr_style *style,
		    const struct tmr_field *field, uint64_t value, GString *out)
{
	uint64_t mask = field->bits < 64 ? (1ULL << field->bits) - 1 : ~0ULL;
	const char *separator = "";

	value &= mask;
	for (unsigned int i = 0; style->names && i < style->names->len; i++) {
		const struct name *name =
			&g_array_index(style->names, struct name, i);
		uint64_t bits = name->value & mask;

		if (style->flags && bits ? (value & bits) != bits :
					   value != bits)
			continue;
		g_string_append(out, separator);
		g_string_append(out, name->text);
		separator = "|";
		value &= ~bits;
		if (!value)
			return true;
	}
	if (*separator)
		g_string_append_printf(out, "|%#" PRIx64, value);
	return *separator;
}
