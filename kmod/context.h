/* SPDX-License-Identifier: GPL-2.0-only */
/* What a channel records beside each event: who ran, and in what state. */
#ifndef _TM_CONTEXT_H
#define _TM_CONTEXT_H

#include <linux/sched.h>
#include <tracemark/abi.h>

/* Fixed fields, counters, and a stack with the tracer's own frames on top */
#define TM_CONTEXT_SPARE_FRAMES 12
#define TM_CONTEXT_MAX_SIZE         \
	(48 + TM_MAX_COUNTERS * 8 + \
	 (TM_MAX_STACK + TM_CONTEXT_SPARE_FRAMES) * sizeof(long))

struct module;
struct netlink_ext_ack;

struct tm_context_spec {
	u32 which; /* TM_CONTEXT_* */
	unsigned int nr_counters;
	struct tm_counter_spec counters[TM_MAX_COUNTERS];
};

struct tm_context {
	u32 which;
	unsigned int nr_counters;
	struct tm_counter *counters[TM_MAX_COUNTERS];
	struct tm_descriptor *descriptor;
};

static inline bool tm_context_is_empty(const struct tm_context *context)
{
	return !context->which && !context->nr_counters;
}

/* Whether it has one size, and reading it can fire no event */
static inline bool tm_context_is_fixed(const struct tm_context *context)
{
	return !(context->which & (TM_CONTEXT_STACK | TM_CONTEXT_USTACK)) &&
	       !context->nr_counters;
}

static __always_inline size_t tm_context_fixed_size(u32 which)
{
	return (which & TM_CONTEXT_TID ? 4 : 0) +
	       (which & TM_CONTEXT_PID ? 4 : 0) +
	       (which & TM_CONTEXT_COMM ? TASK_COMM_LEN : 0) +
	       (which & TM_CONTEXT_UID ? 4 : 0) +
	       (which & TM_CONTEXT_CGROUP ? 8 : 0) +
	       (which & TM_CONTEXT_PIDNS ? 4 : 0) +
	       (which & TM_CONTEXT_IRQ_STATE ? 1 : 0);
}

static __always_inline void *tm_context_put(void *at, const void *value,
					    const size_t size)
{
	__builtin_memcpy(at, value, size);
	return at + size;
}

void *tm_context_put_rare(void *at, u32 which);

/* Writes the contexts that come before the stack, and returns their end. */
static __always_inline void *tm_context_put_fixed(void *at, u32 which)
{
	if (!which)
		return at;
	if (which & TM_CONTEXT_TID)
		at = tm_context_put(at, &current->pid, 4);
	if (which & TM_CONTEXT_PID)
		at = tm_context_put(at, &current->tgid, 4);
	if (which & TM_CONTEXT_COMM)
		at = tm_context_put(at, current->comm, TASK_COMM_LEN);
	return which > (TM_CONTEXT_TID | TM_CONTEXT_PID | TM_CONTEXT_COMM) ?
		       tm_context_put_rare(at, which) :
		       at;
}

int tm_context_init(struct tm_context *context,
		    const struct tm_context_spec *spec,
		    struct netlink_ext_ack *extack);
void tm_context_destroy(struct tm_context *context);
unsigned int tm_context_fill(const struct tm_context *context, void *buffer,
			     const struct module *probes);

#endif /* _TM_CONTEXT_H */
