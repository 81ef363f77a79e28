// SPDX-License-Identifier: GPL-2.0-only
/* Parses a verb's command line, and answers --help. */
#include <stdio.h>
#include <string.h>

#include "cli.h"
#include "habits.h"
#include "suggest.h"
#include "units.h"
#include "words.h"

#define OPTION_HELP INT_MAX

static void print_help(poptContext context)
{
	const char *line = cli_verb->examples;

	printf("%s.\n\n", cli_verb->summary);
	poptPrintHelp(context, stdout, 0);
	if (line)
		puts("\nExamples:");
	while (line && *line) {
		int length = strcspn(line, "\n");

		printf("  %.*s\n", length, line);
		line += length + !!line[length];
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as our own tables nest */
static void suggest_options(struct tm_suggestions *near,
			    const struct poptOption *option)
{
	char name[64];

	for (; option->longName || option->shortName || option->arg; option++) {
		if (option->argInfo == POPT_ARG_INCLUDE_TABLE) {
			suggest_options(near, option->arg);
		} else if (option->longName &&
			   !(option->argInfo & POPT_ARGFLAG_DOC_HIDDEN)) {
			snprintf(name, sizeof(name), "--%s", option->longName);
			tm_suggest(near, option->longName, name);
		}
	}
}

static int refuse_option(poptContext context, int code,
			 const struct poptOption *options)
{
	const char *option = poptBadOption(context, POPT_BADOPTION_NOALIAS);
	const char *name = option + strspn(option, "-");
	const char *advice = cli_advice_for_option(cli_verb->name, option);
	char typed[64];
	struct tm_suggestions near = { .typed = typed };
	struct tm_error error;

	tm_fail(&error, EINVAL, "%.100s: %s", option, poptStrerror(code));
	if (code == POPT_ERROR_BADOPT && advice) {
		tm_error_append(&error, "; %s", advice);
	} else if (code == POPT_ERROR_BADOPT) {
		snprintf(typed, sizeof(typed), "%.*s", (int)strcspn(name, "="),
			 name);
		suggest_options(&near, options);
		tm_suggestions_append(&near, &error);
	}
	return cli_usage("%s", error.message);
}

const char **cli_parse(int argc, const char **argv,
		       const struct poptOption *options, int min_arguments,
		       int max_arguments)
{
	static struct poptOption help[] = { { "help", 'h', POPT_ARG_NONE, NULL,
					      OPTION_HELP, "show this help",
					      NULL },
					    POPT_TABLEEND };
	static struct poptOption table[] = {
		{ .argInfo = POPT_ARG_INCLUDE_TABLE },
		{ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = help },
		POPT_TABLEEND
	};
	static const char *none[1];
	static poptContext context; /* owns the arguments */
	static char name[64];
	const char **arguments;
	int code, count = 0;

	table[0].arg = options ? (void *)options : &table[2];
	snprintf(name, sizeof(name), "tracectl %s", cli_verb->name);
	argv[0] = name;
	argc = cli_rejoin_values(argc, argv, table,
				 max_arguments == CLI_COMMAND);
	context = poptGetContext(
		NULL, argc, argv, table,
		max_arguments == CLI_COMMAND ? POPT_CONTEXT_POSIXMEHARDER : 0);
	poptSetOtherOptionHelp(context, cli_verb->arguments);

	while ((code = poptGetNextOpt(context)) >= 0) {
		if (code == OPTION_HELP) {
			print_help(context);
			exit(EXIT_SUCCESS);
		}
	}
	if (code != -1)
		exit(refuse_option(context, code, table));

	arguments = poptGetArgs(context);
	if (!arguments)
		arguments = none;
	while (arguments[count])
		count++;
	if (count < min_arguments)
		exit(cli_usage("an argument is missing; usage: %s %s", name,
			       cli_verb->arguments));
	if (max_arguments != CLI_COMMAND && count > max_arguments)
		exit(cli_usage("unexpected argument '%s'; usage: %s %s",
			       arguments[max_arguments], name,
			       cli_verb->arguments));
	return arguments;
}

uint64_t cli_size(const char *option, const char *text)
{
	struct tm_error error;
	uint64_t bytes = 0;

	if (text && tm_parse_size(cli_plain_spaces(text), &bytes, &error))
		exit(cli_usage("%s: %s", option, error.message));
	return bytes;
}

uint64_t cli_time(const char *option, const char *text)
{
	struct tm_error error;
	uint64_t ns = 0;

	if (text && tm_parse_time(cli_plain_spaces(text), &ns, &error))
		exit(cli_usage("%s: %s", option, error.message));
	return ns;
}

uint64_t cli_count(const char *option, const char *text, uint64_t min,
		   uint64_t max)
{
	struct tm_error error;
	uint64_t count = 0;

	if (text && tm_parse_count(text, min, max, &count, &error))
		exit(cli_usage("%s: %s", option, error.message));
	return count;
}
