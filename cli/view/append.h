/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Appends numbers and text to a line. printf would double the cost of view.
 */
#ifndef TRACECTL_VIEW_APPEND_H
#define TRACECTL_VIEW_APPEND_H

#include <glib.h>
#include <stdint.h>

/* With @pad in front, to at least @width characters; @base is at most 16. */
void append_number(GString *line, uint64_t number, unsigned int base,
		   size_t width, char pad);
void append_signed(GString *line, int64_t number);
void append_hex(GString *line, uint64_t number);
void append_octal(GString *line, uint64_t number);
void append_spaces(GString *line, size_t count);

/* Makes @text safe for a terminal, and returns the columns that it takes. */
size_t append_text(GString *line, const char *text);
void append_quoted(GString *line, const char *text);

static inline void append(GString *line, const char *text)
{
	g_string_append_len(line, text, (gssize)strlen(text));
}

#endif
