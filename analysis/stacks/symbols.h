/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The functions of one piece of code, by address. Internal to analysis/. */
#ifndef TMA_STACKS_SYMBOLS_H
#define TMA_STACKS_SYMBOLS_H

#include <stdint.h>

#include "code/elf.h"

struct symbols;

/* Either file may be NULL. They, and the text, which is changed, must outlast it. */
struct symbols *tma_symbols_of_elf(Elf *elf, Elf *debug);
struct symbols *tma_symbols_of_perf_map(char *text);
void tma_symbols_free(struct symbols *symbols);

/* The name of the function that has @address, as the table spells it; or NULL */
const char *tma_symbols_name(const struct symbols *symbols, uint64_t address);
/* Where that function begins, by the unwind tables; or else @address */
uint64_t tma_symbols_start(const struct symbols *symbols, uint64_t address);

#endif
