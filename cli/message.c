// SPDX-License-Identifier: GPL-2.0-only
/* Prints results and errors, one safe line at a time. */
#include <stdarg.h>
#include <stdio.h>

#include "cli.h"
#include "progress.h"
#include "text.h"

const struct cli_verb *cli_verb;

static __printf(3, 0) void print_line(FILE *file, const char *prefix,
				      const char *format, va_list args)
{
	static char line[2 * PATH_MAX], safe[TM_TEXT_ROOM(sizeof(line))];

	vsnprintf(line, sizeof(line), format, args);
	progress_clear();
	if (file != stdout)
		fflush(stdout);
	fprintf(file, "%s%s\n", prefix,
		tm_text_escape(safe, sizeof(safe), line));
}

void cli_say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(stdout, "", format, args);
	va_end(args);
}

void cli_tell(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(stderr, "tracectl: ", format, args);
	va_end(args);
}

int cli_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(stderr, "tracectl: ", format, args);
	va_end(args);
	return EXIT_FAILURE;
}

int cli_fail(const struct tm_error *error)
{
	return cli_error("%s", error->message);
}

int cli_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(stderr, "tracectl: ", format, args);
	va_end(args);
	fprintf(stderr, "Try 'tracectl %s%s--help'.\n",
		cli_verb ? cli_verb->name : "", cli_verb ? " " : "");
	return EXIT_USAGE;
}
