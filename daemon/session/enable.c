// SPDX-License-Identifier: GPL-2.0-only
/* Changes what a session's channels record. */
#include "session/enable.h"
#include "session/note.h"
#include "session/sources.h"
#include "text.h"

#define MAX_USER_RULES_SIZE (1 << 20)

typedef struct tm_rules auto_rules;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(auto_rules, tm_rules_free)

static json_object *rules_of(json_object *description, size_t channel)
{
	return value_list(value_at(value_get(description, "channels"), channel),
			  "rules");
}

void put_rules(GByteArray *request, enum tm_attribute type,
	       const struct tm_rules *rules)
{
	for (size_t i = 0; i < rules->count; i++)
		kernel_put(request, type, rules->items[i],
			   tm_rule_size(rules->items[i]));
}

int check_rules_size(const GByteArray *request, uid_t owner,
		     struct tm_error *error)
{
	if (!owner || request->len <= MAX_USER_RULES_SIZE)
		return 0;
	return tm_fail(
		error, EDQUOT,
		"the patterns and their filters need more than your limit of %d MiB in the kernel; use wider patterns, or shorter filters",
		MAX_USER_RULES_SIZE >> 20);
}

static int compile_rule(struct tm_rules *rules, json_object *rule, bool is_new,
			GPtrArray *known, struct tm_error *error)
{
	const char *filter = value_text(rule, "filter");
	g_auto(auto_patterns) patterns = {};
	g_auto(auto_rules) trial = {};
	int err = catalog_parse(&patterns, value_get(rule, "events"), error);

	if (err)
		return err;
	/* Modules have come and gone since an old filter passed its check. */
	if (filter && !is_new &&
	    catalog_add_rules(&trial, &patterns, filter, known, error))
		known = NULL;
	return catalog_add_rules(rules, &patterns, filter, known, error);
}

static int send_rules(struct session *session, unsigned int channel,
		      json_object *list, GPtrArray *known,
		      struct tm_error *error)
{
	g_auto(auto_rules) rules = {};
	size_t count = value_count(list);
	g_autoptr(GByteArray) request = NULL;

	for (size_t i = 0; i < count; i++) {
		int err = compile_rule(&rules, value_at(list, i),
				       i == count - 1, known, error);

		if (err)
			return err;
	}
	request = kernel_session_request(TM_CMD_RULES_SET, session->id);
	kernel_put_u32(request, TM_A_CHANNEL, channel);
	put_rules(request, TM_A_RULE, &rules);
	return check_rules_size(request, session->owner.uid, error) ?:
		       kernel_call(g_steal_pointer(&request), NULL, NULL,
				   error);
}

/* Takes over the changed description. */
static int commit(struct session *session, unsigned int channel,
		  json_object *description, GPtrArray *known,
		  struct tm_error *error)
{
	int err = note_check_room(description, error) ?:
			  send_rules(session, channel,
				     rules_of(description, channel), known,
				     error);

	if (err) {
		json_object_put(description);
		return err;
	}
	session_describe(session, description);
	return note_save(session, error);
}

static GPtrArray *resolve(struct session *session, json_object *rule,
			  uid_t caller, json_object *notices,
			  struct tm_error *error)
{
	g_auto(auto_patterns) patterns = {};

	if (catalog_parse(&patterns, value_get(rule, "events"), error))
		return NULL;
	return sources_resolve(session, &patterns, caller, notices, error);
}

static int append_rule(struct session *session, unsigned int channel,
		       json_object *rule, GPtrArray *known,
		       struct tm_error *error)
{
	json_object *description = value_copy(session->description);
	json_object *list = rules_of(description, channel);
	json_object *kept = json_object_new_object();

	value_copy_key(kept, rule, "events");
	value_copy_key(kept, rule, "filter");
	/* So that turning events on and off for ever takes no room */
	for (size_t i = value_count(list); i--;)
		if (json_object_equal(value_get(value_at(list, i), "events"),
				      value_get(rule, "events")))
			json_object_array_del_idx(list, i, 1);
	json_object_array_add(list, kept);
	return commit(session, channel, description, known, error);
}

int enable_events(struct session *session, unsigned int channel,
		  json_object *rule, uid_t caller, json_object *notices,
		  struct tm_error *error)
{
	g_autoptr(GPtrArray) known =
		resolve(session, rule, caller, notices, error);

	return known ? append_rule(session, channel, rule, known, error) :
		       -error->code;
}

static GPtrArray *words_of(json_object *events)
{
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < value_count(events); i++) {
		g_auto(GStrv) parts = g_strsplit_set(
			json_object_get_string(value_at(events, i)),
			TM_LIST_SEPARATORS, 0);

		for (char **word = parts; *word; word++)
			if (**word)
				g_ptr_array_add(words, g_strdup(*word));
	}
	return words;
}

int disable_events(struct session *session, int channel, json_object *events,
		   json_object *notices, struct tm_error *error)
{
	int count =
		(int)value_count(value_get(session->description, "channels"));
	g_autoptr(json_object) rule = json_object_new_object();
	g_autoptr(GPtrArray) words = words_of(events);
	g_autoptr(GPtrArray) known = NULL;
	int err = 0;

	for (guint i = 0; i < words->len; i++) {
		const char *word = words->pdata[i];
		g_autofree char *negated =
			g_strconcat(*word == '!' ? "" : "!", word, NULL);

		json_object_array_add(value_list(rule, "events"),
				      json_object_new_string(negated));
	}
	known = resolve(session, rule, session->owner.uid, notices, error);
	if (!known)
		return -error->code;
	for (int i = 0; !err && i < count; i++)
		if (channel < 0 || channel == i)
			err = append_rule(session, i, rule, known, error);
	return err;
}

static bool includes_events(json_object *channel)
{
	json_object *rules = value_get(channel, "rules");

	for (size_t i = 0; i < value_count(rules); i++) {
		g_autoptr(GPtrArray) words =
			words_of(value_get(value_at(rules, i), "events"));

		for (guint j = 0; j < words->len; j++)
			if (*(const char *)words->pdata[j] != '!')
				return true;
	}
	return false;
}

int enable_default(struct session *session, json_object *notices,
		   struct tm_error *error)
{
	json_object *channels = value_get(session->description, "channels");
	json_object *exclusions = value_get(value_at(channels, 0), "rules");
	g_autoptr(json_object) rule = json_object_new_object();
	g_autoptr(GPtrArray) known = NULL;
	json_object *description, *list;

	for (size_t i = 0; i < value_count(channels); i++)
		if (includes_events(value_at(channels, i)))
			return 0;
	json_object_array_add(value_list(rule, "events"),
			      json_object_new_string(TM_DEFAULT_EVENTS));
	known = resolve(session, rule, session->owner.uid, notices, error);
	if (!known)
		return -error->code;

	description = value_copy(session->description);
	list = rules_of(description, 0);
	json_object_array_put_idx(list, 0, g_steal_pointer(&rule));
	for (size_t i = 0; i < value_count(exclusions); i++)
		json_object_array_put_idx(list, i + 1,
					  value_copy(value_at(exclusions, i)));
	return commit(session, 0, description, known, error);
}

void enable_renew(struct session *session, json_object *notices)
{
	json_object *channels = value_get(session->description, "channels");

	for (size_t i = 0; i < value_count(channels); i++) {
		json_object *rules = value_get(value_at(channels, i), "rules");

		for (size_t j = 0; j < value_count(rules); j++)
			sources_renew(session,
				      value_get(value_at(rules, j), "events"),
				      notices);
	}
}
