/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files, lines and inlined functions, by address. Internal to analysis/. */
#ifndef TMA_STACKS_LINES_H
#define TMA_STACKS_LINES_H

#include <elfutils/libdw.h>

#include "stacks/names.h"

struct lines;

/* @dwarf may be NULL, and must outlast the result. */
struct lines *tma_lines_new(Dwarf *dwarf);
void tma_lines_free(struct lines *lines);

/*
 * Appends the locations of an address, the innermost first. The last is @outer,
 * with its file and line if they are known.
 */
void tma_lines_locate(const struct lines *lines, uint64_t address,
		      struct tma_location outer, struct names *names,
		      GPtrArray *locations);

#endif
