/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads INI text as people write it. */
#ifndef TM_INI_TEXT_H
#define TM_INI_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "error.h"

/* A callback that fails, with the error set, ends the reading. */
struct tm_ini {
	int (*section)(struct tm_ini *ini, const char *heading);
	int (*key)(struct tm_ini *ini, const char *name, const char *value);
	struct tm_error *error;
	unsigned int line; /* being read, or at fault */
};

int tm_ini_read(struct tm_ini *ini, const char *text, size_t size);

/* Whether a value would be read as it is, with no comment or space taken out */
bool tm_ini_keeps(const char *value);

#define TM_NO_BREAK_SPACE "\xc2\xa0"

/* They come with text that is pasted from a page. Those in quotes stay. */
void tm_replace_no_break_spaces(char *line);

#endif /* TM_INI_TEXT_H */
