/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The function profiler. It keeps no trace: it adds to a tree of call paths,
 * whose size is fixed. Each task is at one node of the tree, and whenever a
 * hook, an interrupt or the scheduler moves it, the node that it leaves gets
 * the time since the last move.
 *
 *	profile_device.c	the device, and a profile's life
 *	profile_count.c		the moves, and their calibration
 */
#ifndef TM_PROFILE_H
#define TM_PROFILE_H

#include <linux/percpu.h>
#include <tracemark/profile.h>

#include "hooks.h"

#define PROFILE_TASK_BITS 10
#define PROFILE_TASK_WAYS 8
#define PROFILE_TASKS (PROFILE_TASK_WAYS << PROFILE_TASK_BITS)
#define PROFILE_INTERRUPT_LEVELS 3

struct profile_counts {
	u64 calls;
	u64 self[TM_MEASURES];
	u64 interrupted;
	u64 switched_out;
};

/* Only its own CPU touches it, with interrupts off, until the profile stops. */
struct profile_cpu {
	struct profile_counts *counts; /* of each node, and then of the root */
	struct perf_event *counter;
	u64 last[TM_MEASURES]; /* when the running task last moved */
	u64 pathless_calls;
	bool busy;
};

/* Only the CPU that runs the task touches it. */
struct profile_task {
	bool followed; /* else it is kept only while in a hooked function */
	u32 node;
	unsigned int level; /* of interrupts */
	u64 switched_out_at;
	struct {
		u32 node;
		u64 since;
	} interrupted[PROFILE_INTERRUPT_LEVELS];
};

struct profile {
	struct hook_set *set; /* its last hook is profile_yardstick()'s */
	bool counting;
	bool all_tasks;
	struct pid *command; /* followed from its exec; NULL counts all tasks */
	bool has_counter;
	unsigned int nr_attached; /* tracepoints */
	struct profile_cpu __percpu *cpus;
	atomic_long_t missed_calls;
	atomic_long_t missed_tasks;
	struct tm_profile_summary summary;
	/* Hash tables. A slot is claimed with cmpxchg, and 0 is free. */
	u32 nodes[TM_PROFILE_NODES]; /* (parent << 16 | function) + 1 */
	struct task_struct *owners[PROFILE_TASKS];
	struct profile_task tasks[PROFILE_TASKS];
};

static inline u32 profile_node_parent(u32 key)
{
	return (key - 1) >> 16;
}

static inline u32 profile_node_function(u32 key)
{
	return (key - 1) & 0xffff;
}

extern const struct hook_ops profile_hook_ops;

/* Hooks everything and calibrates. ENOENT: no function could be hooked. */
int profile_start(struct profile *profile);
/* Ends the counting, and leaves the hooks on. */
void profile_pause(struct profile *profile);
/* Then completes the summary. Nothing touches the profile once it has returned. */
void profile_stop(struct profile *profile);

/* Does nothing, and is the tracer's only function that can be hooked. */
void profile_yardstick(void);

int profile_device_register(void);
void profile_device_unregister(void);
/* Takes the hooks off a module that is going. */
void profile_forget(const struct module *module);

#endif /* TM_PROFILE_H */
