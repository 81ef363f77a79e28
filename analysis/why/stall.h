/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds the wait that is worth explaining. That takes one reading of a trace,
 * and explaining it another: see explanation.h.
 *
 *	struct tma_search *search = tma_search_new(&query);
 *
 *	model = tma_model_new(reader, tma_search_observer(search));
 *	while (tma_model_next(model, &event, error) > 0)
 *		tma_search_add(search, event);
 *	tma_model_finish(model);
 *	worst = tma_search_stall(search, 0);
 */
#ifndef TMA_WHY_STALL_H
#define TMA_WHY_STALL_H

#include "model.h"

enum tma_stall_kind {
	TMA_STALL_CALL,
	TMA_STALL_SLEEP, /* outside any call that is known whole */
	TMA_STALL_WAIT, /* for a CPU */
	TMA_STALL_HANDLER, /* interrupted the task */
	TMA_STALL_STAY,
	TMA_STALL_MARKED,
	TMA_STALL_PAIR, /* that a trigger timed, and that is none of the above */
	TMA_STALL_SILENCE, /* of a busy CPU, up to the trace's end */
};

/* A stretch of one task's time. The strings are interned, or NULL. */
struct tma_stall {
	enum tma_stall_kind kind;
	unsigned int host, cpu;
	int tid;
	char comm[TMA_COMM_SIZE];
	int64_t begin_ns, end_ns;
	bool unfinished; /* it was still going on at end_ns */
	const char *name; /* of the call, the handler or the markers */
	const char *detail; /* the call's path, or the markers' key */
	int64_t held_ns; /* how much of it was no idle wait */
};

struct tma_query {
	int tid; /* only this task; or 0 */
	const char *comm; /* only tasks of this name; or NULL */
	int64_t at_ns; /* only what went on then; or 0 */
	const char *marked; /* only the markers' spans that match; or NULL */
	const struct tma_stall *like; /* only what is this one; or NULL */
	/* The caller has chosen tasks or calls, so a wait for input counts too. */
	bool narrowed;
	bool (*wanted)(const struct tma_span *span, void *data); /* or NULL */
	void *data;
};

struct tma_search;

struct tma_search *tma_search_new(const struct tma_query *query);
void tma_search_free(struct tma_search *search);

/* The search has the tasks' member "user". */
const struct tma_observer *tma_search_observer(struct tma_search *search);
void tma_search_add(struct tma_search *search, const struct tma_event *event);

/* The few worst, from @rank 0 on; NULL after them */
const struct tma_stall *tma_search_stall(const struct tma_search *search,
					 unsigned int rank);
/* The longest read that only a narrowed query would count; or NULL */
const struct tma_stall *tma_search_input(const struct tma_search *search);

/* ftrace's letter for the state in which the task last left a CPU; or 0 */
char tma_search_state(const struct tma_task *task);
/* Whether a sleep of the task in that state, and in its call, holds it up */
bool tma_search_is_held(const struct tma_task *task);

static inline int64_t tma_stall_ns(const struct tma_stall *stall)
{
	return tmr_elapsed(stall->begin_ns, stall->end_ns);
}

#endif
