/* SPDX-License-Identifier: GPL-2.0-only */
/* What a function takes and returns, and where that is at its entry and return. */
#ifndef TM_PROGRAM_PROTOTYPE_H
#define TM_PROGRAM_PROTOTYPE_H

#include "file.h"

struct prototypes;

/* The file must outlast it. */
struct prototypes *prototypes_new(struct program_file *file);
void prototypes_free(struct prototypes *prototypes);

/*
 * Gives @spec the arguments of the function at @address, or with TM_UPROBE_RETURN
 * its result. False if the debug information does not describe it as C or C++.
 */
bool prototypes_describe(struct prototypes *prototypes, uint64_t address,
			 struct tm_uprobe *spec);

/* By the calling convention: an integer argument that has @word words before it */
struct tm_operand argument_place(unsigned int word_size, unsigned int word,
				 unsigned int size);
struct tm_operand result_place(unsigned int word_size, unsigned int size);

#endif /* TM_PROGRAM_PROTOTYPE_H */
