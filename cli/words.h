/* SPDX-License-Identifier: GPL-2.0-only */
/* Values that people type with a space in them, and without quotes. */
#ifndef TM_CLI_WORDS_H
#define TM_CLI_WORDS_H

#include "cli.h"

/*
 * Makes one word of "8 MB", of "sched, irq" and of what $(pidof NAME) gives,
 * after an option that takes such a value, and returns the new argc. With
 * has_command, options end at the first argument.
 */
int cli_rejoin_values(int argc, const char **argv,
		      const struct poptOption *options, bool has_command);

/* Joins words with spaces, for good. No words give NULL. */
const char *cli_join(const char *const *words);

/* The text, for good, with its unquoted no-break spaces made plain; NULL passes. */
const char *cli_plain_spaces(const char *text);

#endif /* TM_CLI_WORDS_H */
