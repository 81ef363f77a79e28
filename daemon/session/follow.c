// SPDX-License-Identifier: GPL-2.0-only
/* Limits a session to some processes. */
#include "session/follow.h"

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

int follow_processes(struct session *session, const struct tm_settings *keys,
		     struct tm_error *error)
{
	GByteArray *request;
	int err = 0;

	if (session->owner.uid)
		err = check_pid_count(session, keys->pids->len, error);
	if (err)
		return tm_settings_blame(keys, TM_SETTING_pids, error);
	request = kernel_session_request(TM_CMD_FOLLOW, session->id);
	for (guint i = 0; i < keys->pids->len; i++)
		kernel_put_u32(request, TM_A_PID,
			       GPOINTER_TO_INT(keys->pids->pdata[i]));
	err = kernel_call(request, NULL, NULL, error);
	if (err == -ESRCH)
		tm_error_advise(error, "give the pid of a running process");
	return err ? tm_settings_blame(keys, TM_SETTING_pids, error) : 0;
}
