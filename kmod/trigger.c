// SPDX-License-Identifier: GPL-2.0-only
/* Deciding when a trigger fires, and doing what it says, at once or later. */
#include <linux/netlink.h>
#include <linux/slab.h>
#include <asm/tsc.h>

#include "clock.h"
#include "latency.h"
#include "rules.h"
#include "session.h"
#include "state.h"
#include "trigger.h"
#include "type.h"

enum {
	KEY,
	CANCEL_KEY
};

/* The stages of a delay, in struct tm_trigger's waiting */
enum {
	IDLE,
	FIRED,
	TIMED
};

static void act(struct tm_trigger *trigger)
{
	if (trigger->spec.action == TM_DO_SNAPSHOT)
		tm_session_ask_dump(trigger->session, trigger->spec.on,
				    trigger->id);
	else if (trigger->spec.action == TM_DO_STOP)
		tm_session_halt(trigger->session);
	else
		tm_session_resume(trigger->session, true);
}

/* A firing that would change nothing does not use up the count. */
static bool would_act(const struct tm_trigger *trigger)
{
	int state = atomic_read(&trigger->session->state);

	if (trigger->spec.action == TM_DO_SNAPSHOT)
		return state != TM_STATE_STOPPED;
	if (trigger->spec.action == TM_DO_STOP)
		return state == TM_STATE_RUNNING;
	return state == TM_STATE_STOPPED || state == TM_STATE_HALTED;
}

static void end_delay(struct work_struct *work)
{
	struct tm_trigger *trigger =
		container_of(work, typeof(*trigger), delay.work);

	if (atomic_cmpxchg(&trigger->waiting, FIRED, TIMED) == FIRED) {
		queue_delayed_work(system_dfl_wq, &trigger->delay,
				   nsecs_to_jiffies(trigger->spec.delay) + 1);
		return;
	}
	preempt_disable();
	act(trigger);
	preempt_enable();
	atomic_set(&trigger->waiting, IDLE);
}

/* A worker sets the timer: this CPU may be too busy to run either. */
static void start_delay(struct irq_work *work)
{
	struct tm_trigger *trigger =
		container_of(work, typeof(*trigger), start_delay.work);

	queue_delayed_work(system_dfl_wq, &trigger->delay, 0);
}

static bool count_firing(struct tm_trigger *trigger)
{
	int limit = trigger->spec.count ?: U32_MAX;

	return atomic_add_unless(&trigger->fired, 1, limit) ||
	       !trigger->spec.count;
}

/* A dump's serial rises when the daemon begins on it. */
static void keep_pair(struct tm_trigger *trigger,
		      const struct tm_slow_pair *pair)
{
	u32 serial = READ_ONCE(trigger->session->dump.serial);

	if (trigger->spec.has_threshold &&
	    trigger->spec.action == TM_DO_SNAPSHOT &&
	    atomic_read(&trigger->slow.sequence) &&
	    READ_ONCE(trigger->slow_serial) == serial)
		return;
	WRITE_ONCE(trigger->slow_serial, serial);
	tm_pair_keep(&trigger->slow, pair);
}

/* @pair is NULL but for a latency. */
static void fire(struct tm_trigger *trigger, const struct tm_slow_pair *pair)
{
	bool delayed = trigger->spec.delay;

	if (!would_act(trigger))
		return;
	if (delayed && (atomic_read(&trigger->waiting) != IDLE ||
			atomic_cmpxchg(&trigger->waiting, IDLE, FIRED) != IDLE))
		return;
	if (!count_firing(trigger)) {
		atomic_set(&trigger->waiting, IDLE);
		return;
	}
	if (pair)
		keep_pair(trigger, pair);
	if (delayed)
		tm_defer(&trigger->start_delay);
	else
		act(trigger);
}

/* The pair has ended at @now by the trigger's clock. */
static noinline void fire_slow(struct tm_trigger *trigger, u64 key, u64 now,
			       u64 duration)
{
	const struct tm_clock *clock = trigger->session->clock;
	const struct tm_slow_pair pair = {
		.end = clock == trigger->clock ? now : tm_clock_read(clock),
		.duration = duration,
		.key = key,
		.tid = in_task() ? current->pid : 0,
	};

	fire(trigger, &pair);
}

static __always_inline void end_pair(struct tm_trigger *trigger, u64 key,
				     u64 now)
{
	u64 slow = tm_latency_end(trigger->latency, key, now);

	if (unlikely(slow))
		fire_slow(trigger, key, now, slow);
}

void tm_triggers_fire(enum tm_cause cause)
{
	struct tm_session *session;
	struct tm_trigger *trigger;

	preempt_disable_notrace();
	tm_for_each_session(session)
		list_for_each_entry_lockless(trigger, &session->triggers, node)
			if (trigger->spec.on == cause)
				fire(trigger, NULL);
	preempt_enable_notrace();
}

static struct tm_trigger *beginner(const struct tm_sink *sink)
{
	return container_of(sink->subscriber, struct tm_trigger, begin);
}

static struct tm_trigger *ender(const struct tm_sink *sink)
{
	return container_of(sink->subscriber, struct tm_trigger, end);
}

static void on_event(const struct tm_sink *sink, const struct tm_hit *hit)
{
	fire(beginner(sink), NULL);
}

static int bind_key(struct tm_sink *sink, int which, const char *name)
{
	const struct tm_descriptor *descriptor = sink->descriptor;
	u8 operand = tm_operand_find(descriptor, name);

	sink->keys[which] = tm_input_bind(descriptor, operand);
	return tm_operand_is_number(descriptor, operand) ? 0 : -ENOKEY;
}

static void on_begin(const struct tm_sink *sink, const struct tm_hit *hit)
{
	struct tm_trigger *trigger = beginner(sink);
	struct tm_number key;

	if (tm_input_number(&sink->keys[KEY], hit, &key))
		tm_latency_begin(trigger->latency, key.bits,
				 tm_clock_read(trigger->clock));
}

static void on_end(const struct tm_sink *sink, const struct tm_hit *hit)
{
	struct tm_trigger *trigger = ender(sink);
	struct tm_number key;

	if (tm_input_number(&sink->keys[KEY], hit, &key))
		end_pair(trigger, key.bits, tm_clock_read(trigger->clock));
	if (tm_input_number(&sink->keys[CANCEL_KEY], hit, &key))
		tm_latency_cancel(trigger->latency, key.bits);
}

/* Pairs within one task, such as a system call's entry and exit, by the TSC */

static void begin_at(const struct tm_sink *sink, u64 counter)
{
	struct tm_trigger *trigger = beginner(sink);

	tm_latency_begin(trigger->latency, current->pid,
			 counter + trigger->clock->offset);
}

static void end_at(const struct tm_sink *sink, u64 counter)
{
	struct tm_trigger *trigger = ender(sink);

	end_pair(trigger, current->pid, counter + trigger->clock->offset);
}

/* A clock that has left the counter can fire events, and needs tm_deliver(). */
static void begin_now(const struct tm_route *route, const void *payload,
		      size_t size)
{
	if (likely(READ_ONCE(beginner(tm_sink_of(route))->clock->raw)))
		begin_at(tm_sink_of(route), rdtsc());
	else
		tm_deliver(route, payload, size);
}

static void end_now(const struct tm_route *route, const void *payload,
		    size_t size)
{
	if (likely(READ_ONCE(ender(tm_sink_of(route))->clock->raw)))
		end_at(tm_sink_of(route), rdtsc());
	else
		tm_deliver(route, payload, size);
}

static bool is_by_task(const struct tm_trigger *trigger,
		       const struct tm_sink *sink)
{
	return sink->keys[KEY].operand == TM_OPERAND_TID &&
	       trigger->clock->kind == TM_CLOCK_TSC;
}

static int prepare_begin(struct tm_sink *sink)
{
	int err = bind_key(sink, KEY, beginner(sink)->spec.key);

	if (is_by_task(beginner(sink), sink)) {
		sink->take = begin_now;
		sink->take_time = begin_at;
	}
	return err;
}

static int prepare_end(struct tm_sink *sink)
{
	const struct tm_trigger_spec *spec = &ender(sink)->spec;
	int err = bind_key(sink, CANCEL_KEY, spec->cancel_key);

	if (err && *spec->cancel_key)
		return err;
	err = bind_key(sink, KEY, spec->end_key);
	if (is_by_task(ender(sink), sink) && !*spec->cancel_key) {
		sink->take = end_now;
		sink->take_time = end_at;
	}
	return err;
}

static const struct tm_subscriber_ops event_ops = { .deliver = on_event };

static const struct tm_subscriber_ops begin_ops = {
	.prepare = prepare_begin,
	.deliver = on_begin,
};

static const struct tm_subscriber_ops end_ops = {
	.prepare = prepare_end,
	.deliver = on_end,
};

/* Ends are watched whenever beginnings are, or one could be missed. */
static void arm(struct tm_trigger *trigger, bool armed)
{
	if (!armed) {
		tm_subscriber_arm(&trigger->begin, false);
		tm_subscriber_arm(&trigger->end, false);
		return;
	}
	if (trigger->latency && list_empty(&trigger->end.armed))
		tm_latency_forget_all(trigger->latency);
	tm_subscriber_arm(&trigger->end, true);
	tm_subscriber_arm(&trigger->begin, true);
}

void tm_triggers_arm(struct tm_session *session, bool armed)
{
	struct tm_trigger *trigger;

	list_for_each_entry(trigger, &session->triggers, node)
		arm(trigger, armed);
}

bool tm_triggers_can_start(const struct tm_session *session)
{
	const struct tm_trigger *trigger;

	list_for_each_entry(trigger, &session->triggers, node)
		if (trigger->spec.action == TM_DO_START)
			return true;
	return false;
}

static int check(const struct tm_session *session,
		 const struct tm_trigger_spec *spec,
		 struct netlink_ext_ack *extack)
{
	const struct tm_trigger *trigger;
	unsigned int count = 0;

	if (spec->action == TM_DO_SNAPSHOT && session->mode != TM_MODE_FLIGHT) {
		NL_SET_ERR_MSG(extack,
			       "only a session in flight mode takes snapshots");
		return -EINVAL;
	}
	if (spec->delay > 24ULL * 3600 * NSEC_PER_SEC) {
		NL_SET_ERR_MSG(extack, "a trigger's delay is at most 24 hours");
		return -ERANGE;
	}
	list_for_each_entry(trigger, &session->triggers, node)
		count++;
	if (count == TM_MAX_TRIGGERS) {
		NL_SET_ERR_MSG(extack, "the session has 16 triggers already");
		return -ENOSPC;
	}
	return 0;
}

struct tm_trigger *tm_trigger_add(struct tm_session *session,
				  const struct tm_trigger_spec *spec,
				  struct list_head *rules,
				  struct list_head *end_rules,
				  struct netlink_ext_ack *extack)
{
	bool starts = spec->action == TM_DO_START;
	struct tm_trigger *trigger;
	int err = check(session, spec, extack);

	if (err)
		return ERR_PTR(err);
	trigger = kzalloc(sizeof(*trigger), GFP_KERNEL);
	if (!trigger)
		return ERR_PTR(-ENOMEM);
	if (spec->on == TM_ON_LATENCY) {
		trigger->clock = tm_clock_get(TM_CLOCK_AUTO);
		trigger->latency = tm_latency_create(
			trigger->clock,
			spec->has_threshold ? &spec->threshold : NULL);
		if (!trigger->latency) {
			kfree(trigger);
			return ERR_PTR(-ENOMEM);
		}
	}
	trigger->session = session;
	trigger->id = ++session->last_trigger;
	trigger->spec = *spec;
	tm_deferred_setup(&trigger->start_delay, start_delay);
	INIT_DELAYED_WORK(&trigger->delay, end_delay);

	/* An event that is both ends the last pair before it begins the next. */
	tm_subscriber_setup(&trigger->end, &end_ops, session,
			    starts ? TM_RANK_STARTER : TM_RANK_STOPPER);
	if (trigger->latency)
		tm_subscriber_setup(&trigger->begin, &begin_ops, session,
				    TM_RANK_LAST);
	else
		tm_subscriber_setup(&trigger->begin, &event_ops, session,
				    trigger->end.rank);
	list_splice_init(rules, &trigger->begin.rules);
	list_splice_init(end_rules, &trigger->end.rules);

	/* The channels are armed before anything can start the session. */
	if (starts)
		tm_session_arm(session, true);
	list_add_tail_rcu(&trigger->node, &session->triggers);
	tm_session_rearm(session);
	return trigger;
}

static void destroy(struct tm_trigger *trigger)
{
	list_del_rcu(&trigger->node);
	arm(trigger, false);
	tm_subscribers_settle();
	tm_deferred_sync(&trigger->start_delay);
	cancel_delayed_work_sync(&trigger->delay);
	tm_rules_free(&trigger->begin.rules);
	tm_rules_free(&trigger->end.rules);
	tm_latency_destroy(trigger->latency);
	kfree(trigger);
}

int tm_trigger_remove(struct tm_session *session, u32 id)
{
	struct tm_trigger *trigger;

	list_for_each_entry(trigger, &session->triggers, node) {
		if (trigger->id == id) {
			destroy(trigger);
			tm_session_rearm(session);
			tm_subscribers_settle();
			return 0;
		}
	}
	return -ENOENT;
}

void tm_triggers_destroy(struct tm_session *session)
{
	struct tm_trigger *trigger, *next;

	list_for_each_entry_safe(trigger, next, &session->triggers, node)
		destroy(trigger);
}
