/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a report has counted on one host.
 */
#ifndef TRACECTL_REPORT_STATS_H
#define TRACECTL_REPORT_STATS_H

#include "report/histogram.h"
#include "report/timeline.h"
#include "tasks.h"

#define WORST_WAKEUPS 10

/* An interrupt line, or a softirq vector. */
struct interrupt_stats {
	bool soft;
	int number;
	char *name;
	struct histogram times;
};

/* A handler that has been entered. */
struct handler {
	struct interrupt_stats *of; /* NULL if none has */
	int64_t since_ns; /* when it last began to run */
	int64_t spent_ns; /* before that, less the interrupts since */
};

enum task_phase {
	PHASE_UNKNOWN,
	PHASE_RUNNING,
	PHASE_PREEMPTED,
	PHASE_ASLEEP,
	PHASE_WOKEN,
};

struct task_stats {
	int tid, pid;
	char comm[TMR_COMM_SIZE];
	int64_t cpu_ns, wait_ns, sleep_ns;
	int64_t switches, syscalls;

	enum task_phase phase;
	int64_t phase_ns;
	unsigned int epoch; /* the phase holds only in its host's epoch */
	struct handler softirq; /* preempted, as under PREEMPT_RT */
};

struct cpu_stats {
	int64_t events, switches;
	int64_t busy_ns, idle_ns, irq_ns, softirq_ns;

	struct tmr_task *task; /* switched to at since_ns; or NULL */
	int64_t since_ns;
	int64_t seen_ns; /* the latest event of the stream that has switches */
	struct handler irq, softirq;
	struct timeline_row *rows[NR_TRACKS];
};

/* Where to find one case among many. */
struct incident {
	int64_t begin_ns, duration_ns;
	unsigned int cpu;
	int tid; /* -1 if unknown */
	char comm[TMR_COMM_SIZE];
};

struct syscall_stats {
	const char *name;
	int64_t calls, errors;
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
	const struct tmr_host *host;
	struct timeline *timeline; /* or NULL */
	bool begun;
	int64_t begin_ns, end_ns;
	int64_t events;
	unsigned int epoch;

	GPtrArray *cpus; /* NULL for a CPU without events */
	GArray *types; /* by the type's index */
	GHashTable *syscalls; /* by name */
	GHashTable *interrupts;
	GHashTable *losses; /* by stream */
	struct histogram wakeups;
	struct incident worst_wakeups[WORST_WAKEUPS]; /* worst first */

	GPtrArray *tasks; /* those that have ended */
	int64_t other_tasks, other_cpu_ns; /* the least busy of them */
	int64_t guessed_calls; /* paired by CPU, as their task is unknown */
	int64_t missed_switches;
};

struct host_stats *stats_new(const struct tmr_host *host,
			     struct timeline *timeline);
void stats_free(struct host_stats *stats);

/* These take the stats from host->user. */
void stats_add(const struct tmr_event *event);
void stats_end_task(struct tmr_task *task, void *unused);

/* After the last event: first this, then end the tasks, then sort them. */
void stats_stop_cpus(struct host_stats *stats);
void stats_sort_tasks(struct host_stats *stats);

#endif
