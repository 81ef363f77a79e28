// SPDX-License-Identifier: GPL-2.0-only
/* Ends a tied session when its client is gone. */
#include <poll.h>
#include <sys/syscall.h>

#include "message.h"
#include "output/files.h"
#include "session/lifecycle.h"
#include "session/tie.h"

/* Of the fields that follow the name in /proc/PID/stat */
#define START_TIME_FIELD 20

uint64_t tie_birth(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
	g_autofree char *text = NULL;
	const char *at;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return 0;
	at = strrchr(text, ')');
	for (int i = 0; at && i < START_TIME_FIELD; i++)
		at = strchr(at + 1, ' ');
	return at ? g_ascii_strtoull(at, NULL, 10) + 1 : 0;
}

void tie_end(void *data)
{
	struct session *session = data;
	struct tm_error error;

	if (!session_lock(session, NULL)) {
		lifecycle_finish(session, NULL);
		if (lifecycle_destroy(session, &error))
			daemon_message("%s: %s", session->name, error.message);
		session_unlock(session);
	}
	session_put(session);
}

static void *watch(void *data)
{
	struct session *session = data;
	pid_t pid = session->owner.pid;
	auto_fd process = (int)syscall(SYS_pidfd_open, pid, 0);
	struct pollfd exited = { .fd = process, .events = POLLIN };

	if (process >= 0 && tie_birth(pid) == session->client_birth)
		TEMP_FAILURE_RETRY(poll(&exited, 1, -1));
	tie_end(session);
	return NULL;
}

void tie_watch(struct session *session)
{
	GThread *thread = g_thread_try_new("tracectld", watch,
					   session_get(session), NULL);

	if (thread)
		g_thread_unref(thread);
	else
		tie_end(session);
}
