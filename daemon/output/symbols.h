/* SPDX-License-Identifier: GPL-2.0-only */
/* Picks from the kernel's symbols those that one trace refers to. */
#ifndef TRACECTLD_SYMBOLS_H
#define TRACECTLD_SYMBOLS_H

#include <glib.h>

#include "output/files.h"

/*
 * The lines of @kallsyms for the addresses in the streams of @trace_dir. Each
 * run of them ends with a line "ADDRESS - -", where others were left out. NULL
 * if the streams cannot be read, or are too large for that to be worthwhile.
 */
GString *symbols_select(const char *kallsyms, const struct identity *user,
			int trace_dir, unsigned int word_size);

#endif /* TRACECTLD_SYMBOLS_H */
