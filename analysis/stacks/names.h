/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps one copy of each text and location. Internal to analysis/. */
#ifndef TMA_STACKS_NAMES_H
#define TMA_STACKS_NAMES_H

#include "stacks.h"

struct names {
	GStringChunk *texts;
	GHashTable *locations;
};

void tma_names_init(struct names *names);
void tma_names_clear(struct names *names);

/* The texts of @like need not last. Without a label, its function is that. */
const struct tma_location *tma_names_locate(struct names *names,
					    struct tma_location like);

#endif
