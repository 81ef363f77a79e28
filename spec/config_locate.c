// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds the lines behind a mistake that only the daemon can see, such as an
 * unknown event. The daemon knows no lines, but its message has a clue: the
 * word that it quotes, or else a path or an option.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "config.h"
#include "ini_text.h"

struct search {
	struct tm_ini ini; /* first, so that callbacks find the rest */
	const char *message;
	char quoted[256];
	char lines[64]; /* ":3,7" */
};

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; *word && (at = strcasestr(at, word));
	     at++) {
		if ((at == text || !is_word_character(at[-1])) &&
		    !is_word_character(at[strlen(word)]))
			return true;
	}
	return false;
}

static int suspect_if(struct search *search, bool found)
{
	size_t used = strlen(search->lines);

	if (found && used + sizeof(",4294967295") <= sizeof(search->lines))
		snprintf(search->lines + used, sizeof(search->lines) - used,
			 "%c%u", used ? ',' : ':', search->ini.line);
	return 0;
}

static int on_text(struct tm_ini *ini, const char *text)
{
	struct search *search = (struct search *)ini;

	return suspect_if(search, has_word(text, search->quoted));
}

static int on_key(struct tm_ini *ini, const char *name, const char *value)
{
	struct search *search = (struct search *)ini;
	char option[64];

	if (*search->quoted)
		return on_text(ini, value);
	snprintf(option, sizeof(option), "%s%s",
		 strcasecmp(name, "url") ? "--" : "", name);
	for (char *c = option; (c = strpbrk(c, "_ "));)
		*c = '-';
	return suspect_if(search, has_word(search->message, option) ||
					  (*value == '/' &&
					   has_word(search->message, value)));
}

/* What the remedy quotes is a command, and not the user's text. */
static void find_quoted(struct search *search)
{
	const char *message = search->message, *remedy = strstr(message, "; ");
	const char *quote = *message == '\'' ? message : strstr(message, " '");

	if (quote && (!remedy || quote < remedy) &&
	    sscanf(quote, " '%255[^']", search->quoted) != 1)
		search->quoted[0] = '\0';
}

int tm_config_locate(const char *path, struct tm_error *error)
{
	struct search search = { .ini = { on_text, on_key, NULL, 0 },
				 .message = error->message };
	struct stat status;
	char *text = NULL;
	size_t size = 0;

	find_quoted(&search);
	/* A pipe cannot be read again. */
	if (!stat(path, &status) && S_ISREG(status.st_mode))
		text = tm_config_read(path, &size, NULL);
	if (text)
		tm_ini_read(&search.ini, text, size);
	free(text);
	return tm_error_prepend(error, "%s%s: ", path, search.lines);
}
