// SPDX-License-Identifier: GPL-2.0-only
/* What becomes of the sessions when the daemon ends. */
#include "session/leave.h"
#include "message.h"
#include "session/drain.h"
#include "session/lifecycle.h"
#include "session/table.h"

/* For an output that blocks. systemd's own patience is 90 s. */
#define RESTART_PATIENCE (5 * G_TIME_SPAN_SECOND)
#define SHUTDOWN_PATIENCE (60 * G_TIME_SPAN_SECOND)

static GAsyncQueue *left;

bool leave_machine_is_stopping(void)
{
	g_autofree char *state = NULL;
	g_autofree char *complaint = NULL;

	return g_spawn_command_line_sync("systemctl is-system-running", &state,
					 &complaint, NULL, NULL) &&
	       g_str_has_prefix(state, "stopping");
}

static void finish(struct session *session)
{
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);

	lifecycle_finish(session, notices);
	for (guint i = 0; i < notices->len; i++)
		daemon_message("%s: %s", session->name,
			       (char *)notices->pdata[i]);
}

static void flush(struct session *session)
{
	struct tm_error error;

	if (session->was_running && session->drain.writer &&
	    !session->retry_at && drain_flush(session, false, &error))
		daemon_message("%s: %s", session->name, error.message);
}

static void leave(void *data, void *for_good)
{
	struct session *session = data;

	if (!session_lock(session, NULL) && session->mode == TM_MODE_STREAM) {
		if (for_good)
			finish(session);
		else
			flush(session);
	}
	g_async_queue_push(left, session);
}

void leave_sessions(bool for_good)
{
	gint64 deadline = g_get_monotonic_time() +
			  (for_good ? SHUTDOWN_PATIENCE : RESTART_PATIENCE);
	/* A thread for each, so that an output that blocks holds up no other */
	GThreadPool *threads = g_thread_pool_new(
		leave, GINT_TO_POINTER(for_good), -1, FALSE, NULL);
	GPtrArray *sessions = session_list(0);

	left = g_async_queue_new();
	for (guint i = 0; i < sessions->len; i++)
		g_thread_pool_push(threads, sessions->pdata[i], NULL);
	for (guint busy = sessions->len; busy; busy--) {
		gint64 patience = MAX(deadline - g_get_monotonic_time(), 0);

		if (!g_async_queue_timeout_pop(left, patience)) {
			daemon_message(
				"the outputs of %u sessions block; their last events are not stored",
				busy);
			return;
		}
	}
}
