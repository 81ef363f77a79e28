/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which part of a trace a reading verb is about. The model sees all events from
 * shortly before the selected time, so that its tasks and calls are known.
 */
#ifndef TRACECTL_SELECTION_H
#define TRACECTL_SELECTION_H

#include <popt.h>

#include "model.h"

extern const struct poptOption selection_options[];

#define SELECTION_OPTIONS                                                      \
	{                                                                      \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)selection_options, 0, \
			"Selecting events:", NULL                              \
	}

struct selection;

/*
 * From the options; exits on wrong usage. Without @with_all, the state dump and
 * the tracer's own bookkeeping are selected only by name.
 */
struct selection *selection_new(bool with_all, bool following);
void selection_free(struct selection *selection);

/* Whether the options select at all, and whether by time */
bool selection_is_given(void);
bool selection_is_timed(void);
/* The options as they were typed, or ""; to g_free(). */
char *selection_describe(void);

/* For a verb that needs all that came before: call it before selection_bind(). */
void selection_from_start(struct selection *selection);

/* Turns the options' times into the trace's, and checks --host against it. */
int selection_bind(struct selection *selection, struct tmr_reader *reader,
		   struct tm_error *error);

/* As tma_model_next(), but the trace ends where the selection does. */
int selection_next(struct selection *selection, struct tma_model *model,
		   const struct tma_event **event, struct tm_error *error);
/* The same up to the trace's end, for spans that outlast the selection */
int selection_next_of_all(struct selection *selection, struct tma_model *model,
			  const struct tma_event **event,
			  struct tm_error *error);

bool selection_has(struct selection *selection, const struct tma_event *event);
bool selection_has_host(const struct tmr_host *host);
bool selection_has_cpu(const struct selection *selection, unsigned int cpu);
/* Whether it takes every event of the hosts that it takes */
bool selection_is_by_host(void);
/* Those of --pid, and of a range its first, between spaces; to g_free(). */
char *selection_pids(const struct selection *selection);

/*
 * Copies what is selected of @span to @part, and returns false if nothing is. A
 * call or a handler is whole if it ends within the selection. Other spans are
 * cut to it.
 */
bool selection_cut(struct selection *selection, const struct tma_span *span,
		   struct tma_span *part);

/* Narrows a range of times to the selection's. */
void selection_narrow(const struct selection *selection, int64_t *begin_ns,
		      int64_t *end_ns);

/* Whether it keeps every stay on a CPU that it keeps */
bool selection_has_all_tasks(const struct selection *selection);

/* After reading: tells the user of patterns in vain, and why nothing was selected. */
void selection_explain(const struct selection *selection);

#endif
