/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the model keeps of each host, CPU and task, and which file tracks what.
 * Internal to analysis/.
 */
#ifndef TMA_STATE_H
#define TMA_STATE_H

#include "model.h"

#define RUNNABLE_STATES "R+"
#define DEAD_STATES "XZ"

/* A gap in a ring hides only the kinds of event that the ring records. */
enum aspect {
	ASPECT_SWITCHES,
	ASPECT_WAKES,
	ASPECT_CALLS,
	ASPECT_FUNCTIONS,
	ASPECT_HANDLERS,
	ASPECT_MARKERS,
	NR_ASPECTS,
};

/* What a call's span points to. The strings are GRefStrings. */
struct subjects {
	char *paths[2];
	char *folders[2]; /* against which those count, for a second try */
	char *peer, *opened;
	struct tma_command *command;
};

struct call {
	struct subjects subjects; /* until the next call */
	struct tma_span span; /* its type is NULL outside a call */
	bool renames; /* if it succeeds */
	char comm[TMA_COMM_SIZE]; /* to this; "" if the call does not tell */
};

struct handler {
	struct tma_span span; /* its type is NULL outside a handler */
	int64_t since_ns; /* up to here its time is in own_ns */
};

struct task {
	struct tma_task public;
	int64_t named_ns; /* the host's time when comm was learnt */
	bool renamed; /* since then */
	bool has_run;
	/* What it was before a seek's gap; it still is if it has that name */
	char former_comm[TMA_COMM_SIZE];
	int former_pid;
	struct cpu *cpu; /* that it is known to be on */

	/* What it has been doing since span.begin_ns, unless that is 0 */
	struct tma_span span;
	const struct tma_stack *blocked_at; /* for its next switch; or NULL */
	int64_t blocked_ns;
	bool woken_early; /* before it had left its CPU */
	int64_t told_ns; /* the end of its latest span for the observer */

	struct call call;
	GArray *frames;
	GQueue marked; /* the spans that it has begun */
	struct handler softirq; /* preempted, as under PREEMPT_RT */
};

/* What a CPU's next switch tells of the task that runs until then */
struct foresight {
	bool valid;
	int tid, prio;
	char comm[TMA_COMM_SIZE];
	int64_t time_ns;
	int64_t naming_ns; /* the last event before it that renames the task */
	int exec_tid; /* called execve on the way; or 0 */
	bool calls_exec;
	bool traced;
};

struct cpu {
	unsigned int number;
	struct task *idle;
	struct task *current; /* NULL while unknown */
	/* Of the ring that has its switches; NULL if none has */
	const struct tmr_ring *ring;
	int64_t switch_ns; /* the latest switch */
	bool paused; /* it has had no event since the session was restarted */
	struct foresight next;
	unsigned int unforeseen; /* events until it is worth looking again */
	struct task *outsider; /* named by the latest tracemark:running */
	bool introduced; /* and no event has followed that one yet */
	int64_t blind_ns[NR_ASPECTS]; /* when its latest gap ends */

	struct call call; /* of the unknown task that is on it */
	struct handler irq, softirq;
};

struct host {
	struct tma_host public;
	struct tmr_reader *reader;
	const struct tma_observer *observer;
	const char *session;
	int64_t session_ns; /* its first event; or 0 */
	bool past_seek; /* all that a seek has skipped lies behind */

	GPtrArray *cpus;
	GHashTable *tasks; /* by tid */
	struct task *dying;
	GPtrArray *in_exec; /* tasks */
	bool stray_calls; /* an entry could not be given to a task */
	bool stray_exec; /* an execve's entry has found no exit */
	GHashTable *handlers;
	struct stacks *stacks; /* NULL until an event has one */
	/* Interned paths by id, which is not used twice in a boot; or NULL */
	GHashTable *cgroups;
	struct fd_tables *fds;
	GPtrArray *shapes; /* by the type's index */
	struct disks *disks; /* NULL until one is heard of */
	struct marked *marked; /* NULL until a marker begins or ends a span */

	GHashTable *gaps; /* by ring */
	/* Its current file has had a state dump */
	const struct tmr_ring *dumping;
	bool gaps_due; /* some have begun since the latest event */
	int64_t blind_ns[NR_ASPECTS]; /* when the latest gap on any CPU ends */
	/* The same for what is amiss with no gap */
	int64_t doubt_ns[NR_ASPECTS];
};

static inline struct task *task_of(const struct tma_task *task)
{
	return (struct task *)task;
}

static inline struct host *host_of(const struct task *task)
{
	return (struct host *)task->public.host;
}

static inline void host_tell(const struct host *host,
			     const struct tma_span *span)
{
	if (host->observer->span)
		host->observer->span(span, host->observer->data);
}

/* Whether every CPU has recorded all of @aspect from @since_ns up to now */
static inline bool host_saw(const struct host *host, enum aspect aspect,
			    int64_t since_ns)
{
	return since_ns >= host->blind_ns[aspect] &&
	       since_ns >= host->doubt_ns[aspect];
}

/* The same for one task, which needs only its own CPU if it never left that */
static inline bool task_saw(const struct task *task, enum aspect aspect,
			    int64_t since_ns)
{
	return host_saw(host_of(task), aspect, since_ns) ||
	       (task->cpu && task->public.traced &&
		task->span.begin_ns <= since_ns &&
		task->cpu->blind_ns[aspect] <= since_ns);
}

/* Whether an execve could give @thread that tid, which is then its leader's */
static inline bool tma_task_may_become(const struct task *thread, int tid)
{
	return !thread->public.pid || thread->public.pid == tid;
}

/* Whether it says that a task has left the cgroups that are followed */
static inline bool event_is_leave(const struct tmr_event *event)
{
	return !g_strcmp0(event->type->name, "tracemark:left");
}

/* tasks.c: who is who */
struct task *tma_task_new(struct host *host, int tid);
struct task *tma_task_find(struct host *host, int tid);
struct task *tma_task_get(struct host *host, struct cpu *cpu, int64_t tid);
struct task *tma_task_named(struct host *host, struct cpu *cpu,
			    const struct tmr_event *event, enum tmr_key tid,
			    enum tmr_key comm);
void tma_comm_copy(char *to, const char *comm);
void tma_comm_of_path(char *to, const char *path);
void tma_task_set_comm(struct task *task, const char *comm);
void tma_task_set_pid(struct task *task, int64_t pid);
struct task *tma_tasks_dumped(struct host *host, struct cpu *cpu,
			      const struct tmr_event *event);
void tma_tasks_pass_seek(struct host *host);
void tma_tasks_rename(struct host *host, struct cpu *cpu,
		      struct tma_event *event);

/* lives.c: births, deaths and execve */
void tma_task_end(struct task *task, int64_t time_ns);
void tma_task_take_over(struct task *thread, struct task *leader,
			int64_t time_ns);
void tma_life_fork(struct host *host, struct cpu *cpu, struct tma_event *event);
void tma_life_exec(struct host *host, struct cpu *cpu, struct tma_event *event);
void tma_life_return(struct host *host, const struct tma_event *event);

/* cpus.c: who is on each CPU */
struct cpu *tma_cpu_get(struct host *host, unsigned int number);
void tma_cpu_foresee(struct host *host, struct cpu *cpu, int64_t from_ns);
void tma_cpu_attribute(struct host *host, struct cpu *cpu,
		       struct tma_event *event);
void tma_cpu_switch(struct host *host, struct cpu *cpu,
		    struct tma_event *event);
void tma_cpu_lose_track(struct cpu *cpu, int64_t time_ns);
const char *tma_cpu_comm(const struct cpu *cpu, const struct task *task,
			 int64_t time_ns);

/* phases.c: running, sleeping and waiting */
void tma_phase_born(struct task *task, struct cpu *cpu, int64_t time_ns);
void tma_phase_run(struct task *task, struct cpu *cpu, int64_t time_ns,
		   int prio, bool seen);
void tma_phase_leave(struct task *task, struct cpu *cpu, int64_t time_ns,
		     char state);
void tma_phase_wake(struct cpu *cpu, const struct tma_event *event);
void tma_phase_break(struct task *task, int64_t time_ns);

/* calls.c: system calls */
bool tma_call_renames(const struct tmr_event *event);
bool tma_call_is_exec(const struct tmr_event_type *type);
void tma_call_enter(struct host *host, struct cpu *cpu,
		    struct tma_event *event);
void tma_call_exit(struct host *host, struct cpu *cpu, struct tma_event *event,
		   struct tma_span *span);
void tma_call_move(struct call *from, struct task *to);
void tma_call_abandon(struct call *call);
void tma_call_finish(struct task *task, int64_t time_ns);

/* containers.c: cgroups and pid namespaces */
struct tma_task *tma_containers_note(struct host *host, struct cpu *cpu,
				     const struct tmr_event *raw);
void tma_containers_track(struct host *host, struct tma_event *event);

/* subjects.c: the files, peers and commands of system calls */
const struct tma_shape *tma_shape_of(struct host *host,
				     const struct tmr_event_type *type);
void tma_subjects_enter(struct host *host, struct call *call,
			struct tma_event *event);
void tma_subjects_exit(struct subjects *subjects, struct tma_event *event,
		       struct tma_span *span);
void tma_subjects_clear(struct subjects *subjects);

/* disks.c: block requests */
void tma_disks_track(struct host *host, struct tma_event *event);
void tma_disks_dumped(struct host *host, const struct tmr_event *event);
void tma_disks_free(struct disks *disks);

/* functions.c: each task's stack of traced functions */
void tma_function_track(struct tma_event *event);

/* marked.c: the spans between markers */
void tma_marked_track(struct host *host, struct tma_event *event);
void tma_marked_end_task(struct task *task, int64_t time_ns);
void tma_marked_end_session(struct host *host);
void tma_marked_free(struct marked *marked);

/* handlers.c: interrupts */
GHashTable *tma_handlers_new(void);
void tma_handler_enter(struct host *host, struct cpu *cpu,
		       const struct tmr_event *event);
void tma_handler_exit(struct host *host, struct cpu *cpu,
		      const struct tmr_event *event, struct tma_task *task);
void tma_handler_switch(struct cpu *cpu, struct task *prev, struct task *next,
			int64_t time_ns);

/* stacks.c: where tasks are */
void tma_stack_block(struct host *host, const struct tma_event *event);
void tma_stacks_free(struct stacks *stacks);

/* gaps.c: what is missing */
void tma_gap_note(struct host *host, const struct tmr_event *event);
void tma_gap_dump(struct host *host, const struct tmr_event *event);
void tma_gaps_apply(struct host *host);

#endif
