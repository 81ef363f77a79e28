/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the verbs of tracectl share. A verb looks like this:
 *
 *	int cmd_greet(int argc, const char **argv)
 *	{
 *		static int loud;
 *		static const struct poptOption options[] = {
 *			{ "loud", 0, POPT_ARG_NONE, &loud, 0, "shout", NULL },
 *			POPT_TABLEEND
 *		};
 *		const char **names = cli_parse(argc, argv, options, 0, 1);
 *
 *		if (greet(names[0], loud, &error))
 *			return cli_fail(&error);
 *		return 0;
 *	}
 */
#ifndef TM_CLI_H
#define TM_CLI_H

#include <limits.h>
#include <popt.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "error.h"

#define EXIT_USAGE 2

struct cli_verb {
	const char *name;
	int (*run)(int argc, const char **argv); /* argv[0] is the verb */
	const char *arguments;
	const char *summary;
	const char *examples; /* lines for --help, or NULL */
};

/* The verb that is running, or NULL */
extern const struct cli_verb *cli_verb;

/*
 * An option's val says what its value is, if people type such a value with a
 * space in it and without quotes. cli_parse() joins the words again.
 */
enum cli_value {
	CLI_SIZE = 1, /* 8 MB */
	CLI_TIME, /* 1.5 s */
	CLI_LIST, /* sched, irq */
	CLI_PIDS, /* a list too, or what $(pidof NAME) gives */
};

/* --event, as perf spells --events */
#define CLI_EVENT_ALIAS(events)                                              \
	{                                                                    \
		"event", 0, POPT_ARG_ARGV | POPT_ARGFLAG_DOC_HIDDEN, events, \
			CLI_LIST, NULL, "EVENTS"                             \
	}

/* For max_arguments: options end at the first argument, which is a command. */
#define CLI_COMMAND (-1)

/*
 * Parses a verb's options and returns its arguments, followed by NULL; they
 * last as long as the program. Exits after --help, and on wrong usage.
 */
const char **cli_parse(int argc, const char **argv,
		       const struct poptOption *options, int min_arguments,
		       int max_arguments);

/* These read an option's value, or exit on wrong usage. NULL gives 0. */
uint64_t cli_size(const char *option, const char *text);
uint64_t cli_time(const char *option, const char *text);
uint64_t cli_count(const char *option, const char *text, uint64_t min,
		   uint64_t max);

/* Each prints one line to stderr, made safe for a terminal. */
__printf(1, 2) void cli_tell(const char *format, ...);
/* These two return EXIT_FAILURE. */
__printf(1, 2) int cli_error(const char *format, ...);
int cli_fail(const struct tm_error *error);
/* Points to --help, and returns EXIT_USAGE. */
__printf(1, 2) int cli_usage(const char *format, ...);

/* The same to stdout, for what a verb has done */
__printf(1, 2) void cli_say(const char *format, ...);

int cmd_channel(int argc, const char **argv);
int cmd_create(int argc, const char **argv);
int cmd_destroy(int argc, const char **argv);
int cmd_disable(int argc, const char **argv);
int cmd_doctor(int argc, const char **argv);
int cmd_enable(int argc, const char **argv);
int cmd_export(int argc, const char **argv);
int cmd_help(int argc, const char **argv);
int cmd_list(int argc, const char **argv);
int cmd_load(int argc, const char **argv);
int cmd_mark(int argc, const char **argv);
int cmd_query(int argc, const char **argv);
int cmd_record(int argc, const char **argv);
int cmd_repair(int argc, const char **argv);
int cmd_report(int argc, const char **argv);
int cmd_rotate(int argc, const char **argv);
int cmd_save(int argc, const char **argv);
int cmd_snapshot(int argc, const char **argv);
int cmd_start(int argc, const char **argv);
int cmd_status(int argc, const char **argv);
int cmd_stop(int argc, const char **argv);
int cmd_table(int argc, const char **argv);
int cmd_top(int argc, const char **argv);
int cmd_trigger(int argc, const char **argv);
int cmd_profile(int argc, const char **argv);
int cmd_recover(int argc, const char **argv);
int cmd_view(int argc, const char **argv);
int cmd_why(int argc, const char **argv);

#endif /* TM_CLI_H */
