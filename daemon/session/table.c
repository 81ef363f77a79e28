// SPDX-License-Identifier: GPL-2.0-only
/* The table of sessions, and the limits that hold across them. */
#include "publish.h"
#include "session/table.h"
#include "suggest.h"
#include "units.h"

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static GList *table; /* oldest first; it holds a reference to each */
static GPtrArray *listed; /* published: those of the table that are ready */

static void unlock(pthread_mutex_t **lock)
{
	pthread_mutex_unlock(*lock);
}

/* Until the function returns */
#define hold_table()                                                          \
	__attribute__((cleanup(unlock))) pthread_mutex_t *held = &table_lock; \
	pthread_mutex_lock(held)

static bool is_visible(const struct session *session, uid_t caller)
{
	return !caller || session->owner.uid == caller;
}

static const struct session *name_holder(const char *name)
{
	for (GList *at = table; at; at = at->next)
		if (!strcmp(((struct session *)at->data)->name, name))
			return at->data;
	return NULL;
}

static unsigned int count_owned(uid_t uid, uint64_t *memory)
{
	unsigned int count = 0;

	*memory = 0;
	for (GList *at = table; at; at = at->next) {
		const struct session *session = at->data;

		if (session->owner.uid != uid)
			continue;
		count++;
		*memory += session->memory;
	}
	return count;
}

static int enter(struct session *session, const char *name,
		 struct tm_error *error)
{
	uid_t uid = session->owner.uid;
	const struct session *holder;
	unsigned int number = 0;
	uint64_t memory;

	hold_table();
	if (uid && count_owned(uid, &memory) >= MAX_USER_SESSIONS)
		return tm_fail(
			error, EDQUOT,
			"you have %d sessions, which is the limit; end one with 'tracectl destroy'",
			MAX_USER_SESSIONS);
	holder = name ? name_holder(name) : NULL;
	if (holder && !is_visible(holder, uid))
		return tm_fail(error, EEXIST,
			       "the session name '%s' is taken; choose another",
			       name);
	if (holder)
		return tm_fail(
			error, EEXIST,
			"the session name '%s' is taken; choose another, or end that session with 'tracectl destroy %s'",
			name, name);
	g_strlcpy(session->name, name ?: "", sizeof(session->name));
	while (!*session->name || name_holder(session->name))
		snprintf(session->name, sizeof(session->name), "trace-%u",
			 ++number);
	table = g_list_append(table, session_get(session));
	return 0;
}

struct session *session_enter(const char *name, const struct identity *owner,
			      struct tm_error *error)
{
	struct session *session = session_new(owner, error);

	if (!session || !enter(session, name, error))
		return session;
	session_unlock(session);
	session_put(session);
	return NULL;
}

/* When it returns, no lookup can find a session that has left the table. */
static void publish_table(void)
{
	GPtrArray *ready = g_ptr_array_new();

	for (GList *at = table; at; at = at->next)
		if (((struct session *)at->data)->ready)
			g_ptr_array_add(ready, at->data);
	ready = publish(&listed, ready);
	if (ready)
		g_ptr_array_unref(ready);
}

void session_publish(struct session *session)
{
	hold_table();
	session->ready = true;
	publish_table();
}

void session_withdraw(struct session *session)
{
	session->gone = true;
	session_close_files(session);
	session_wake(session);

	pthread_mutex_lock(&table_lock);
	table = g_list_remove(table, session);
	publish_table();
	pthread_mutex_unlock(&table_lock);
	session_put(session);
}

int session_set_location(struct session *session, const char *location,
			 struct tm_error *error)
{
	hold_table();
	session->output = writer_choose_output(location);
	for (GList *at = table; at && session->output->claim; at = at->next) {
		const struct session *other = at->data;

		/* A refusal must not tell where other users' traces go. */
		if (other != session && is_visible(other, session->owner.uid) &&
		    !g_strcmp0(other->location, location))
			return tm_fail(
				error, EBUSY,
				"another session writes to %s; choose another folder",
				location);
	}
	g_free(session->location);
	session->location = g_strdup(location);
	return 0;
}

static uint64_t memory_left(const struct session *session)
{
	uint64_t used;

	if (!session->owner.uid)
		return UINT64_MAX - session->memory;
	count_owned(session->owner.uid, &used);
	return daemon_options.quota - MIN(used, daemon_options.quota);
}

uint64_t session_memory_left(const struct session *session)
{
	hold_table();
	return memory_left(session);
}

int session_set_memory(struct session *session, uint64_t bytes,
		       struct tm_error *error)
{
	hold_table();
	if (bytes > session->memory &&
	    bytes - session->memory > memory_left(session))
		return tm_fail(
			error, EDQUOT,
			"the buffers need %s on all CPUs, and %s is left of your quota of %s; use a smaller --buffer-size, or destroy a session",
			tm_format_size(bytes - session->memory).text,
			tm_format_size(memory_left(session)).text,
			tm_format_size(daemon_options.quota).text);
	session->memory = bytes;
	return 0;
}

void session_count_memory(struct session *session, uint64_t bytes)
{
	hold_table();
	session->memory = MAX(session->memory, bytes);
}

static void put_item(void *session)
{
	session_put(session);
}

GPtrArray *session_list(uid_t caller)
{
	GPtrArray *sessions = g_ptr_array_new_with_free_func(put_item);
	const GPtrArray *all;

	published_begin();
	all = published(&listed);
	for (guint i = 0; all && i < all->len; i++)
		if (is_visible(all->pdata[i], caller))
			g_ptr_array_add(sessions, session_get(all->pdata[i]));
	published_end();
	return sessions;
}

struct session *session_find(uid_t caller, const char *name,
			     struct tm_error *error)
{
	g_autoptr(GPtrArray) sessions = session_list(caller);
	struct tm_suggestions near = { .typed = name };

	for (guint i = sessions->len; i--;) {
		struct session *session = sessions->pdata[i];

		if (name ? !strcmp(session->name, name) :
			   session->owner.uid == caller)
			return session_get(session);
		if (name)
			tm_suggest(&near, session->name, session->name);
	}
	if (!name) {
		tm_fail(error, ENOENT,
			"you have no session; make one with 'tracectl create'");
		return NULL;
	}
	tm_fail(error, ENOENT, "there is no session named '%s'", name);
	if (!tm_suggestions_append(&near, error))
		tm_error_append(error,
				"; 'tracectl status' lists the sessions");
	return NULL;
}
