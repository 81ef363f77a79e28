/* SPDX-License-Identifier: GPL-2.0-only */
/* One word's search of one file, and which file does what. Internal to program/. */
#ifndef TM_PROGRAM_SEARCH_H
#define TM_PROGRAM_SEARCH_H

#include "file.h"
#include "program.h"
#include "suggest.h"

enum {
	REGISTER_AX,
	REGISTER_CX,
	REGISTER_DX,
	REGISTER_BX,
	REGISTER_SP,
	REGISTER_BP,
	REGISTER_SI,
	REGISTER_DI,
};

struct search {
	const struct tm_program_word *word;
	const struct program_visitor *visitor;
	struct program_file *file;
	const char *label; /* the file's part of an event's name */
	unsigned int found;
	unsigned int refused;
	struct tm_error refusal; /* why the first of those cannot be probed */
	struct tm_suggestions near; /* names, for a word that matches none */
};

/* search.c */
void search_begin_site(const struct search *search, struct program_site *site);
/* Gives the site the word's types and its name, and has it visited. */
int search_offer(struct search *search, struct program_site *site,
		 const char *target, struct tm_error *error);
/* For a target that matches, and cannot be probed */
__printf(3, 4) void search_refuse(struct search *search, const char *target,
				  const char *format, ...);
__printf(2, 3) void search_tell(const struct search *search, const char *format,
				...);
/* Changes the names and types of as many values as there are of both. */
void values_retype(struct tm_uprobe *spec, const struct tm_typings *typings);
/* Appends an integer, which is named after its place if @name is NULL. */
struct tm_uprobe_value *values_add(struct tm_uprobe *spec, const char *name,
				   struct tm_operand operand,
				   unsigned int flags);
void value_make_string(struct tm_uprobe_value *value);

/* functions.c and sdt.c */
int functions_search(struct search *search, struct tm_error *error);
int sdt_search(struct search *search, struct tm_error *error);

/* operand.c: an argument of an SDT note, such as -4@8(%rbp), at @address */
bool operand_parse(struct program_file *file, uint64_t address,
		   const char *text, struct tm_operand *operand);

/* known.c: the typings of a well-known program's probe; or NULL */
const char *known_typings(const char *provider, const char *name);

#endif /* TM_PROGRAM_SEARCH_H */
