/* SPDX-License-Identifier: GPL-2.0-only */
/* Those who want events, channels, tables and triggers, and their ties to events. */
#ifndef _TM_SUBSCRIBER_H
#define _TM_SUBSCRIBER_H

#include <tracemark/internal/source.h>

#include "sink.h"

struct tm_session;
struct tm_subscriber;

struct tm_subscriber_ops {
	/* Optional: readies a new sink, and may give it a quicker take. */
	int (*prepare)(struct tm_sink *sink);
	/* These run in the writer's context. All but the first are optional. */
	void (*deliver)(const struct tm_sink *sink, const struct tm_hit *hit);
	void (*lose)(const struct tm_sink *sink);
	/* Comes before a hit of a task that the session does not follow. */
	void (*introduce)(const struct tm_sink *sink);
	/* Of a whole call it takes the entry and the exit, and not one hit. */
	bool splits_calls;
};

/* The order of delivery, by which a trigger's own event is in the trace */
enum tm_rank {
	TM_RANK_STARTER,
	TM_RANK_CHANNEL,
	TM_RANK_COUNTER,
	TM_RANK_STOPPER,
	TM_RANK_LAST,
};

/* All under tm_mutex */
struct tm_subscriber {
	const struct tm_subscriber_ops *ops;
	struct tm_session *session;
	enum tm_rank rank;

	struct list_head armed; /* empty while it wants nothing */
	struct list_head rules;
	/* Unlisted events that it gets whatever its rules, up to a NULL; or NULL */
	struct tm_event *const *own;
	struct list_head sinks;
	u32 nr_sinks;
	u32 nr_failed;
	u64 missed; /* by the sources of sinks that are gone */
	u32 generation; /* rises whenever its sinks are made anew */
	unsigned int nr_pairs, holder; /* pair.c's */
};

void tm_subscriber_setup(struct tm_subscriber *subscriber,
			 const struct tm_subscriber_ops *ops,
			 struct tm_session *session, enum tm_rank rank);
void tm_subscriber_arm(struct tm_subscriber *subscriber, bool armed);
void tm_subscriber_set_rules(struct tm_subscriber *subscriber,
			     struct list_head *rules);
struct tm_sink *tm_subscriber_sink(const struct tm_subscriber *subscriber,
				   const struct tm_event *event);
u64 tm_subscriber_missed(const struct tm_subscriber *subscriber);

void tm_subscribers_offer(struct tm_event *event);
void tm_subscribers_withdraw(struct tm_event *event);
void tm_subscribers_reroute(const struct tm_session *session);
void tm_subscribers_settle(void);

void tm_subscriber_exit(void);

#endif /* _TM_SUBSCRIBER_H */
