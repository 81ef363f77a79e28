// SPDX-License-Identifier: LGPL-2.1-or-later
/* Takes apart a word that names probes in a program. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "program_word.h"

#define IDENTIFIER \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

const char *const tm_program_kinds[] = { "uprobe", "uretprobe", "usdt" };

static int kind_of(const char *word)
{
	size_t length = strcspn(word, ":");

	for (size_t i = 0; word[length] && i < ARRAY_SIZE(tm_program_kinds);
	     i++)
		if (length == strlen(tm_program_kinds[i]) &&
		    !strncasecmp(word, tm_program_kinds[i], length))
			return (int)i;
	return -1;
}

const char *tm_program_word_file(const char *word)
{
	return kind_of(word) < 0 ? NULL : strchr(word, ':') + 1;
}

/* As ftrace spells them */
static bool parse_type(const char *text, struct tm_field *field)
{
	static const char *const bits[] = { "8", "16", "32", "64" };

	if (!strcmp(text, "str") || !strcmp(text, "string") ||
	    !strcmp(text, "ustring")) {
		*field =
			(struct tm_field){ .kind = TM_FIELD_STRING, .size = 1 };
		return true;
	}
	if (!*text || !strchr("usx", *text))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		if (strcmp(text + 1, bits[i]) != 0)
			continue;
		*field = (struct tm_field){ .kind = TM_FIELD_INT,
					    .size = 1 << i };
		if (*text != 'u')
			field->flags =
				*text == 's' ? TM_FIELD_SIGNED : TM_FIELD_HEX;
		return true;
	}
	return false;
}

static int parse_typing(struct tm_typing *typing, char *text,
			struct tm_error *error)
{
	const char *name = strsep(&text, ":");

	if (!text && parse_type(name, &typing->field))
		return 0;
	if (text && !parse_type(text, &typing->field))
		return tm_fail(
			error, EINVAL,
			"'%s' is no type; use str, or u, s or x with 8, 16, 32 or 64, as in +path:str+flags:x32",
			text);
	if (isdigit((unsigned char)*name))
		return tm_fail(
			error, EINVAL,
			"a probe goes at the start of a function, and '+%s' would name an argument; leave the offset out",
			name);
	if (name[strspn(name, IDENTIFIER)] ||
	    strlen(name) >= sizeof(typing->name))
		return tm_fail(
			error, EINVAL,
			"'%s' cannot name an argument; use up to %zu letters, digits and underscores",
			name, sizeof(typing->name) - 1);
	memcpy(typing->name, name, strlen(name) + 1);
	return 0;
}

int tm_typings_parse(struct tm_typings *typings, const char *text,
		     struct tm_error *error)
{
	char *rest = strdupa(text), *item;
	int ret = 0;

	memset(typings, 0, sizeof(*typings));
	while (!ret && (item = strsep(&rest, "+"))) {
		if (typings->count == TM_MAX_ARGUMENTS)
			return tm_fail(
				error, E2BIG,
				"a probe records at most %d arguments; leave some out",
				TM_MAX_ARGUMENTS);
		ret = parse_typing(&typings->items[typings->count++], item,
				   error);
	}
	return ret;
}

/* DTrace, and so most manuals, write query-start for the probe query__start. */
static void set_probe(char *target, const char *typed)
{
	const char *name = strrchr(typed, ':');
	char *end = target + TM_EVENT_NAME_SIZE - 4;
	char *to = stpcpy(target, name && name > typed ? "" :
				  name		       ? "*" :
							 "*:");

	for (const char *c = typed; *c && to < end; c++) {
		if (*c == '-' && (!name || c > name) && !strchr(typed, '['))
			to = stpcpy(to, "__");
		else
			*to++ = *c;
	}
	if (to[-1] == ':')
		*to++ = '*';
	*to = '\0';
}

static int check_characters(const char *word, struct tm_error *error)
{
	for (const char *c = word; *c; c++)
		if (iscntrl((unsigned char)*c) || strchr("\\{}", *c))
			return tm_fail(
				error, EINVAL,
				"'%s' has a character that no pattern can hold; in a path, write it as %%%02X",
				word, (unsigned char)*c);
	return 0;
}

int tm_program_word_parse(struct tm_program_word *parsed, const char *word,
			  struct tm_error *error)
{
	char *rest = strdupa(tm_program_word_file(word));
	const char *file = strsep(&rest, ":");
	const char *target = rest ? strsep(&rest, "+") : "";
	int ret = check_characters(word, error);

	memset(parsed, 0, sizeof(*parsed));
	parsed->kind = kind_of(word);
	if (ret)
		return ret;
	if (!*file || (!*target && parsed->kind != TM_PROGRAM_USDT &&
		       strcmp(file, "*") != 0))
		return tm_fail(
			error, EINVAL,
			"'%s' lacks a part; write it like uprobe:libc:malloc or usdt:python3:python:gc__start",
			word);
	snprintf(parsed->file, sizeof(parsed->file), "%s", file);
	if (parsed->kind == TM_PROGRAM_USDT)
		set_probe(parsed->target, target);
	else
		snprintf(parsed->target, sizeof(parsed->target), "%s",
			 *target ? target : "*");
	if (!rest)
		return 0;
	snprintf(parsed->types, sizeof(parsed->types), "{%s}", rest);
	return tm_typings_parse(&parsed->typings, rest, error);
}

char *tm_program_escape(const char *path)
{
	char *escaped = malloc(3 * strlen(path) + 1), *to = escaped;

	if (!escaped)
		return NULL;
	for (const unsigned char *c = (const unsigned char *)path; *c; c++) {
		if (*c <= ' ' || *c > '~' || strchr("%,:*?[]\\{}\"'#;", *c))
			to += sprintf(to, "%%%02X", *c);
		else
			*to++ = (char)*c;
	}
	*to = '\0';
	return escaped;
}
