// SPDX-License-Identifier: LGPL-2.1-or-later
/* Checks settings: each value by its row, and then how they go together. */
#include "context.h"
#include "judge.h"
#include "pattern.h"
#include "units.h"

/* NOLINTBEGIN(misc-no-recursion): a session has channels, and those have rules */

#define MAX_ITEMS 1024

#define BLAME(settings, member) \
	tm_settings_blame(settings, TM_SETTING_##member, error)
#define REFUSE(settings, member, ...) \
	(tm_fail(error, __VA_ARGS__), BLAME(settings, member))

static int check_object(const struct tm_settings *settings, json_object *object,
			unsigned int scopes, struct tm_error *error);

static int check_list(const struct tm_setting *setting, json_object *list,
		      struct tm_error *error)
{
	int ret = 0;

	if (!json_object_is_type(list, json_type_array))
		return tm_fail(
			error, EINVAL,
			"'%s' has a value of the wrong kind; give a list",
			tm_setting_key(setting));
	if (tm_list_length(list) > MAX_ITEMS)
		return tm_fail(error, E2BIG,
			       "'%s' has too many items; the limit is %d",
			       tm_setting_key(setting), MAX_ITEMS);
	for (size_t i = 0; !ret && i < tm_list_length(list); i++)
		ret = tm_setting_check(setting, tm_list_item(list, i), error);
	return ret;
}

static unsigned int traits_of(const struct tm_settings *settings)
{
	const char *const *fieldless = tm_setting_table[TM_SETTING_on].choices;

	return (settings->mode == TM_MODE_FLIGHT ? TM_FLIES : TM_STREAMS) |
	       (settings->url ? TM_TO_RELAY : TM_TO_FOLDER) |
	       (settings->pids->len ? TM_HAS_PIDS : TM_HAS_NO_PIDS) |
	       (settings->latency ? TM_HAS_LATENCY : 0) |
	       (g_strv_contains(fieldless, settings->on ?: "") ? 0 :
								 TM_HAS_FIELDS);
}

static int check_row(const struct tm_settings *settings,
		     const struct tm_setting *setting, json_object *object,
		     unsigned int scopes, struct tm_error *error)
{
	json_object *value = tm_object_get(object, tm_setting_key(setting));
	bool used = tm_settings_use(settings, setting);

	if (value && (tm_setting_is_list(setting) ?
			      check_list(setting, value, error) :
			      tm_setting_check(setting, value, error)))
		return -error->code;
	if (!used && setting->required & scopes)
		return tm_fail(error, EINVAL,
			       "'%s' is missing or empty; give it",
			       tm_setting_key(setting));
	if (used && setting->needs & ~traits_of(settings))
		return tm_fail_with(error, EINVAL, setting->conflict);
	return 0;
}

static int check_trigger(const struct tm_settings *trigger,
			 struct tm_error *error)
{
	if (!trigger->on == !trigger->latency)
		return REFUSE(
			trigger, on, EINVAL,
			"a trigger has one condition; give either --on or --latency");
	if (trigger->latency &&
	    trigger->given[TM_SETTING_over_ns] == trigger->max)
		return REFUSE(
			trigger, latency, EINVAL,
			"a latency has one limit; give either --over TIME or --max");
	if (!trigger->given[TM_SETTING_action])
		return REFUSE(
			trigger, action, EINVAL,
			"the trigger does nothing; add --do snapshot, stop or start");
	return 0;
}

static int check_table(const struct tm_settings *table, struct tm_error *error)
{
	const GPtrArray *by = table->by;

	if (!table->events->len && !table->latency)
		return REFUSE(
			table, events, EINVAL,
			"there is nothing to count; name events, such as syscalls:read, or give --latency");
	if (table->events->len && table->latency)
		return REFUSE(
			table, latency, EINVAL,
			"--latency names its own events; drop the others");
	if (by->len > TM_MAX_KEYS)
		return REFUSE(table, by, E2BIG,
			      "a table has at most %d keys; give fewer to --by",
			      TM_MAX_KEYS);
	for (guint i = 0; i < by->len; i++)
		for (guint j = 0; j < i; j++)
			if (!strcmp(by->pdata[i], by->pdata[j]))
				return REFUSE(table, by, EINVAL,
					      "--by has %s twice; drop one",
					      (char *)by->pdata[i]);
	return 0;
}

/* Each item has passed alone, but a rule's patterns have one limit. */
static int check_events(const struct tm_settings *rule, struct tm_error *error)
{
	struct tm_patterns patterns = { 0 };
	int ret = 0;

	for (guint i = 0; !ret && i < rule->events->len; i++)
		ret = tm_patterns_parse(&patterns, rule->events->pdata[i],
					false, error);
	tm_patterns_free(&patterns);
	return ret ? BLAME(rule, events) : 0;
}

static int check_parts(GPtrArray *parts, json_object *list, enum tm_scope scope,
		       struct tm_error *error)
{
	int ret = 0;

	for (guint i = 0; !ret && i < parts->len; i++)
		ret = check_object(parts->pdata[i], tm_list_item(list, i),
				   scope, error);
	return ret;
}

static int check_object(const struct tm_settings *settings, json_object *object,
			unsigned int scopes, struct tm_error *error)
{
	struct tm_contexts contexts;

	tm_for_each_setting(setting, scopes) {
		if (check_row(settings, setting, object, scopes, error))
			return tm_settings_blame(
				settings, setting - tm_setting_table, error);
	}
	if (tm_contexts_parse(&contexts, settings->contexts, error))
		return BLAME(settings, contexts);
	if (check_events(settings, error) ||
	    (scopes & TM_IN_TRIGGER && check_trigger(settings, error)) ||
	    (scopes & TM_IN_TABLE && check_table(settings, error)) ||
	    check_parts(settings->tables, tm_object_get(object, "tables"),
			TM_IN_TABLE, error) ||
	    check_parts(settings->rules, tm_object_get(object, "rules"),
			TM_IN_RULE, error) ||
	    check_parts(settings->channels, tm_object_get(object, "channels"),
			TM_IN_CHANNEL, error) ||
	    check_parts(settings->triggers, tm_object_get(object, "triggers"),
			TM_IN_TRIGGER, error))
		return -error->code;
	return 0;
}

/* NOLINTEND(misc-no-recursion) */

/* A filter without events is for the default set. */
static void fold_own_rule(struct tm_settings *channel)
{
	struct tm_settings *rule;

	if (!channel->events->len && !channel->filter)
		return;
	rule = tm_settings_copy(channel, TM_IN_RULE);
	if (!rule->events->len)
		g_ptr_array_add(rule->events, g_strdup(TM_DEFAULT_EVENTS));
	g_ptr_array_insert(channel->rules, 0, rule);
	g_ptr_array_set_size(channel->events, 0);
	g_clear_pointer(&channel->filter, g_free);
	channel->given[TM_SETTING_events] = false;
}

/* A channel named as the default one adds to the session's own channel keys. */
static void fold_default_channel(struct tm_settings *session)
{
	struct tm_settings *first = tm_settings_copy(session, TM_IN_CHANNEL);

	first->channel_name = g_strdup(TM_DEFAULT_CHANNEL);
	g_ptr_array_insert(session->channels, 0, first);
	fold_own_rule(first);
	for (guint i = 1; i < session->channels->len; i++) {
		struct tm_settings *channel = session->channels->pdata[i];

		fold_own_rule(channel);
		if (g_strcmp0(channel->channel_name, TM_DEFAULT_CHANNEL))
			continue;
		if (channel->buffer_size || channel->subbuf_size ||
		    channel->contexts->len)
			g_strlcpy(first->place, channel->place,
				  sizeof(first->place));
		tm_settings_take(first, channel, TM_IN_CHANNEL, 0);
		while (channel->rules->len)
			g_ptr_array_add(
				first->rules,
				g_ptr_array_steal_index(channel->rules, 0));
		g_ptr_array_remove_index(session->channels, i--);
	}
}

static uint64_t round_up(uint64_t size)
{
	uint64_t rounded = TM_MIN_SUBBUF_SIZE;

	while (rounded < size)
		rounded *= 2;
	return rounded;
}

/* The channel would come after the first count of the session's. */
static int check_channel(const struct tm_settings *session, guint count,
			 const struct tm_settings *channel,
			 struct tm_error *error)
{
	uint64_t least = round_up(channel->buffer_size) / TM_MAX_SUBBUFS;
	const char *name = channel->channel_name;
	bool taken = !g_strcmp0(name, "state"); /* the state dump's stream */

	if (!name)
		return REFUSE(channel, channel_name, EINVAL,
			      "the channel has no name; give one");
	for (guint i = 0; i < count; i++)
		taken |= !g_strcmp0(
			name,
			tm_settings_at(session->channels, i)->channel_name);
	if (taken)
		return REFUSE(channel, channel_name, EEXIST,
			      "the channel name '%s' is taken; choose another",
			      name);
	if (count == TM_MAX_CHANNELS)
		return REFUSE(
			channel, channel_name, E2BIG,
			"a session has at most %d channels; use a second session",
			TM_MAX_CHANNELS);
	if (channel->subbuf_size && round_up(channel->subbuf_size) < least)
		return REFUSE(
			channel, subbuf_size, EINVAL,
			"a buffer holds at most %d sub-buffers; raise --subbuf-size to %s",
			TM_MAX_SUBBUFS, tm_spell_size(least).text);
	return 0;
}

int tm_judge_channel(const struct tm_settings *session,
		     const struct tm_settings *channel, struct tm_error *error)
{
	return check_channel(session, session->channels->len, channel, error);
}

int tm_judge_trigger(const struct tm_settings *session,
		     const struct tm_settings *trigger, struct tm_error *error)
{
	if (trigger->action == TM_DO_SNAPSHOT &&
	    session->mode != TM_MODE_FLIGHT)
		return REFUSE(
			trigger, action, EINVAL,
			"the session streams, and takes no snapshots; create one with --mode flight");
	return 0;
}

/* The table would come after the first count of the session's. */
static int check_table_room(const struct tm_settings *session, guint count,
			    const struct tm_settings *table,
			    struct tm_error *error)
{
	for (guint i = 0; i < count; i++)
		if (!g_strcmp0(table->table_name,
			       tm_settings_at(session->tables, i)->table_name))
			return REFUSE(
				table, table_name, EEXIST,
				"the table name '%s' is taken; choose another",
				table->table_name);
	if (count == TM_MAX_TABLES)
		return REFUSE(table, table_name, E2BIG,
			      "a session has at most %d tables; remove some",
			      TM_MAX_TABLES);
	return 0;
}

int tm_judge_table(const struct tm_settings *session,
		   const struct tm_settings *table, struct tm_error *error)
{
	return check_table_room(session, session->tables->len, table, error);
}

static int check_session(const struct tm_settings *session,
			 struct tm_error *error)
{
	int ret = 0;

	for (guint i = 0; !ret && i < session->channels->len; i++)
		ret = check_channel(session, i, session->channels->pdata[i],
				    error);
	for (guint i = 0; !ret && i < session->triggers->len; i++)
		ret = tm_judge_trigger(session, session->triggers->pdata[i],
				       error);
	for (guint i = 0; !ret && i < session->tables->len; i++)
		ret = check_table_room(session, i, session->tables->pdata[i],
				       error);
	if (!ret && session->cgroups->len > TM_MAX_CGROUPS)
		return REFUSE(
			session, cgroups, E2BIG,
			"a session follows at most %d cgroups; give one above them",
			TM_MAX_CGROUPS);
	if (!ret && session->triggers->len > TM_MAX_TRIGGERS)
		return REFUSE(session->triggers->pdata[TM_MAX_TRIGGERS], action,
			      E2BIG,
			      "a session has at most %d triggers; remove some",
			      TM_MAX_TRIGGERS);
	return ret;
}

struct tm_settings *tm_judge(json_object *object, unsigned int scopes,
			     struct tm_error *error)
{
	g_autoptr(auto_settings) settings = tm_settings_restore(object, scopes);

	if (settings->reserved && !settings->given[TM_SETTING_mode])
		settings->mode = TM_MODE_FLIGHT;
	if (check_object(settings, object, scopes, error))
		return NULL;
	if (scopes & TM_IN_CHANNEL)
		fold_own_rule(settings);
	if (scopes & TM_IN_SESSION) {
		fold_default_channel(settings);
		if (check_session(settings, error))
			return NULL;
	}
	return g_steal_pointer(&settings);
}

int tm_judge_unprivileged(const struct tm_settings *session,
			  struct tm_error *error)
{
	tm_for_each_setting(setting, TM_IN_SESSION) {
		if (!setting->root || !tm_settings_use(session, setting))
			continue;
		tm_fail(error, EPERM, "only root may use --%s; use sudo",
			setting->option);
		return tm_settings_blame(session, setting - tm_setting_table,
					 error);
	}
	return 0;
}
