// SPDX-License-Identifier: GPL-2.0-only
/* Channels: giving each CPU a ring, and writing hits into them. */
#include <linux/cpu.h>
#include <linux/log2.h>
#include <linux/netlink.h>
#include <linux/slab.h>

#include "buffer.h"
#include "channel.h"
#include "clock.h"
#include "mutex.h"
#include "notice.h"
#include "rules.h"
#include "sampler.h"
#include "session.h"
#include "store.h"
#include "type.h"
#include "ustack.h"

static struct tm_channel *channel_of(const struct tm_sink *sink)
{
	return container_of(sink->subscriber, struct tm_channel, subscriber);
}

/* This CPU's ring; or NULL, with the event counted */
static struct tm_ring *ring_here(struct tm_channel *channel)
{
	struct tm_ring *ring = raw_cpu_read(*channel->rings);

	if (likely(ring != &tm_no_ring))
		return ring;
	if (tm_session_wants_events(channel->session))
		atomic64_inc(&channel->unbuffered);
	return NULL;
}

static __always_inline void fill(void *to, const struct tm_hit *hit,
				 const void *context, unsigned int context_size)
{
	if (context_size)
		memcpy(to, context, context_size);
	memcpy(to + context_size, hit->payload, hit->size);
}

static __always_inline void store(struct tm_channel *channel,
				  const struct tm_hit *hit, const void *context,
				  unsigned int context_size)
{
	unsigned int size = context_size + hit->size;
	struct tm_ring *ring = ring_here(channel);
	const u16 *id = &hit->descriptor->id;
	struct tm_claim claim;
	struct tm_slot slot;

	if (!ring)
		return;
	if (tm_ring_try_reserve(ring, id, size, &slot)) {
		fill(slot.payload, hit, context, context_size);
		tm_ring_commit(&slot);
	} else if (tm_ring_reserve(ring, *id, size, &claim)) {
		fill(claim.payload, hit, context, context_size);
		tm_ring_finish(ring, &claim);
	}
}

static noinline void store_with_context(struct tm_channel *channel,
					const struct tm_hit *hit,
					const struct module *probes)
{
	u8 context[TM_CONTEXT_MAX_SIZE];

	store(channel, hit, context,
	      tm_context_fill(&channel->context, context, probes));
}

static void lose_here(struct tm_channel *channel)
{
	struct tm_ring *ring = ring_here(channel);

	if (ring)
		tm_ring_lose(ring);
}

/* A user stack is too large for the kernel's. */
static noinline void store_with_ustack(struct tm_channel *channel,
				       const struct tm_hit *hit,
				       const struct module *probes)
{
	void *context = tm_scratch_take(TM_CONTEXT_MAX_SIZE + TM_USTACK_ROOM);
	void *end;

	if (!context)
		return lose_here(channel);
	end = context + tm_context_fill(&channel->context, context, probes);
	end = tm_ustack_put(end, channel->session->maps, NULL,
			    channel->dwarf ? TM_REACH_DWARF : TM_REACH_LIBRARY);
	store(channel, hit, context, end - context);
	tm_scratch_return(context);
}

static void record(struct tm_channel *channel, const struct tm_hit *hit,
		   const struct module *probes)
{
	if (tm_context_is_empty(&channel->context))
		store(channel, hit, NULL, 0);
	else if (channel->context.which & TM_CONTEXT_USTACK)
		store_with_ustack(channel, hit, probes);
	else
		store_with_context(channel, hit, probes);
}

static void deliver(const struct tm_sink *sink, const struct tm_hit *hit)
{
	record(channel_of(sink), hit, sink->event->owner);
}

static void lose(const struct tm_sink *sink)
{
	lose_here(channel_of(sink));
}

/* Puts a type into the log, and holds its id for as long as records may. */
static int declare(struct tm_channel *channel, struct tm_type *type)
{
	u16 id = type->descriptor->id;
	int err;

	if (xa_load(&channel->types, id))
		return 0;
	err = xa_insert(&channel->types, id, type, GFP_KERNEL);
	if (err)
		return err;
	err = tm_log_append(&channel->session->log, TM_LOG_EVENT, channel->id,
			    NULL, 0, type->descriptor);
	if (err) {
		xa_erase(&channel->types, id);
		return err;
	}
	tm_type_get(type);
	return 0;
}

static int prepare(struct tm_sink *sink)
{
	struct tm_channel *channel = channel_of(sink);

	if (tm_context_is_fixed(&channel->context)) {
		sink->rings = channel->rings;
		sink->id = sink->descriptor->id;
		sink->contexts = channel->context.which;
		sink->context_size = tm_context_fixed_size(sink->contexts);
		sink->take = tm_store_for(sink, channel->session->clock->kind);
	}
	return declare(channel, sink->type);
}

/* Declares an event of the tracer's own, which no rule chooses. */
const struct tm_descriptor *tm_channel_declare(struct tm_channel *channel,
					       const struct tm_event *event)
{
	struct tm_type *type = tm_type_intern(event);
	const struct tm_descriptor *descriptor;
	int err;

	if (IS_ERR(type))
		return ERR_CAST(type);
	err = declare(channel, type);
	descriptor = err ? ERR_PTR(err) : type->descriptor;
	tm_type_put(type);
	return descriptor;
}

/* Records such an event. Context: Preemption is disabled. */
void tm_channel_record(struct tm_channel *channel, const struct tm_hit *hit)
{
	record(channel, hit, NULL);
}

struct task_record {
	pid_t tid;
	char comm[TASK_COMM_LEN];
} __packed;

#define TASK_RECORD_FIELDS                                              \
	{ "tid", TM_FIELD_INT, 4, TM_FIELD_SIGNED },                    \
	{                                                               \
		"comm", TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, TASK_COMM_LEN \
	}

static void fill_task(struct task_record *to, const struct task_struct *task)
{
	to->tid = task->pid;
	strscpy_pad(to->comm, task->comm, sizeof(to->comm));
}

/*
 * A session that follows some tasks has no switch to the stranger who wakes one
 * of them. And without the fork, a switch does not show which of its two tasks
 * is followed. So tracemark:running names each stranger, ahead of its event.
 */
int tm_channel_expect_strangers(struct tm_channel *channel)
{
	static const struct tm_field_spec fields[] = { TASK_RECORD_FIELDS };
	static const struct tm_event event = {
		.name = "tracemark:running",
		.trace_name = "tracemark:running",
		.source = TM_SOURCE_TRACER,
		.fields = fields,
		.nr_fields = ARRAY_SIZE(fields),
	};
	const struct tm_descriptor *running =
		tm_channel_declare(channel, &event);

	if (IS_ERR(running))
		return PTR_ERR(running);
	/* The log has the descriptor first. Pairs with introduce(). */
	smp_store_release(&channel->running, running);
	return 0;
}

static void introduce(const struct tm_sink *sink)
{
	struct tm_channel *channel = channel_of(sink);
	struct task_record task;
	struct tm_hit hit = { .payload = &task, .size = sizeof(task) };

	/* Pairs with the release in tm_channel_expect_strangers(). */
	hit.descriptor = smp_load_acquire(&channel->running);
	if (!hit.descriptor)
		return;
	fill_task(&task, current);
	record(channel, &hit, sink->event->owner);
}

static const struct tm_subscriber_ops channel_ops = {
	.prepare = prepare,
	.deliver = deliver,
	.lose = lose,
	.introduce = introduce,
	.splits_calls = true,
};

/* Records a user's note, whatever the channel's rules. @author may be NULL. */
int tm_channel_mark(struct tm_channel *channel, const char *text,
		    const struct task_struct *author)
{
	static const struct tm_field_spec fields[] = {
		{ "text", TM_FIELD_STRING, 1 },
		TASK_RECORD_FIELDS,
	};
	static const struct tm_event event = {
		.name = "tracemark:mark",
		.trace_name = "tracemark:mark",
		.source = TM_SOURCE_TRACER,
		.fields = fields,
		.nr_fields = ARRAY_SIZE(fields),
	};
	size_t text_size = strlen(text) + 1;
	struct tm_hit hit = { .size = text_size + sizeof(struct task_record) };
	void *payload;

	hit.descriptor = tm_channel_declare(channel, &event);
	if (IS_ERR(hit.descriptor))
		return PTR_ERR(hit.descriptor);
	payload = kzalloc(hit.size, GFP_KERNEL);
	if (!payload)
		return -ENOMEM;
	memcpy(payload, text, text_size);
	if (author)
		fill_task(payload + text_size, author);
	hit.payload = payload;

	preempt_disable();
	record(channel, &hit, NULL);
	preempt_enable();
	kfree(payload);
	return 0;
}

/* Context: Under CPU hotplug's lock. */
static int add_ring(struct tm_channel *channel, int cpu)
{
	struct tm_buffer *buffer;

	if (tm_channel_ring(channel, cpu))
		return 0;
	buffer = tm_buffer_create(channel, cpu);
	if (!buffer)
		return -ENOMEM;
	/* Pairs with the acquire in tm_channel_ring(). */
	smp_store_release(per_cpu_ptr(channel->rings, cpu), buffer->ring);
	return 0;
}

static void cpu_coming(struct tm_hotplug *hotplug, unsigned int cpu)
{
	struct tm_channel *channel =
		container_of(hotplug, typeof(*channel), hotplug);
	u64 size = (u64)channel->subbuf_size * channel->subbuf_count;

	if (tm_channel_ring(channel, cpu))
		return;
	if (size > tm_pages_spare(&channel->session->arena) ||
	    add_ring(channel, cpu))
		pr_warn("no memory for a ring on CPU %u; its events count as lost\n",
			cpu);
	tm_notify();
}

static int add_rings(struct tm_channel *channel)
{
	int cpu, err = 0;

	for_each_possible_cpu(cpu)
		*per_cpu_ptr(channel->rings, cpu) = &tm_no_ring;
	channel->hotplug.prepare = cpu_coming;
	tm_hotplug_add(&channel->hotplug);

	cpus_read_lock();
	for_each_online_cpu(cpu)
		err = err ?: add_ring(channel, cpu);
	cpus_read_unlock();
	return err;
}

static int check(const struct tm_session *session,
		 const struct tm_channel_spec *spec,
		 struct netlink_ext_ack *extack)
{
	u64 size = (u64)spec->subbuf_size * spec->subbuf_count;

	if (spec->subbuf_size < TM_MIN_SUBBUF_SIZE ||
	    spec->subbuf_size > TM_MAX_SUBBUF_SIZE) {
		NL_SET_ERR_MSG(extack,
			       "a sub-buffer takes from 4 KiB to 4 MiB");
		return -ERANGE;
	}
	if (!is_power_of_2(spec->subbuf_size) ||
	    !is_power_of_2(spec->subbuf_count)) {
		NL_SET_ERR_MSG(
			extack,
			"the size and number of sub-buffers must be powers of two");
		return -EINVAL;
	}
	/* The ring tells earlier from later by the sign of a difference. */
	if (size > LONG_MAX / 4 + 1 ||
	    size * num_online_cpus() > tm_pages_spare(&session->arena)) {
		if (session->arena.reserved)
			NL_SET_ERR_MSG(
				extack,
				"the buffers of all CPUs do not fit in the reserved memory");
		else
			NL_SET_ERR_MSG(
				extack,
				"the buffers of all CPUs need more memory than the machine can spare");
		return -E2BIG;
	}
	return 0;
}

static int announce(struct tm_channel *channel)
{
	struct tm_log_channel entry = {
		.subbuf_size = channel->subbuf_size,
		.subbuf_count = channel->subbuf_count,
	};

	memcpy(entry.name, channel->name, sizeof(entry.name));
	return tm_log_append(&channel->session->log, TM_LOG_CHANNEL,
			     channel->id, &entry, sizeof(entry),
			     channel->context.descriptor);
}

static int add_stacks(struct tm_channel *channel,
		      const struct tm_channel_spec *spec)
{
	struct tm_sampler *sampler;

	channel->dwarf = spec->stacks.flags & TM_STACKS_DWARF;
	if (!tm_sampler_is_wanted(&spec->stacks))
		return 0;
	sampler = tm_sampler_create(&channel->subscriber,
				    channel->session->maps, &spec->stacks);
	if (IS_ERR(sampler))
		return PTR_ERR(sampler);
	channel->sampler = sampler;
	return 0;
}

struct tm_channel *tm_channel_create(struct tm_session *session, u32 id,
				     const struct tm_channel_spec *spec,
				     struct netlink_ext_ack *extack)
{
	struct tm_channel *channel;
	int err = check(session, spec, extack);

	if (err)
		return ERR_PTR(err);
	channel = kzalloc(sizeof(*channel), GFP_KERNEL);
	if (!channel)
		return ERR_PTR(-ENOMEM);
	channel->rings = alloc_percpu(struct tm_ring *);
	if (!channel->rings) {
		kfree(channel);
		return ERR_PTR(-ENOMEM);
	}
	channel->session = session;
	channel->id = id;
	channel->subbuf_size = spec->subbuf_size;
	channel->subbuf_count = spec->subbuf_count;
	strscpy(channel->name, spec->name, sizeof(channel->name));
	xa_init(&channel->types);
	tm_subscriber_setup(&channel->subscriber, &channel_ops, session,
			    TM_RANK_CHANNEL);

	err = add_rings(channel);
	if (err)
		NL_SET_ERR_MSG(
			extack,
			"memory is short, or too fragmented for sub-buffers of this size");
	err = err ?: tm_context_init(&channel->context, &spec->context, extack);
	err = err ?: add_stacks(channel, spec);
	err = err ?: announce(channel);
	if (!err && session->follow)
		err = tm_channel_expect_strangers(channel);
	if (err) {
		tm_channel_close(channel);
		tm_channel_free(channel);
		return ERR_PTR(err);
	}
	return channel;
}

/* Lets go of all but the rings, which open files may still read. */
void tm_channel_close(struct tm_channel *channel)
{
	struct tm_type *type;
	struct tm_ring *ring;
	unsigned long id;
	int cpu;

	lockdep_assert_held(&tm_mutex);
	tm_hotplug_remove(&channel->hotplug);
	tm_rules_free(&channel->subscriber.rules);
	tm_context_destroy(&channel->context);
	tm_sampler_destroy(channel->sampler);
	xa_for_each(&channel->types, id, type)
		tm_type_put(type);
	xa_destroy(&channel->types);
	tm_for_each_ring(ring, cpu, channel) {
		struct tm_buffer *buffer = ring->owner;

		wake_up_interruptible(&buffer->readers);
	}
}

void tm_channel_free(struct tm_channel *channel)
{
	struct tm_ring *ring;
	int cpu;

	tm_for_each_ring(ring, cpu, channel)
		tm_buffer_destroy(ring->owner);
	free_percpu(channel->rings);
	kfree(channel);
}
