// SPDX-License-Identifier: GPL-2.0-only
/* Finds the sources of a session's events, and logs where they fall short. */
#include "session/privacy.h"
#include "session/sources.h"

static bool is_logged(struct session *session, const char *sentence)
{
	for (size_t i = 0; i < tm_log_shortfalls(session->log); i++)
		if (!strcmp(tm_log_shortfall(session->log, i), sentence))
			return true;
	return false;
}

/* Tells the user of those that are new to the session. */
static int log_shortfalls(struct session *session, GPtrArray *shortfalls,
			  GPtrArray *notices, struct tm_error *error)
{
	int err = 0;

	for (guint i = 0; !err && i < shortfalls->len; i++) {
		const char *text = shortfalls->pdata[i];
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
			   const struct tm_patterns *patterns,
			   GPtrArray *notices, struct tm_error *error)
{
	g_autoptr(GPtrArray) shortfalls =
		g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) known = catalog_resolve(
		patterns, session->owner.uid, notices, shortfalls, error);
	const char *hidden = privacy_shortfall(&session->owner, patterns);

	if (hidden)
		notice(shortfalls, "%s", hidden);
	if (!known || log_shortfalls(session, shortfalls, notices, error))
		return NULL;
	return g_steal_pointer(&known);
}

void sources_renew(struct session *session, const GPtrArray *events,
		   GPtrArray *notices)
{
	g_autoptr(GPtrArray) shortfalls =
		g_ptr_array_new_with_free_func(g_free);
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
