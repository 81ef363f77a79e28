// SPDX-License-Identifier: GPL-2.0-only
/* Limits a session to some processes, or to cgroups. */
#include <glob.h>

#include "cgroup.h"
#include "message.h"
#include "session/follow.h"
#include "session/tracking.h"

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

static int follow(struct session *session, void *const *pids, guint count,
		  struct tm_error *error)
{
	GByteArray *request;

	if (session->owner.uid && check_pid_count(session, count, error))
		return -error->code;
	request = kernel_session_request(TM_CMD_FOLLOW, session->id);
	for (guint i = 0; i < count; i++)
		kernel_put_u32(request, TM_A_PID, GPOINTER_TO_INT(pids[i]));
	return kernel_call(request, NULL, NULL, error);
}

/* Adds to pids the children of parent that the owner may see, unless seen has them. */
static void add_children(struct session *session, void *parent, GPtrArray *pids,
			 GHashTable *seen)
{
	g_autofree char *pattern = g_strdup_printf("/proc/%d/task/*/children",
						   GPOINTER_TO_INT(parent));
	glob_t files = {};

	identity_assume(&session->owner);
	glob(pattern, 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		g_autofree char *text = NULL;
		char *rest;
		void *child;

		g_file_get_contents(files.gl_pathv[i], &text, NULL, NULL);
		for (rest = text; rest && (child = GINT_TO_POINTER(
						   strtol(rest, &rest, 10)));)
			if (g_hash_table_add(seen, child))
				g_ptr_array_add(pids, child);
	}
	globfree(&files);
	identity_resume(&session->owner);
}

/*
 * Each process is followed before its children are listed, so one that is born
 * meanwhile is either in the list or followed by the kernel.
 */
static int heed_children(struct session *session,
			 const struct tm_settings *keys, GPtrArray *notices,
			 struct tm_error *error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	/* A client is often a child of the shell that it traces. */
	g_hash_table_add(seen, GINT_TO_POINTER(session->owner.pid));
	for (guint i = 0; i < keys->pids->len; i++)
		g_hash_table_add(seen, keys->pids->pdata[i]);
	for (guint i = 0; i < keys->pids->len; i++)
		add_children(session, keys->pids->pdata[i], found, seen);
	if (found->len && !keys->children)
		notice(notices,
		       "--pid leaves out %u %s running already, such as %d; add --children to record them too",
		       found->len,
		       found->len == 1 ? "child that is" : "children that are",
		       GPOINTER_TO_INT(found->pdata[0]));

	for (guint i = 0; keys->children && i < found->len; i++) {
		int err = follow(session, &found->pdata[i], 1, error);

		if (err && err != -ESRCH)
			return err;
		add_children(session, found->pdata[i], found, seen);
	}
	return 0;
}

int follow_processes(struct session *session, const struct tm_settings *keys,
		     GPtrArray *notices, struct tm_error *error)
{
	int err;

	if (keys->children && access("/proc/thread-self/children", F_OK)) {
		tm_fail(error, EOPNOTSUPP,
			"this kernel lists no process's children, as it lacks CONFIG_PROC_CHILDREN; give them all to --pid");
		return tm_settings_blame(keys, TM_SETTING_children, error);
	}
	err = follow(session, keys->pids->pdata, keys->pids->len, error);
	if (err == -ESRCH)
		tm_error_advise(error, "give the pid of a running process");
	if (err || heed_children(session, keys, notices, error))
		return tm_settings_blame(keys, TM_SETTING_pids, error);
	if (session->tracking.channels)
		tracking_restart(session);
	return 0;
}

int follow_cgroups(struct session *session, const struct tm_settings *keys,
		   struct tm_error *error)
{
	for (guint i = 0; i < keys->cgroups->len; i++) {
		g_autofree char *path = tm_cgroup_tidy(keys->cgroups->pdata[i]);
		GByteArray *request;
		int err;

		if (!path)
			return tm_fail_memory(error);
		request = kernel_session_request(TM_CMD_FOLLOW, session->id);
		kernel_put_text(request, TM_A_CGROUP, path);
		err = kernel_call(request, NULL, NULL, error);
		if (err == -ENOENT)
			tm_fail(error, ENOENT,
				"there is no cgroup %s; give the path that follows '0::' in /proc/PID/cgroup",
				path);
		if (err)
			return tm_settings_blame(keys, TM_SETTING_cgroups,
						 error);
	}
	return 0;
}
