/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The code that one session's stacks point into. Internal to analysis/. */
#ifndef TMA_STACKS_OBJECTS_H
#define TMA_STACKS_OBJECTS_H

#include <elfutils/libdw.h>

#include "stacks/names.h"

/* All that is known of one address. It lasts as long as its objects. */
struct site {
	uint64_t key;
	GPtrArray *locations; /* at least one; the innermost first */
	Dwarf_Frame *rules; /* for finding the caller; or NULL */
};

/* As a stack's record has it */
struct mapping {
	uint64_t start, end;
	uint64_t offset; /* in the file, of start */
	uint32_t number;
};

struct objects;

/* It borrows all three, and adds to @missing the path of each file that is. */
struct objects *tma_objects_new(struct tmr_extras *extras, struct names *names,
				GPtrArray *missing);
void tma_objects_free(struct objects *objects);

/* Whether it is what the process has in no file, and so may span other mappings */
bool tma_objects_is_jit(struct objects *objects, const struct mapping *mapping);
/* @mapping is NULL for an address that is in none. */
const struct site *tma_objects_site(struct objects *objects,
				    const struct mapping *mapping,
				    uint64_t address);
const struct tma_location *tma_objects_kernel(struct objects *objects,
					      uint64_t address,
					      bool returned_to);

#endif
