/* SPDX-License-Identifier: GPL-2.0-only */
/* What the verbs that talk to the daemon share. */
#ifndef TM_CLI_SESSION_H
#define TM_CLI_SESSION_H

#include "client.h"
#include "words.h"

/* The program's one handle, which prints the daemon's notices */
struct tracectl *cli_ctl(void);
/* Prints why its last request failed, and returns EXIT_FAILURE. */
int cli_ctl_fail(void);
/* A key of the session in its last reply */
const char *cli_reply_text(const char *key);
uint64_t cli_reply_number(const char *key);

/* -s NAME: put CLI_SESSION_OPTION in a verb's table, and read cli_session. */
extern const char *cli_session;
#define CLI_SESSION_OPTION                                           \
	{                                                            \
		"session", 's', POPT_ARG_STRING, &cli_session, 0,    \
			"the session (default: your newest)", "NAME" \
	}

/* For "VERB [NAME]", with options that may be NULL. Returns NAME or NULL. */
const char *cli_parse_named(int argc, const char **argv,
			    const struct poptOption *options);

/* Puts all before events that only exclude, and so would select nothing. */
const char *cli_within(const char *all, const char *events);

/* These exit on wrong usage, and let NULL pass. */
const char *cli_choice(const char *option, const char *text,
		       const char *const *choices);
const char *cli_events(const char *text);
/* Takes a POPT_ARG_ARGV, so that a second filter cannot drop the first. */
const char *cli_filter(const char *const *given);
/* The same for a trace that is read, which may be another machine's */
const char *cli_reading_filter(const char *const *given);
const char *cli_name(const char *text);
/* With cli_size or cli_time, where the library takes 0 for "not given" */
uint64_t cli_nonzero(uint64_t (*parse)(const char *option, const char *text),
		     const char *option, const char *text);

/* Prints {"KEY": LIST}. */
void cli_print_json(const char *key, struct json_object *list);

/* Says what has been enabled or disabled in the session of the last reply. */
void cli_report_events(const char *verb, const char *events);
/*
 * Says what the session in the last reply has written and lost, and what would
 * help. Returns EXIT_FAILURE if its output has failed.
 */
int cli_report_outcome(__printf(1, 2) void (*say)(const char *format, ...),
		       const char *verb);
/* Says where its trace will go. */
void cli_report_created(void);

#endif /* TM_CLI_SESSION_H */
