// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Takes one clean line at a time: without indentation or comment, and joined
 * with those that continue it. The INI libraries cannot read session files:
 * they cut a long line, or one with a ';' within a filter's quotes, and do not
 * tell of an empty or repeated section.
 */
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ini_text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct reader {
	struct tm_ini *ini;
	char *rest; /* of our copy of the text; NULL at its end */
	char *ahead; /* the next line that is not blank, or NULL */
	unsigned int ahead_number;
	char *line;
};

/* Steps over a character, or over the whole quotation that it opens. */
static const char *step(const char *line, const char *at)
{
	/* An apostrophe within a word opens no quotation. */
	bool in_word = at > line && isalnum((unsigned char)at[-1]);
	const char *closing = NULL;

	if (*at == '"' || (*at == '\'' && !in_word))
		closing = strchr(at + 1, *at);
	return (closing ? closing : at) + 1;
}

static bool is_no_break_space(const char *at)
{
	return !strncmp(at, TM_NO_BREAK_SPACE, 2);
}

static size_t length_without_comment(const char *line)
{
	const char *at = line;

	for (; *at; at = step(line, at)) {
		bool starts_word = at == line || isspace((unsigned char)at[-1]);

		if (starts_word && (*at == '#' || *at == ';'))
			break;
	}
	while (at > line && isspace((unsigned char)at[-1]))
		at--;
	return at - line;
}

bool tm_ini_keeps(const char *value)
{
	for (const char *at = value; *at; at = step(value, at)) {
		if (is_no_break_space(at))
			return false;
	}
	return !value[length_without_comment(value)];
}

void tm_replace_no_break_spaces(char *line)
{
	for (size_t i = 0; line[i]; i = step(line, line + i) - line) {
		if (is_no_break_space(line + i))
			memset(line + i, ' ', 2);
	}
}

static char *skip_spaces(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* Ends text before end, and before the spaces that lead up to it. */
static void end_at(const char *text, char *end)
{
	while (end > text && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
}

static void look_ahead(struct reader *reader)
{
	reader->ahead = NULL;
	while (reader->rest && !reader->ahead) {
		char *line = reader->rest, *end = strpbrk(line, "\r\n");

		reader->rest = end ? end + 1 + !strncmp(end, "\r\n", 2) : NULL;
		if (end)
			*end = '\0';
		reader->ahead_number++;

		tm_replace_no_break_spaces(line);
		line = skip_spaces(line);
		line[length_without_comment(line)] = '\0';
		if (*line)
			reader->ahead = line;
	}
}

static bool is_operator(const char *text)
{
	return !strncmp(text, "&&", 2) || !strncmp(text, "||", 2);
}

static bool continues(const char *line, const char *next)
{
	const char *last = line + strlen(line) - 1;

	if (!next || *next == '[' || last == line)
		return false;
	return *last == '\\' || is_operator(last - 1) || is_operator(next) ||
	       (*last == ',' && !strchr(next, '='));
}

static void take_line(struct reader *reader)
{
	reader->line = reader->ahead;
	reader->ini->line = reader->ahead_number;
	for (look_ahead(reader); continues(reader->line, reader->ahead);
	     look_ahead(reader)) {
		char *end = reader->line + strlen(reader->line);

		end -= end[-1] == '\\';
		if (end[-1] != ' ')
			*end++ = ' ';
		memmove(end, reader->ahead, strlen(reader->ahead) + 1);
	}
}

static int take_heading(struct reader *reader)
{
	char *heading = skip_spaces(reader->line + 1);
	char *end = strchr(heading, ']');

	if (!end || end[1])
		return tm_fail(
			reader->ini->error, EINVAL,
			"'%.60s' is not a heading; write it like [session]",
			reader->line);
	end_at(heading, end);
	return reader->ini->section(reader->ini, heading);
}

static int take_key(struct reader *reader)
{
	char *value = strpbrk(reader->line, "=:");
	size_t length;

	if (!value)
		return tm_fail(
			reader->ini->error, EINVAL,
			"'%.60s' is neither KEY = VALUE nor a [heading]; a comment begins with #",
			reader->line);
	end_at(reader->line, value);
	value = skip_spaces(value + 1);
	length = strlen(value);
	if (length >= 2 && strchr("\"'", *value) &&
	    value[length - 1] == *value) {
		value[length - 1] = '\0';
		value++;
	}
	return reader->ini->key(reader->ini, reader->line, value);
}

int tm_ini_read(struct tm_ini *ini, const char *text, size_t size)
{
	struct reader reader = { .ini = ini };
	char *copy;
	int ret = 0;

	ini->line = 1;
	if (memchr(text, '\0', size))
		return tm_fail(
			ini->error, EINVAL,
			"the file is UTF-16, or not text; save it as UTF-8");
	copy = strndup(text, size);
	if (!copy)
		return tm_fail_memory(ini->error);

	reader.rest = copy + (strncmp(copy, BYTE_ORDER_MARK, 3) ? 0 : 3);
	look_ahead(&reader);
	while (!ret && reader.ahead) {
		take_line(&reader);
		ret = *reader.line == '[' ? take_heading(&reader) :
					    take_key(&reader);
	}
	free(copy);
	return ret;
}
