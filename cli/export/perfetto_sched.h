/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ftrace events from which Perfetto builds its CPU tracks and threads.
 */
#ifndef TRACECTL_EXPORT_PERFETTO_SCHED_H
#define TRACECTL_EXPORT_PERFETTO_SCHED_H

#include "model.h"

/* A CPU's latest stay, whose end is written with the next one's beginning */
struct last_stay {
	int tid; /* 0 if there is none */
	int prio;
	char state;
	char comm[TMA_COMM_SIZE];
	int64_t end_ns;
};

void sched_put_stay(GString *out, struct last_stay *last,
		    const struct tma_span *stay);
void sched_put_idle(GString *out, struct last_stay *last,
		    const struct tma_host *host, unsigned int cpu);
void sched_put_handler(GString *out, const struct tma_span *span);
void sched_put_wake(GString *out, const struct tma_event *event);
void sched_put_birth(GString *out, const struct tma_event *event);
/* Names a task, and its process if it leads one, for the whole of its life. */
void sched_put_names(GString *out, const struct tma_task *task);

#endif
