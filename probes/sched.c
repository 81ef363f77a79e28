// SPDX-License-Identifier: GPL-2.0-only
/* Written probes for the scheduler, with the fields that Trace Compass expects. */
#include <linux/binfmts.h>
#include <linux/mm_types.h>
#include <linux/sched/prio.h>
#include <trace/events/sched.h>

#include "memstall.h"
#include "written.h"

enum {
	STATE_RUNNABLE = TASK_RUNNING,
	STATE_SLEEPING = TASK_INTERRUPTIBLE,
	STATE_UNINTERRUPTIBLE = TASK_UNINTERRUPTIBLE,
	STATE_DEAD = 64,
};

static __always_inline u8 state_of(bool preempted, unsigned int state)
{
	if (preempted)
		return STATE_RUNNABLE;
	if (state <= TASK_UNINTERRUPTIBLE)
		return state;
	if (state & TASK_DEAD)
		return STATE_DEAD;
	/* What ps shows as D; an idle kernel thread is only asleep. */
	if ((state & TASK_IDLE) == TASK_UNINTERRUPTIBLE ||
	    state & (TASK_RTLOCK_WAIT | TASK_FROZEN))
		return STATE_UNINTERRUPTIBLE;
	return STATE_SLEEPING;
}

/* ftrace's letter, which tells more; a plus stands for its "R+". */
static __always_inline char letter_of(bool preempted, unsigned int state,
				      const struct task_struct *task)
{
	if (preempted)
		return '+';
	if (state <= TASK_UNINTERRUPTIBLE)
		return "RSD"[state];
	if (state & (TASK_RTLOCK_WAIT | TASK_FROZEN))
		return 'D';
	if ((state & TASK_IDLE) == TASK_IDLE)
		return 'I';
	return task_index_to_char(
		fls((state | task->exit_state) & TASK_REPORT));
}

static __always_inline s8 prio_of(const struct task_struct *task)
{
	return task->prio - MAX_RT_PRIO;
}

static __always_inline void copy_comm(char *to, const struct task_struct *task)
{
	__builtin_memcpy(to, task->comm, TASK_COMM_LEN);
}

struct context_switch {
	char prev_comm[TASK_COMM_LEN];
	pid_t prev_tid;
	s8 prev_prio;
	u8 prev_state;
	char next_comm[TASK_COMM_LEN];
	pid_t next_tid;
	s8 next_prio;
	char prev_task_state;
} __packed;

static const struct tm_field_spec context_switch_fields[] = {
	TM_TEXT(struct context_switch, prev_comm),
	TM_INT(struct context_switch, prev_tid, TM_FIELD_TASK),
	TM_INT(struct context_switch, prev_prio, 0),
	TM_INT(struct context_switch, prev_state, 0),
	TM_TEXT(struct context_switch, next_comm),
	TM_INT(struct context_switch, next_tid, TM_FIELD_TASK),
	TM_INT(struct context_switch, next_prio, 0),
	{ "prev_task_state", TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, 1 },
};

static __always_inline void fill_context_switch(struct context_switch *to,
						TM_SCHED_SWITCH_PROTO)
{
	copy_comm(to->prev_comm, prev);
	to->prev_tid = prev->pid;
	to->prev_prio = prio_of(prev);
	to->prev_state = state_of(preempted, TM_SCHED_SWITCH_STATE);
	to->prev_task_state = letter_of(preempted, TM_SCHED_SWITCH_STATE, prev);
	copy_comm(to->next_comm, next);
	to->next_tid = next->pid;
	to->next_prio = prio_of(next);
}

TM_FIXED_PROBE(context_switch, TP_PROTO(TM_SCHED_SWITCH_PROTO),
	       TP_ARGS(TM_SCHED_SWITCH_ARGS));

/* The first fields of most events */
struct task {
	char comm[TASK_COMM_LEN];
	pid_t tid;
	s8 prio;
} __packed;

#define TASK_FIELDS                                                          \
	TM_TEXT(struct task, comm), TM_INT(struct task, tid, TM_FIELD_TASK), \
		TM_INT(struct task, prio, 0)

static const struct tm_field_spec task_fields[] = { TASK_FIELDS };

static __always_inline void fill_task(struct task *to, struct task_struct *task)
{
	copy_comm(to->comm, task);
	to->tid = task->pid;
	to->prio = prio_of(task);
}

TM_FIXED_PROBE(task, TP_PROTO(struct task_struct *task), TP_ARGS(task));

#define exit_fields task_fields

static void probe_exit(void *event, TM_SCHED_EXIT_PROTO)
{
	probe_task(event, task);
}

struct wakeup {
	struct task task;
	u16 target_cpu;
} __packed;

static const struct tm_field_spec wakeup_fields[] = {
	TASK_FIELDS,
	TM_INT(struct wakeup, target_cpu, 0),
};

static __always_inline void fill_wakeup(struct wakeup *to,
					struct task_struct *task)
{
	fill_task(&to->task, task);
	to->target_cpu = task_cpu(task);
}

TM_FIXED_PROBE(wakeup, TP_PROTO(struct task_struct *task), TP_ARGS(task));

/*
 * Nothing else in a trace tells a task's own wake-up from that of a timer which
 * interrupted it, or says what kind of sleep has ended.
 */
struct waking {
	struct wakeup wakeup;
	u8 in_irq;
	u8 in_iowait;
	u8 in_memstall;
} __packed;

static const struct tm_field_spec waking_fields[] = {
	TASK_FIELDS,
	TM_INT(struct wakeup, target_cpu, 0),
	TM_INT(struct waking, in_irq, 0),
	TM_INT(struct waking, in_iowait, 0),
	TM_INT(struct waking, in_memstall, 0),
};

static __always_inline void fill_waking(struct waking *to,
					struct task_struct *task)
{
	fill_wakeup(&to->wakeup, task);
	to->in_irq = interrupt_context_level();
	to->in_iowait = task->in_iowait;
	to->in_memstall = tm_in_memstall(task);
}

TM_FIXED_PROBE(waking, TP_PROTO(struct task_struct *task), TP_ARGS(task));

struct migration {
	struct task task;
	u16 orig_cpu;
	u16 dest_cpu;
} __packed;

static const struct tm_field_spec migration_fields[] = {
	TASK_FIELDS,
	TM_INT(struct migration, orig_cpu, 0),
	TM_INT(struct migration, dest_cpu, 0),
};

static __always_inline void fill_migration(struct migration *to,
					   struct task_struct *task, int cpu)
{
	fill_task(&to->task, task);
	to->orig_cpu = task_cpu(task);
	to->dest_cpu = cpu;
}

TM_FIXED_PROBE(migration, TP_PROTO(struct task_struct *task, int cpu),
	       TP_ARGS(task, cpu));

struct boost {
	char comm[TASK_COMM_LEN];
	pid_t tid;
	s8 oldprio;
	s8 newprio;
} __packed;

static const struct tm_field_spec boost_fields[] = {
	TM_TEXT(struct boost, comm),
	TM_INT(struct boost, tid, TM_FIELD_TASK),
	TM_INT(struct boost, oldprio, 0),
	TM_INT(struct boost, newprio, 0),
};

static __always_inline void fill_boost(struct boost *to,
				       struct task_struct *task,
				       struct task_struct *donor)
{
	int prio = task->normal_prio;

	if (donor && donor->prio < prio)
		prio = donor->prio;
	copy_comm(to->comm, task);
	to->tid = task->pid;
	to->oldprio = prio_of(task);
	to->newprio = prio - MAX_RT_PRIO;
}

TM_FIXED_PROBE(boost,
	       TP_PROTO(struct task_struct *task, struct task_struct *donor),
	       TP_ARGS(task, donor));

struct fork {
	char parent_comm[TASK_COMM_LEN];
	pid_t parent_tid;
	pid_t parent_pid;
	char child_comm[TASK_COMM_LEN];
	pid_t child_tid;
	pid_t child_pid;
	pid_t child_vtid; /* in its own pid namespace */
} __packed;

static const struct tm_field_spec fork_fields[] = {
	TM_TEXT(struct fork, parent_comm),
	TM_INT(struct fork, parent_tid, TM_FIELD_TASK),
	TM_INT(struct fork, parent_pid, 0),
	TM_TEXT(struct fork, child_comm),
	TM_INT(struct fork, child_tid, TM_FIELD_TASK),
	TM_INT(struct fork, child_pid, 0),
	TM_INT(struct fork, child_vtid, 0),
};

static __always_inline void fill_fork(struct fork *to,
				      struct task_struct *parent,
				      struct task_struct *child)
{
	const struct pid *pid = child->thread_pid;

	copy_comm(to->parent_comm, parent);
	to->parent_tid = parent->pid;
	to->parent_pid = parent->tgid;
	copy_comm(to->child_comm, child);
	to->child_tid = child->pid;
	to->child_pid = child->tgid;
	to->child_vtid = pid->numbers[pid->level].nr;
}

TM_FIXED_PROBE(fork,
	       TP_PROTO(struct task_struct *parent, struct task_struct *child),
	       TP_ARGS(parent, child));

struct exec {
	pid_t tid;
	pid_t old_tid;
	char filename[];
} __packed;

static const struct tm_field_spec exec_fields[] = {
	TM_INT(struct exec, tid, TM_FIELD_TASK),
	TM_INT(struct exec, old_tid, TM_FIELD_TASK),
	TM_STRING(filename),
};

static void probe_exec(void *event, struct task_struct *task, pid_t old_tid,
		       struct linux_binprm *binary)
{
	unsigned int size = strlen(binary->filename) + 1;
	struct tm_slot slot;
	struct exec *to;

	tm_probe_begin();
	to = tm_begin(event, sizeof(*to) + size, &slot);
	if (to) {
		to->tid = task->pid;
		to->old_tid = old_tid;
		tm_fill_string(to->filename, binary->filename, size);
		tm_end(event, &slot);
	}
	tm_probe_end();
}

/* It is not for Trace Compass, and has the kernel's fields. But it is busy. */
struct runtime {
	char comm[TASK_COMM_LEN];
	pid_t pid;
	u64 runtime;
} __packed;

#define RUNTIME_FIELDS                                      \
	TM_TEXT(struct runtime, comm),                      \
		TM_INT(struct runtime, pid, TM_FIELD_TASK), \
		TM_INT(struct runtime, runtime, 0)

static const struct tm_field_spec runtime_fields[] = { RUNTIME_FIELDS };

static __always_inline void fill_runtime(struct runtime *to,
					 struct task_struct *task, u64 runtime)
{
	copy_comm(to->comm, task);
	to->pid = task->pid;
	to->runtime = runtime;
}

TM_FIXED_PROBE(runtime, TP_PROTO(struct task_struct *task, u64 runtime),
	       TP_ARGS(task, runtime));

/* The same, on kernels that also tell the virtual time */
struct vruntime {
	struct runtime real;
	u64 vruntime;
} __packed;

static const struct tm_field_spec vruntime_fields[] = {
	RUNTIME_FIELDS,
	TM_INT(struct vruntime, vruntime, 0),
};

static __always_inline void fill_vruntime(struct vruntime *to,
					  struct task_struct *task, u64 runtime,
					  u64 vruntime)
{
	fill_runtime(&to->real, task, runtime);
	to->vruntime = vruntime;
}

TM_FIXED_PROBE(vruntime,
	       TP_PROTO(struct task_struct *task, u64 runtime, u64 vruntime),
	       TP_ARGS(task, runtime, vruntime));

static LIST_HEAD(events);

#define ADD(tracepoint, kind) TM_ADD_WRITTEN(&events, sched, tracepoint, kind)

static int __init sched_probe_init(void)
{
	int err = ADD(sched_switch, context_switch);

	err = err ?: ADD(sched_waking, waking);
	err = err ?: ADD(sched_wakeup, wakeup);
	err = err ?: ADD(sched_wakeup_new, wakeup);
	err = err ?: ADD(sched_migrate_task, migration);
	err = err ?: ADD(sched_pi_setprio, boost);
	err = err ?: ADD(sched_process_fork, fork);
	err = err ?: ADD(sched_process_exec, exec);
	err = err ?: ADD(sched_process_exit, exit);
	err = err ?: ADD(sched_process_free, task);
	if (TM_FITS(sched_stat_runtime, vruntime))
		err = err ?: ADD(sched_stat_runtime, vruntime);
	else
		err = err ?: ADD(sched_stat_runtime, runtime);
	if (err)
		tm_tracepoint_remove_all(&events);
	return err;
}
module_init(sched_probe_init);

static void __exit sched_probe_exit(void)
{
	tm_tracepoint_remove_all(&events);
}
module_exit(sched_probe_exit);

MODULE_DESCRIPTION("Tracemark probes for the scheduler");
MODULE_LICENSE("GPL");
