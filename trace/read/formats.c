// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Takes the "print fmt" of a tracefs format file apart, so that each field can
 * be shown under its own name and yet as the kernel would show it.
 *
 * The conversions of "dev %d,%d ofs=%lu" are grouped into phrases: those that
 * read the same field, with only punctuation between them. A phrase that is
 * just a field gives that field its base and sign. One that makes names or
 * parts of a field, or bears its name, stands for its value. Any other is shown beside the fields,
 * if the format gives it a name.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "read/expression.h"
#include "read/formats.h"

#define PRINT "\nprint fmt: \""
#define MAX_WIDTH 32

struct conversion {
	struct tmr_expression expression;
	const char *before; /* the text since the conversion before */
	char letter;
	char extension[3]; /* of %p */
	unsigned int bits; /* that it takes of a number */
	int zeros; /* the width, if they are to fill it */
};

struct tmr_phrase {
	GArray *conversions;
};

static struct conversion *conversion_at(const struct tmr_phrase *phrase,
					unsigned int i)
{
	return &g_array_index(phrase->conversions, struct conversion, i);
}

static void free_phrase(void *data)
{
	struct tmr_phrase *phrase = data;

	for (unsigned int i = 0; i < phrase->conversions->len; i++)
		tmr_expression_clear(&conversion_at(phrase, i)->expression);
	g_array_unref(phrase->conversions);
	g_free(phrase);
}

/* Where the argument after the one at @arg begins; or NULL */
static const char *next_argument(const char *arg)
{
	arg = tmr_expression_end(arg);
	return *arg == ',' ? arg + 1 : NULL;
}

/* Reads what follows a '%'. A star passes over an argument. */
static const char *scan(const char *at, struct conversion *conversion,
			const char **arg)
{
	conversion->bits = 32;
	at += strspn(at, "-+ #");
	if (*at == '0')
		conversion->zeros = (int)MIN(strtoul(at, NULL, 10), MAX_WIDTH);
	for (; *at && strchr("#0123456789.*hlLzZt", *at); at++) {
		if (*at == '*' && *arg)
			*arg = next_argument(*arg);
		else if (*at == 'h')
			conversion->bits = MAX(conversion->bits / 2, 8);
		else if (g_ascii_isalpha(*at))
			conversion->bits = 64;
	}
	conversion->letter = *at;
	at += !!*at;
	if (conversion->letter != 'p')
		return at;
	conversion->bits = 64;
	for (size_t i = 0; g_ascii_isalnum(*at); at++)
		if (i + 1 < sizeof(conversion->extension))
			conversion->extension[i++] = *at;
	return at;
}

/* "ofs" for a phrase after "ofs=", "ofs = " or "ofs=0x"; otherwise NULL */
static const char *label_of(const struct tmr_phrase *phrase)
{
	const char *before = conversion_at(phrase, 0)->before;
	const char *end = strrchr(before, '='), *start, *rest;
	g_autofree char *label = NULL;

	if (!end)
		return NULL;
	rest = end + 1 + strspn(end + 1, " ");
	if (*rest && strcmp(rest, "0x") != 0)
		return NULL;
	end -= end > before && end[-1] == ' ';
	for (start = end; start > before && strchr(TMR_WORD, start[-1]);)
		start--;
	label = g_strndup(start, end - start);
	return *label ? tmr_expression_keep(label) : NULL;
}

static bool continues(const struct tmr_phrase *phrase,
		      const struct conversion *next)
{
	const struct conversion *last =
		conversion_at(phrase, phrase->conversions->len - 1);
	const char *rest = next->before + strspn(next->before, ",:./-|");

	if (!next->expression.subject || next->expression.plain ||
	    last->expression.plain || (*rest && strcmp(rest, "0x") != 0))
		return false;
	/* The ends of a range, as in "ofs=%lld-%lld", are two fields. */
	return next->expression.subject == last->expression.subject ||
	       (!strcmp(next->before, "-") && label_of(phrase));
}

/* The one field that a phrase reads; or NULL */
static const struct tmr_field *subject_of(const struct tmr_phrase *phrase)
{
	const struct tmr_field *field =
		conversion_at(phrase, 0)->expression.subject;

	for (unsigned int i = 1; i < phrase->conversions->len; i++)
		if (conversion_at(phrase, i)->expression.subject != field)
			return NULL;
	return field;
}

/* @print is the quoted format, and then its arguments. */
static void find_phrases(GPtrArray *phrases, const char *print,
			 const struct tmr_fields *fields)
{
	const char *arg = next_argument(print);
	g_autofree char *quoted = g_strndup(print, arg ? arg - print : 0);
	const char *text = quoted, *at = text;
	struct tmr_phrase *phrase = NULL;

	while (arg && (at = strchr(at, '%'))) {
		g_autofree char *before = g_strndup(text, at - text);
		struct conversion next = { .before = tmr_expression_keep(
						   before) };

		at = scan(at + 1, &next, &arg);
		if (next.letter == '%' || !arg)
			continue;
		text = at;
		if (!tmr_expression_init(&next.expression, arg,
					 next.letter == 's', fields)) {
			phrase = NULL;
		} else {
			if (!phrase || !continues(phrase, &next)) {
				phrase = g_new(struct tmr_phrase, 1);
				phrase->conversions =
					g_array_new(FALSE, FALSE, sizeof(next));
				g_ptr_array_add(phrases, phrase);
			}
			g_array_append_val(phrase->conversions, next);
		}
		arg = next_argument(arg);
	}
}

static void take_number(struct tmr_style *style, const struct tmr_field *field,
			const struct conversion *conversion)
{
	char letter = conversion->letter;

	if (letter == 's') {
		style->string = field->kind == TMR_VALUE_UNSIGNED;
		style->base = style->string ? 16 : 0;
		return;
	}
	if (letter == 'p' && *conversion->extension) {
		style->code |= !!strchr("sSfFB", *conversion->extension);
		memcpy(style->pointee, conversion->extension,
		       sizeof(style->pointee));
	}
	if (style->base)
		return;
	style->base = strchr("pxX", letter) ? 16 : letter == 'o' ? 8 : 10;
	/* A narrower field stays positive as it is promoted. */
	style->is_signed = strchr("di", letter) &&
			   conversion->expression.plain &&
			   field->bits >= MIN(conversion->bits, 32);
}

static void take_names(struct tmr_style *style, const struct tmr_phrase *phrase)
{
	style->phrase = phrase;
	if (conversion_at(phrase, 0)->expression.flags)
		style->base = 16;
}

/* Whether a phrase shows @field's value, and not something worked out from it */
static bool stands_for(const struct tmr_phrase *phrase,
		       const struct tmr_field *field, const char *label)
{
	const struct conversion *first = conversion_at(phrase, 0);

	if (phrase->conversions->len > 1 || first->letter == 'c')
		return true;
	if (first->expression.plain)
		return false;
	return first->letter == 's' || !g_strcmp0(label, field->name);
}

static void take_phrase(struct tmr_format *format,
			const struct tmr_fields *fields,
			const struct tmr_phrase *phrase)
{
	const struct conversion *first = conversion_at(phrase, 0);
	const struct tmr_field *field = subject_of(phrase);
	struct tmr_style *style =
		field ? &format->styles[field - fields->at] : NULL;
	const char *label = label_of(phrase);

	if (style && !style->phrase && stands_for(phrase, field, label))
		take_names(style, phrase);
	else if (style &&
		 (first->expression.plain || (first->letter != 's' && !label)))
		take_number(style, field, first);
	else if (label && !tmr_fields_find(fields, label) &&
		 !first->expression.constant && first->letter != 'p')
		g_array_append_vals(format->derived,
				    &(struct tmr_derived){ label, phrase }, 1);
}

struct tmr_format *tmr_format_parse(const char *text,
				    const struct tmr_fields *fields)
{
	const char *print = strstr(text, PRINT);
	struct tmr_format *format;

	if (!print)
		return NULL;
	format = g_new(struct tmr_format, 1);
	format->styles = g_new0(struct tmr_style, fields->count + 1);
	format->derived = g_array_new(FALSE, FALSE, sizeof(struct tmr_derived));
	format->phrases = g_ptr_array_new_with_free_func(free_phrase);
	find_phrases(format->phrases, strchr(print, '"'), fields);
	for (unsigned int i = 0; i < format->phrases->len; i++)
		take_phrase(format, fields, format->phrases->pdata[i]);
	return format;
}

void tmr_format_free(struct tmr_format *format)
{
	if (!format)
		return;
	g_ptr_array_unref(format->phrases);
	g_array_unref(format->derived);
	g_free(format->styles);
	g_free(format);
}

static void print_number(const struct conversion *conversion, uint64_t number,
			 GString *out)
{
	unsigned int unused = 64 - conversion->bits;
	uint64_t bits = number << unused >> unused;
	int zeros = conversion->zeros;
	char text[MAX_WIDTH + 1];

	if (conversion->letter == 'c')
		snprintf(text, sizeof(text), "%c", (char)bits);
	else if (strchr("di", conversion->letter))
		snprintf(text, sizeof(text), "%0*" PRId64, zeros,
			 (int64_t)(bits << unused) >> unused);
	else if (strchr("pxX", conversion->letter))
		snprintf(text, sizeof(text), "%0*" PRIx64, zeros, bits);
	else if (conversion->letter == 'o')
		snprintf(text, sizeof(text), "%#" PRIo64, bits);
	else
		snprintf(text, sizeof(text), "%0*" PRIu64, zeros, bits);
	g_string_append(out, text);
}

bool tmr_phrase_text(const struct tmr_phrase *phrase,
		     const struct tmr_event *event, GString *out)
{
	const struct conversion *first = conversion_at(phrase, 0);
	bool alone = phrase->conversions->len == 1;

	g_string_assign(
		out, g_str_has_suffix(first->before, "0x") ||
				     (alone && strchr("pxX", first->letter)) ?
			     "0x" :
			     "");
	for (unsigned int i = 0; i < phrase->conversions->len; i++) {
		const struct conversion *each = conversion_at(phrase, i);

		if (i)
			g_string_append(out, each->before);
		if (each->letter == 's')
			tmr_expression_text(&each->expression, event, out);
		else
			print_number(
				each,
				tmr_expression_number(&each->expression, event),
				out);
	}
	g_string_truncate(out, strlen(g_strstrip(out->str)));
	/* That is what the kernel calls flags of which none is set. */
	return out->len && strcmp(out->str, "none") != 0;
}
