// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Times interrupt handlers and softirqs. A softirq's own time leaves out the
 * interrupts within it, and under PREEMPT_RT the tasks that preempt it.
 */
#include <string.h>

#include "state.h"

/* Handlers that share a line are told apart by name. */
static guint hash_handler(const void *data)
{
	const struct tma_handler *handler = data;

	return 2U * handler->number + handler->soft;
}

static gboolean same_handler(const void *a, const void *b)
{
	const struct tma_handler *x = a, *y = b;

	return x->soft == y->soft && x->number == y->number &&
	       !strcmp(x->name, y->name);
}

static void free_handler(void *handler)
{
	g_free(((struct tma_handler *)handler)->name);
	g_free(handler);
}

GHashTable *tma_handlers_new(void)
{
	return g_hash_table_new_full(hash_handler, same_handler, free_handler,
				     NULL);
}

static struct tma_handler *get_handler(struct host *host,
				       const struct tmr_event *event, bool soft)
{
	struct tma_handler key = { .soft = soft };
	struct tma_handler *handler;
	const char *name;

	key.number =
		(int)tmr_event_int(event, soft ? TMR_KEY_VEC : TMR_KEY_IRQ);
	name = soft ? tmr_softirq_name(key.number) :
		      tmr_event_text(event, TMR_KEY_NAME);
	key.name = (char *)(name ? name : "");
	handler = g_hash_table_lookup(host->handlers, &key);
	if (!handler) {
		handler = g_memdup2(&key, sizeof(key));
		handler->name = g_strdup(key.name);
		g_hash_table_add(host->handlers, handler);
	}
	return handler;
}

void tma_handler_enter(struct host *host, struct cpu *cpu,
		       const struct tmr_event *event)
{
	bool soft = event->type->kind == TMR_EVENT_SOFTIRQ_ENTRY;
	struct handler *handler = soft ? &cpu->softirq : &cpu->irq;

	handler->since_ns = event->time_ns;
	handler->span = (struct tma_span){
		.kind = TMA_HANDLER,
		.host = &host->public,
		.begin_ns = event->time_ns,
		.has_begin = true,
		.has_end = true,
		.type = event->type,
		.handler.of = get_handler(host, event, soft),
	};
}

void tma_handler_exit(struct host *host, struct cpu *cpu,
		      const struct tmr_event *event, struct tma_task *task)
{
	bool soft = event->type->kind == TMR_EVENT_SOFTIRQ_EXIT;
	struct handler *handler = soft ? &cpu->softirq : &cpu->irq;
	struct tma_span *span = &handler->span;

	if (span->type && span->begin_ns >= cpu->blind_ns[ASPECT_HANDLERS] &&
	    span->handler.of->number ==
		    tmr_event_int(event, soft ? TMR_KEY_VEC : TMR_KEY_IRQ)) {
		span->task = task;
		span->cpu = cpu->number;
		span->handler.ret = (int)tmr_event_int(event, TMR_KEY_RET);
		span->end_ns = event->time_ns;
		span->handler.own_ns +=
			tmr_elapsed(handler->since_ns, event->time_ns);
		span->handler.own_ns = MAX(span->handler.own_ns, 0);
		if (!soft)
			cpu->softirq.span.handler.own_ns -=
				span->handler.own_ns;
		host_tell(host, span);
	}
	span->type = NULL;
}

void tma_handler_switch(struct cpu *cpu, struct task *prev, struct task *next,
			int64_t time_ns)
{
	if (!cpu->softirq.span.type && !next->softirq.span.type)
		return;
	prev->softirq = cpu->softirq;
	prev->softirq.span.handler.own_ns +=
		tmr_elapsed(cpu->softirq.since_ns, time_ns);
	cpu->softirq = next->softirq;
	cpu->softirq.since_ns = time_ns;
	next->softirq.span.type = NULL;
}
