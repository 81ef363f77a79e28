/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What each CPU and task of a host was doing when its trace ended, as at a crash
 * or a hang. It reads beside a search, whose knowledge of the tasks it shares.
 */
#ifndef TMA_WHY_ENDING_H
#define TMA_WHY_ENDING_H

#include "why/stall.h"

/* The strings are interned, or NULL. */
struct tma_last_task {
	int tid; /* -1 if unknown */
	char comm[TMA_COMM_SIZE];
	char state; /* ftrace's letter; R also on a CPU */
	bool held; /* up, and not merely idle */
	bool sure; /* no missing event can hide that it has run since */
	unsigned int cpu;
	int64_t since_ns;
	const char *call, *path;
	const struct tma_stack *stack; /* off a CPU; it lasts as the model */
};

struct tma_last_cpu {
	struct tma_last_task task;
	const char *handler; /* that it was in */
	const char *event; /* its last; NULL if it has none */
	int64_t event_ns;
	bool crashed;
};

struct tma_ending {
	const struct tmr_host *host; /* the one whose events end last */
	int64_t end_ns;
	char *crash; /* the first line of the oops or panic; or NULL */
	GArray *cpus; /* of struct tma_last_cpu, by number */
	GArray *tasks; /* off the CPUs, those held up first, the longest first */
	GPtrArray *hosts; /* private */
};

struct tma_ending *tma_ending_new(void);
void tma_ending_free(struct tma_ending *ending);
void tma_ending_add(struct tma_ending *ending, const struct tma_event *event);
/* Fills it in. This comes after the last event, and before tma_model_finish(). */
void tma_ending_close(struct tma_ending *ending, struct tma_model *model);

/* Finds the busy CPU that has been silent for longest, if that is long. */
bool tma_ending_silence(const struct tma_ending *ending,
			struct tma_stall *stall);

#endif
