// SPDX-License-Identifier: GPL-2.0-only
/* Joins a split value, whose rest would pass for a session's name or a command. */
#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "ini_text.h"
#include "units.h"
#include "words.h"

/* Of bundled letters, as in -ad, only the last can take the next word. */
static bool is_named(const struct poptOption *option, const char *word)
{
	size_t length = strcspn(word + 2, "=");

	if (word[1] != '-')
		return option->shortName == word[strlen(word) - 1];
	return option->longName && strlen(option->longName) == length &&
	       !strncmp(option->longName, word + 2, length);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as our own tables nest */
static const struct poptOption *find(const struct poptOption *option,
				     const char *word)
{
	const struct poptOption *found = NULL;

	for (; !found && (option->longName || option->arg); option++) {
		if (option->argInfo == POPT_ARG_INCLUDE_TABLE)
			found = find(option->arg, word);
		else if (is_named(option, word))
			found = option;
	}
	return found;
}

static bool is_continued(int kind, const char *value, const char *next)
{
	char whole[64];
	uint64_t number;

	if (kind == CLI_PIDS && !next[strspn(next, "0123456789,")])
		return true;
	if (kind == CLI_PIDS || kind == CLI_LIST)
		return *value && value[strlen(value) - 1] == ',';
	if (snprintf(whole, sizeof(whole), "%s %s", value, next) >=
	    (int)sizeof(whole))
		return false;
	if (kind == CLI_SIZE)
		return !tm_parse_size(whole, &number, NULL);
	return kind == CLI_TIME && !tm_parse_time(whole, &number, NULL);
}

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1];
}

const char *cli_join(const char *const *words)
{
	char *text = NULL;
	size_t size;
	FILE *file;

	if (!words || !*words)
		return NULL;
	file = open_memstream(&text, &size);
	for (size_t i = 0; file && words[i]; i++)
		fprintf(file, "%s%s", i ? " " : "", words[i]);
	if (!file || fclose(file))
		exit(cli_error("out of memory"));
	return text;
}

const char *cli_plain_spaces(const char *text)
{
	char *copy;

	if (!text || !strstr(text, TM_NO_BREAK_SPACE))
		return text;
	copy = strdup(text);
	if (!copy)
		exit(cli_error("out of memory"));
	tm_replace_no_break_spaces(copy);
	return copy;
}

/*
 * An option that need have no value lists its choices as "fp|dwarf". popt would give
 * it any next word, even a command, so unless that is a choice it gets the first.
 */
static const char *complete_bare(const struct poptOption *option,
				 const char *word, const char *next)
{
	g_auto(GStrv) choices = g_strsplit(option->argDescrip, "|", 0);

	if (next && g_strv_contains((const char *const *)choices, next))
		return word;
	return g_strconcat(word, "=", choices[0], NULL);
}

int cli_rejoin_values(int argc, const char **argv,
		      const struct poptOption *options, bool has_command)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
		const struct poptOption *option;
		const char *equals = strchr(argv[i], '=');
		size_t start = equals ? equals + 1 - argv[i] : 0;

		if (!is_option(argv[i]) && has_command)
			break;
		option = is_option(argv[i]) ? find(options, argv[i]) : NULL;
		if (!option || !(option->argInfo & POPT_ARG_MASK))
			continue;
		if (option->argInfo & POPT_ARGFLAG_OPTIONAL && !equals) {
			argv[i] = complete_bare(option, argv[i],
						i + 1 < argc ? argv[i + 1] :
							       NULL);
			i += !strchr(argv[i], '=');
			continue;
		}
		i += !equals;
		while (i + 1 < argc && *argv[i + 1] &&
		       !is_option(argv[i + 1]) &&
		       is_continued(option->val, argv[i] + start,
				    argv[i + 1])) {
			argv[i] = cli_join(
				(const char *[]){ argv[i], argv[i + 1], NULL });
			memmove(argv + i + 1, argv + i + 2,
				(--argc - i) * sizeof(*argv));
		}
	}
	return argc;
}
