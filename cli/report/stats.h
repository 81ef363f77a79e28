/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a report has counted on one host.
 */
#ifndef TRACECTL_REPORT_STATS_H
#define TRACECTL_REPORT_STATS_H

#include "model.h"
#include "report/histogram.h"
#include "report/hot.h"
#include "report/io.h"

#define WORST_WAKEUPS 10

struct interrupt_stats {
	const struct tma_handler *handler;
	struct histogram times;
};

struct task_stats {
	int tid, pid, inner_tid;
	char comm[TMA_COMM_SIZE];
	const char *cgroup; /* or NULL */
	int64_t phase_ns[TMA_UNKNOWN + 1]; /* by the kind of span */
	int64_t user_ns, kernel_ns; /* by its samples */
	bool has_phases;
	int64_t switches, syscalls;
};

struct cpu_stats {
	int64_t events, switches;
	int64_t busy_ns, idle_ns, irq_ns, softirq_ns;
};

/* Where to find one case among many. */
struct incident {
	int64_t begin_ns, duration_ns;
	unsigned int cpu;
	int tid; /* -1 if unknown */
	char comm[TMA_COMM_SIZE];
};

struct syscall_stats {
	const char *name;
	int64_t calls; /* that are sure to be different ones */
	int64_t returns, errors, unfinished;
	struct histogram times;
	struct incident slowest;
};

struct type_stats {
	const struct tmr_event_type *type;
	int64_t count;
	struct syscall_stats *syscall;
};

struct loss_stats {
	const char *stream;
	unsigned int cpu;
	int64_t events, packets;
};

struct host_stats {
	const struct tma_host *host;
	/* The caller's to set: what is selected of it */
	int64_t begin_ns, end_ns;
	bool all_tasks;

	int64_t events;
	GPtrArray *cpus; /* NULL for a CPU without events */
	GArray *types; /* by the type's index */
	GHashTable *syscalls; /* by name */
	GPtrArray *interrupts;
	GHashTable *spans; /* see spans.h */
	GHashTable *losses; /* by stream */
	struct hot *hot;
	struct io_stats *io;
	struct histogram wakeups;
	struct incident worst_wakeups[WORST_WAKEUPS]; /* worst first */

	GPtrArray *tasks; /* those that have ended */
	int64_t other_tasks, other_cpu_ns; /* the least busy of them */
	char *crash; /* the first line of the latest oops or panic; or NULL */
	int64_t calls_by_cpu; /* paired so, as their task is unknown */
};

struct host_stats *stats_new(const struct tma_host *host);
void stats_free(void *stats);

/* These take the stats from host->user. */
void stats_add_event(const struct tma_event *event);
void stats_add_span(const struct tma_span *span);
void stats_end_task(struct tma_task *task);

/* After the tasks have ended */
void stats_sort_tasks(struct host_stats *stats);

#endif
