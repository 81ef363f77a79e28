// SPDX-License-Identifier: GPL-2.0-only
/* Deciding when a trigger fires, and doing what it says, at once or later. */
#include <linux/netlink.h>
#include <linux/slab.h>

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

static void fire(struct tm_trigger *trigger)
{
	if (!would_act(trigger))
		return;
	if (!trigger->spec.delay) {
		if (count_firing(trigger))
			act(trigger);
	} else if (atomic_read(&trigger->waiting) == IDLE &&
		   atomic_cmpxchg(&trigger->waiting, IDLE, FIRED) == IDLE) {
		if (count_firing(trigger))
			tm_defer(&trigger->start_delay);
		else
			atomic_set(&trigger->waiting, IDLE);
	}
}

void tm_triggers_fire(enum tm_cause cause)
{
	struct tm_session *session;
	struct tm_trigger *trigger;

	preempt_disable_notrace();
	tm_for_each_session(session)
		list_for_each_entry_lockless(trigger, &session->triggers, node)
			if (trigger->spec.on == cause)
				fire(trigger);
	preempt_enable_notrace();
}

static void on_event(const struct tm_sink *sink, const struct tm_hit *hit)
{
	fire(container_of(sink->subscriber, struct tm_trigger, begin));
}

static int bind_key(struct tm_sink *sink, int which, const char *name)
{
	const struct tm_descriptor *descriptor = sink->type->descriptor;

	sink->keys[which] = tm_operand_find(descriptor, name);
	if (!tm_operand_is_number(descriptor, sink->keys[which]))
		return -ENOKEY;
	return 0;
}

static int prepare_begin(struct tm_sink *sink)
{
	struct tm_trigger *trigger =
		container_of(sink->subscriber, typeof(*trigger), begin);

	return bind_key(sink, KEY, trigger->spec.key);
}

static void on_begin(const struct tm_sink *sink, const struct tm_hit *hit)
{
	struct tm_trigger *trigger =
		container_of(sink->subscriber, typeof(*trigger), begin);
	struct tm_number key;

	if (tm_operand_number(hit, sink->keys[KEY], &key))
		tm_latency_begin(trigger->latency, key.bits);
}

static int prepare_end(struct tm_sink *sink)
{
	struct tm_trigger *trigger =
		container_of(sink->subscriber, typeof(*trigger), end);
	int err = bind_key(sink, CANCEL_KEY, trigger->spec.cancel_key);

	if (err && *trigger->spec.cancel_key)
		return err;
	return bind_key(sink, KEY, trigger->spec.end_key);
}

static void on_end(const struct tm_sink *sink, const struct tm_hit *hit)
{
	struct tm_trigger *trigger =
		container_of(sink->subscriber, typeof(*trigger), end);
	struct tm_number key;
	bool is_worst;
	u64 ns;

	if (tm_operand_number(hit, sink->keys[KEY], &key) &&
	    tm_latency_end(trigger->latency, key.bits, &ns, &is_worst) &&
	    (trigger->spec.has_threshold ? ns > trigger->spec.threshold :
					   is_worst))
		fire(trigger);
	if (tm_operand_number(hit, sink->keys[CANCEL_KEY], &key))
		tm_latency_cancel(trigger->latency, key.bits);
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
		trigger->latency = tm_latency_create();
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
