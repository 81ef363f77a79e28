// SPDX-License-Identifier: GPL-2.0-only
/* Turns the triggers that users describe into the kernel's. */
#include "descriptor.h"
#include "judge.h"
#include "latency.h"
#include "session/enable.h"
#include "session/note.h"
#include "session/sources.h"
#include "session/trigger.h"

/* One event of a trigger, or one end of a latency */
struct side {
	const char *events;
	const char *filter;
	const char *key; /* NULL but for a latency */
	enum tm_attribute rule_type;
	enum tm_attribute key_type;
};

struct build {
	struct session *session;
	const struct tm_settings *keys;
	GByteArray *request;
	GPtrArray *notices;
	struct tm_error *error;
};

/* Returns our name for the key, or NULL if no selected event can have it. */
static const char *find_key(const struct tm_patterns *patterns,
			    GPtrArray *known, const char *key)
{
	static const char *const common[] = { TM_TASK_KEY, "pid", "tid",
					      "uid",	   "cpu", NULL };
	bool any = false;

	for (guint i = 0; i < known->len; i++) {
		const struct tm_descriptor *event = known->pdata[i];
		const struct tm_field *field;
		const char *alias;

		if (!tm_patterns_select(patterns, event_name(event),
					event->source))
			continue;
		any = true;
		alias = tm_field_alias(event, key);
		field = tm_descriptor_field(event, alias);
		if (field && field->kind == TM_FIELD_INT)
			return alias;
	}
	return !any || g_strv_contains(common, key) ? key : NULL;
}

static int put_side(struct build *build, const struct side *side)
{
	g_auto(auto_patterns) patterns = {};
	g_autoptr(GPtrArray) known = NULL;
	struct tm_error *error = build->error;
	struct tm_rules rules = { .calls = side->key ? TM_CALLS_APART :
						       TM_CALLS_IF_LATE };
	const char *key;
	int err = tm_patterns_parse(&patterns, side->events, false, error);

	if (err)
		return err;
	known = sources_resolve(build->session, &patterns, build->notices,
				error);
	if (!known)
		return -error->code;
	err = catalog_add_rules(&rules, &patterns, side->filter, known, error);
	if (!err)
		err = put_rules(build->request, side->rule_type, &rules,
				&build->session->owner, error);
	tm_rules_free(&rules);
	if (err && side->filter)
		return tm_settings_blame(build->keys, TM_SETTING_filter, error);
	if (err || !side->key)
		return err;
	key = find_key(&patterns, known, side->key);
	if (!key || strlen(key) >= TM_FIELD_NAME_SIZE)
		return tm_fail(
			error, EINVAL,
			"%s has no integer field '%s' to pair it by; 'tracectl list %s' shows its fields",
			side->events, side->key, side->events);
	kernel_put_text(build->request, side->key_type, key);
	return 0;
}

static int put_latency(struct build *build)
{
	const struct tm_settings *keys = build->keys;
	struct tm_latency_ends ends;
	const struct side begin = { ends.begin, keys->filter, ends.key,
				    TM_A_RULE, TM_A_KEY };
	const struct side end = { ends.end, NULL, ends.end_key, TM_A_END_RULE,
				  TM_A_END_KEY };

	tm_latency_ends(&ends, keys->latency);
	if (*ends.cancel_key)
		kernel_put_text(build->request, TM_A_CANCEL_KEY,
				ends.cancel_key);
	kernel_put_u32(build->request, TM_A_ON, TM_ON_LATENCY);
	if (!keys->max)
		kernel_put_u64(build->request, TM_A_THRESHOLD, keys->over_ns);
	return put_side(build, &begin) ?: put_side(build, &end);
}

static int put_condition(struct build *build)
{
	const struct tm_settings *keys = build->keys;
	const struct side event = { .events = keys->on,
				    .filter = keys->filter,
				    .rule_type = TM_A_RULE };
	bool warn = !g_strcmp0(keys->on, "warn");

	if (keys->latency)
		return put_latency(build);
	if (!warn && strcmp(keys->on, "sysrq") != 0) {
		kernel_put_u32(build->request, TM_A_ON, TM_ON_EVENT);
		return put_side(build, &event);
	}
	kernel_put_u32(build->request, TM_A_ON,
		       warn ? TM_ON_WARN : TM_ON_SYSRQ);
	return 0;
}

static void read_id(const struct kernel_reply *reply, void *id)
{
	*(uint32_t *)id = kernel_number(reply, TM_A_TRIGGER);
}

int trigger_add(struct session *session, const struct tm_settings *keys,
		GPtrArray *notices, struct tm_error *error)
{
	g_autoptr(GByteArray) request =
		kernel_session_request(TM_CMD_TRIGGER_ADD, session->id);
	struct build build = { session, keys, request, notices, error };
	g_autoptr(auto_settings) settings = NULL;
	struct tm_settings *trigger;
	uint32_t id = 0;
	int err;

	if (tm_judge_trigger(session->settings, keys, error) ||
	    put_condition(&build) ||
	    check_rules_size(request, session->owner.uid, error))
		return tm_settings_blame(
			keys, keys->on ? TM_SETTING_on : TM_SETTING_latency,
			error);
	/* It starts the session with no request to us. */
	if (keys->action == TM_DO_START &&
	    enable_default(session, notices, error))
		return -error->code;
	kernel_put_u32(request, TM_A_ACTION, keys->action);
	kernel_put_u64(request, TM_A_DELAY, keys->after_ns);
	kernel_put_u32(request, TM_A_COUNT, keys->count);
	settings = session_copy_settings(session);
	trigger = tm_settings_copy(keys, TM_IN_TRIGGER);
	g_ptr_array_add(settings->triggers, trigger);
	err = note_check_room(settings, error) ?:
		      kernel_call(g_steal_pointer(&request), read_id, &id,
				  error);
	if (err)
		return err;
	trigger->id = id;
	session_set_settings(session, g_steal_pointer(&settings));
	return note_save(session, error) ?: (int)id;
}

const struct tm_settings *trigger_find(const struct tm_settings *session,
				       uint32_t id)
{
	for (guint i = 0; i < session->triggers->len; i++)
		if (tm_settings_at(session->triggers, i)->id == id)
			return session->triggers->pdata[i];
	return NULL;
}

int trigger_remove(struct session *session, uint32_t id, struct tm_error *error)
{
	GByteArray *request =
		kernel_session_request(TM_CMD_TRIGGER_REMOVE, session->id);
	struct tm_settings *settings;
	int err;

	kernel_put_u32(request, TM_A_TRIGGER, id);
	err = kernel_call(request, NULL, NULL, error);
	if (err == -ENOENT)
		return tm_fail(
			error, ENOENT,
			"the session '%s' has no trigger %u; 'tracectl trigger list' shows them",
			session->name, id);
	if (err)
		return err;
	settings = session_copy_settings(session);
	g_ptr_array_remove(settings->triggers,
			   (void *)trigger_find(settings, id));
	session_set_settings(session, settings);
	return note_save(session, error);
}

void trigger_renew(struct session *session, GPtrArray *notices)
{
	const GPtrArray *triggers = session->settings->triggers;

	for (guint i = 0; i < triggers->len; i++) {
		/* Building the request loads what it needs; it is not sent. */
		g_autoptr(GByteArray) request = kernel_request(TM_CMD_UNSPEC);
		struct tm_error error;
		struct build build = { session, triggers->pdata[i], request,
				       NULL, &error };

		if (put_condition(&build))
			notice(notices, "%s", error.message);
	}
}
