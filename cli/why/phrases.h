/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An explanation in words, for the terminal, the JSON and the page alike. The
 * results are the caller's to free, and may hold any bytes of users' text.
 */
#ifndef TRACECTL_WHY_PHRASES_H
#define TRACECTL_WHY_PHRASES_H

#include "why/explanation.h"

/* Step number @index under @above is worth a line. */
bool step_is_shown(const struct tma_explanation *explanation,
		   const struct tma_step *above, unsigned int index);

/* "srv-207" */
char *phrase_task(const char *comm, int tid);
/* The task that a step is about, or else its source or its kind */
char *phrase_subject(const struct tma_step *step);
/* Appends " in fsync(/var/db/journal)", or nothing without a @call. */
void phrase_add_call(GString *text, const char *call, const char *path);
/* "handle_request  srv.c:31"; NULL if the stack is, or names no place */
char *phrase_place(const struct tma_stack *stack);
/* "1.204", which --at takes back as a moment within so long a stall */
char *phrase_offset(int64_t offset_ns, int64_t duration_ns);

char *phrase_first(const struct tma_explanation *explanation,
		   int64_t origin_ns);
char *phrase_step(const struct tma_step *step, const struct tma_step *above);
/* "of the 255 ms: 241 ms disk, ..." */
char *phrase_shares(const struct tma_explanation *explanation);
/* A stall that has not been explained */
char *phrase_stall(const struct tma_stall *stall);

/* Adds a sentence for each notable thing that the trace lacks, with its remedy. */
void phrase_add_advice(GPtrArray *notes,
		       const struct tma_explanation *explanation);

#endif
