// SPDX-License-Identifier: GPL-2.0-only
/*
 * Formats numbers and text onto the end of a line.
 */
#include <string.h>

#include "text.h"
#include "view/append.h"

/* Returns where @count more bytes go. */
static char *extend(GString *line, size_t count)
{
	g_string_set_size(line, line->len + count);
	return line->str + line->len - count;
}

void append_number(GString *line, uint64_t number, unsigned int base,
		   size_t width, char pad)
{
	char digits[24];
	char *end = digits + sizeof(digits);
	char *first = end;

	do {
		/* Division by a constant is a multiplication. */
		uint64_t rest = base == 10 ? number / 10 : number / base;

		*--first = "0123456789abcdef"[number - rest * base];
		number = rest;
	} while (number);
	while ((size_t)(end - first) < width && first > digits)
		*--first = pad;
	memcpy(extend(line, end - first), first, end - first);
}

void append_signed(GString *line, int64_t number)
{
	if (number < 0)
		g_string_append_c(line, '-');
	append_number(line, number < 0 ? -(uint64_t)number : (uint64_t)number,
		      10, 0, 0);
}

void append_hex(GString *line, uint64_t number)
{
	append(line, "0x");
	append_number(line, number, 16, 0, 0);
}

void append_octal(GString *line, uint64_t number)
{
	if (number)
		g_string_append_c(line, '0');
	append_number(line, number, 8, 0, 0);
}

void append_spaces(GString *line, size_t count)
{
	memset(extend(line, count), ' ', count);
}

size_t append_text(GString *line, const char *text)
{
	size_t room = TM_TEXT_ROOM(strlen(text));
	const char *at = tm_text_escape(extend(line, room), room, text);
	size_t columns = 0;

	for (; *at; at = g_utf8_next_char(at)) {
		gunichar wide = *at & 0x80 ? g_utf8_get_char(at) : 0;

		if (!wide || !g_unichar_iszerowidth(wide))
			columns += wide && g_unichar_iswide(wide) ? 2 : 1;
	}
	g_string_truncate(line, at - line->str);
	return columns;
}

void append_quoted(GString *line, const char *text)
{
	g_string_append_c(line, '"');
	for (const char *special; (special = strpbrk(text, "\"\\"));
	     text = special + 1) {
		g_autofree char *before = g_strndup(text, special - text);

		append_text(line, before);
		g_string_append_c(line, '\\');
		g_string_append_c(line, *special);
	}
	append_text(line, text);
	g_string_append_c(line, '"');
}
