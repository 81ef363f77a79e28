/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that describe a session, a channel or a trigger. */
#ifndef TM_CLI_SESSION_OPTIONS_H
#define TM_CLI_SESSION_OPTIONS_H

#include "session.h"
#include "settings.h"

/* An entry of a verb's table, which includes the options of one scope */
struct poptOption cli_settings_options(enum tm_scope scope,
				       const char *heading);

/* After cli_parse(): whether any of them was given */
bool cli_settings_given(void);
/*
 * Adds them, and the name if it is not NULL, to a request, and returns what
 * that then says. Exits on wrong usage.
 */
struct tm_settings *cli_settings(struct json_object *request,
				 enum tm_scope scope, const char *name);

/* Prints the words that an option takes, for completion. */
void cli_print_choices(const char *option);

#endif /* TM_CLI_SESSION_OPTIONS_H */
