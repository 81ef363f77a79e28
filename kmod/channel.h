/* SPDX-License-Identifier: GPL-2.0-only */
/* A channel: a ring on every CPU, and the events that go into them. */
#ifndef _TM_CHANNEL_H
#define _TM_CHANNEL_H

#include <linux/xarray.h>
#include <tracemark/internal/hotplug.h>

#include "context.h"
#include "emit.h"
#include "subscriber.h"

struct tm_channel_spec {
	const char *name;
	u32 subbuf_size;
	u32 subbuf_count;
	struct tm_context_spec context;
	struct tm_stacks_spec stacks;
	const char *store; /* the path of a TM_CODE_STORE; or NULL */
};

struct tm_channel {
	struct tm_ring *__percpu *rings; /* tm_no_ring until the CPU has one */
	struct tm_context context;
	struct tm_subscriber subscriber;
	struct tm_sampler *sampler; /* or NULL */
	bool dwarf; /* as TM_STACKS_DWARF */
	struct tm_session *session;
	u32 id;
	u32 subbuf_size;
	u32 subbuf_count;
	char name[TM_NAME_SIZE];
	struct xarray types; /* by id: all that the log has for this channel */
	struct tm_hotplug hotplug;
	const struct tm_descriptor *running; /* of tracemark:running; or NULL */
	struct tm_membership *membership; /* if it is told of containers */
	atomic64_t unbuffered; /* events on CPUs that got no ring */
};

/* A CPU keeps its ring, online or not, for as long as the channel lasts. */
static inline struct tm_ring *tm_channel_ring(const struct tm_channel *channel,
					      int cpu)
{
	struct tm_ring **place = per_cpu_ptr(channel->rings, cpu);
	/* Pairs with the release in add_ring(). */
	struct tm_ring *ring = smp_load_acquire(place);

	return ring == &tm_no_ring ? NULL : ring;
}

static inline struct tm_ring *tm_channel_next_ring(
	const struct tm_channel *channel, int *cpu)
{
	for (; *cpu < nr_cpu_ids; ++*cpu)
		if (cpu_possible(*cpu) && tm_channel_ring(channel, *cpu))
			return tm_channel_ring(channel, *cpu);
	return NULL;
}

#define tm_for_each_ring(ring, cpu, channel)                              \
	for ((cpu) = 0; ((ring) = tm_channel_next_ring(channel, &(cpu))); \
	     (cpu)++)

struct tm_channel *tm_channel_create(struct tm_session *session, u32 id,
				     const struct tm_channel_spec *spec,
				     struct netlink_ext_ack *extack);
void tm_channel_close(struct tm_channel *channel);
void tm_channel_free(struct tm_channel *channel);
const struct tm_descriptor *tm_channel_declare(struct tm_channel *channel,
					       const struct tm_event *event);
void tm_channel_record(struct tm_channel *channel, const struct tm_hit *hit);
int tm_channel_expect_strangers(struct tm_channel *channel);
int tm_channel_mark(struct tm_channel *channel, const char *text,
		    const struct task_struct *author);

#endif /* _TM_CHANNEL_H */
