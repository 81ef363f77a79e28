// SPDX-License-Identifier: GPL-2.0-only
/* Asks the kernel for a trigger's slow pair, and says which task's wait it was. */
#include "session/slow_pair.h"
#include "session/trigger.h"

struct search {
	struct session *session;
	uint32_t id;
	struct slow_pair found;
};

/* The session may have been started since, and stopped by something else. */
static bool has_stopped(const struct session *session,
			const struct slow_pair *slow)
{
	const struct kernel_session *kernel = &session->kernel;
	uint64_t patience =
		tm_clock_from_ns(slow->trigger->after_ns + TM_NS_PER_SECOND,
				 tm_log_session(session->log)->clock_hz);

	return slow->trigger->action == TM_DO_STOP &&
	       kernel->state != TM_STATE_RUNNING &&
	       kernel->stop_time - slow->pair.end < patience;
}

static void consider(const struct kernel_reply *reply, void *data)
{
	uint32_t id = kernel_number(reply, TM_A_TRIGGER);
	struct search *search = data;
	struct slow_pair slow = { .trigger = trigger_find(
					  search->session->settings, id) };
	size_t size;
	const void *bytes = kernel_bytes(reply, TM_A_SLOW_PAIR, &size);

	if (!slow.trigger || !bytes || size < sizeof(slow.pair))
		return;
	memcpy(&slow.pair, bytes, sizeof(slow.pair));
	if (search->id ? id == search->id :
			 has_stopped(search->session, &slow) &&
				 slow.pair.end > search->found.pair.end)
		search->found = slow;
}

struct slow_pair slow_pair_find(struct session *session, uint32_t id)
{
	struct search search = { .session = session, .id = id };

	if (id || session->kernel.state != TM_STATE_RUNNING)
		kernel_dump(
			kernel_session_request(TM_CMD_TRIGGER_GET, session->id),
			consider, &search, NULL);
	return search.found;
}

json_object *slow_pair_json(const struct slow_pair *slow,
			    const struct tm_summary *summary)
{
	const struct tm_slow_pair *pair = &slow->pair;
	json_object *object = json_object_new_object();
	/* A wake-up is ended by the task that makes way for the one in its key. */
	bool wakeup = !strcmp(slow->trigger->latency, "wakeup");

	tm_object_set_number(object, "id", slow->trigger->id);
	tm_object_set_text(object, "latency", slow->trigger->latency);
	tm_object_set_number(object, "tid", wakeup ? pair->key : pair->tid);
	tm_object_set_number(object, "begin_ns",
			     tm_summary_wall(summary, pair->end) -
				     pair->duration);
	tm_object_set_number(object, "duration_ns", pair->duration);
	return object;
}
