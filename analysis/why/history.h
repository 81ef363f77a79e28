/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What each task and CPU did during some stalls, kept so that it can be followed
 * backwards. Internal to why/.
 *
 * Every array is in order of time, and its elements begin with a struct
 * tma_piece.
 */
#ifndef TMA_WHY_HISTORY_H
#define TMA_WHY_HISTORY_H

#include "why/explanation.h"
#include "why/meaning.h"

#define NR_SOFTIRQS 10

struct life;

/* What ended a sleep */
struct wake {
	/* TMA_STATE_RUNNING for a task; else as in the step that it makes */
	enum tma_state by;
	enum tma_lack lack;
	bool io, memory, soft;
	unsigned int cpu;
	const char *source, *request;
	struct life *task; /* that woke it, or that sent the packet */
	/* If a softirq did: since when that was due, and which thread had it */
	int64_t raised_ns;
	struct life *server;
};

struct phase {
	struct tma_piece time;
	enum tma_span_kind kind;
	int prio;
	unsigned int cpu;
	char state; /* in which it had left its CPU; 0 if unknown */
	bool in_program; /* it had returned from a call, and begun no other */
	const struct tma_stack *stack;
	union {
		struct wake wake; /* of a sleep */
		struct {
			/* It is known to have been in this CPU's queue at first. */
			int queued_on;
			bool preempted; /* there, and not woken */
			struct life *after; /* had the CPU last; or NULL */
		} wait;
	};
};

struct kept_call {
	struct tma_piece time;
	const char *name, *path;
	bool timed_out;
};

struct move {
	struct tma_piece time;
	unsigned int from, to;
};

/* A task. Each array is NULL while it is empty. */
struct life {
	int tid;
	char comm[TMA_COMM_SIZE];
	const char *cgroup; /* or NULL */
	bool traced;
	int64_t born_ns; /* or 0 */
	struct life *parent;
	GArray *phases, *moves, *reclaims;
	GArray *calls; /* those that were long, or in which it left a CPU */

	/* While the trace is read */
	bool kept; /* something points to it, so it outlasts its task */
	struct phase next; /* what is known of the phase that has begun */
	int64_t left_ns; /* when it last left a CPU */
	char state; /* and in which state */
	int64_t returned_ns, reclaim_ns;
};

struct stay {
	struct tma_piece time;
	struct life *life;
	int prio;
};

struct kept_handler {
	struct tma_piece time;
	const char *name;
	const struct life *life; /* that it interrupted; or NULL */
};

struct raise {
	int64_t time_ns; /* 0 if it is not raised */
	struct life *sender;
};

struct processor {
	GArray *stays, *irqs, *softirqs;

	/* While the trace is read: what a wake-up here would be due to */
	struct raise raised[NR_SOFTIRQS], served;
	bool in_timer;
	struct {
		bool valid;
		int64_t device, sectors;
		char flags[16];
	} request;
};

struct kept_gap {
	struct tma_piece time;
	const struct tmr_ring *ring;
	bool lost;
};

struct machine {
	bool whole;
	unsigned int kinds;
	bool has_moves, has_timers, has_requests; /* those events were chosen */
	int64_t begin_ns;
	GPtrArray *lives, *processors;
	GArray *gaps; /* by their beginnings */
	GHashTable *disks; /* names, by device */
};

struct tma_history {
	GPtrArray *machines; /* by the host's index */
	bool has_all_calls;
	struct tma_model *model; /* finished; the stacks are its */

	/* While the trace is read */
	GArray *windows; /* they neither touch nor overlap */
	GPtrArray *meanings;
};

/* The index of the first element that ends after @time_ns */
static inline unsigned int tma_first_after(GArray *array, int64_t time_ns)
{
	size_t size = array ? g_array_get_element_size(array) : 0;
	unsigned int low = 0, high = array ? array->len : 0;

	while (low < high) {
		unsigned int middle = low + (high - low) / 2;
		const struct tma_piece *piece =
			(const void *)(array->data + middle * size);

		if (piece->end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The elements of an array that reach into a stretch of time, for tma_next() */
struct within {
	GArray *array;
	unsigned int index;
	int64_t end_ns;
};

static inline struct within tma_within(GArray *array, struct tma_piece time)
{
	return (struct within){ array, tma_first_after(array, time.begin_ns),
				time.end_ns };
}

/* NULL after the last */
static inline void *tma_next(struct within *rest)
{
	GArray *array = rest->array;
	struct tma_piece *piece;

	if (!array || rest->index >= array->len)
		return NULL;
	piece = (void *)(array->data + (size_t)rest->index++ *
					       g_array_get_element_size(array));
	return piece->begin_ns < rest->end_ns ? piece : NULL;
}

static inline struct life *tma_life_keep(struct life *life)
{
	if (life)
		life->kept = true;
	return life;
}

/* wakers.c. The event's task, if it has one, has a life. */
void tma_wakers_track(struct machine *machine, struct processor *processor,
		      const struct tma_event *event,
		      const struct meaning *meaning, GPtrArray *meanings);
struct wake tma_waker(const struct machine *machine,
		      const struct processor *processor,
		      const struct tma_event *event,
		      const struct meaning *meaning);

#endif
