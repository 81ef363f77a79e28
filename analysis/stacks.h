/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Stacks, with names. An event has one if it is a CPU sample, tells where a task
 * blocks, or has the context ustack. The spans for which a task then stays off
 * its CPU have that stack too.
 *
 * Each record has all that its stack needs, so none depends on earlier events.
 */
#ifndef TMA_STACKS_H
#define TMA_STACKS_H

#include "model.h"

/*
 * A place in a function. It lasts as long as the model, and within a model equal
 * places and equal texts are the same objects. Texts are any bytes.
 */
struct tma_location {
	/* The function; or else its address, as "libfoo.so+0x1130" */
	const char *label;
	const char *function; /* NULL if unknown */
	const char *file; /* NULL without debug information */
	int line;
	/* The file's path, "[kernel]", "[MODULE]", "[vdso]" or "[jit]"; or "" */
	const char *object;
	bool kernel;
	bool inlined; /* into the next frame */
	bool missing; /* no place: it stands for callers that are unknown */
};

/* Why some of a user stack's callers are unknown */
enum tma_stack_flaw {
	TMA_STACK_WHOLE,
	TMA_STACK_NO_FRAME_POINTERS,
	TMA_STACK_NO_TABLES, /* or they lead nowhere, as in a corrupt stack */
	TMA_STACK_TOO_DEEP,
	TMA_STACK_UNMAPPED,
	TMA_NR_STACK_FLAWS,
};

struct tma_stack {
	enum tma_stack_flaw flaw;
	unsigned int count;
	/* The innermost first, and so the kernel's before the program's */
	const struct tma_location *frames[];
};

/* NULL if it has none. It lasts until the next call, or the next event. */
const struct tma_stack *tma_event_stack(const struct tma_event *event);

/* The time on a CPU that a TMR_EVENT_SAMPLE stands for */
int64_t tma_sample_ns(const struct tma_event *event);
bool tma_sample_is_in_kernel(const struct tma_event *event);

/* Whether a field is one of those from which tma_event_stack() is made */
bool tma_is_ustack_field(const struct tmr_field *field);

/*
 * The frame that best says where a task is: the innermost of the program itself,
 * outside the system's libraries and headers. Failing that, it is the innermost in
 * user space, or the innermost outside the scheduler. NULL if @stack is, or is empty.
 */
const struct tma_location *tma_stack_place(const struct tma_stack *stack);

/* The cause and the remedy, to follow "N stacks end early, " */
const char *tma_stack_flaw_text(enum tma_stack_flaw flaw);

/* The paths of files that stacks have needed, and that were not to be found */
const GPtrArray *tma_host_missing_files(const struct tma_host *host);

#endif
