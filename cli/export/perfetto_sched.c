// SPDX-License-Identifier: GPL-2.0-only
/*
 * Switches are made from the model's stays, and not copied from the trace, so
 * that Perfetto charges no task for a gap or for a stranger's time. It has no
 * way to show a CPU as unknown, and shows it idle then. It sorts events by time
 * itself.
 */
#include <linux/sched.h>
#include <string.h>

#include "export/perfetto_fields.h"
#include "export/perfetto_sched.h"

#define KERNEL_PRIO_OFFSET 100
#define IDLE_PRIO 20

/* An ftrace event in the making: the nested messages that are open */
struct ftrace {
	size_t packet, bundle, common, fields;
};

static struct ftrace begin_ftrace(GString *out, const struct tma_host *host,
				  unsigned int cpu, int64_t time_ns, int tid,
				  unsigned int message)
{
	struct ftrace open = { .packet = begin_packet(out, host) };

	open.bundle = proto_begin(out, PACKET_FTRACE_EVENTS);
	proto_int(out, BUNDLE_CPU, cpu);
	open.common = proto_begin(out, BUNDLE_EVENT);
	proto_int(out, FTRACE_TIMESTAMP, time_ns);
	proto_int(out, FTRACE_PID, tid);
	open.fields = proto_begin(out, message);
	return open;
}

static void end_ftrace(GString *out, struct ftrace open)
{
	proto_end(out, open.fields);
	proto_end(out, open.common);
	proto_end(out, open.bundle);
	proto_end(out, open.packet);
}

/* The kernel reports each state but the first as a bit, in this order. */
static unsigned int kernel_state(char letter)
{
	static const char letters[] = "SDTtXZPI+";
	const char *found = letter ? strchr(letters, letter) : NULL;

	return found ? 1U << (found - letters) : 0;
}

static void put_switch(GString *out, const struct tma_host *host,
		       unsigned int cpu, int64_t time_ns,
		       const struct last_stay *prev,
		       const struct last_stay *next)
{
	struct ftrace open = begin_ftrace(out, host, cpu, time_ns, prev->tid,
					  FTRACE_SCHED_SWITCH);

	proto_text(out, SWITCH_PREV_COMM, prev->comm);
	proto_int(out, SWITCH_PREV_PID, prev->tid);
	proto_int(out, SWITCH_PREV_PRIO, prev->prio + KERNEL_PRIO_OFFSET);
	proto_int(out, SWITCH_PREV_STATE, kernel_state(prev->state));
	proto_text(out, SWITCH_NEXT_COMM, next->comm);
	proto_int(out, SWITCH_NEXT_PID, next->tid);
	proto_int(out, SWITCH_NEXT_PRIO, next->prio + KERNEL_PRIO_OFFSET);
	end_ftrace(out, open);
}

static const struct last_stay idle = { .prio = IDLE_PRIO, .comm = "swapper" };

void sched_put_idle(GString *out, struct last_stay *last,
		    const struct tma_host *host, unsigned int cpu)
{
	if (last->tid)
		put_switch(out, host, cpu, last->end_ns, last, &idle);
	last->tid = 0;
}

void sched_put_stay(GString *out, struct last_stay *last,
		    const struct tma_span *stay)
{
	/* A stay that is cut off shows as one that sleeps in no known way. */
	struct last_stay next = {
		.tid = stay->task->tid,
		.prio = stay->stay.prio,
		.state = stay->has_end ? stay->stay.end_state : 'P',
		.end_ns = stay->end_ns,
	};

	if (!next.tid)
		return;
	memcpy(next.comm, stay->task->comm, sizeof(next.comm));
	if (last->end_ns != stay->begin_ns)
		sched_put_idle(out, last, stay->host, stay->cpu);
	put_switch(out, stay->host, stay->cpu, stay->begin_ns,
		   last->tid ? last : &idle, &next);
	*last = next;
}

void sched_put_handler(GString *out, const struct tma_span *span)
{
	const struct tma_handler *handler = span->handler.of;
	int tid = span->task ? span->task->tid : 0;
	struct ftrace open =
		begin_ftrace(out, span->host, span->cpu, span->begin_ns, tid,
			     handler->soft ? FTRACE_SOFTIRQ_ENTRY :
					     FTRACE_IRQ_HANDLER_ENTRY);

	proto_int(out, HANDLER_NUMBER, handler->number);
	if (!handler->soft)
		proto_text(out, HANDLER_NAME, handler->name);
	end_ftrace(out, open);

	open = begin_ftrace(out, span->host, span->cpu, span->end_ns, tid,
			    handler->soft ? FTRACE_SOFTIRQ_EXIT :
					    FTRACE_IRQ_HANDLER_EXIT);
	proto_int(out, HANDLER_NUMBER, handler->number);
	if (!handler->soft)
		proto_int(out, HANDLER_RET, span->handler.ret);
	end_ftrace(out, open);
}

static struct ftrace begin_caused(GString *out, const struct tma_event *event,
				  unsigned int message)
{
	return begin_ftrace(out, event->host, event->raw->cpu,
			    event->raw->time_ns,
			    event->task ? event->task->tid : 0, message);
}

/* Only sched_waking makes a thread runnable there, so each kind becomes that. */
void sched_put_wake(GString *out, const struct tma_event *event)
{
	struct ftrace open = begin_caused(out, event, FTRACE_SCHED_WAKING);

	proto_text(out, TASK_COMM, event->target->comm);
	proto_int(out, TASK_PID, event->target->tid);
	proto_int(out, TASK_PRIO,
		  tmr_event_int(event->raw, TMR_KEY_PRIO) + KERNEL_PRIO_OFFSET);
	proto_int(out, TASK_TARGET_CPU,
		  tmr_event_int(event->raw, TMR_KEY_TARGET_CPU));
	end_ftrace(out, open);
}

/* This is what tells Perfetto that a tid has a new owner. */
void sched_put_birth(GString *out, const struct tma_event *event)
{
	const struct tma_task *child = event->target;
	struct ftrace open = begin_caused(out, event, FTRACE_TASK_NEWTASK);

	proto_int(out, NEWTASK_PID, child->tid);
	proto_text(out, NEWTASK_COMM, child->comm);
	proto_int(out, NEWTASK_CLONE_FLAGS,
		  child->pid == child->tid ? 0 : CLONE_THREAD);
	end_ftrace(out, open);
}

void sched_put_names(GString *out, const struct tma_task *task)
{
	size_t packet = begin_packet(out, task->host);
	int pid = task->pid ? task->pid : task->tid;
	size_t tree, entry;

	proto_int(out, PACKET_TIMESTAMP, task->end_ns);
	tree = proto_begin(out, PACKET_PROCESS_TREE);
	if (pid == task->tid && task->comm[0]) {
		entry = proto_begin(out, TREE_PROCESS);
		proto_int(out, TREE_PROCESS_PID, pid);
		proto_int(out, TREE_PROCESS_PPID, task->ppid);
		proto_text(out, TREE_PROCESS_CMDLINE, task->comm);
		proto_end(out, entry);
	}
	entry = proto_begin(out, TREE_THREAD);
	proto_int(out, TREE_THREAD_TID, task->tid);
	proto_int(out, TREE_THREAD_TGID, pid);
	if (task->comm[0])
		proto_text(out, TREE_THREAD_NAME, task->comm);
	proto_end(out, entry);
	proto_end(out, tree);
	proto_end(out, packet);
}
