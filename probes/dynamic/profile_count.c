// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moves tasks through the profile's tree, and counts.
 *
 * Each move reads the clock as it begins and again as it ends, so that our own
 * work, which varies, is in no node. What is left is the kernel's way into and
 * out of a hook. That is constant, and is measured on an empty function.
 */
#include <linux/hash.h>
#include <linux/interrupt.h>
#include <linux/sched/clock.h>
#include <trace/events/irq.h>
#include <trace/events/sched.h>
#include <asm/trace/irq_vectors.h>
#include <tracemark/internal/counter.h>
#include <tracemark/internal/tracepoint.h>

#include "profile.h"

#define MAX_NODE_PROBES 32
#define CALIBRATION_ROUNDS 32

struct move {
	struct profile *profile;
	struct profile_cpu *cpu;
	unsigned long irq_flags;
	u64 now[TM_MEASURES];
};

static __always_inline u64 read_counter(struct perf_event *counter)
{
	if (!counter)
		return 0;
	tm_counter_update(counter);
	return local64_read(&counter->count);
}

/* Fails in a hook on a function that a move has called. Not for NMIs. */
static __always_inline bool begin_move(struct move *move,
				       struct profile *profile)
{
	struct profile_cpu *cpu;

	raw_local_irq_save(move->irq_flags);
	cpu = raw_cpu_ptr(profile->cpus);
	if (unlikely(cpu->busy || !READ_ONCE(profile->counting))) {
		raw_local_irq_restore(move->irq_flags);
		return false;
	}
	cpu->busy = true;
	barrier();
	move->now[TM_MEASURE_TIME] = sched_clock();
	move->now[TM_MEASURE_COUNTER] = read_counter(cpu->counter);
	move->profile = profile;
	move->cpu = cpu;
	return true;
}

static __always_inline void end_move(const struct move *move)
{
	struct profile_cpu *cpu = move->cpu;

	cpu->last[TM_MEASURE_COUNTER] = read_counter(cpu->counter);
	cpu->last[TM_MEASURE_TIME] = sched_clock();
	barrier();
	cpu->busy = false;
	raw_local_irq_restore(move->irq_flags);
}

static __always_inline void charge(const struct move *move, u32 node)
{
	struct profile_cpu *cpu = move->cpu;
	unsigned int i;

	if (unlikely(!cpu->counts))
		return;
	for (i = 0; i < TM_MEASURES; i++)
		cpu->counts[node].self[i] += move->now[i] - cpu->last[i];
}

/* A CPU that came later has no counts, and one that was offline no counter. */
static bool can_count(const struct move *move)
{
	const struct perf_event *counter = move->cpu->counter;

	return move->cpu->counts &&
	       (!move->profile->has_counter ||
		(counter && counter->state == PERF_EVENT_STATE_ACTIVE));
}

/* The tables */

static struct task_struct **bucket_of(struct profile *profile,
				      const struct task_struct *task)
{
	return &profile->owners[hash_ptr(task, PROFILE_TASK_BITS) *
				PROFILE_TASK_WAYS];
}

static struct profile_task *find_task(struct profile *profile,
				      const struct task_struct *task)
{
	struct task_struct **bucket = bucket_of(profile, task);
	unsigned int way;

	for (way = 0; way < PROFILE_TASK_WAYS; way++)
		if (READ_ONCE(bucket[way]) == task)
			return &profile->tasks[bucket + way - profile->owners];
	return NULL;
}

static struct profile_task *claim_task(struct profile *profile,
				       struct task_struct *task)
{
	struct task_struct **bucket = bucket_of(profile, task);
	struct profile_task *state;
	unsigned int way;

	for (way = 0; way < PROFILE_TASK_WAYS; way++) {
		if (READ_ONCE(bucket[way]) || cmpxchg(&bucket[way], NULL, task))
			continue;
		state = &profile->tasks[bucket + way - profile->owners];
		state->followed = false;
		state->node = TM_PROFILE_ROOT;
		state->level = 0;
		return state;
	}
	return NULL;
}

static void vacate_task(struct profile *profile, struct profile_task *state)
{
	/* Pairs with the cmpxchg in claim_task(). */
	smp_store_release(&profile->owners[state - profile->tasks], NULL);
}

/* Adds the node if it is new. Returns the root if there is no room. */
static u32 find_node(struct profile *profile, u32 parent, u32 function)
{
	u32 key = (parent << 16 | function) + 1;
	u32 node = hash_32(key, ilog2(TM_PROFILE_NODES));
	unsigned int i;

	for (i = 1; i <= MAX_NODE_PROBES; i++) {
		u32 found = READ_ONCE(profile->nodes[node]);

		if (!found)
			found = cmpxchg(&profile->nodes[node], 0, key) ?: key;
		if (found == key)
			return node;
		node = (node + i) % TM_PROFILE_NODES;
	}
	return TM_PROFILE_ROOT;
}

static void follow(struct profile *profile, struct task_struct *task)
{
	struct profile_task *state;
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	state = find_task(profile, task) ?: claim_task(profile, task);
	if (state)
		state->followed = true;
	else
		atomic_long_inc(&profile->missed_tasks);
	local_irq_restore(irq_flags);
}

/* Calls */

static bool descend(const struct move *move, u32 function, u32 *parent)
{
	struct profile *profile = move->profile;
	struct profile_task *state = find_task(profile, current);
	u32 node;

	if (!state && !READ_ONCE(profile->all_tasks))
		return false;
	if (!state && can_count(move))
		state = claim_task(profile, current);
	if (!state || !can_count(move)) {
		atomic_long_inc(&profile->missed_calls);
		return false;
	}

	charge(move, state->node);
	node = find_node(profile, state->node, function);
	if (unlikely(node == TM_PROFILE_ROOT)) {
		node = find_node(profile, TM_PROFILE_ROOT, function);
		move->cpu->pathless_calls++;
	}
	move->cpu->counts[node].calls++;
	*parent = state->node;
	state->node = node;
	return true;
}

static bool enter(const struct hook *hook, unsigned long caller, u32 *parent)
{
	struct profile *profile = hook->user;
	struct move move;
	bool counted;

	if (unlikely(in_nmi())) {
		if (READ_ONCE(profile->all_tasks) ||
		    find_task(profile, current))
			atomic_long_inc(&profile->missed_calls);
		return false;
	}
	if (!begin_move(&move, profile))
		return false;
	counted = descend(&move, hook->index, parent);
	end_move(&move);
	return counted;
}

static void leave(const struct hook *hook, unsigned long result, u32 parent)
{
	struct profile_task *state;
	struct move move;

	if (!begin_move(&move, hook->user))
		return;
	state = find_task(move.profile, current);
	if (likely(state)) {
		charge(&move, state->node);
		state->node = parent;
		if (parent == TM_PROFILE_ROOT && !state->level &&
		    !state->followed)
			vacate_task(move.profile, state);
	}
	end_move(&move);
}

const struct hook_ops profile_hook_ops = { .enter = enter, .leave = leave };

/* Interrupts and the scheduler */

static void enter_interrupt(void *profile)
{
	struct profile_task *state;
	struct move move;

	if (!begin_move(&move, profile))
		return;
	state = find_task(profile, current);
	if (state && state->level++ < PROFILE_INTERRUPT_LEVELS) {
		charge(&move, state->node);
		state->interrupted[state->level - 1].node = state->node;
		state->interrupted[state->level - 1].since = local_clock();
		state->node = TM_PROFILE_ROOT;
	}
	end_move(&move);
}

static u64 time_since(u64 then)
{
	return max_t(s64, local_clock() - then, 0);
}

static void leave_interrupt(void *profile)
{
	struct profile_task *state;
	struct move move;

	if (!begin_move(&move, profile))
		return;
	state = find_task(profile, current);
	if (state && state->level &&
	    --state->level < PROFILE_INTERRUPT_LEVELS) {
		state->node = state->interrupted[state->level].node;
		if (move.cpu->counts)
			move.cpu->counts[state->node].interrupted += time_since(
				state->interrupted[state->level].since);
	}
	end_move(&move);
}

static void on_irq_entry(void *profile, int irq, struct irqaction *action)
{
	enter_interrupt(profile);
}

static void on_irq_exit(void *profile, int irq, struct irqaction *action,
			int result)
{
	leave_interrupt(profile);
}

static void on_softirq_entry(void *profile, unsigned int number)
{
	enter_interrupt(profile);
}

static void on_softirq_exit(void *profile, unsigned int number)
{
	leave_interrupt(profile);
}

static void on_vector_entry(void *profile, int vector)
{
	enter_interrupt(profile);
}

static void on_vector_exit(void *profile, int vector)
{
	leave_interrupt(profile);
}

static void on_switch(void *profile, TM_SCHED_SWITCH_PROTO)
{
	struct profile_task *state;
	struct move move;

	if (!begin_move(&move, profile))
		return;
	state = find_task(profile, prev);
	if (state) {
		charge(&move, state->node);
		state->switched_out_at = local_clock();
		if (tm_task_state(prev) == TASK_DEAD)
			vacate_task(profile, state);
	}
	state = find_task(profile, next);
	if (state && move.cpu->counts)
		move.cpu->counts[state->node].switched_out +=
			time_since(state->switched_out_at);
	end_move(&move);
}

static void on_fork(void *data, struct task_struct *parent,
		    struct task_struct *child)
{
	struct profile *profile = data;
	const struct profile_task *state = find_task(profile, parent);

	if (state && state->followed)
		follow(profile, child);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	struct profile *profile = data;

	if (task_tgid(task) == profile->command && READ_ONCE(profile->counting))
		follow(profile, task);
}

#define PROBE(tracepoint, probe)                                 \
	{                                                        \
#tracepoint, TM_CHECKED_PROBE(tracepoint, probe) \
	}

/* Which vectors there are depends on the configuration, but all are of one class. */
#define VECTOR(name)                                                       \
	{ #name "_entry",                                                  \
	  TM_CHECKED_PROBE(local_timer_entry, on_vector_entry) },          \
	{                                                                  \
#name "_exit",                                             \
			TM_CHECKED_PROBE(local_timer_exit, on_vector_exit) \
	}

static const struct {
	const char *tracepoint;
	void *probe;
} probes[] = {
	PROBE(sched_switch, on_switch),
	PROBE(sched_process_fork, on_fork),
	PROBE(sched_process_exec, on_exec),
	PROBE(irq_handler_entry, on_irq_entry),
	PROBE(irq_handler_exit, on_irq_exit),
	PROBE(softirq_entry, on_softirq_entry),
	PROBE(softirq_exit, on_softirq_exit),
#ifdef CONFIG_X86_LOCAL_APIC
	VECTOR(local_timer),
	VECTOR(reschedule),
	VECTOR(irq_work),
	VECTOR(call_function),
	VECTOR(call_function_single),
	VECTOR(spurious_apic),
	VECTOR(error_apic),
	VECTOR(thermal_apic),
	VECTOR(threshold_apic),
	VECTOR(deferred_error_apic),
	VECTOR(x86_platform_ipi),
#endif
};

static void *probe_for(const char *tracepoint)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(probes); i++)
		if (!strcmp(tracepoint, probes[i].tracepoint))
			return probes[i].probe;
	return NULL;
}

struct attachment {
	struct profile *profile;
	int err;
};

static void attach(struct tracepoint *tracepoint, void *data)
{
	struct attachment *attachment = data;
	struct profile *profile = attachment->profile;
	void *probe = probe_for(tracepoint->name);

	if (!probe || attachment->err)
		return;
	attachment->err = tracepoint_probe_register(tracepoint, probe, profile);
	if (!attachment->err)
		profile->nr_attached++;
}

/* Tracepoints come in the same order each time, so the attached ones are first. */
static void detach(struct tracepoint *tracepoint, void *data)
{
	struct profile *profile = data;
	void *probe = probe_for(tracepoint->name);

	if (!probe || !profile->nr_attached)
		return;
	tracepoint_probe_unregister(tracepoint, probe, profile);
	profile->nr_attached--;
}

/* Calibration */

struct round {
	u64 whole[TM_MEASURES];
	u64 callee[TM_MEASURES];
	u64 caller[TM_MEASURES];
};

/* Done twice to a zeroed round, it leaves what has passed in between. */
static void take_readings(struct round *round, const struct profile_cpu *cpu,
			  u32 node)
{
	const u64 now[TM_MEASURES] = { sched_clock(),
				       read_counter(cpu->counter) };
	unsigned int i;

	for (i = 0; i < TM_MEASURES; i++) {
		round->whole[i] = now[i] - round->whole[i];
		round->callee[i] = cpu->counts[node].self[i] - round->callee[i];
		round->caller[i] =
			cpu->counts[TM_PROFILE_ROOT].self[i] - round->caller[i];
	}
}

/*
 * The least of many rounds: the others met an interrupt, a cold cache or a host.
 * Interrupts stay on, as they are for most calls, whose hooks then cost more.
 */
static void measure(struct profile *profile, u32 node, struct round *best)
{
	unsigned int i, j;

	memset(best, 0xff, sizeof(*best));
	for (i = 0; i < CALIBRATION_ROUNDS; i++) {
		const struct profile_cpu *cpu;
		struct round round = {};

		cpu = get_cpu_ptr(profile->cpus);
		if (cpu->counts) {
			profile_yardstick();
			take_readings(&round, cpu, node);
			for (j = 0; j < TM_PROFILE_ROUND; j++)
				profile_yardstick();
			take_readings(&round, cpu, node);
		}
		put_cpu_ptr(profile->cpus);

		for (j = 0; j < TM_MEASURES; j++) {
			best->whole[j] = min(best->whole[j], round.whole[j]);
			best->callee[j] = min(best->callee[j], round.callee[j]);
			best->caller[j] = min(best->caller[j], round.caller[j]);
		}
	}
}

static u64 less(u64 from, u64 amount)
{
	return from - min(from, amount);
}

static void calibrate(struct profile *profile, u32 node,
		      const struct round *bare)
{
	struct tm_profile_summary *summary = &profile->summary;
	struct round hooked;
	unsigned int i, cpu;

	WRITE_ONCE(profile->counting, true);
	follow(profile, current);
	measure(profile, node, &hooked);
	WRITE_ONCE(profile->counting, false);
	tm_synchronize();

	for (i = 0; i < TM_MEASURES; i++) {
		summary->cost[i] = less(hooked.whole[i], bare->whole[i]);
		summary->callee_cost[i] = hooked.callee[i];
		summary->caller_cost[i] =
			less(hooked.caller[i], bare->whole[i]);
	}
	memset(profile->owners, 0, sizeof(profile->owners));
	for_each_possible_cpu(cpu) {
		struct profile_counts *counts =
			per_cpu_ptr(profile->cpus, cpu)->counts;

		if (counts)
			memset(counts, 0,
			       (TM_PROFILE_NODES + 1) * sizeof(*counts));
	}
}

static u64 missed_so_far(struct profile *profile)
{
	u64 missed = atomic_long_read(&profile->missed_calls);
	struct hook *hook;

	for_each_hook(hook, profile->set)
		missed += hook_missed(hook);
	return missed;
}

static void unhook(struct profile *profile)
{
	hook_set_disable(profile->set);
	for_each_kernel_tracepoint(detach, profile);
	tracepoint_synchronize_unregister();
}

int profile_start(struct profile *profile)
{
	struct attachment attachment = { .profile = profile };
	struct hook_set *set = profile->set;
	struct round bare;
	struct hook *hook;
	u32 node = TM_PROFILE_ROOT;

	/* Each function gets its outermost node now, while there is room. */
	for_each_hook(hook, set) {
		hook->user = profile;
		node = find_node(profile, TM_PROFILE_ROOT, hook->index);
	}
	measure(profile, node, &bare);

	hook_set_enable(set);
	if (!set->hooks[set->count - 1].on)
		attachment.err = -EIO;
	else if (set->nr_on == 1)
		attachment.err = -ENOENT;
	for_each_kernel_tracepoint(attach, &attachment);
	if (attachment.err) {
		unhook(profile);
		return attachment.err;
	}

	calibrate(profile, node, &bare);
	profile->summary.missed_calls = missed_so_far(profile);
	profile->all_tasks = !profile->command;
	/* x86 keeps loads in order, so a move that sees this sees the rest. */
	smp_store_release(&profile->counting, true);
	return 0;
}

void profile_pause(struct profile *profile)
{
	struct tm_profile_summary *summary = &profile->summary;

	if (!profile->counting)
		return;
	WRITE_ONCE(profile->counting, false);
	summary->missed_calls = missed_so_far(profile) - summary->missed_calls;
}

void profile_stop(struct profile *profile)
{
	struct tm_profile_summary *summary = &profile->summary;
	unsigned int cpu;

	unhook(profile);
	summary->missed_tasks = atomic_long_read(&profile->missed_tasks);
	for_each_possible_cpu(cpu)
		summary->pathless_calls +=
			per_cpu_ptr(profile->cpus, cpu)->pathless_calls;
}
