// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Follows a stall backwards through a history.
 *
 * Each function here takes a stretch of time and accounts for all of it, once:
 * it divides the stretch and hands the parts on, or it ends in a leaf, which
 * gives the time to a cause. So the causes add up to the stall.
 */
#include <string.h>

#include "why/history.h"
#include "why/steps.h"

/* Wakers of wakers. Only a convoy on a lock comes near it. */
#define MAX_DEPTH 256

/* Where in the tree the time goes; each level has its own copy. */
struct walk {
	struct tma_explanation *explanation;
	const struct machine *machine;
	struct tma_step *above;
	enum tma_link link;
	unsigned int depth;
	/* Of the sleeps above: the most urgent, and what any was for */
	int urgency;
	bool io, memory;
	/* With TMA_LINK_HOLDER */
	const struct life *waiter;
	int waiter_prio;
};

static void follow(struct walk walk, const struct life *life,
		   struct tma_piece time);

static bool is_empty(struct tma_piece time)
{
	return time.end_ns <= time.begin_ns;
}

/* Takes from the front of *@time all that is before @until_ns. */
static struct tma_piece take(struct tma_piece *time, int64_t until_ns)
{
	struct tma_piece front = {
		time->begin_ns, CLAMP(until_ns, time->begin_ns, time->end_ns)
	};

	time->begin_ns = front.end_ns;
	return front;
}

static struct walk below(struct walk walk, struct tma_step *step,
			 enum tma_link link)
{
	walk.above = step;
	walk.link = link;
	walk.depth++;
	return walk;
}

static struct tma_step step_of(const struct walk *walk, const struct life *life,
			       enum tma_state state)
{
	struct tma_step step = { .link = walk->link,
				 .state = state,
				 .tid = life ? life->tid : -1 };

	if (life)
		memcpy(step.comm, life->comm, TMA_COMM_SIZE);
	return step;
}

/* The timer or interrupt that ends a wait for I/O or memory is not its cause. */
static enum tma_cause in_context(const struct walk *walk, enum tma_cause cause)
{
	bool vague = cause == TMA_CAUSE_TIMER || cause == TMA_CAUSE_DEVICE;

	if (walk->memory && (vague || cause == TMA_CAUSE_DISK))
		return TMA_CAUSE_MEMORY;
	return walk->io && vague ? TMA_CAUSE_IO : cause;
}

/* @task is the step of the task to blame, or NULL to blame the leaf's source. */
static void leaf(const struct walk *walk, const struct tma_step *step,
		 struct tma_piece time, enum tma_cause cause,
		 const struct tma_step *task)
{
	struct tma_explanation *explanation = walk->explanation;
	struct tma_culprit culprit = { .tid = -1,
				       .ns = time.end_ns - time.begin_ns };
	enum tma_cause real = in_context(walk, cause);
	enum tma_lack lack = step->lack;

	if (is_empty(time))
		return;
	tma_step_add(walk->above, step, time);
	if (task && real != TMA_CAUSE_IO) {
		culprit.tid = task->tid;
		memcpy(culprit.comm, task->comm, TMA_COMM_SIZE);
	} else if (!task && (step->request || !step->soft ||
			     step->state == TMA_STATE_INTERRUPTED)) {
		culprit.source = step->source;
	}
	tma_blame(explanation, real, &culprit);
	if (real == TMA_CAUSE_IO && walk->machine->whole)
		lack = walk->machine->has_requests ? TMA_LACKS_NOTHING :
						     TMA_LACKS_REQUESTS;
	explanation->lacking_ns[lack] += culprit.ns;
}

static enum tma_lack find_lack(const struct machine *machine,
			       const struct life *life, struct tma_piece time)
{
	enum tma_lack lack = TMA_LACKS_FILTERED;

	if (!(machine->kinds & TMR_KIND_BIT(TMR_EVENT_SWITCH)))
		return TMA_LACKS_SWITCHES;
	if (!machine->whole && (!life || !life->traced))
		return TMA_LACKS_OTHER_TASKS;
	if (time.begin_ns < machine->begin_ns)
		lack = TMA_LACKS_START;
	for (unsigned int i = 0; i < machine->gaps->len; i++) {
		const struct kept_gap *gap =
			&g_array_index(machine->gaps, struct kept_gap, i);

		if (gap->time.end_ns < time.begin_ns)
			continue;
		if (gap->lost && gap->time.begin_ns <= time.end_ns)
			return TMA_LACKS_LOST;
		/* What is before a ring that has wrapped was overwritten too. */
		if (!gap->lost &&
		    gap->time.begin_ns <= MAX(time.end_ns, machine->begin_ns))
			lack = TMA_LACKS_OVERWRITTEN;
	}
	return lack;
}

/* With TMA_LACKS_NOTHING, this finds out what is lacking. */
static void unknown(const struct walk *walk, const struct life *life,
		    struct tma_piece time, enum tma_lack lack)
{
	struct tma_step step = step_of(walk, life, TMA_STATE_UNKNOWN);

	if (is_empty(time))
		return;
	step.lack = lack ?: find_lack(walk->machine, life, time);
	leaf(walk, &step, time, TMA_CAUSE_UNKNOWN, NULL);
}

static const struct kept_call *call_at(const struct life *life, int64_t time_ns)
{
	struct tma_piece moment = { time_ns, time_ns + 1 };
	struct within calls = tma_within(life->calls, moment);

	return tma_next(&calls);
}

static void name_call(struct tma_step *step, const struct kept_call *call)
{
	step->call = call ? call->name : NULL;
	step->path = call ? call->path : NULL;
}

static void run(const struct walk *walk, const struct tma_step *step,
		struct tma_piece time)
{
	enum tma_cause cause = step->state == TMA_STATE_RECLAIMING ?
				       TMA_CAUSE_MEMORY :
				       TMA_CAUSE_RUNNING;

	leaf(walk, step, time,
	     walk->link == TMA_LINK_HOLDER ? TMA_CAUSE_CPU : cause, step);
}

/* A call that is a small part of a task's work is not worth a step. */
static void run_calls(const struct walk *walk, const struct life *life,
		      struct tma_step step, struct tma_piece time)
{
	int64_t least_ns = tma_stall_ns(&walk->explanation->stall) / 10;
	const struct kept_call *call;

	for (struct within rest = tma_within(life->calls, time);
	     (call = tma_next(&rest));) {
		struct tma_step part = step;

		if (MIN(call->time.end_ns, time.end_ns) -
			    MAX(call->time.begin_ns, time.begin_ns) <
		    least_ns)
			continue;
		name_call(&part, call);
		run(walk, &step, take(&time, call->time.begin_ns));
		run(walk, &part, take(&time, call->time.end_ns));
	}
	run(walk, &step, time);
}

/* The time that @stay's task had its CPU to itself */
static void run_task(const struct walk *walk, const struct stay *stay,
		     unsigned int cpu, struct tma_piece time)
{
	const struct life *life = stay->life;
	struct tma_step step = step_of(walk, life, TMA_STATE_RUNNING);
	const struct tma_piece *reclaim;

	step.cpu = cpu;
	step.prio = stay->prio;
	if (!life->tid && walk->link == TMA_LINK_HOLDER) {
		step = step_of(walk, NULL, TMA_STATE_IDLE_CPU);
		step.cpu = cpu;
		leaf(walk, &step, time, TMA_CAUSE_IDLE_CPU, NULL);
		return;
	}
	step.inverts = walk->link == TMA_LINK_HOLDER &&
		       walk->urgency < stay->prio &&
		       stay->prio < walk->waiter_prio;
	for (struct within rest = tma_within(life->reclaims, time);
	     (reclaim = tma_next(&rest));) {
		struct tma_step part = step;

		part.state = TMA_STATE_RECLAIMING;
		run_calls(walk, life, step, take(&time, reclaim->begin_ns));
		run(walk, &part, take(&time, reclaim->end_ns));
	}
	run_calls(walk, life, step, time);
}

static void interrupted(const struct walk *walk, const struct stay *stay,
			struct tma_step step, struct tma_piece time)
{
	/* Whom a handler has interrupted is nothing to a task that waits behind it. */
	if (walk->link != TMA_LINK_HOLDER) {
		step.tid = stay->life->tid;
		memcpy(step.comm, stay->life->comm, TMA_COMM_SIZE);
	}
	leaf(walk, &step, time, TMA_CAUSE_HANDLERS, NULL);
}

static const struct processor *processor_at(const struct walk *walk,
					    unsigned int cpu)
{
	static const struct processor silent;
	const GPtrArray *processors = walk->machine->processors;

	return cpu < processors->len ? processors->pdata[cpu] : &silent;
}

/* Divides a stay among interrupts and, with @soft, what is left among softirqs. */
static void on_cpu(const struct walk *walk, const struct stay *stay,
		   unsigned int cpu, struct tma_piece time, bool soft)
{
	const struct processor *processor = processor_at(walk, cpu);
	GArray *handlers = soft ? processor->softirqs : processor->irqs;
	struct tma_step step = step_of(walk, NULL, TMA_STATE_INTERRUPTED);
	const struct kept_handler *handler;

	step.cpu = cpu;
	step.soft = soft;
	for (struct within rest = tma_within(handlers, time);
	     (handler = tma_next(&rest));) {
		struct tma_piece before;

		/* Under PREEMPT_RT, a task can preempt a softirq. */
		if (soft && handler->life && handler->life != stay->life)
			continue;
		before = take(&time, handler->time.begin_ns);
		if (soft)
			run_task(walk, stay, cpu, before);
		else
			on_cpu(walk, stay, cpu, before, true);
		step.source = handler->name;
		interrupted(walk, stay, step,
			    take(&time, handler->time.end_ns));
	}
	if (soft)
		run_task(walk, stay, cpu, time);
	else
		on_cpu(walk, stay, cpu, time, true);
}

/* It waited for the CPU, whoever had that. Only the last to have it is known. */
static void behind_unknown(const struct walk *walk, const struct phase *wait,
			   unsigned int cpu, struct tma_piece time)
{
	const struct life *after = wait->wait.after;
	struct tma_step step =
		step_of(walk, time.end_ns == wait->time.end_ns ? after : NULL,
			TMA_STATE_UNKNOWN);

	if (is_empty(time))
		return;
	step.cpu = cpu;
	step.lack = find_lack(walk->machine, NULL, time);
	leaf(walk, &step, time, TMA_CAUSE_CPU, NULL);
}

static void behind(const struct walk *walk, const struct phase *wait,
		   unsigned int cpu, struct tma_piece time)
{
	const struct stay *stay;

	for (struct within rest =
		     tma_within(processor_at(walk, cpu)->stays, time);
	     (stay = tma_next(&rest));) {
		behind_unknown(walk, wait, cpu,
			       take(&time, stay->time.begin_ns));
		on_cpu(walk, stay, cpu, take(&time, stay->time.end_ns), false);
	}
	behind_unknown(walk, wait, cpu, time);
}

/*
 * No tracepoint tells of throttling. But a CPU that goes idle with a task in its
 * queue was forbidden to run it, from then until it last leaves idle. Whoever
 * has run shortly before that made no difference: the quota was to run out anyway.
 */
static struct tma_piece find_throttling(const struct walk *walk,
					const struct phase *wait,
					unsigned int cpu, int64_t until_ns)
{
	struct tma_piece queued = { wait->time.begin_ns, until_ns };
	struct tma_piece found = { 0, 0 };
	const struct life *after = wait->wait.after;
	const struct stay *stay;

	if (wait->wait.queued_on != (int)cpu)
		return found;
	for (struct within rest =
		     tma_within(processor_at(walk, cpu)->stays, queued);
	     (stay = tma_next(&rest));) {
		if (stay->life->tid || stay->time.begin_ns < queued.begin_ns)
			continue;
		found.begin_ns = found.begin_ns ?: stay->time.begin_ns;
		found.end_ns = stay->time.end_ns;
	}
	/* A session that follows some tasks has no stays of the idle task. */
	if (!walk->machine->whole && wait->wait.preempted && after &&
	    !after->tid && until_ns == wait->time.end_ns)
		return queued;
	if (found.begin_ns - queued.begin_ns < found.end_ns - found.begin_ns)
		found.begin_ns = MIN(found.begin_ns, queued.begin_ns);
	return found;
}

/* The wait's part in @cpu's queue, which ends at @until_ns */
static void in_queue(const struct walk *walk, const struct phase *wait,
		     unsigned int cpu, int64_t until_ns, struct tma_piece time)
{
	struct tma_piece throttling =
		find_throttling(walk, wait, cpu, until_ns);
	struct tma_step step = step_of(walk, NULL, TMA_STATE_THROTTLED);

	step.cpu = cpu;
	step.prio = wait->prio;
	step.source = wait->prio < 0 ? NULL : walk->waiter->cgroup;
	if (!is_empty(throttling)) {
		behind(walk, wait, cpu, take(&time, throttling.begin_ns));
		leaf(walk, &step, take(&time, throttling.end_ns),
		     TMA_CAUSE_THROTTLED, walk->above);
	}
	behind(walk, wait, cpu, time);
}

static void wait_for_cpu(struct walk walk, const struct life *life,
			 struct phase wait, struct tma_piece time)
{
	struct tma_step step = step_of(&walk, life, TMA_STATE_RUNNABLE);
	unsigned int cpu = wait.cpu;
	const struct move *move;

	step.prio = wait.prio;
	step.cpu = wait.cpu;
	step.stack = wait.stack;
	walk = below(walk, tma_step_add(walk.above, &step, time),
		     TMA_LINK_HOLDER);
	walk.waiter = life;
	walk.waiter_prio = wait.prio;
	for (struct within rest = tma_within(life->moves, wait.time);
	     (move = tma_next(&rest));) {
		int64_t moved_ns = move->time.begin_ns;

		in_queue(&walk, &wait, move->from, moved_ns,
			 take(&time, moved_ns));
		wait.wait.queued_on = -1;
		cpu = move->to;
	}
	in_queue(&walk, &wait, cpu, wait.time.end_ns, time);
}

static void by_interrupt(const struct walk *walk, const struct wake *wake,
			 struct tma_piece time)
{
	struct tma_step step = step_of(walk, NULL, wake->by);
	enum tma_cause cause = wake->by == TMA_STATE_DISK ? TMA_CAUSE_DISK :
			       wake->by == TMA_STATE_PACKET ?
							    TMA_CAUSE_NETWORK :
			       wake->by == TMA_STATE_TIMER ? TMA_CAUSE_TIMER :
							     TMA_CAUSE_DEVICE;

	step.cpu = wake->cpu;
	step.source = wake->by == TMA_STATE_TIMER ? NULL : wake->source;
	step.request = wake->request;
	step.soft = wake->soft;
	step.lack = wake->lack;
	leaf(walk, &step, time, cause,
	     cause == TMA_CAUSE_TIMER ? walk->above : NULL);
}

static void woken(struct walk walk, const struct wake *wake,
		  struct tma_piece time)
{
	struct tma_piece early = take(&time, wake->raised_ns);
	struct walk sent = walk;

	if (wake->by == TMA_STATE_UNKNOWN) {
		unknown(&walk, NULL, time, wake->lack);
		return;
	}
	if (wake->by == TMA_STATE_RUNNING) {
		walk.explanation->lacking_ns[wake->lack] +=
			time.end_ns - time.begin_ns;
		follow(walk, wake->task, time);
		return;
	}
	sent.link = TMA_LINK_SENDER;
	if (wake->task)
		follow(sent, wake->task, early);
	else
		by_interrupt(&walk, wake, early);
	if (wake->server)
		follow(walk, wake->server, time);
	else
		by_interrupt(&walk, wake, time);
}

static enum tma_state sleep_state(char letter)
{
	if (letter == 'T' || letter == 't')
		return TMA_STATE_STOPPED;
	return letter == 'D' ? TMA_STATE_BLOCKED : TMA_STATE_SLEEPING;
}

static void sleep_in(struct walk walk, const struct life *life,
		     const struct phase *sleep, struct tma_piece time)
{
	const struct kept_call *call = call_at(life, time.begin_ns);
	struct tma_step step = step_of(&walk, life, sleep_state(sleep->state));
	struct wake wake = sleep->wake;
	struct within reclaims = tma_within(life->reclaims, time);

	if (sleep->kind == TMA_OFF_CPU)
		wake = (struct wake){
			.by = TMA_STATE_UNKNOWN,
			.lack = walk.machine->kinds &
						TMR_KIND_BIT(TMR_EVENT_WAKING) ?
					find_lack(walk.machine, life,
						  sleep->time) :
					TMA_LACKS_WAKINGS,
		};
	/* The call's result settles what the wake-up leaves open. */
	if (call && call->timed_out && !wake.source &&
	    (wake.by == TMA_STATE_INTERRUPT ||
	     wake.lack == TMA_LACKS_IRQ_LEVEL))
		wake = (struct wake){ .by = TMA_STATE_TIMER, .cpu = wake.cpu };
	if (tma_next(&reclaims))
		wake.memory = true;

	name_call(&step, call);
	step.prio = sleep->prio;
	step.cpu = sleep->cpu;
	step.stack = sleep->stack;
	step.io = wake.io;
	step.memory = wake.memory;
	step.fault = sleep->in_program && sleep->state == 'D';
	if (!walk.depth &&
	    !(walk.machine->kinds & TMR_KIND_BIT(TMR_EVENT_SYSCALL_ENTRY)))
		walk.explanation->lacking_ns[TMA_LACKS_CALLS] +=
			time.end_ns - time.begin_ns;

	walk = below(walk, tma_step_add(walk.above, &step, time),
		     TMA_LINK_WAKER);
	walk.urgency = MIN(walk.urgency, sleep->state ? sleep->prio : INT_MAX);
	walk.io |= wake.io;
	walk.memory |= wake.memory;
	woken(walk, &wake, time);
}

static void before_birth(struct walk walk, const struct life *life,
			 struct tma_piece time)
{
	struct tma_step step = step_of(&walk, life, TMA_STATE_UNBORN);

	if (!is_empty(time))
		follow(below(walk, tma_step_add(walk.above, &step, time),
			     TMA_LINK_PARENT),
		       life->parent, time);
}

static void in_phase(const struct walk *walk, const struct life *life,
		     const struct phase *phase, struct tma_piece time)
{
	struct stay stay = { time, (struct life *)life, phase->prio };

	if (is_empty(time))
		return;
	if (phase->kind == TMA_STAY)
		on_cpu(walk, &stay, phase->cpu, time, false);
	else if (phase->kind == TMA_WAIT)
		wait_for_cpu(*walk, life, *phase, time);
	else if (phase->kind == TMA_UNKNOWN)
		unknown(walk, life, time,
			find_lack(walk->machine, life, phase->time));
	/* Its parent is still making it. */
	else if (phase->time.begin_ns == life->born_ns)
		before_birth(*walk, life, time);
	else
		sleep_in(*walk, life, phase, time);
}

/* Accounts for @time by what the task did in it. @life is NULL if unknown. */
static void follow(struct walk walk, const struct life *life,
		   struct tma_piece time)
{
	const struct phase *phase;

	if (!life || walk.depth > MAX_DEPTH) {
		unknown(&walk, life, time,
			life ? TMA_LACKS_DEPTH : TMA_LACKS_NOTHING);
		return;
	}
	before_birth(walk, life, take(&time, life->born_ns));
	for (struct within rest = tma_within(life->phases, time);
	     (phase = tma_next(&rest));) {
		unknown(&walk, life, take(&time, phase->time.begin_ns),
			TMA_LACKS_NOTHING);
		in_phase(&walk, life, phase, take(&time, phase->time.end_ns));
	}
	unknown(&walk, life, time, TMA_LACKS_NOTHING);
}

/* A tid may have had several owners, and each CPU has a task with tid 0. */
static const struct life *find_life(const struct machine *machine,
				    const struct tma_stall *stall)
{
	struct tma_piece end = { stall->end_ns - 1, stall->end_ns };
	const struct life *found = NULL;

	for (unsigned int i = 0; i < machine->lives->len; i++) {
		const struct life *life = machine->lives->pdata[i];
		const struct phase *phase;

		if (life->tid != stall->tid)
			continue;
		found = found ?: life;
		for (struct within rest = tma_within(life->phases, end);
		     (phase = tma_next(&rest));)
			if (life->tid || phase->cpu == stall->cpu)
				return life;
	}
	return found;
}

struct tma_explanation *tma_explain(const struct tma_history *history,
				    const struct tma_stall *stall)
{
	struct tma_explanation *explanation = tma_explanation_new(stall);
	struct walk walk = { .explanation = explanation,
			     .machine = history->machines->pdata[stall->host],
			     .above = explanation->first,
			     .urgency = INT_MAX };
	const struct life *life = find_life(walk.machine, stall);

	if (life && !*stall->comm)
		memcpy(explanation->first->comm, life->comm, TMA_COMM_SIZE);
	follow(walk, life,
	       (struct tma_piece){ stall->begin_ns, stall->end_ns });
	tma_explanation_close(explanation);
	return explanation;
}
