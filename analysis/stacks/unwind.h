/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a recorded user stack to its frames. Internal to analysis/. */
#ifndef TMA_STACKS_UNWIND_H
#define TMA_STACKS_UNWIND_H

#include "stacks/objects.h"

struct word {
	uint64_t address, value;
};

/* What <tracemark/format.h> says that a record has */
struct ustack {
	uint64_t ip, sp, bp;
	unsigned int size; /* that was searched for words */
	bool in_call; /* ip is where a system call will return */
	unsigned int flags; /* TM_USTACK_* */
	GArray *words; /* those of the stack that are known, by address */
	GArray *mappings;
};

/* Appends locations to @frames; NULL stands for callers that are unknown. */
enum tma_stack_flaw tma_unwind(const struct ustack *stack,
			       struct objects *objects, GPtrArray *frames);

#endif
