/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The places where a program or a library can be probed, and what can be
 * recorded there. The daemon declares them, and "list --program" shows them.
 */
#ifndef TM_PROGRAM_H
#define TM_PROGRAM_H

#include <glib.h>
#include <tracemark/uprobe.h>

#include "program_word.h"

struct program_site {
	char name[TM_EVENT_NAME_SIZE]; /* of its event */
	struct tm_uprobe spec;
	/* The offset of a longer NOP after an SDT probe's own; or 0 */
	uint64_t long_nop;
};

struct program_visitor {
	/* A failure ends the search. */
	int (*site)(const struct program_site *site, void *data,
		    struct tm_error *error);
	void *data;
	GPtrArray *notices; /* gets a sentence on what is left out */
	bool may_be_none; /* else a word that matches nothing is an error */
};

/* Visits the sites that a word names. Its FILE is absolute, and may be a glob. */
int program_visit(const struct tm_program_word *word,
		  const struct program_visitor *visitor,
		  struct tm_error *error);

#endif /* TM_PROGRAM_H */
