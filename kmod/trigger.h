/* SPDX-License-Identifier: GPL-2.0-only */
/* Triggers: acting on a session when something happens in the kernel. */
#ifndef _TM_TRIGGER_H
#define _TM_TRIGGER_H

#include <linux/workqueue.h>

#include "defer.h"
#include "slow_pair.h"
#include "subscriber.h"

struct tm_trigger_spec {
	enum tm_cause on;
	enum tm_action action;
	u64 delay;
	u32 count;
	/* For TM_ON_LATENCY */
	bool has_threshold;
	u64 threshold;
	char key[TM_FIELD_NAME_SIZE];
	char end_key[TM_FIELD_NAME_SIZE];
	char cancel_key[TM_FIELD_NAME_SIZE];
};

struct tm_trigger {
	struct list_head node; /* in its session; walked as the sessions are */
	struct tm_session *session;
	u32 id;
	struct tm_trigger_spec spec;
	struct tm_subscriber begin; /* TM_ON_EVENT's only event */
	struct tm_subscriber end;
	struct tm_latency *latency;
	const struct tm_clock *clock; /* the latency's: the quickest there is */
	struct tm_kept_pair slow;
	u32 slow_serial; /* the session's dump.serial when that was kept */
	atomic_t fired;
	atomic_t waiting; /* out its delay */
	struct tm_deferred start_delay;
	struct delayed_work delay;
};

/* Under tm_mutex. Adding takes the rules, on success. */
struct tm_trigger *tm_trigger_add(struct tm_session *session,
				  const struct tm_trigger_spec *spec,
				  struct list_head *rules,
				  struct list_head *end_rules,
				  struct netlink_ext_ack *extack);
int tm_trigger_remove(struct tm_session *session, u32 id);
void tm_triggers_destroy(struct tm_session *session);
void tm_triggers_arm(struct tm_session *session, bool armed);
bool tm_triggers_can_start(const struct tm_session *session);

/* For TM_ON_WARN and TM_ON_SYSRQ, in any context */
void tm_triggers_fire(enum tm_cause cause);

#endif /* _TM_TRIGGER_H */
