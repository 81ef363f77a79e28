// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts steps, causes and what a trace lacks into words.
 */
#include <inttypes.h>
#include <string.h>

#include "moment.h"
#include "stacks.h"
#include "units.h"
#include "why/phrases.h"

/* The percentage of a stall that is worth a branch, a mention and advice */
#define BRANCH_SHARE 15
#define CAUSE_SHARE 1
#define ADVICE_SHARE 5

#define NICE_0 20
#define DEADLINE (-101)

static const struct {
	const char *fact, *remedy;
} lacks[TMA_NR_LACKS] = {
	[TMA_LACKS_NOTHING] = { "the event does not tell which task it is of",
				NULL },
	[TMA_LACKS_SWITCHES] = { "the trace has no sched_switch",
				 "record with -e default, or add sched_switch,sched_waking" },
	[TMA_LACKS_WAKINGS] = { "the trace has no sched_waking",
				"record with -e default, or add sched_waking" },
	[TMA_LACKS_OTHER_TASKS] = { "the session followed only some tasks",
				    "record the whole machine, with --all-tasks and no --pid or --cgroup" },
	[TMA_LACKS_LOST] = { "events were lost then",
			     "raise --buffer-size, or record fewer events" },
	[TMA_LACKS_OVERWRITTEN] = { "a CPU's events of that time were overwritten or cut off",
				    "raise --buffer-size, or record fewer events" },
	[TMA_LACKS_START] = { "the trace begins later",
			      "start the session sooner, or raise the snapshot's --last" },
	[TMA_LACKS_END] = { "nothing had woken it when the trace ended",
			    "record for longer, or with --stacks to see where it waits" },
	[TMA_LACKS_FILTERED] = { "scheduler events are missing with no loss",
				 "record them with no --filter, and no stop in between" },
	[TMA_LACKS_DEPTH] = { "the chain is too long to follow",
			      "go on from its last task with --tid and --at" },
	[TMA_LACKS_CALLS] = { "the trace has no system calls",
			      "add -e syscalls to see in which the tasks wait" },
	[TMA_LACKS_HANDLERS] = { "the trace has no interrupt handlers",
				 "add -e irq to see which interrupt ended the wait" },
	[TMA_LACKS_REQUESTS] = { "the trace has no disk requests",
				 "-e default,block_rq_complete names the disk" },
	[TMA_LACKS_TIMERS] = { "timers and other CPUs interrupt with no event",
			       "-e 'default,hrtimer_expire_*' tells them apart" },
	[TMA_LACKS_IRQ_LEVEL] = { "this trace cannot tell a task's wake-up from that of a timer which interrupted it",
				  "record it with this version's modules" },
};

static const char *const cause_words[TMA_NR_CAUSES] = {
	[TMA_CAUSE_DISK] = "disk",
	[TMA_CAUSE_IO] = "I/O",
	[TMA_CAUSE_NETWORK] = "network",
	[TMA_CAUSE_TIMER] = "sleeping until a timer",
	[TMA_CAUSE_DEVICE] = "waiting for an interrupt",
	[TMA_CAUSE_MEMORY] = "waiting for memory",
	[TMA_CAUSE_CPU] = "waiting for a CPU",
	[TMA_CAUSE_HANDLERS] = "in interrupts and softirqs",
	[TMA_CAUSE_THROTTLED] = "throttled",
	[TMA_CAUSE_IDLE_CPU] = "waiting for an idle CPU",
	[TMA_CAUSE_RUNNING] = "running",
	[TMA_CAUSE_UNKNOWN] = "unknown",
};

#define TIME(ns) (tm_format_time(ns).text)

static bool is_share(int64_t ns, int64_t whole_ns, int percent)
{
	return ns && ns >= whole_ns / 100 * percent;
}

bool step_is_shown(const struct tma_explanation *explanation,
		   const struct tma_step *above, unsigned int index)
{
	const struct tma_step *step =
		index < above->steps->len ? above->steps->pdata[index] : NULL;

	/* What else the first step's task did may be next to nothing. */
	return step &&
	       ((!index && (step->link != TMA_LINK_SELF ||
			    above->state == TMA_STATE_MIXED)) ||
		is_share(step->duration_ns, explanation->first->duration_ns,
			 BRANCH_SHARE));
}

char *phrase_task(const char *comm, int tid)
{
	return tid < 0 ? g_strdup("an unknown task") :
			 g_strdup_printf("%s-%d", *comm ? comm : "?", tid);
}

char *phrase_subject(const struct tma_step *step)
{
	static const char *const kinds[TMA_NR_STATES] = {
		[TMA_STATE_THROTTLED] = "throttled",
		[TMA_STATE_IDLE_CPU] = "idle CPU",
		[TMA_STATE_DISK] = "disk",
		[TMA_STATE_PACKET] = "packet",
		[TMA_STATE_TIMER] = "timer",
		[TMA_STATE_INTERRUPT] = "interrupt",
	};

	if (step->source)
		return g_strdup(step->source);
	return step->tid >= 0 ? phrase_task(step->comm, step->tid) :
				g_strdup(kinds[step->state] ?: "unknown");
}

static void add_task(GString *text, const char *comm, int tid)
{
	g_autofree char *name = phrase_task(comm, tid);

	g_string_append(text, name);
}

void phrase_add_call(GString *text, const char *call, const char *path)
{
	if (call)
		g_string_append_printf(text, " in %s", call);
	if (call && path)
		g_string_append_printf(text, "(%s)", path);
}

char *phrase_place(const struct tma_stack *stack)
{
	const struct tma_location *place = tma_stack_place(stack);
	g_autofree char *file = NULL;

	if (!place || !place->file)
		return place ? g_strdup(place->label) : NULL;
	file = g_path_get_basename(place->file);
	return g_strdup_printf("%s  %s:%d", place->label, file, place->line);
}

char *phrase_offset(int64_t offset_ns, int64_t duration_ns)
{
	int64_t unit = 1000000;
	int digits = 3;

	for (; unit > 1 && duration_ns < 2 * unit; unit /= 1000)
		digits += 3;
	/* Rounded up; but a stall may begin before the trace does. */
	offset_ns = offset_ns < 0 ? offset_ns : offset_ns + unit - 1;
	return g_strdup_printf("%s%" PRId64 ".%0*" PRId64,
			       offset_ns < 0 ? "-" : "",
			       imaxabs(offset_ns) / NS_PER_SECOND, digits,
			       imaxabs(offset_ns) % NS_PER_SECOND / unit);
}

static void add_handler(GString *text, const struct tma_step *step)
{
	if (!step->source || !*step->source)
		g_string_append(text,
				step->soft ? "a softirq" : "an interrupt");
	else if (step->soft)
		g_string_append_printf(text, "the %s softirq", step->source);
	else
		g_string_append_printf(text, "the interrupt %s", step->source);
}

static void add_priority(GString *text, int prio)
{
	if (prio == DEADLINE)
		g_string_append(text, " (deadline)");
	else if (prio < 0)
		g_string_append_printf(text, " (real-time %d)", -1 - prio);
	else if (prio != NICE_0)
		g_string_append_printf(text, " (nice %d)", prio - NICE_0);
}

static void add_sleep(GString *text, const struct tma_step *step)
{
	g_string_append_printf(text, "waited %s", TIME(step->duration_ns));
	if (step->memory || (step->io && !step->call))
		g_string_append(text,
				step->memory ? " for memory" : " for I/O");
	phrase_add_call(text, step->call, step->path);
	if (step->fault)
		g_string_append(text, " in a page fault");
}

/* What the step's task did */
static void add_deed(GString *text, const struct tma_step *step)
{
	struct tm_quantity time = tm_format_time(step->duration_ns);

	switch (step->state) {
	case TMA_STATE_SLEEPING:
	case TMA_STATE_BLOCKED:
		add_sleep(text, step);
		break;
	case TMA_STATE_STOPPED:
		g_string_append_printf(text, "was stopped for %s", time.text);
		break;
	case TMA_STATE_RUNNABLE:
		g_string_append_printf(text, "waited %s for a CPU", time.text);
		break;
	case TMA_STATE_RUNNING:
		g_string_append_printf(text, "ran for %s", time.text);
		phrase_add_call(text, step->call, step->path);
		break;
	case TMA_STATE_RECLAIMING:
		g_string_append_printf(text, "reclaimed memory for %s",
				       time.text);
		break;
	case TMA_STATE_INTERRUPTED:
		g_string_append_printf(text, "lost %s to ", time.text);
		add_handler(text, step);
		break;
	case TMA_STATE_UNBORN:
		g_string_append_printf(text, "did not yet exist for %s",
				       time.text);
		break;
	case TMA_STATE_UNKNOWN:
		g_string_append_printf(text, "did something unknown for %s: %s",
				       time.text, lacks[step->lack].fact);
		return;
	default:
		g_string_append_printf(text, "spent %s", time.text);
		phrase_add_call(text, step->call, step->path);
	}
	if (step->count > 3 && step->longest_ns < step->duration_ns / 4)
		g_string_append_printf(text, ", in %s stretches",
				       tm_format_count(step->count).text);
}

static void add_holder(GString *text, const struct tma_step *step)
{
	struct tm_quantity time = tm_format_time(step->duration_ns);

	if (step->state == TMA_STATE_THROTTLED) {
		g_string_append_printf(
			text,
			"throttled for %s by %s: CPU %u went idle although it was ready to run",
			time.text,
			step->prio < 0 ? "the limit on real-time tasks" :
					 "its cgroup's CPU limit",
			step->cpu);
		if (step->source)
			g_string_append_printf(text, "; it is in %s",
					       step->source);
	} else if (step->state == TMA_STATE_IDLE_CPU) {
		g_string_append_printf(
			text,
			"CPU %u stayed idle for %s: either it was slow to wake, or the task was throttled",
			step->cpu, time.text);
	} else if (step->state == TMA_STATE_UNKNOWN) {
		g_string_append_printf(text, "who had CPU %u for %s is unknown",
				       step->cpu, time.text);
		if (step->tid >= 0) {
			g_string_append(text, ", but for the last, ");
			add_task(text, step->comm, step->tid);
		}
		g_string_append_printf(text, ": %s", lacks[step->lack].fact);
	} else {
		g_string_append(text, "behind ");
		if (step->state == TMA_STATE_INTERRUPTED) {
			add_handler(text, step);
		} else {
			add_task(text, step->comm, step->tid);
			add_priority(text, step->prio);
		}
		g_string_append_printf(text, ", which had CPU %u for %s",
				       step->cpu, time.text);
		phrase_add_call(text, step->call, step->path);
		if (step->inverts)
			g_string_append(text, ": a priority inversion");
	}
}

/* What woke a task, if no other did */
static void add_waker(GString *text, const struct tma_step *step)
{
	if (step->request) {
		g_string_append_printf(
			text, "the completion of %s %s %s %s",
			g_regex_match_simple("^(8|1[18]\\b)", step->request, 0,
					     0) ?
				"an" :
				"a",
			step->request,
			g_str_has_suffix(step->request, "write") ? "to" :
			g_str_has_suffix(step->request, "read")	 ? "from" :
								   "on",
			step->source);
	} else if (step->state == TMA_STATE_DISK) {
		g_string_append(text, "a disk, in ");
		add_handler(text, step);
	} else if (step->state == TMA_STATE_INTERRUPT) {
		add_handler(text, step);
	} else {
		g_string_append(text, step->state == TMA_STATE_TIMER ?
					      "a timer" :
					      "a packet");
	}
}

char *phrase_step(const struct tma_step *step, const struct tma_step *above)
{
	static const char *const links[] = {
		[TMA_LINK_WAKER] = "woken by ",
		[TMA_LINK_SENDER] = "woken by a packet from ",
		[TMA_LINK_PARENT] = "started by ",
	};
	GString *text = g_string_new(NULL);

	if (step->link == TMA_LINK_HOLDER) {
		add_holder(text, step);
	} else if (step->link == TMA_LINK_SELF) {
		g_string_append(text, "it ");
		add_deed(text, step);
	} else if (step->tid >= 0) {
		g_string_append(text, links[step->link]);
		add_task(text, step->comm, step->tid);
		if (step->state == TMA_STATE_RUNNABLE)
			add_priority(text, step->prio);
		g_string_append(text, ", which ");
		add_deed(text, step);
	} else if (step->state == TMA_STATE_UNKNOWN) {
		g_string_append_printf(text, "the cause of %s is unknown: %s",
				       TIME(step->duration_ns),
				       lacks[step->lack].fact);
	} else {
		g_string_append(text, links[TMA_LINK_WAKER]);
		add_waker(text, step);
		if (step->count > 1)
			g_string_append_printf(
				text,
				step->request ? ", the slowest of %s" :
						", %s times",
				tm_format_count(step->count).text);
		if (!is_share(step->duration_ns, above->duration_ns, 95))
			g_string_append_printf(
				text, ", after %s%s", TIME(step->duration_ns),
				step->count > 1 ? " in all" : "");
	}
	return g_string_free(text, FALSE);
}

static void add_pair(GString *text, const struct tma_stall *stall)
{
	g_string_append_printf(text, "%s%s%s took %s in ", stall->name,
			       stall->detail ? " " : "",
			       stall->detail ? stall->detail : "",
			       TIME(tma_stall_ns(stall)));
	add_task(text, stall->comm, stall->tid);
}

char *phrase_first(const struct tma_explanation *explanation, int64_t origin_ns)
{
	const struct tma_stall *stall = &explanation->stall;
	const struct tma_step *first = explanation->first;
	g_autofree char *offset =
		phrase_offset(stall->begin_ns - origin_ns, first->duration_ns);
	GString *text = g_string_new(NULL);

	if (stall->kind == TMA_STALL_MARKED) {
		add_pair(text, stall);
	} else if (stall->kind == TMA_STALL_SILENCE) {
		add_task(text, first->comm, first->tid);
		g_string_append_printf(text, " held CPU %u for %s", stall->cpu,
				       TIME(first->duration_ns));
		phrase_add_call(text, stall->name, stall->detail);
		if (first->state == TMA_STATE_INTERRUPTED) {
			g_string_append(text, " in ");
			add_handler(text, first);
		}
		g_string_append(text, ", with no event of any kind");
	} else {
		add_task(text, first->comm, first->tid);
		g_string_append_c(text, ' ');
		add_deed(text, first);
	}
	g_string_append_printf(text, ", from %s s%s", offset,
			       stall->unfinished ? " to the trace's end" : "");
	return g_string_free(text, FALSE);
}

char *phrase_stall(const struct tma_stall *stall)
{
	struct tma_step step = { .duration_ns = tma_stall_ns(stall) };
	GString *text = g_string_new(NULL);

	if (stall->kind == TMA_STALL_MARKED) {
		add_pair(text, stall);
		return g_string_free(text, FALSE);
	}
	add_task(text, stall->comm, stall->tid);
	g_string_append_c(text, ' ');
	if (stall->kind == TMA_STALL_HANDLER) {
		g_string_append_printf(text, "lost %s to %s",
				       TIME(step.duration_ns), stall->name);
	} else if (stall->kind == TMA_STALL_SLEEP) {
		g_string_append_printf(text, "was off the CPU for %s",
				       TIME(step.duration_ns));
		phrase_add_call(text, stall->name, NULL);
	} else {
		step.state = stall->kind == TMA_STALL_WAIT ?
				     TMA_STATE_RUNNABLE :
			     stall->kind == TMA_STALL_STAY ? TMA_STATE_RUNNING :
							     TMA_STATE_MIXED;
		step.call = stall->name;
		step.path = stall->detail;
		add_deed(text, &step);
	}
	return g_string_free(text, FALSE);
}

static void add_culprit(GString *text, const struct tma_share *share)
{
	const struct tma_culprit *most = (const void *)share->culprits->data;

	if (!share->culprits->len)
		return;
	g_string_append(text,
			share->cause == TMA_CAUSE_CPU ? " (behind " : " (");
	if (most->source)
		g_string_append(text, most->source);
	else
		add_task(text, most->comm, most->tid);
	g_string_append(
		text, is_share(most->ns, share->ns, 90) ? ")" : " and others)");
}

char *phrase_shares(const struct tma_explanation *explanation)
{
	int64_t whole_ns = explanation->first->duration_ns;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "of the %s:", TIME(whole_ns));
	for (int i = 0; i < TMA_NR_CAUSES; i++) {
		const struct tma_share *share = &explanation->shares[i];

		if (!is_share(share->ns, whole_ns, CAUSE_SHARE))
			break;
		g_string_append_printf(text, "%s %s %s", i ? "," : "",
				       TIME(share->ns),
				       cause_words[share->cause]);
		add_culprit(text, share);
	}
	return g_string_free(text, FALSE);
}

void phrase_add_advice(GPtrArray *notes,
		       const struct tma_explanation *explanation)
{
	for (int i = 0; i < TMA_NR_LACKS; i++)
		if (lacks[i].remedy &&
		    is_share(explanation->lacking_ns[i],
			     explanation->first->duration_ns, ADVICE_SHARE))
			g_ptr_array_add(notes,
					g_strconcat(lacks[i].fact, "; ",
						    lacks[i].remedy, NULL));
}
