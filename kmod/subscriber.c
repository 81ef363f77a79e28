// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping each armed subscriber attached to the events that its rules ask for,
 * as rules change and events come and go.
 *
 * An event that will not attach fails nothing else, since one wildcard can ask
 * for thousands. It is counted, and keeps its errno for user space to report.
 */
#include <linux/module.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "mutex.h"
#include "pair.h"
#include "registry.h"
#include "route.h"
#include "rules.h"
#include "session.h"
#include "subscriber.h"
#include "type.h"

static LIST_HEAD(armed_subscribers);
static LIST_HEAD(retired_sinks); /* writers may still be in them */

void tm_subscriber_setup(struct tm_subscriber *subscriber,
			 const struct tm_subscriber_ops *ops,
			 struct tm_session *session, enum tm_rank rank)
{
	subscriber->ops = ops;
	subscriber->session = session;
	subscriber->rank = rank;
	INIT_LIST_HEAD(&subscriber->armed);
	INIT_LIST_HEAD(&subscriber->rules);
	INIT_LIST_HEAD(&subscriber->sinks);
}

struct tm_sink *tm_subscriber_sink(const struct tm_subscriber *subscriber,
				   const struct tm_event *event)
{
	struct tm_sink *sink;

	hlist_for_each_entry(sink, &event->sinks, by_event)
		if (sink->subscriber == subscriber)
			return sink;
	return NULL;
}

static u64 missed_by(struct tm_event *event)
{
	return event->ops->missed ? event->ops->missed(event) : 0;
}

u64 tm_subscriber_missed(const struct tm_subscriber *subscriber)
{
	u64 missed = subscriber->missed;
	const struct tm_sink *sink;

	list_for_each_entry(sink, &subscriber->sinks, by_subscriber)
		missed += missed_by(sink->event) - sink->missed_before;
	return missed;
}

/* A session has begun to follow tasks. */
void tm_subscribers_reroute(const struct tm_session *session)
{
	struct tm_subscriber *subscriber;
	struct tm_sink *sink;

	list_for_each_entry(subscriber, &armed_subscribers, armed) {
		if (subscriber->session != session)
			continue;
		list_for_each_entry(sink, &subscriber->sinks, by_subscriber) {
			tm_route_sink(sink);
			tm_route_event(sink->event);
		}
	}
}

static struct tm_sink *alloc_sink(const struct tm_descriptor *descriptor)
{
	unsigned int i, count = 0;
	struct tm_sink *sink;

	for (i = 0; i < descriptor->nr_fields; i++)
		count += !!(descriptor->fields[i].flags & TM_FIELD_TASK);
	sink = kzalloc(struct_size(sink, tasks, count), GFP_KERNEL);
	for (i = 0; sink && i < descriptor->nr_fields; i++)
		if (descriptor->fields[i].flags & TM_FIELD_TASK)
			sink->tasks[sink->nr_tasks++] =
				tm_input_bind(descriptor, i);
	return sink;
}

static const struct tm_rule *rule_for(const struct tm_subscriber *subscriber,
				      const struct tm_event *event)
{
	static const struct tm_rule no_filter;
	struct tm_event *const *own;

	for (own = subscriber->own; own && *own; own++)
		if (*own == event)
			return &no_filter;
	return tm_rules_match(&subscriber->rules, tm_type_name(event->type),
			      event->source);
}

static bool asks_for_calls(const struct tm_rule *rule)
{
	return rule && rule->flags & TM_RULE_CALLS;
}

/* The rule by which the event's call is one thing; NULL if it is not */
static const struct tm_rule *rule_for_call(
	const struct tm_subscriber *subscriber, const struct tm_event *event)
{
	const struct tm_event *entry = event->entry ?: event, *exit;
	const struct tm_rule *rule;

	if (hlist_empty(&entry->exits))
		return NULL;
	rule = rule_for(subscriber, entry);
	if (!asks_for_calls(rule) ||
	    (subscriber->ops->splits_calls && !tm_pair_matters(rule, entry)))
		return NULL;
	hlist_for_each_entry(exit, &entry->exits, by_entry)
		if (!asks_for_calls(rule_for(subscriber, exit)))
			return NULL;
	return rule;
}

static int bind_sink(struct tm_sink *sink, const struct tm_rule *rule)
{
	struct tm_subscriber *subscriber = sink->subscriber;
	const struct tm_rule *whole =
		asks_for_calls(rule) ? rule_for_call(subscriber, sink->event) :
				       NULL;

	if (whole)
		return tm_pair_create(
			sink, whole,
			tm_subscriber_sink(subscriber, sink->event));
	tm_filter_bind(&sink->filter, &sink->route.task, rule,
		       sink->descriptor);
	return subscriber->ops->prepare ? subscriber->ops->prepare(sink) : 0;
}

static struct tm_sink *create_sink(struct tm_subscriber *subscriber,
				   struct tm_event *event,
				   const struct tm_rule *rule)
{
	struct tm_sink *sink = alloc_sink(event->type->descriptor);
	int err;

	if (!sink)
		return ERR_PTR(-ENOMEM);
	sink->subscriber = subscriber;
	sink->event = event;
	sink->type = event->type;
	sink->missed_before = missed_by(event);
	sink->descriptor = event->type->descriptor;
	sink->take = tm_deliver;
	err = bind_sink(sink, rule);
	if (err) {
		tm_pair_destroy(sink);
		kfree(sink);
		return ERR_PTR(err);
	}
	tm_route_sink(sink);
	tm_type_get(sink->type);
	list_add(&sink->by_subscriber, &subscriber->sinks);
	subscriber->nr_sinks++;
	return sink;
}

static void retire(struct tm_sink *sink)
{
	sink->subscriber->missed +=
		missed_by(sink->event) - sink->missed_before;
	sink->subscriber->nr_sinks--;
	list_move(&sink->by_subscriber, &retired_sinks);
}

static void link_by_rank(struct tm_sink *sink)
{
	struct tm_sink *other, *previous = NULL;

	hlist_for_each_entry(other, &sink->event->sinks, by_event)
		if (other->subscriber->rank < sink->subscriber->rank)
			previous = other;
	if (previous)
		hlist_add_behind_rcu(&sink->by_event, &previous->by_event);
	else
		hlist_add_head_rcu(&sink->by_event, &sink->event->sinks);
	tm_route_event(sink->event);
}

static void unlink(struct tm_sink *sink)
{
	hlist_del_rcu(&sink->by_event);
	tm_route_event(sink->event);
	retire(sink);
}

static void detach(struct tm_sink *sink)
{
	struct tm_event *event = sink->event;

	unlink(sink);
	if (hlist_empty(&event->sinks)) {
		event->ops->disable(event);
		module_put(event->owner);
	}
}

static int attach(struct tm_subscriber *subscriber, struct tm_event *event,
		  const struct tm_rule *rule)
{
	bool first = hlist_empty(&event->sinks);
	struct tm_sink *sink = create_sink(subscriber, event, rule);
	int err;

	if (IS_ERR(sink))
		return PTR_ERR(sink);
	link_by_rank(sink);
	if (!first)
		return 0;

	err = -ENODEV;
	if (try_module_get(event->owner)) {
		err = event->ops->enable(event);
		if (!err)
			return 0;
		module_put(event->owner);
	}
	unlink(sink);
	return err;
}

/* Changes a sink's filter, so that no hit is missed and none comes twice. */
static int replace(struct tm_sink *old, const struct tm_rule *rule)
{
	struct tm_sink *sink = create_sink(old->subscriber, old->event, rule);

	if (IS_ERR(sink)) {
		detach(old);
		return PTR_ERR(sink);
	}
	hlist_replace_rcu(&old->by_event, &sink->by_event);
	tm_route_event(sink->event);
	retire(old);
	return 0;
}

static bool served_by_twin(const struct tm_subscriber *subscriber,
			   const struct tm_event *event)
{
	struct tm_event *twin = NULL;

	while ((twin = tm_registry_next_twin(event, twin)))
		if (tm_subscriber_sink(subscriber, twin))
			return true;
	return false;
}

/* Ties an event to a subscriber whose rules ask for it, or renews the tie. */
static void tie(struct tm_subscriber *subscriber, struct tm_event *event)
{
	struct tm_sink *sink = tm_subscriber_sink(subscriber, event);
	const struct tm_rule *rule = rule_for(subscriber, event);

	if (!rule || (!sink && served_by_twin(subscriber, event)))
		return;
	event->error =
		sink ? replace(sink, rule) : attach(subscriber, event, rule);
	if (event->error)
		subscriber->nr_failed++;
}

/* Exits come first, so that an entry is never held for one that goes unseen. */
static void reconcile(struct tm_subscriber *subscriber, struct tm_event *event)
{
	struct tm_event *exit;

	hlist_for_each_entry(exit, &event->exits, by_entry)
		tie(subscriber, exit);
	tie(subscriber, event);
}

static void reconcile_all(struct tm_subscriber *subscriber)
{
	struct tm_event *event, *const *own;
	struct tm_sink *sink, *next;
	enum tm_source source;
	unsigned long index;

	/* First, or a tier that is about to go would keep its twin away. */
	list_for_each_entry_safe(sink, next, &subscriber->sinks,
				 by_subscriber) {
		if (!rule_for(subscriber, sink->event))
			detach(sink);
		cond_resched();
	}

	subscriber->nr_failed = 0;
	subscriber->generation++;
	for (own = subscriber->own; own && *own; own++)
		reconcile(subscriber, *own);
	for (source = 0; source < __TM_SOURCE_END; source++) {
		xa_for_each(&tm_events, index, event) {
			if (event->source == source && !event->entry)
				reconcile(subscriber, event);
			cond_resched();
		}
	}
}

/* After disarming, writers may be in flight until tm_subscribers_settle(). */
void tm_subscriber_arm(struct tm_subscriber *subscriber, bool armed)
{
	struct tm_sink *sink, *next;

	lockdep_assert_held(&tm_mutex);
	if (armed == !list_empty(&subscriber->armed))
		return;
	if (armed) {
		list_add_tail(&subscriber->armed, &armed_subscribers);
		reconcile_all(subscriber);
		return;
	}
	list_del_init(&subscriber->armed);
	list_for_each_entry_safe(sink, next, &subscriber->sinks, by_subscriber)
		detach(sink);
}

/* Exchanges the subscriber's rules for these, which no writer then uses. */
void tm_subscriber_set_rules(struct tm_subscriber *subscriber,
			     struct list_head *rules)
{
	LIST_HEAD(old);

	lockdep_assert_held(&tm_mutex);
	list_splice_init(&subscriber->rules, &old);
	list_splice_init(rules, &subscriber->rules);
	list_splice(&old, rules);
	if (!list_empty(&subscriber->armed))
		reconcile_all(subscriber);
	tm_subscribers_settle();
}

void tm_subscribers_offer(struct tm_event *event)
{
	struct tm_subscriber *subscriber;

	list_for_each_entry(subscriber, &armed_subscribers, armed)
		reconcile(subscriber, event->entry ?: event);
}

static void settle_later(struct work_struct *work)
{
	mutex_lock(&tm_mutex);
	tm_subscribers_settle();
	mutex_unlock(&tm_mutex);
}

static DECLARE_WORK(settle_work, settle_later);

/* The event has left the registry. Another tier takes over if there is one. */
void tm_subscribers_withdraw(struct tm_event *event)
{
	struct tm_event *twin = NULL;
	struct hlist_node *next;
	struct tm_sink *sink;

	if (hlist_empty(&event->sinks))
		return;
	hlist_for_each_entry_safe(sink, next, &event->sinks, by_event)
		detach(sink);
	while ((twin = tm_registry_next_twin(event, twin)))
		tm_subscribers_offer(twin);
	queue_work(system_dfl_wq, &settle_work);
}

/* Waits for the writers in flight, and frees what only they could reach. */
void tm_subscribers_settle(void)
{
	struct tm_sink *sink, *next;

	lockdep_assert_held(&tm_mutex);
	tm_synchronize();
	list_for_each_entry_safe(sink, next, &retired_sinks, by_subscriber) {
		tm_pair_destroy(sink);
		tm_type_put(sink->type);
		kfree(sink->tally);
		kfree(sink);
	}
	INIT_LIST_HEAD(&retired_sinks);
}

/* Destroying the last session has settled all. */
void tm_subscriber_exit(void)
{
	cancel_work_sync(&settle_work);
}
