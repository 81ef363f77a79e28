// SPDX-License-Identifier: GPL-2.0-only
/* Describing and filling contexts. Fields are in the order of their flags. */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>

#include "container.h"
#include "context.h"
#include "counter.h"
#include "type.h"
#include "ustack.h"

static const struct tm_field_spec known_fields[] = {
	{ "tid", TM_FIELD_INT, 4, TM_FIELD_SIGNED },
	{ "pid", TM_FIELD_INT, 4, TM_FIELD_SIGNED },
	{ "comm", TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, TASK_COMM_LEN },
	{ "uid", TM_FIELD_INT, 4 },
	{ "cgroup", TM_FIELD_INT, 8 },
	{ "pidns", TM_FIELD_INT, 4 },
	{ "irq_state", TM_FIELD_INT, 1, TM_FIELD_HEX },
	{ "stack", TM_FIELD_SEQUENCE, sizeof(long),
	  TM_FIELD_HEX | TM_FIELD_SYMBOL },
};

static u8 irq_state(void)
{
	return (raw_irqs_disabled() ? TM_IRQ_DISABLED : 0) |
	       (in_serving_softirq() ? TM_IRQ_IN_SOFTIRQ : 0) |
	       (in_hardirq() ? TM_IRQ_IN_HARDIRQ : 0) |
	       (in_nmi() ? TM_IRQ_IN_NMI : 0);
}

static bool is_tracers(unsigned long address, const struct module *probes)
{
	return within_module(address, THIS_MODULE) ||
	       (probes && within_module(address, probes));
}

static void *put_stack(void *at, const struct module *probes)
{
	unsigned long *frames = at + sizeof(u16);
	unsigned int count, own = 0;

	count = stack_trace_save(frames, TM_MAX_STACK + TM_CONTEXT_SPARE_FRAMES,
				 0);
	while (own < count && is_tracers(frames[own], probes))
		own++;
	count = min_t(unsigned int, count - own, TM_MAX_STACK);
	memmove(frames, frames + own, count * sizeof(*frames));
	*(u16 *)at = count;
	return frames + count;
}

static __always_inline void *put(void *at, u64 value, const size_t size)
{
	return tm_context_put(at, &value, size);
}

void *tm_context_put_rare(void *at, u32 which)
{
	if (which & TM_CONTEXT_UID)
		at = put(at, __kuid_val(current_uid()), 4);
	if (which & TM_CONTEXT_CGROUP)
		at = put(at, tm_current_cgroup(), 8);
	if (which & TM_CONTEXT_PIDNS)
		at = put(at, tm_current_pidns(), 4);
	if (which & TM_CONTEXT_IRQ_STATE)
		at = put(at, irq_state(), 1);
	return at;
}

/*
 * Fills at most TM_CONTEXT_MAX_SIZE bytes, with all but a user stack. The kernel's
 * leaves out the module of the event's probe, if one is given.
 *
 * Context: The writer's.
 */
unsigned int tm_context_fill(const struct tm_context *context, void *buffer,
			     const struct module *probes)
{
	void *at = tm_context_put_fixed(buffer, context->which);
	unsigned int i;

	if (context->which & TM_CONTEXT_STACK)
		at = put_stack(at, probes);
	for (i = 0; i < context->nr_counters; i++)
		at = put(at, tm_counter_read(context->counters[i]), 8);
	return at - buffer;
}

static struct tm_descriptor *describe(const struct tm_context_spec *spec)
{
	struct tm_field_spec fields[ARRAY_SIZE(known_fields) + TM_MAX_COUNTERS +
				    TM_USTACK_NR_FIELDS];
	struct tm_event event = {
		.name = "tracemark:context",
		.source = TM_SOURCE_TRACER,
		.fields = fields,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(known_fields); i++)
		if (spec->which & BIT(i))
			fields[event.nr_fields++] = known_fields[i];
	for (i = 0; i < spec->nr_counters; i++)
		fields[event.nr_fields++] =
			(struct tm_field_spec){ spec->counters[i].field,
						TM_FIELD_INT, 8 };
	for (i = 0; spec->which & TM_CONTEXT_USTACK && i < TM_USTACK_NR_FIELDS;
	     i++)
		fields[event.nr_fields++] = tm_ustack_fields[i];
	return tm_descriptor_build(&event);
}

int tm_context_init(struct tm_context *context,
		    const struct tm_context_spec *spec,
		    struct netlink_ext_ack *extack)
{
	struct tm_descriptor *descriptor = describe(spec);

	if (IS_ERR(descriptor)) {
		if (descriptor == ERR_PTR(-EINVAL))
			NL_SET_ERR_MSG(
				extack,
				"each counter needs an identifier of its own");
		return PTR_ERR(descriptor);
	}
	context->descriptor = descriptor;
	context->which = spec->which;

	while (context->nr_counters < spec->nr_counters) {
		struct tm_counter *counter = tm_counter_create(
			&spec->counters[context->nr_counters]);

		if (IS_ERR(counter)) {
			NL_SET_ERR_MSG(
				extack,
				"this machine lacks that counter, or has no room for it");
			tm_context_destroy(context);
			return PTR_ERR(counter);
		}
		context->counters[context->nr_counters++] = counter;
	}
	return 0;
}

void tm_context_destroy(struct tm_context *context)
{
	while (context->nr_counters)
		tm_counter_destroy(context->counters[--context->nr_counters]);
	kfree(context->descriptor);
	context->descriptor = NULL;
}
