// SPDX-License-Identifier: GPL-2.0-only
/*
 * That is the output of the caller's newest session, unless the working folder
 * has a newer trace: record leaves one there, and no session. Failing both, it
 * is the newest in the default place.
 */
#include <string.h>
#include <sys/stat.h>
#include <tracemark/tracectl.h>
#include <unistd.h>

#include "newest.h"
#include "read/files.h"
#include "setting.h"

#define SYSTEM_FOLDER "/var/lib/tracemark"

/* The best trace so far. Without a path, the caller's error tells why. */
struct choice {
	char *path;
	int64_t changed_ns; /* -1 until there is anything to choose */
};

/* When a folder last got a file; -1 if it is no folder */
static int64_t changed_ns(const char *path)
{
	struct stat st;

	if (stat(path, &st) || !S_ISDIR(st.st_mode))
		return -1;
	return st.st_mtim.tv_sec * INT64_C(1000000000) + st.st_mtim.tv_nsec;
}

static bool holds_trace(const char *path)
{
	g_autoptr(GPtrArray) names = NULL;

	if (tmr_is_trace(path))
		return true;
	names = tmr_list_dir(path, NULL);
	for (unsigned int i = 0; names && i < names->len; i++) {
		g_autofree char *part =
			g_build_filename(path, names->pdata[i], NULL);

		/* The daemon names chunks, snapshots and dumps by their time. */
		if (g_regex_match_simple("^\\d{8}-\\d{6}-", names->pdata[i], 0,
					 0) &&
		    tmr_is_trace(part))
			return true;
	}
	return false;
}

static struct choice choose_session(const char *name, bool live,
				    struct tm_error *error)
{
	struct tracectl_status session = { .size = sizeof(session) };
	struct tracectl *ctl = tracectl_new(TRACECTL_NO_START);
	struct choice choice = { NULL, -1 };

	if (!ctl || tracectl_session_query(ctl, name) ||
	    tracectl_reply_status(ctl, &session)) {
		tm_fail_with(
			error, ENOENT,
			live ? "you have no session to follow; run 'tracectl create' and 'tracectl start' first" :
			       "there is no session or trace of yours here; name a trace's folder, or make one with 'tracectl record'");
	} else if (session.output[0] != '/') {
		tm_fail(error, ENOENT,
			"the session %s goes to %s; read it on that host",
			session.name, session.output);
	} else if (!strcmp(session.mode, "flight") && !live &&
		   !holds_trace(session.output)) {
		tm_fail(error, ENOENT,
			"the session %s keeps its events in memory; write them out with 'tracectl snapshot', or name a trace's folder",
			session.name);
		choice.changed_ns = changed_ns(session.output);
	} else {
		choice = (struct choice){ g_strdup(session.output),
					  changed_ns(session.output) };
		/* Without this, a running session's files may well be empty. */
		tracectl_output_flush(ctl, choice.path);
	}
	tracectl_free(ctl);
	return choice;
}

static void choose_newer(struct choice *choice, const char *parent)
{
	g_autoptr(GPtrArray) names = tmr_list_dir(parent, NULL);

	for (unsigned int i = 0; names && i < names->len; i++) {
		g_autofree char *path =
			g_build_filename(parent, names->pdata[i], NULL);
		int64_t ns = changed_ns(path);

		if (ns <= choice->changed_ns || !holds_trace(path))
			continue;
		g_free(choice->path);
		*choice = (struct choice){ g_steal_pointer(&path), ns };
	}
}

char *newest_trace(bool live, struct tm_error *error)
{
	g_autofree char *home =
		g_build_filename(g_get_home_dir(), "tracemark", NULL);
	struct choice choice;

	if (tmr_is_trace("."))
		return g_strdup(".");

	choice = choose_session(NULL, live, error);
	if (live)
		return choice.path;
	choose_newer(&choice, ".");
	if (!choice.path && choice.changed_ns < 0)
		choose_newer(&choice, geteuid() ? home : SYSTEM_FOLDER);
	return choice.path;
}

bool is_session(const char *name)
{
	struct tracectl *ctl = tracectl_new(TRACECTL_NO_START);
	bool found = ctl && !tm_check_name(name, NULL) &&
		     !tracectl_session_query(ctl, name);

	tracectl_free(ctl);
	return found;
}

char *session_trace(const char *name, bool live, struct tm_error *error)
{
	return choose_session(name, live, error).path;
}
