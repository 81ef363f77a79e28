// SPDX-License-Identifier: GPL-2.0-only
/* Each session's own thread, which does what needs no request. */
#include <poll.h>
#include <sys/eventfd.h>

#include "message.h"
#include "session/counts.h"
#include "session/drain.h"
#include "session/dump.h"
#include "session/note.h"
#include "session/rings.h"
#include "session/rotate.h"
#include "session/table.h"
#include "session/tracking.h"
#include "session/worker.h"

static bool is_due(gint64 deadline)
{
	return deadline && deadline <= g_get_monotonic_time();
}

static int rotate(struct session *session, bool only_idle,
		  struct tm_error *error)
{
	return drain_flush(session, only_idle, error) ?:
		       rotate_cut(session, NULL, error);
}

/* Returns as drain_packet() does, and rotates when the chunk is large enough. */
static int drain_one(struct session *session, struct ring *ring,
		     struct tm_error *error)
{
	int result = drain_packet(session, ring, error);
	uint64_t limit = rotate_limit(session->settings);

	if (result <= 0 || !limit || session->drain.trace_bytes < limit)
		return result;
	/* Packets that are waiting belong to the next chunk. */
	return rotate(session, true, error) ?: result;
}

/* Stores the last of a session that has stopped. */
static int settle(struct session *session, struct tm_error *error)
{
	struct drain *drain = &session->drain;
	uint64_t rounds =
		TM_MAX_SUBBUFS; /* in case a trigger starts it again */
	bool more = true;
	int err;

	/* Triggers can start and stop it before we see it run. */
	if (drain->writer && !drain->writer->state_seq)
		drain->state_due = true;
	while (more && rounds--) {
		more = false;
		for (guint i = 0; i < session->rings->len; i++) {
			err = drain_one(session, session->rings->pdata[i],
					error);
			if (err < 0)
				return err;
			more |= err;
		}
	}
	err = drain_flush(session, false, error);
	if (!err && !drain->chunked)
		err = counts_store(session, drain->writer, error);
	/* Chunks keep all symbols, as they share one file of them. */
	if (!err && !drain->chunked)
		extras_trim(&drain->writer->extras);
	if (!err)
		err = drain->chunked || session->settings->compress ?
			      rotate_cut(session, NULL, error) :
			      writer_complete(drain->writer, error);
	if (err)
		return err;
	drain->settled = session->kernel.stop_time;
	return note_save(session, error);
}

static int heed_state(struct session *session, struct tm_error *error)
{
	bool running = session->kernel.state == TM_STATE_RUNNING;
	struct drain *drain = &session->drain;
	int err = rotate_resume(session, error);

	if (running && !session->was_running)
		drain->state_due = true;
	session->was_running = running;
	if (err)
		return err;
	if (!running && session->kernel.stop_time != drain->settled)
		return settle(session, error);
	if (session->retry_at && (running || !drain->chunked))
		return drain_flush(session, false, error);
	return running || !drain->chunked ? drain_open(session, error) : 0;
}

int worker_catch_up(struct session *session, struct tm_error *error)
{
	uint64_t snapshots = session->snapshots;
	int err = session_refresh(session, error);

	if (!err && session->mode == TM_MODE_FLIGHT)
		err = dump_if_due(session, error);
	else if (!err)
		err = heed_state(session, error);
	if (session->snapshots != snapshots)
		rotate_tidy(session);

	if (err)
		drain_failed(session, error);
	else if (session->mode == TM_MODE_STREAM)
		session_output_works(session);
	else
		session->retry_at =
			0; /* The error stands until a dump works. */
	return err;
}

static int drain_ready(struct session *session, const struct pollfd *polled,
		       guint nr_rings, struct tm_error *error)
{
	struct drain *drain = &session->drain;
	int err = 0;

	for (guint i = 0; err >= 0 && i < nr_rings; i++) {
		struct ring *ring = session->rings->pdata[i];

		if (polled[i].revents)
			err = drain_one(session, ring, error);
		else if (session->was_running)
			err = drain_rest(ring, error);
	}
	if (err < 0)
		return err;
	err = 0;
	if (session->was_running && is_due(drain->rotate_at))
		err = rotate(session, false, error);
	if (!err && session->was_running)
		err = drain_open(session, error);
	if (!err && tracking_needs_flush(session))
		err = drain_flush(session, false, error);
	if (!err)
		err = tracking_step(session, error);
	if (!err && drain->writer && is_due(drain->beacon_at))
		err = drain_beacons(session, error);
	return err;
}

/* Forgets a session that another program has destroyed in the kernel. */
static bool end_if_orphaned(struct session *session)
{
	if (kernel_command(TM_CMD_SESSION_GET, session->id, NULL) != -ENOENT)
		return false;
	daemon_message("%s: another program has destroyed the session",
		       session->name);
	session_withdraw(session);
	return true;
}

/* Returns whether there is work that need not wait. */
static bool work(struct session *session, GArray *polled)
{
	const struct pollfd *fds = (const struct pollfd *)polled->data;
	bool changed = fds[0].revents;
	bool idle = true;
	struct tm_error error;
	eventfd_t count;

	for (guint i = 1; i < polled->len; i++) {
		idle &= !fds[i].revents;
		changed |= !!(fds[i].revents & ~POLLIN);
	}
	if (changed)
		eventfd_read(session->wake_fd, &count);
	if (changed && end_if_orphaned(session))
		return false;
	/* A failing output waits for its turn, but a new dump does not. */
	if (session->retry_at && session->mode == TM_MODE_STREAM)
		changed = false;
	if (changed || is_due(session->retry_at))
		worker_catch_up(session, &error);
	if (session->retry_at || session->mode == TM_MODE_FLIGHT)
		return false;
	if (drain_ready(session, fds + 1, polled->len - 1, &error)) {
		drain_failed(session, &error);
		return false;
	}
	return session->drain.writer &&
	       (!idle || writer_extras_step(session->drain.writer));
}

static int timeout_ms(const struct session *session)
{
	const struct drain *drain = &session->drain;
	gint64 deadline = session->retry_at ?: G_MAXINT64;

	if (!session->retry_at && drain->writer) {
		if (drain->rotate_at && session->was_running)
			deadline = drain->rotate_at;
		if (drain->beacon_at)
			deadline = MIN(deadline, drain->beacon_at);
		if (tracking_deadline(session))
			deadline = MIN(deadline, tracking_deadline(session));
	}
	if (deadline == G_MAXINT64)
		return -1;
	deadline -= g_get_monotonic_time();
	return (int)CLAMP(deadline / G_TIME_SPAN_MILLISECOND + 1, 0, INT_MAX);
}

/* The first to be polled is wake_fd, and the others are the rings, in order. */
static void choose_fds(const struct session *session, GArray *polled)
{
	bool drains = session->mode == TM_MODE_STREAM && !session->retry_at;
	struct pollfd *fds;

	g_array_set_size(polled, 1 + (drains ? session->rings->len : 0));
	fds = (struct pollfd *)polled->data;
	fds[0] = (struct pollfd){ session->wake_fd, POLLIN, 0 };
	for (guint i = 1; i < polled->len; i++) {
		const struct ring *ring = session->rings->pdata[i - 1];

		fds[i] = (struct pollfd){ ring->fd, POLLIN, 0 };
	}
}

static void *run(void *data)
{
	g_autoptr(GArray) polled =
		g_array_new(FALSE, TRUE, sizeof(struct pollfd));
	struct session *session = data;

	/* An adopted session has no log and no rings until it has caught up. */
	g_array_append_val(polled, ((struct pollfd){ .revents = POLLIN }));
	while (!session_lock(session, NULL)) {
		int timeout = work(session, polled) ? 0 : timeout_ms(session);

		choose_fds(session, polled);
		session_unlock(session);
		poll((struct pollfd *)polled->data, polled->len, timeout);
	}
	session_put(session);
	return NULL;
}

int worker_start(struct session *session, struct tm_error *error)
{
	GThread *thread =
		g_thread_try_new("tracectld", run, session_get(session), NULL);

	if (!thread) {
		session_put(session);
		return tm_fail(
			error, EAGAIN,
			"cannot start a thread; destroy a session, or raise the daemon's limit of tasks");
	}
	g_thread_unref(thread);
	/* An earlier daemon may have left some of that undone. */
	if (session->chunks || session->snapshots)
		rotate_tidy(session);
	return 0;
}
