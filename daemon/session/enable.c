// SPDX-License-Identifier: GPL-2.0-only
/* Changes what a session's channels record. */
#include "session/enable.h"
#include "session/note.h"
#include "session/privacy.h"
#include "session/sources.h"
#include "session/tracking.h"
#include "text.h"

#define MAX_USER_RULES_SIZE (1 << 20)

typedef struct tm_rules auto_rules;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(auto_rules, tm_rules_free)

static GPtrArray *rules_of(const struct tm_settings *settings, guint channel)
{
	return tm_settings_at(settings->channels, channel)->rules;
}

int put_rules(GByteArray *request, enum tm_attribute type,
	      struct tm_rules *rules, const struct identity *owner,
	      struct tm_error *error)
{
	int err = privacy_confine(owner, rules, error);

	for (size_t i = 0; !err && i < rules->count; i++)
		kernel_put(request, type, rules->items[i],
			   tm_rule_size(rules->items[i]));
	return err;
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

static int compile_rule(struct tm_rules *rules, const struct tm_settings *rule,
			bool is_new, GPtrArray *known, struct tm_error *error)
{
	const char *filter = rule->filter;
	g_auto(auto_patterns) patterns = {};
	g_auto(auto_rules) trial = { .calls = rules->calls };
	int err = catalog_parse(&patterns, rule->events, error);

	if (err)
		return err;
	/* Modules have come and gone since an old filter passed its check. */
	if (filter && !is_new &&
	    catalog_add_rules(&trial, &patterns, filter, known, error))
		known = NULL;
	if (catalog_add_rules(rules, &patterns, filter, known, error))
		return tm_settings_blame(
			rule, filter ? TM_SETTING_filter : TM_SETTING_events,
			error);
	return 0;
}

static int send_rules(struct session *session, unsigned int channel,
		      const GPtrArray *list, GPtrArray *known,
		      struct tm_error *error)
{
	g_auto(auto_rules) rules = { .calls = TM_CALLS_IF_TESTED };
	size_t count = list->len;
	g_autoptr(GByteArray) request = NULL;
	bool tracks = false;
	int err = 0;

	for (size_t i = 0; !err && i < count; i++)
		err = compile_rule(&rules, list->pdata[i], i == count - 1,
				   known, error);
	err = err ?: tracking_add_rules(session, &rules, known, &tracks, error);
	if (err)
		return err;
	request = kernel_session_request(TM_CMD_RULES_SET, session->id);
	kernel_put_u32(request, TM_A_CHANNEL, channel);
	err = put_rules(request, TM_A_RULE, &rules, &session->owner, error);
	err = err ?: check_rules_size(request, session->owner.uid, error);
	err = err ?: kernel_call(g_steal_pointer(&request), NULL, NULL, error);
	if (!err)
		tracking_set(session, channel, tracks);
	return err;
}

/* Takes over the changed settings. */
static int commit(struct session *session, unsigned int channel,
		  struct tm_settings *settings, GPtrArray *known,
		  struct tm_error *error)
{
	int err = note_check_room(settings, error) ?:
						     send_rules(session, channel,
								rules_of(settings, channel), known, error);

	if (err) {
		tm_settings_free(settings);
		return err;
	}
	session_set_settings(session, settings);
	return note_save(session, error);
}

static GPtrArray *resolve(struct session *session,
			  const struct tm_settings *rule, GPtrArray *notices,
			  struct tm_error *error)
{
	g_auto(auto_patterns) patterns = {};
	GPtrArray *known = NULL;

	if (!catalog_parse(&patterns, rule->events, error))
		known = sources_resolve(session, &patterns, notices, error);
	if (!known)
		tm_settings_blame(rule, TM_SETTING_events, error);
	return known;
}

static bool same_events(const struct tm_settings *a,
			const struct tm_settings *b)
{
	bool same = a->events->len == b->events->len;

	for (guint i = 0; same && i < a->events->len; i++)
		same = !strcmp(a->events->pdata[i], b->events->pdata[i]);
	return same;
}

static int append_rule(struct session *session, unsigned int channel,
		       const struct tm_settings *rule, GPtrArray *known,
		       struct tm_error *error)
{
	struct tm_settings *settings = session_copy_settings(session);
	GPtrArray *rules = rules_of(settings, channel);

	/* So that turning events on and off for ever takes no room */
	for (guint i = rules->len; i--;)
		if (same_events(rules->pdata[i], rule))
			g_ptr_array_remove_index(rules, i);
	g_ptr_array_add(rules, tm_settings_copy(rule, TM_IN_RULE));
	return commit(session, channel, settings, known, error);
}

int enable_events(struct session *session, unsigned int channel,
		  const struct tm_settings *rule, GPtrArray *notices,
		  struct tm_error *error)
{
	g_autoptr(GPtrArray) known = resolve(session, rule, notices, error);

	return known ? append_rule(session, channel, rule, known, error) :
		       -error->code;
}

int enable_try(struct session *session, const struct tm_settings *rule,
	       struct tm_error *error)
{
	g_auto(auto_patterns) patterns = {};
	g_autoptr(GPtrArray) known = NULL;
	g_auto(auto_rules) rules = { .calls = TM_CALLS_IF_TESTED };

	if (!catalog_parse(&patterns, rule->events, error))
		known = catalog_resolve(&patterns, session->owner.uid, NULL,
					NULL, error);
	return known ? compile_rule(&rules, rule, true, known, error) :
		       -error->code;
}

static GPtrArray *words_of(const GPtrArray *events)
{
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < events->len; i++) {
		g_auto(GStrv) parts =
			g_strsplit_set(events->pdata[i], TM_LIST_SEPARATORS, 0);

		for (char **word = parts; *word; word++)
			if (**word)
				g_ptr_array_add(words, g_strdup(*word));
	}
	return words;
}

int disable_events(struct session *session, int channel,
		   const GPtrArray *events, GPtrArray *notices,
		   struct tm_error *error)
{
	int count = (int)session->settings->channels->len;
	g_autoptr(auto_settings) rule = tm_settings_new();
	g_autoptr(GPtrArray) words = words_of(events);
	g_autoptr(GPtrArray) known = NULL;
	int err = 0;

	for (guint i = 0; i < words->len; i++) {
		const char *word = words->pdata[i];

		g_ptr_array_add(
			rule->events,
			g_strconcat(*word == '!' ? "" : "!", word, NULL));
	}
	known = resolve(session, rule, notices, error);
	if (!known)
		return -error->code;
	for (int i = 0; !err && i < count; i++)
		if (channel < 0 || channel == i)
			err = append_rule(session, i, rule, known, error);
	return err;
}

static bool includes_events(const GPtrArray *rules)
{
	for (guint i = 0; i < rules->len; i++) {
		g_autoptr(GPtrArray) words =
			words_of(tm_settings_at(rules, i)->events);

		for (guint j = 0; j < words->len; j++)
			if (*(const char *)words->pdata[j] != '!')
				return true;
	}
	return false;
}

int enable_default(struct session *session, GPtrArray *notices,
		   struct tm_error *error)
{
	g_autoptr(auto_settings) rule = tm_settings_new();
	g_autoptr(GPtrArray) known = NULL;
	struct tm_settings *settings;

	if (session->settings->tables_only)
		return 0;
	for (guint i = 0; i < session->settings->channels->len; i++)
		if (includes_events(rules_of(session->settings, i)))
			return 0;
	g_ptr_array_add(rule->events, g_strdup(TM_DEFAULT_EVENTS));
	known = resolve(session, rule, notices, error);
	if (!known)
		return -error->code;

	/* First, so that what has been excluded stays so */
	settings = session_copy_settings(session);
	g_ptr_array_insert(rules_of(settings, 0), 0, g_steal_pointer(&rule));
	return commit(session, 0, settings, known, error);
}

void enable_renew(struct session *session, GPtrArray *notices)
{
	for (guint i = 0; i < session->settings->channels->len; i++) {
		const GPtrArray *rules = rules_of(session->settings, i);

		for (guint j = 0; j < rules->len; j++)
			sources_renew(session, tm_settings_at(rules, j)->events,
				      notices);
	}
}
