// SPDX-License-Identifier: GPL-2.0-only
/* A session's lifetime and locks, and what it publishes. */
#include <sys/eventfd.h>

#include "message.h"
#include "output/files.h"
#include "publish.h"
#include "session/session.h"

#define FIRST_RETRY (G_TIME_SPAN_SECOND / 2)
#define LAST_RETRY (8 * G_TIME_SPAN_SECOND)

struct daemon_options daemon_options = { .drain = DRAIN_SPLICE,
					 .quota = 256 << 20 };

struct session *session_new(const struct identity *owner,
			    struct tm_error *error)
{
	struct session *session = g_new0(struct session, 1);

	session->references = 1;
	session->owner = *owner;
	session->news = g_new0(struct session_news, 1);
	session->log_fd = -1;
	session->extras.dir = -1;
	session->log = tm_log_new();
	session->rings = g_ptr_array_new_with_free_func(ring_free);
	conduit_init(&session->drain.conduit, daemon_options.drain);
	pthread_mutex_init(&session->turnstile, NULL);
	pthread_mutex_init(&session->lock, NULL);
	session->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (session->wake_fd < 0 || !session->log) {
		tm_fail_errno(error, "cannot make a session");
		session_put(session);
		return NULL;
	}
	pthread_mutex_lock(&session->lock);
	return session;
}

void session_close_files(struct session *session)
{
	g_clear_pointer(&session->drain.writer, writer_free);
	g_ptr_array_set_size(session->rings, 0);
	conduit_release(&session->drain.conduit);
	close_fd(&session->log_fd);
	extras_source_release(&session->extras);
	g_clear_pointer(&session->code, code_store_free);
}

struct session *session_get(struct session *session)
{
	session->references++;
	return session;
}

void session_put(struct session *session)
{
	if (--session->references)
		return;

	close_fd(&session->wake_fd);
	g_ptr_array_unref(session->rings);
	g_clear_pointer(&session->log, tm_log_free);
	tm_settings_free((struct tm_settings *)session->settings);
	json_object_put(session->noted_bases);
	json_object_put(session->dumped_firings);
	g_clear_pointer(&session->tracking.pass, fd_pass_free);
	g_clear_pointer(&session->tracking.taken, g_ptr_array_unref);
	g_free(session->drain.finished);
	g_free(session->location);
	g_free((struct session_news *)session->news);
	g_free(session);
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

static void publish_shortfalls(struct session *session)
{
	struct session_news news = *session->news;

	news.nr_shortfalls =
		MIN(tm_log_shortfalls(session->log), TM_MAX_SHORTFALLS);
	for (size_t i = 0; i < news.nr_shortfalls; i++)
		news.shortfalls[i] = tm_log_shortfall(session->log, i);
	session_set_news(session, &news);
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
	if (tm_log_shortfalls(session->log) > session->news->nr_shortfalls)
		publish_shortfalls(session);
	return 0;
}

int session_now(struct session *session, struct tm_anchor *now,
		struct tm_error *error)
{
	struct kernel_session kernel = {};
	int err = kernel_get_session(session->id, &kernel, error);

	*now = (struct tm_anchor){ kernel.time, kernel.wall };
	return err;
}

void session_set_settings(struct session *session, struct tm_settings *settings)
{
	tm_settings_free(publish(&session->settings, settings));
}

void session_set_news(struct session *session, const struct session_news *news)
{
	g_free(publish(&session->news, g_memdup2(news, sizeof(*news))));
}

struct tm_settings *session_copy_settings(struct session *session)
{
	struct tm_settings *copy;

	published_begin();
	copy = tm_settings_copy(published(&session->settings), TM_IN_SESSION);
	published_end();
	return copy;
}

struct session_news session_copy_news(struct session *session)
{
	struct session_news copy;

	published_begin();
	copy = *(const struct session_news *)published(&session->news);
	published_end();
	return copy;
}

struct output_target session_target(const struct session *session)
{
	return (struct output_target){
		.user = &session->owner,
		.location = session->location,
		.hostname = tm_log_session(session->log)->hostname,
		.session = session->name,
	};
}

static void set_output_error(struct session *session,
			     const struct tm_error *error)
{
	struct session_news news = *session->news;

	news.output_error = *error;
	session_set_news(session, &news);
}

void session_output_failed(struct session *session,
			   const struct tm_error *error)
{
	if (error->code != session->news->output_error.code)
		daemon_message("%s: %s", session->name, error->message);
	set_output_error(session, error);
	session->retry_delay =
		CLAMP(session->retry_delay * 2, FIRST_RETRY, LAST_RETRY);
	session->retry_at = g_get_monotonic_time() + session->retry_delay;
}

void session_output_works(struct session *session)
{
	if (!session->news->output_error.code)
		return;
	daemon_message("%s: the output works again", session->name);
	set_output_error(session, &(struct tm_error){});
	session->retry_at = 0;
	session->retry_delay = 0;
}
