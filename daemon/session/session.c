// SPDX-License-Identifier: GPL-2.0-only
/* The table of sessions, and each one's lifetime and locks. */
#include <sys/eventfd.h>

#include "message.h"
#include "output/files.h"
#include "session/rings.h"
#include "session/session.h"
#include "text.h"
#include "suggest.h"
#include "units.h"

#define FIRST_RETRY (G_TIME_SPAN_SECOND / 2)
#define LAST_RETRY (8 * G_TIME_SPAN_SECOND)

struct settings settings = { .drain = DRAIN_SPLICE, .quota = 256 << 20 };

static GMutex table_lock;
static GList *table; /* oldest first; it holds a reference to each */

#define hold_table()                                 \
	g_autoptr(GMutexLocker) held G_GNUC_UNUSED = \
		g_mutex_locker_new(&table_lock)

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

struct session *session_new(const char *name, const struct identity *owner,
			    struct tm_error *error)
{
	struct session *session = g_atomic_rc_box_new0(struct session);
	int err;

	session->owner = *owner;
	session->log_fd = -1;
	session->extras.dir = -1;
	session->log = tm_log_new();
	session->shortfalls = json_object_new_array();
	session->rings = g_ptr_array_new_with_free_func(ring_free);
	conduit_init(&session->drain.conduit, settings.drain);
	pthread_mutex_init(&session->turnstile, NULL);
	pthread_mutex_init(&session->lock, NULL);
	pthread_mutex_init(&session->status_lock, NULL);
	session->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (session->wake_fd < 0 || !session->log)
		err = tm_fail_errno(error, "cannot make a session");
	else
		err = enter(session, name, error);
	if (err) {
		session_put(session);
		return NULL;
	}
	pthread_mutex_lock(&session->lock);
	return session;
}

void session_publish(struct session *session)
{
	hold_table();
	session->ready = true;
}

void session_close_files(struct session *session)
{
	g_clear_pointer(&session->drain.writer, writer_free);
	g_ptr_array_set_size(session->rings, 0);
	conduit_release(&session->drain.conduit);
	close_fd(&session->log_fd);
	close_fd(&session->extras.dir);
}

void session_withdraw(struct session *session)
{
	session->gone = true;
	session_close_files(session);
	session_wake(session);

	g_mutex_lock(&table_lock);
	table = g_list_remove(table, session);
	g_mutex_unlock(&table_lock);
	session_put(session);
}

int session_set_location(struct session *session, const char *location,
			 struct tm_error *error)
{
	hold_table();
	for (GList *at = table; at && !session->relayed; at = at->next) {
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
	return settings.quota - MIN(used, settings.quota);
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
			tm_format_size(settings.quota).text);
	session->memory = bytes;
	return 0;
}

struct session *session_get(struct session *session)
{
	return g_atomic_rc_box_acquire(session);
}

static void release(void *data)
{
	struct session *session = data;

	close_fd(&session->wake_fd);
	g_ptr_array_unref(session->rings);
	g_clear_pointer(&session->log, tm_log_free);
	json_object_put(session->description);
	json_object_put(session->shortfalls);
	json_object_put(session->noted_bases);
	json_object_put(session->dumped_firings);
	g_free(session->drain.finished);
	g_free(session->location);
	g_free(session->last_dump);
}

void session_put(struct session *session)
{
	g_atomic_rc_box_release_full(session, release);
}

static void put_item(void *session)
{
	session_put(session);
}

GPtrArray *session_list(uid_t caller)
{
	GPtrArray *sessions = g_ptr_array_new_with_free_func(put_item);

	hold_table();
	for (GList *at = table; at; at = at->next) {
		struct session *session = at->data;

		if (session->ready && is_visible(session, caller))
			g_ptr_array_add(sessions, session_get(session));
	}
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

int session_lock(struct session *session, struct tm_error *error)
{
	/* Without the turnstile a busy worker would win the lock every time. */
	pthread_mutex_lock(&session->turnstile);
	pthread_mutex_lock(&session->lock);
	pthread_mutex_unlock(&session->turnstile);
	if (!session->gone)
		return 0;
	session_unlock(session);
	return tm_fail(
		error, ENOENT,
		"the session '%s' has been destroyed; 'tracectl status' lists the sessions",
		session->name);
}

void session_unlock(struct session *session)
{
	pthread_mutex_unlock(&session->lock);
}

void session_wake(struct session *session)
{
	eventfd_write(session->wake_fd, 1);
}

int session_read_log(struct session *session, struct tm_error *error)
{
	int err;

	if (session->log_fd < 0)
		session->log_fd =
			kernel_bind(TM_BIND_LOG, session->id, 0, 0, error);
	if (session->log_fd < 0)
		return session->log_fd;
	err = tm_log_read(session->log, session->log_fd);
	if (err)
		return tm_fail(
			error, -err,
			"cannot read the session's log: %s; install the module and tracectld from one release",
			tm_log_flaw(session->log) ?: g_strerror(-err));

	pthread_mutex_lock(&session->status_lock);
	for (size_t i = value_count(session->shortfalls);
	     i < tm_log_shortfalls(session->log); i++)
		json_object_array_add(
			session->shortfalls,
			tm_text_json(tm_log_shortfall(session->log, i)));
	pthread_mutex_unlock(&session->status_lock);
	return 0;
}

int session_refresh(struct session *session, struct tm_error *error)
{
	int err = kernel_get_session(session->id, &session->kernel, error);

	err = err ?: session_read_log(session, error);
	return err ?: rings_open(session, error);
}

int session_now(struct session *session, struct tm_anchor *now,
		struct tm_error *error)
{
	struct kernel_session kernel = {};
	int err = kernel_get_session(session->id, &kernel, error);

	*now = (struct tm_anchor){ kernel.time, kernel.wall };
	return err;
}

void session_describe(struct session *session, json_object *description)
{
	pthread_mutex_lock(&session->status_lock);
	json_object_put(session->description);
	session->description = description;
	pthread_mutex_unlock(&session->status_lock);
}

json_object *session_copy_description(struct session *session)
{
	json_object *copy;

	pthread_mutex_lock(&session->status_lock);
	copy = value_copy(session->description);
	pthread_mutex_unlock(&session->status_lock);
	return copy;
}

static void set_output_error(struct session *session,
			     const struct tm_error *error)
{
	pthread_mutex_lock(&session->status_lock);
	session->output_error = *error;
	pthread_mutex_unlock(&session->status_lock);
}

void session_output_failed(struct session *session,
			   const struct tm_error *error)
{
	if (error->code != session->output_error.code)
		daemon_message("%s: %s", session->name, error->message);
	set_output_error(session, error);
	session->retry_delay =
		CLAMP(session->retry_delay * 2, FIRST_RETRY, LAST_RETRY);
	session->retry_at = g_get_monotonic_time() + session->retry_delay;
}

void session_output_works(struct session *session)
{
	if (!session->output_error.code)
		return;
	daemon_message("%s: the output works again", session->name);
	set_output_error(session, &(struct tm_error){});
	session->retry_at = 0;
	session->retry_delay = 0;
}
