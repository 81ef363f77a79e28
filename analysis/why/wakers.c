// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Tells what is behind a wake-up, from what its CPU was doing: a task, or in an
 * interrupt a disk request, a timer or a packet.
 *
 * A packet on the loopback is received in a softirq that its sender raises. So
 * the sender is known if one task alone has raised it, within a call that sends.
 */
#include <string.h>

#include "state.h"
#include "units.h"
#include "why/history.h"

#define SECTOR_SIZE 512
#define MINOR_BITS 20

enum vector {
	TIMER = 1,
	NET_RX = 3,
	BLOCK = 4,
	HRTIMER = 8,
};

/* The values of sched_waking's in_irq */
enum level {
	UNTOLD = -1,
	IN_TASK,
	IN_SOFTIRQ,
	IN_HARDIRQ,
};

static const struct tma_handler *handler_now(const struct tma_event *event)
{
	const struct cpu *cpu =
		tma_cpu_get((struct host *)event->host, event->raw->cpu);
	const struct tma_span *span =
		cpu->irq.span.type ? &cpu->irq.span : &cpu->softirq.span;

	return span->type && span->begin_ns >= cpu->blind_ns[ASPECT_HANDLERS] ?
		       span->handler.of :
		       NULL;
}

static struct life *sender_now(const struct processor *processor,
			       const struct tma_event *event,
			       GPtrArray *meanings)
{
	const struct tma_handler *handler = handler_now(event);
	const struct tma_span *call =
		event->task ? tma_task_call(event->task) : NULL;

	/* What answers a packet at once is due to that packet's sender. */
	if (handler)
		return handler->soft && handler->number == NET_RX ?
			       processor->served.sender :
			       NULL;
	return call && tma_meaning(meanings, call->type)->traits & CALL_SENDS ?
		       tma_life_keep(event->task->user) :
		       NULL;
}

static void take_raise(struct processor *processor,
		       const struct tma_event *event, uint64_t vector,
		       GPtrArray *meanings)
{
	struct life *sender = vector == NET_RX ?
				      sender_now(processor, event, meanings) :
				      NULL;
	struct raise *raise;

	if (vector >= NR_SOFTIRQS)
		return;
	raise = &processor->raised[vector];
	if (!raise->time_ns)
		*raise = (struct raise){ event->raw->time_ns, sender };
	else if (raise->sender != sender)
		raise->sender = NULL;
}

static void serve(struct processor *processor, uint64_t vector)
{
	processor->served = (struct raise){ 0 };
	if (vector >= NR_SOFTIRQS)
		return;
	processor->served = processor->raised[vector];
	processor->raised[vector] = (struct raise){ 0 };
}

static void forget(struct processor *processor)
{
	memset(processor->raised, 0, sizeof(processor->raised));
	processor->served = (struct raise){ 0 };
	processor->in_timer = false;
	processor->request.valid = false;
}

void tma_wakers_track(struct machine *machine, struct processor *processor,
		      const struct tma_event *event,
		      const struct meaning *meaning, GPtrArray *meanings)
{
	const struct tmr_event *raw = event->raw;

	switch (raw->type->kind) {
	case TMR_EVENT_GAP:
	case TMR_EVENT_LOST:
		forget(processor);
		return;
	case TMR_EVENT_SOFTIRQ_ENTRY:
		serve(processor, tmr_event_int(raw, TMR_KEY_VEC));
		processor->request.valid = false;
		return;
	case TMR_EVENT_SWITCH:
	case TMR_EVENT_IRQ_ENTRY:
	case TMR_EVENT_IRQ_EXIT:
	case TMR_EVENT_SOFTIRQ_EXIT:
		processor->request.valid = false;
		return;
	default:
		break;
	}

	if (meaning->clue == CLUE_RAISE) {
		take_raise(processor, event, tma_clue_number(meaning, raw, 0),
			   meanings);
	} else if (meaning->clue == CLUE_TIMER_BEGIN) {
		/* Only a trace that has the ends tells how long one runs. */
		processor->in_timer = machine->has_timers;
	} else if (meaning->clue == CLUE_TIMER_END) {
		processor->in_timer = false;
	} else if (meaning->clue == CLUE_REQUEST_DONE) {
		processor->request.valid = true;
		processor->request.device = tma_clue_number(meaning, raw, 0);
		processor->request.sectors = tma_clue_number(meaning, raw, 1);
		g_strlcpy(processor->request.flags,
			  tma_clue_text(meaning, raw, 2),
			  sizeof(processor->request.flags));
	}
}

static void name_request(struct wake *wake, const struct machine *machine,
			 const struct processor *processor)
{
	const char *flags = processor->request.flags;
	uint32_t device = processor->request.device;
	const char *verb = strchr(flags, 'W') ? "write" :
			   strchr(flags, 'R') ? "read" :
			   strchr(flags, 'D') ? "discard" :
						"request";
	char text[64];

	if (processor->request.sectors > 0)
		g_snprintf(
			text, sizeof(text), "%s %s",
			tm_format_size(processor->request.sectors * SECTOR_SIZE)
				.text,
			verb);
	else
		g_strlcpy(text, strchr(flags, 'F') ? "flush" : verb,
			  sizeof(text));
	wake->request = g_intern_string(text);
	g_snprintf(text, sizeof(text), "device %u,%u", device >> MINOR_BITS,
		   device & ((1U << MINOR_BITS) - 1));
	wake->source =
		g_hash_table_lookup(machine->disks, GUINT_TO_POINTER(device)) ?:
			g_intern_string(text);
}

/* These drivers' interrupts are for disks alone. */
static bool is_of_disk(const char *name)
{
	static const char *const patterns[] = { "virtio*-req.*", "nvme*q*",
						"ahci*", "ata_piix" };

	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
		if (g_pattern_match_simple(patterns[i], name))
			return true;
	return false;
}

static enum tma_state state_of(const struct tma_handler *handler)
{
	if (!handler->soft)
		return is_of_disk(handler->name) ? TMA_STATE_DISK :
						   TMA_STATE_INTERRUPT;
	switch (handler->number) {
	case TIMER:
	case HRTIMER:
		return TMA_STATE_TIMER;
	case NET_RX:
		return TMA_STATE_PACKET;
	case BLOCK:
		return TMA_STATE_DISK;
	default:
		return TMA_STATE_INTERRUPT;
	}
}

static enum tma_lack lack_of_handler(const struct machine *machine,
				     enum level level)
{
	if (!machine->whole)
		return TMA_LACKS_OTHER_TASKS;
	if (!(machine->kinds &
	      TMR_KIND_BIT(level == IN_SOFTIRQ ? TMR_EVENT_SOFTIRQ_ENTRY :
						 TMR_EVENT_IRQ_ENTRY)))
		return TMA_LACKS_HANDLERS;
	return machine->has_timers ? TMA_LACKS_NOTHING : TMA_LACKS_TIMERS;
}

static void by_interrupt(struct wake *wake, const struct machine *machine,
			 const struct processor *processor,
			 const struct tma_handler *handler, enum level level)
{
	wake->by = handler ? state_of(handler) : TMA_STATE_INTERRUPT;
	wake->soft = handler ? handler->soft : level == IN_SOFTIRQ;
	wake->source = handler ? g_intern_string(handler->name) : NULL;
	if (processor->request.valid &&
	    (wake->io || wake->by == TMA_STATE_DISK)) {
		wake->by = TMA_STATE_DISK;
		name_request(wake, machine, processor);
	} else if (wake->by == TMA_STATE_DISK) {
		wake->lack = machine->has_requests ? TMA_LACKS_NOTHING :
						     TMA_LACKS_REQUESTS;
	} else if (!handler && processor->in_timer) {
		wake->by = TMA_STATE_TIMER;
	} else if (!handler) {
		wake->lack = lack_of_handler(machine, level);
	}
	if (wake->by == TMA_STATE_PACKET)
		wake->task = processor->served.sender;
}

struct wake tma_waker(const struct machine *machine,
		      const struct processor *processor,
		      const struct tma_event *event,
		      const struct meaning *meaning)
{
	const struct tmr_event *raw = event->raw;
	const struct tma_handler *handler = handler_now(event);
	enum level level = (int)tma_clue_number(meaning, raw, 0);
	struct tma_task *task = event->task;
	struct wake wake = {
		.by = TMA_STATE_UNKNOWN,
		.cpu = raw->cpu,
		.io = tma_clue_number(meaning, raw, 1) > 0,
		.memory = tma_clue_number(meaning, raw, 2) > 0,
	};

	/* sched_wakeup may come on the woken task's CPU, long after its waker. */
	if (meaning->clue != CLUE_WAKING) {
		wake.lack = TMA_LACKS_WAKINGS;
		return wake;
	}
	/* The interrupts of timers and of other CPUs have no handler's events. */
	if (level >= IN_HARDIRQ && handler && handler->soft)
		handler = NULL;

	/* A softirq's thread is woken as an interrupt returns, which is in none. */
	if (handler || level > IN_TASK || processor->in_timer ||
	    (task && !task->tid) || tma_serves_softirqs(event->target)) {
		by_interrupt(&wake, machine, processor, handler, level);
		if (handler && handler->soft)
			wake.raised_ns = processor->served.time_ns;
		if (wake.raised_ns && task && tma_serves_softirqs(task))
			wake.server = tma_life_keep(task->user);
	} else if (task) {
		wake.by = TMA_STATE_RUNNING;
		wake.task = tma_life_keep(task->user);
		if (level == UNTOLD)
			wake.lack = TMA_LACKS_IRQ_LEVEL;
	} else if (!machine->whole) {
		wake.lack = TMA_LACKS_OTHER_TASKS;
	}
	return wake;
}
