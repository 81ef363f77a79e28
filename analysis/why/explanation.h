/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Why a stall took as long as it did.
 *
 *	history = tma_history_read(reader, stalls, count, error);
 *	explanation = tma_explain(history, &stalls[0]);
 *
 * A sleep is explained by what its waker did in the same time, and a wait for a
 * CPU by what had that CPU. That gives a tree of steps, whose leaves divide the
 * stall's time among them, each moment to one cause. Where the events do not
 * show what happened, the leaf says that, and why.
 */
#ifndef TMA_WHY_EXPLANATION_H
#define TMA_WHY_EXPLANATION_H

#include "why/stall.h"

/* What a step has to do with the one above it */
enum tma_link {
	TMA_LINK_SELF, /* it is the same task */
	TMA_LINK_WAKER,
	TMA_LINK_SENDER, /* of the packet that woke that one */
	TMA_LINK_PARENT,
	TMA_LINK_HOLDER, /* of the CPU for which that one waited */
};

enum tma_state {
	/* What a task did */
	TMA_STATE_MIXED, /* only the first step: see those below it */
	TMA_STATE_SLEEPING,
	TMA_STATE_BLOCKED, /* uninterruptibly */
	TMA_STATE_STOPPED,
	TMA_STATE_RUNNABLE,
	TMA_STATE_RUNNING,
	TMA_STATE_RECLAIMING,
	TMA_STATE_INTERRUPTED, /* by the handler in "source" */
	TMA_STATE_UNBORN,
	/* What kept it from a CPU that was idle */
	TMA_STATE_THROTTLED,
	TMA_STATE_IDLE_CPU, /* that, or the CPU was slow to wake */
	/* What woke it, if no task did */
	TMA_STATE_DISK,
	TMA_STATE_PACKET,
	TMA_STATE_TIMER,
	TMA_STATE_INTERRUPT,

	TMA_STATE_UNKNOWN,
	TMA_NR_STATES,
};

enum tma_cause {
	TMA_CAUSE_DISK,
	TMA_CAUSE_IO, /* by the kernel's word, with no sign of the device */
	TMA_CAUSE_NETWORK,
	TMA_CAUSE_TIMER,
	TMA_CAUSE_DEVICE, /* any other interrupt ended the sleep */
	TMA_CAUSE_MEMORY,
	TMA_CAUSE_CPU, /* another task had it */
	TMA_CAUSE_HANDLERS, /* interrupts or softirqs had the CPU */
	TMA_CAUSE_THROTTLED,
	TMA_CAUSE_IDLE_CPU,
	TMA_CAUSE_RUNNING,
	TMA_CAUSE_UNKNOWN,
	TMA_NR_CAUSES,
};

/* What the trace lacks */
enum tma_lack {
	TMA_LACKS_NOTHING,
	TMA_LACKS_SWITCHES,
	TMA_LACKS_WAKINGS,
	TMA_LACKS_OTHER_TASKS, /* the session followed only some */
	TMA_LACKS_LOST,
	TMA_LACKS_OVERWRITTEN,
	TMA_LACKS_START, /* that time is before the trace */
	TMA_LACKS_END, /* nothing had woken the task by then */
	TMA_LACKS_FILTERED, /* events are missing with no loss */
	TMA_LACKS_DEPTH, /* the chain is longer than is followed */
	/* With these the cause is known, but not all about it. */
	TMA_LACKS_CALLS,
	TMA_LACKS_HANDLERS,
	TMA_LACKS_REQUESTS,
	TMA_LACKS_TIMERS,
	TMA_LACKS_IRQ_LEVEL, /* of wake-ups, in a trace of release 1.0 */
	TMA_NR_LACKS,
};

struct tma_piece {
	int64_t begin_ns, end_ns;
};

/*
 * Like stretches of time under one step are one step, which has the details of
 * the longest. The strings are interned, or NULL.
 */
struct tma_step {
	enum tma_link link;
	enum tma_state state;
	int tid; /* -1 if it is no task, or an unknown one */
	char comm[TMA_COMM_SIZE];
	int prio; /* as in sched_switch */
	unsigned int cpu;
	const char *call, *path;
	const char *source; /* a handler's name, a disk's or a cgroup's */
	const char *request; /* as "4 KiB write" */
	bool soft; /* the handler is a softirq */
	bool io, memory; /* what the kernel says that the sleep was for */
	bool fault; /* it slept in no system call, so in a page fault */
	bool inverts; /* it had the CPU, and is less urgent than the first step */
	enum tma_lack lack;
	const struct tma_stack *stack; /* where it left the CPU; or NULL */

	int64_t begin_ns, duration_ns, longest_ns;
	unsigned int count;
	GArray *pieces; /* the first few stretches; the last covers the rest */
	GPtrArray *steps; /* below it, the longest first */
};

/* One task's, disk's or handler's part in a cause */
struct tma_culprit {
	int tid; /* or -1 */
	char comm[TMA_COMM_SIZE];
	const char *source;
	int64_t ns;
};

struct tma_share {
	enum tma_cause cause;
	int64_t ns;
	GArray *culprits; /* the greatest first */
};

struct tma_explanation {
	struct tma_stall stall;
	struct tma_step *first;
	struct tma_share shares[TMA_NR_CAUSES]; /* the greatest first */
	int64_t lacking_ns[TMA_NR_LACKS]; /* how much time each bears on */
};

struct tma_history;

/*
 * Reads, from the start, what bears on @stalls. Memory grows with the events
 * during them. After damage it sets @error, and has what came before. Free it
 * before the reader is closed.
 */
struct tma_history *tma_history_read(struct tmr_reader *reader,
				     const struct tma_stall *stalls,
				     unsigned int count,
				     struct tm_error *error);
void tma_history_free(struct tma_history *history);

/* It lasts no longer than the history. */
struct tma_explanation *tma_explain(const struct tma_history *history,
				    const struct tma_stall *stall);
void tma_explanation_free(struct tma_explanation *explanation);

#endif
