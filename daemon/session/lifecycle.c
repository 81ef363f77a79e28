// SPDX-License-Identifier: GPL-2.0-only
/* Starts, stops and ends a session. */
#include "message.h"
#include "output/files.h"
#include "session/drain.h"
#include "session/enable.h"
#include "session/lifecycle.h"
#include "session/rings.h"
#include "session/rotate.h"
#include "session/trigger.h"
#include "session/worker.h"
#include "units.h"

#define MAX_USER_PIDS 4096

/* Each pid stays in the session's log, which is outside the quota. */
static int check_pid_count(struct session *session, size_t count,
			   struct tm_error *error)
{
	const struct tm_log_entry *entry;
	int err = session_read_log(session, error);
	size_t offset = 0;

	while ((entry = tm_log_next(session->log, &offset)))
		count += entry->type == TM_LOG_FOLLOW;
	if (err || count <= MAX_USER_PIDS)
		return err;
	return tm_fail(
		error, EDQUOT,
		"a session of yours can be given %d pids; give their parent's, since children are followed",
		MAX_USER_PIDS);
}

int lifecycle_follow(struct session *session, json_object *pids,
		     struct tm_error *error)
{
	GByteArray *request;
	int err = 0;

	if (session->owner.uid)
		err = check_pid_count(session, value_count(pids), error);
	if (err)
		return err;
	request = kernel_session_request(TM_CMD_FOLLOW, session->id);
	for (size_t i = 0; i < value_count(pids); i++)
		kernel_put_u32(request, TM_A_PID,
			       json_object_get_int(value_at(pids, i)));
	err = kernel_call(request, NULL, NULL, error);
	if (err == -ESRCH && !strstr(error->message, "; "))
		tm_error_append(error, "; give the pid of a running process");
	return err;
}

int lifecycle_start(struct session *session, json_object *notices,
		    struct tm_error *error)
{
	bool failing = worker_catch_up(session, error);
	int err;

	if (session->kernel.state == TM_STATE_RUNNING) {
		notice(notices, "the session '%s' is running already",
		       session->name);
		return 0;
	}
	if (session->ready) {
		enable_renew(session, notices);
		trigger_renew(session, notices);
	}
	err = enable_default(session, notices, error);
	if (err)
		return err;
	/* The state dump comes first: no ring can overflow while it is made. */
	if (session->mode == TM_MODE_STREAM) {
		/* The wall clock may have been set since it was created. */
		if (!failing && !session->kernel.stop_time)
			drain_drop_anchor(session);
		session->drain.state_due = true;
		if (!failing && drain_open(session, error))
			drain_failed(session, error);
	}
	if (session->retry_at)
		notice(notices, "%s", session->output_error.message);
	err = kernel_command(TM_CMD_SESSION_START, session->id, error);
	session->was_running = !err;
	session_wake(session);
	return err;
}

int lifecycle_stop(struct session *session, struct tm_error *error)
{
	int err = kernel_command(TM_CMD_SESSION_STOP, session->id, error);

	if (err)
		return err;
	err = worker_catch_up(session, error);
	session_wake(session);
	if (err)
		tm_error_prepend(
			error,
			"the session has stopped, but its last events are still in memory: ");
	return err;
}

void lifecycle_finish(struct session *session, json_object *notices)
{
	struct drain *drain = &session->drain;
	struct tm_error error;
	int err;

	kernel_command(TM_CMD_SESSION_STOP, session->id, NULL);
	err = worker_catch_up(session, &error);
	/* One that never ran still has its first packets, and perhaps a chunk. */
	if (!err && drain->writer)
		err = drain_flush(session, false, &error);
	if (!err && drain->writer && drain->chunked)
		err = rotate_cut(session, NULL, &error);
	if (!err)
		return;
	if (session->mode == TM_MODE_FLIGHT) {
		notice(notices, "%s", error.message);
		return;
	}
	session->unsent += rings_abandon(session);
	/* People move or remove a finished trace before they end its session. */
	if (err == -ENOENT && !session->unsent &&
	    drain->settled == session->kernel.stop_time)
		session_output_works(session);
	else
		notice(notices, "%s", error.message);
	if (session->unsent) {
		notice(notices, "%s events could not be written, and are lost",
		       tm_format_count(session->unsent).text);
		daemon_message("%s: %s events could not be written",
			       session->name,
			       tm_format_count(session->unsent).text);
	}
	/* What was written is a trace, and must not stay hidden. */
	if (drain->writer && drain->chunked)
		rotate_salvage(session);
}

int lifecycle_destroy(struct session *session, struct tm_error *error)
{
	int err = kernel_command(TM_CMD_SESSION_DESTROY, session->id, error);

	/* Forgotten, it would keep its buffers, outside its owner's quota. */
	if (err && err != -ENOENT)
		return err;
	/* A flight session that never had a snapshot leaves nothing behind. */
	if (session->made_folders)
		files_unclaim_path(&session->owner, session->location, -1, 1);
	session_withdraw(session);
	return 0;
}

bool lifecycle_end_if_orphaned(struct session *session)
{
	if (kernel_command(TM_CMD_SESSION_GET, session->id, NULL) != -ENOENT)
		return false;
	daemon_message("%s: another program has destroyed the session",
		       session->name);
	session_withdraw(session);
	return true;
}
