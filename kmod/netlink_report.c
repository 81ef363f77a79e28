// SPDX-License-Identifier: GPL-2.0-only
/* The netlink commands that only report: from state to attributes. */
#include "channel.h"
#include "clock.h"
#include "drift.h"
#include "latency.h"
#include "registry.h"
#include "request.h"
#include "reserved.h"
#include "ring.h"
#include "session.h"
#include "state.h"
#include "trigger.h"
#include "type.h"

static int put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, TM_A_PAD);
}

int tm_do_info(struct tm_request *request)
{
	struct sk_buff *skb = request->reply;

	if (nla_put_u32(skb, TM_A_ABI, TM_ABI_VERSION) ||
	    nla_put_u32(skb, TM_A_CLOCK, tm_clock_get(TM_CLOCK_AUTO)->kind))
		return -EMSGSIZE;
	if (!tm_reserved.base)
		return 0;
	if (put_u64(skb, TM_A_RESERVED_ADDRESS, tm_reserved.address) ||
	    put_u64(skb, TM_A_RESERVED_SIZE, tm_reserved.size) ||
	    (tm_reserved.held && nla_put_flag(skb, TM_A_RESERVED_HELD)))
		return -EMSGSIZE;
	return 0;
}

static int put_dump(struct sk_buff *skb, struct tm_session *session)
{
	enum tm_cause cause = tm_session_dump_due(session);
	u32 trigger = READ_ONCE(session->dump.trigger[cause]);

	if (nla_put_u32(skb, TM_A_DUMP_SERIAL, session->dump.serial) ||
	    (cause && nla_put_u32(skb, TM_A_DUMP_CAUSE, cause)) ||
	    (cause && cause != TM_ON_OOPS &&
	     put_u64(skb, TM_A_DUMP_TIME,
		     atomic64_read(&session->dump.time))) ||
	    (trigger && nla_put_u32(skb, TM_A_TRIGGER, trigger)))
		return -EMSGSIZE;
	return 0;
}

static int put_session(struct sk_buff *skb, struct tm_session *session)
{
	int state = atomic_read(&session->state);
	u64 time, wall, stop_time = 0;

	if (state != TM_STATE_RUNNING)
		stop_time = atomic64_read(&session->stop_time);
	tm_clock_pair(session->clock, &time, &wall);
	tm_drift_update();
	if (nla_put_u32(skb, TM_A_SESSION, session->id) ||
	    nla_put_string(skb, TM_A_NAME, session->name) ||
	    nla_put_u32(skb, TM_A_MODE, session->mode) ||
	    nla_put_u32(skb, TM_A_CLOCK, session->clock->kind) ||
	    nla_put_u32(skb, TM_A_FLAGS, session->flags) ||
	    nla_put_u32(skb, TM_A_STATE, state) ||
	    put_u64(skb, TM_A_TIME, time) || put_u64(skb, TM_A_WALL, wall) ||
	    put_u64(skb, TM_A_STOP_TIME, stop_time) ||
	    nla_put_u32(skb, TM_A_LOG_SIZE, tm_log_size(&session->log)))
		return -EMSGSIZE;
	return put_dump(skb, session);
}

int tm_do_session_get(struct tm_request *request)
{
	struct tm_session *session = request->session;
	int err = put_session(request->reply, session);

	if (err || !session->note_size)
		return err;
	return nla_put(request->reply, TM_A_NOTE, session->note_size,
		       session->note);
}

int tm_dump_session(struct tm_request *request, unsigned long *cursor)
{
	struct tm_session *session;

	tm_for_each_session(session) {
		if (session->id >= *cursor) {
			*cursor = session->id;
			return put_session(request->reply, session);
		}
	}
	return -ENODATA;
}

static int put_rings(struct sk_buff *skb, const struct tm_channel *channel)
{
	size_t size = BITS_TO_BYTES(nr_cpu_ids);
	struct nlattr *attr = nla_reserve(skb, TM_A_CPUS, size);
	u64 lost = 0, bytes = 0;
	struct tm_ring *ring;
	u8 *cpus;
	int cpu;

	if (!attr)
		return -EMSGSIZE;
	cpus = memset(nla_data(attr), 0, size);
	tm_for_each_ring(ring, cpu, channel) {
		cpus[cpu / 8] |= BIT(cpu % 8);
		lost += atomic64_read(&ring->lost);
		bytes += tm_ring_bytes(ring);
	}
	return put_u64(skb, TM_A_LOST, lost) ?: put_u64(skb, TM_A_BYTES, bytes);
}

int tm_dump_channel(struct tm_request *request, unsigned long *cursor)
{
	const struct tm_channel *channel =
		tm_session_channel(request->session, *cursor);
	struct sk_buff *skb = request->reply;

	if (!channel)
		return -ENODATA;
	if (nla_put_u32(skb, TM_A_CHANNEL, channel->id) ||
	    nla_put_string(skb, TM_A_NAME, channel->name) ||
	    nla_put_u32(skb, TM_A_SUBBUF_SIZE, channel->subbuf_size) ||
	    nla_put_u32(skb, TM_A_SUBBUF_COUNT, channel->subbuf_count) ||
	    nla_put_u32(skb, TM_A_CONTEXTS, channel->context.which) ||
	    put_u64(skb, TM_A_UNBUFFERED,
		    atomic64_read(&channel->unbuffered)) ||
	    put_u64(skb, TM_A_MISSED,
		    tm_subscriber_missed(&channel->subscriber)) ||
	    nla_put_u32(skb, TM_A_EVENTS, channel->subscriber.nr_sinks) ||
	    nla_put_u32(skb, TM_A_FAILED, channel->subscriber.nr_failed))
		return -EMSGSIZE;
	return put_rings(skb, channel);
}

static int put_event(struct sk_buff *skb, struct tm_event *event)
{
	const struct tm_descriptor *descriptor = event->type->descriptor;

	if (nla_put(skb, TM_A_DESCRIPTOR, descriptor->size, descriptor) ||
	    (event->error && nla_put_u32(skb, TM_A_ERROR, -event->error)) ||
	    (event->ops->missed &&
	     put_u64(skb, TM_A_MISSED, event->ops->missed(event))))
		return -EMSGSIZE;
	return 0;
}

int tm_dump_event(struct tm_request *request, unsigned long *cursor)
{
	struct tm_event *event;
	unsigned long index;

	xa_for_each_start(&tm_events, index, event, *cursor) {
		if (!request->channel ||
		    tm_subscriber_sink(&request->channel->subscriber, event)) {
			*cursor = index;
			return put_event(request->reply, event);
		}
	}
	return -ENODATA;
}

static noinline int put_latency(struct sk_buff *skb, struct tm_latency *latency)
{
	struct tm_latency_report report;

	tm_latency_report(latency, &report);
	if (put_u64(skb, TM_A_PAIRS, report.pairs) ||
	    put_u64(skb, TM_A_MAXIMUM, report.maximum) ||
	    put_u64(skb, TM_A_UNPAIRED, report.unpaired))
		return -EMSGSIZE;
	return nla_put_64bit(skb, TM_A_HISTOGRAM, sizeof(report.histogram),
			     report.histogram, TM_A_PAD);
}

static int put_trigger(struct sk_buff *skb, const struct tm_trigger *trigger)
{
	struct tm_slow_pair pair;

	if (nla_put_u32(skb, TM_A_TRIGGER, trigger->id) ||
	    nla_put_u32(skb, TM_A_ON, trigger->spec.on) ||
	    nla_put_u32(skb, TM_A_ACTION, trigger->spec.action) ||
	    put_u64(skb, TM_A_DELAY, trigger->spec.delay) ||
	    nla_put_u32(skb, TM_A_COUNT, trigger->spec.count) ||
	    nla_put_u32(skb, TM_A_FIRED, atomic_read(&trigger->fired)) ||
	    nla_put_u32(skb, TM_A_EVENTS,
			trigger->begin.nr_sinks + trigger->end.nr_sinks) ||
	    nla_put_u32(skb, TM_A_FAILED,
			trigger->begin.nr_failed + trigger->end.nr_failed))
		return -EMSGSIZE;
	if (tm_pair_read(&trigger->slow, &pair) &&
	    nla_put_64bit(skb, TM_A_SLOW_PAIR, sizeof(pair), &pair, TM_A_PAD))
		return -EMSGSIZE;
	return trigger->latency ? put_latency(skb, trigger->latency) : 0;
}

int tm_dump_trigger(struct tm_request *request, unsigned long *cursor)
{
	const struct tm_trigger *trigger;

	list_for_each_entry(trigger, &request->session->triggers, node) {
		if (trigger->id >= *cursor) {
			*cursor = trigger->id;
			return put_trigger(request->reply, trigger);
		}
	}
	return -ENODATA;
}
