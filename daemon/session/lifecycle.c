// SPDX-License-Identifier: GPL-2.0-only
/* Starts, stops and ends a session. */
#include "message.h"
#include "session/counting.h"
#include "session/drain.h"
#include "session/enable.h"
#include "session/lifecycle.h"
#include "session/rings.h"
#include "session/rotate.h"
#include "session/table.h"
#include "session/tracking.h"
#include "session/trigger.h"
#include "session/worker.h"
#include "units.h"

int lifecycle_start(struct session *session, GPtrArray *notices,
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
		counting_renew(session, notices);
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
		notice(notices, "%s", session->news->output_error.message);
	err = kernel_command(TM_CMD_SESSION_START, session->id, error);
	session->was_running = !err;
	if (!err)
		tracking_resume(session, session->kernel.stop_time);
	/* The newest processes first, before a command that waits for us runs */
	if (!err && !session->retry_at && tracking_step(session, error))
		drain_failed(session, error);
	session_wake(session);
	return err;
}

int lifecycle_stop(struct session *session, struct tm_error *error)
{
	int err;

	tracking_take(session);
	err = kernel_command(TM_CMD_SESSION_STOP, session->id, error);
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

void lifecycle_finish(struct session *session, GPtrArray *notices)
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
	code_store_remove(g_steal_pointer(&session->code));
	/* A flight session that never had a snapshot leaves nothing behind. */
	if (session->made_folders)
		session->output->unclaim(&session->owner, session->location, -1,
					 1);
	session_withdraw(session);
	return 0;
}
