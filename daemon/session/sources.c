// SPDX-License-Identifier: GPL-2.0-only
/* Finds the sources of a session's events, and logs where they fall short. */
#include "session/sources.h"

static bool is_logged(struct session *session, const char *sentence)
{
	for (size_t i = 0; i < tm_log_shortfalls(session->log); i++)
		if (!strcmp(tm_log_shortfall(session->log, i), sentence))
			return true;
	return false;
}

/* Tells the user of those that are new to the session. */
static int log_shortfalls(struct session *session, json_object *shortfalls,
			  json_object *notices, struct tm_error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < value_count(shortfalls); i++) {
		const char *text =
			json_object_get_string(value_at(shortfalls, i));
		GByteArray *request;

		err = session_read_log(session, error);
		if (err || is_logged(session, text))
			continue;
		notice(notices, "%s", text);
		if (tm_log_shortfalls(session->log) == TM_MAX_SHORTFALLS)
			continue;
		request =
			kernel_session_request(TM_CMD_SESSION_SET, session->id);
		kernel_put_text(request, TM_A_TEXT, text);
		err = kernel_call(request, NULL, NULL, error) ?:
			      session_read_log(session, error);
	}
	return err;
}

GPtrArray *sources_resolve(struct session *session,
			   const struct tm_patterns *patterns, uid_t caller,
			   json_object *notices, struct tm_error *error)
{
	g_autoptr(json_object) shortfalls = json_object_new_array();
	g_autoptr(GPtrArray) known =
		catalog_resolve(patterns, caller, notices, shortfalls, error);

	if (!known || log_shortfalls(session, shortfalls, notices, error))
		return NULL;
	return g_steal_pointer(&known);
}

void sources_renew(struct session *session, json_object *events,
		   json_object *notices)
{
	g_autoptr(json_object) shortfalls = json_object_new_array();
	g_auto(auto_patterns) patterns = {};
	g_autoptr(GPtrArray) known = NULL;
	struct tm_error error;

	if (!catalog_parse(&patterns, events, &error))
		known = catalog_resolve(&patterns, session->owner.uid, NULL,
					shortfalls, &error);
	if (!known)
		notice(shortfalls, "%s", error.message);
	if (log_shortfalls(session, shortfalls, notices, &error))
		notice(notices, "%s", error.message);
}
