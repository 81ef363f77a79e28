/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The words of EVENTS that name probes in a program or a library.
 *
 *   uprobe:FILE:SYMBOL, uretprobe:FILE:SYMBOL
 *   usdt:FILE:PROVIDER:NAME, usdt:FILE:NAME, usdt:FILE
 *
 * Each may end in +NAME:TYPE for the first argument, another for the second, and
 * so on. In FILE, %XX stands for a byte that would end the word or the file.
 *
 * The event is called KIND:FILE:TARGET, or KIND:FILE{TYPES}:TARGET. So a glob for
 * TARGET selects only the events that were declared with its own types.
 */
#ifndef TM_PROGRAM_WORD_H
#define TM_PROGRAM_WORD_H

#include <stdbool.h>
#include <tracemark/declare.h>

#include "error.h"

enum tm_program_kind {
	TM_PROGRAM_UPROBE,
	TM_PROGRAM_URETPROBE,
	TM_PROGRAM_USDT,
};

/* "uprobe" and so on, by kind */
extern const char *const tm_program_kinds[];

struct tm_typing {
	char name[TM_FIELD_NAME_SIZE]; /* or "" to keep it */
	struct tm_field field; /* of size 0 to keep the type */
};

struct tm_typings {
	unsigned int count;
	struct tm_typing items[TM_MAX_ARGUMENTS];
};

struct tm_program_word {
	enum tm_program_kind kind;
	char file[TM_EVENT_NAME_SIZE];
	/* A glob for SYMBOL or PROVIDER:NAME */
	char target[TM_EVENT_NAME_SIZE];
	char types[TM_EVENT_NAME_SIZE]; /* with their braces; or "" */
	struct tm_typings typings;
};

/* Where FILE begins; or NULL for another kind of word */
const char *tm_program_word_file(const char *word);

/* For a word that has a FILE */
int tm_program_word_parse(struct tm_program_word *parsed, const char *word,
			  struct tm_error *error);

/* "NAME:TYPE+TYPE+NAME" */
int tm_typings_parse(struct tm_typings *typings, const char *text,
		     struct tm_error *error);

/* A path as a FILE, for the caller to free(); or NULL if memory is short */
char *tm_program_escape(const char *path);

#endif /* TM_PROGRAM_WORD_H */
