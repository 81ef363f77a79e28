// SPDX-License-Identifier: GPL-2.0-only
/* Turns the triggers that users describe into the kernel's. */
#include "descriptor.h"
#include "session/enable.h"
#include "session/note.h"
#include "session/sources.h"
#include "session/trigger.h"

#define TASK_KEY "common_pid"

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
	GByteArray *request;
	uid_t caller;
	json_object *notices;
	struct tm_error *error;
};

/* Returns our name for the key, or NULL if no selected event can have it. */
static const char *find_key(const struct tm_patterns *patterns,
			    GPtrArray *known, const char *key)
{
	static const char *const common[] = { TASK_KEY, "pid", "tid",
					      "uid",	"cpu", NULL };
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
	struct tm_rules rules = {};
	const char *key;
	int err = tm_patterns_parse(&patterns, side->events, false, error);

	if (err)
		return err;
	known = sources_resolve(build->session, &patterns, build->caller,
				build->notices, error);
	if (!known)
		return -error->code;
	err = catalog_add_rules(&rules, &patterns, side->filter, known, error);
	if (!err)
		put_rules(build->request, side->rule_type, &rules);
	tm_rules_free(&rules);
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

static int put_latency(struct build *build, json_object *keys)
{
	g_auto(GStrv) parts = g_strsplit(value_text(keys, "latency"), ",", 0);
	struct side begin = { .filter = value_text(keys, "filter"),
			      .key = TASK_KEY,
			      .rule_type = TM_A_RULE,
			      .key_type = TM_A_KEY };
	struct side end = { .key = TASK_KEY,
			    .rule_type = TM_A_END_RULE,
			    .key_type = TM_A_END_KEY };
	guint count = g_strv_length(parts);

	if (value_is(keys, "latency", "wakeup")) {
		begin.events = "sched:sched_waking";
		begin.key = "tid";
		end.events = "sched:sched_switch";
		end.key = "next_tid";
		/* A task that is woken while it still runs waits for nothing. */
		kernel_put_text(build->request, TM_A_CANCEL_KEY, "prev_tid");
	} else if (value_is(keys, "latency", "syscall")) {
		/* An exit would pair with the next task that gets its tid. */
		begin.events =
			"syscalls:*sys_enter_*,!syscalls:*sys_enter_exit,"
			"!syscalls:*sys_enter_exit_group";
		end.events = "syscalls:*sys_exit_*";
	} else if (count == 2 || count == 3) {
		begin.events = parts[0];
		end.events = parts[1];
		begin.key = count == 3 ? g_strstrip(parts[2]) : TASK_KEY;
		end.key = begin.key;
	} else {
		return tm_fail(
			build->error, EINVAL,
			"'%s' is not a latency; use wakeup, syscall or BEGIN,END[,KEY]",
			value_text(keys, "latency"));
	}
	kernel_put_u32(build->request, TM_A_ON, TM_ON_LATENCY);
	if (value_get(keys, "over_ns"))
		kernel_put_u64(build->request, TM_A_THRESHOLD,
			       value_number(keys, "over_ns"));
	return put_side(build, &begin) ?: put_side(build, &end);
}

static int put_condition(struct build *build, json_object *keys)
{
	const struct side event = { .events = value_text(keys, "on"),
				    .filter = value_text(keys, "filter"),
				    .rule_type = TM_A_RULE };
	bool warn = value_is(keys, "on", "warn");

	if (value_get(keys, "latency"))
		return put_latency(build, keys);
	if (!warn && !value_is(keys, "on", "sysrq")) {
		kernel_put_u32(build->request, TM_A_ON, TM_ON_EVENT);
		return put_side(build, &event);
	}
	if (event.filter)
		return tm_fail(build->error, EINVAL,
			       "'%s' has no fields to filter; drop the filter",
			       event.events);
	kernel_put_u32(build->request, TM_A_ON,
		       warn ? TM_ON_WARN : TM_ON_SYSRQ);
	return 0;
}

static int check_keys(struct session *session, json_object *keys,
		      struct tm_error *error)
{
	int limits = !!value_get(keys, "over_ns") + value_flag(keys, "max");
	bool latency = value_get(keys, "latency");

	if (latency == !!value_get(keys, "on"))
		return tm_fail(
			error, EINVAL,
			"a trigger has one condition; give either --on or --latency");
	if (limits != latency)
		return tm_fail(
			error, EINVAL,
			"only a latency has a limit, and it has one; give --latency with either --over or --max");
	if (value_is(keys, "do", "snapshot") && session->mode != TM_MODE_FLIGHT)
		return tm_fail(
			error, EINVAL,
			"the session '%s' streams, and takes no snapshots; create one with --mode flight",
			session->name);
	return 0;
}

static enum tm_action action_of(json_object *keys)
{
	if (value_is(keys, "do", "snapshot"))
		return TM_DO_SNAPSHOT;
	return value_is(keys, "do", "stop") ? TM_DO_STOP : TM_DO_START;
}

static void read_id(const struct kernel_reply *reply, void *id)
{
	*(uint32_t *)id = kernel_number(reply, TM_A_TRIGGER);
}

static json_object *describe(json_object *old, json_object *keys,
			     json_object **trigger)
{
	static const char *const kept[] = { "on",	"latency", "filter",
					    "over_ns",	"max",	   "do",
					    "after_ns", "count" };
	json_object *description = value_copy(old);

	*trigger = json_object_new_object();
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		value_copy_key(*trigger, keys, kept[i]);
	json_object_array_add(value_list(description, "triggers"), *trigger);
	return description;
}

int trigger_add(struct session *session, json_object *keys, uid_t caller,
		json_object *notices, struct tm_error *error)
{
	g_autoptr(GByteArray) request =
		kernel_session_request(TM_CMD_TRIGGER_ADD, session->id);
	struct build build = { session, request, caller, notices, error };
	g_autoptr(json_object) description = NULL;
	json_object *trigger;
	uint32_t id = 0;
	int err =
		check_keys(session, keys, error) ?: put_condition(&build, keys);

	err = err ?: check_rules_size(request, session->owner.uid, error);
	/* It starts the session with no request to us. */
	if (!err && action_of(keys) == TM_DO_START)
		err = enable_default(session, notices, error);
	if (err)
		return err;
	kernel_put_u32(request, TM_A_ACTION, action_of(keys));
	kernel_put_u64(request, TM_A_DELAY, value_number(keys, "after_ns"));
	kernel_put_u32(request, TM_A_COUNT, value_number(keys, "count"));
	description = describe(session->description, keys, &trigger);
	err = note_check_room(description, error) ?:
		      kernel_call(g_steal_pointer(&request), read_id, &id,
				  error);
	if (err)
		return err;
	value_set_number(trigger, "id", id);
	session_describe(session, g_steal_pointer(&description));
	return note_save(session, error) ?: (int)id;
}

json_object *trigger_find(json_object *description, uint32_t id)
{
	json_object *triggers = value_get(description, "triggers");

	for (size_t i = 0; i < value_count(triggers); i++)
		if (value_number(value_at(triggers, i), "id") == id)
			return value_at(triggers, i);
	return NULL;
}

int trigger_remove(struct session *session, uint32_t id, struct tm_error *error)
{
	GByteArray *request =
		kernel_session_request(TM_CMD_TRIGGER_REMOVE, session->id);
	json_object *description, *triggers;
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
	description = value_copy(session->description);
	triggers = value_get(description, "triggers");
	for (size_t i = value_count(triggers); i--;)
		if (value_number(value_at(triggers, i), "id") == id)
			json_object_array_del_idx(triggers, i, 1);
	session_describe(session, description);
	return note_save(session, error);
}

void trigger_renew(struct session *session, json_object *notices)
{
	json_object *triggers = value_get(session->description, "triggers");

	for (size_t i = 0; i < value_count(triggers); i++) {
		/* Building the request loads what it needs; it is not sent. */
		g_autoptr(GByteArray) request = kernel_request(TM_CMD_UNSPEC);
		struct tm_error error;
		struct build build = { session, request, session->owner.uid,
				       NULL, &error };

		if (put_condition(&build, value_at(triggers, i)))
			notice(notices, "%s", error.message);
	}
}
