// SPDX-License-Identifier: GPL-2.0-only
/* Makes a session from what tm_judge() has read: all of it, or nothing. */
#include <pwd.h>

#include "judge.h"
#include "output/archive.h"
#include "output/files.h"
#include "session/channel.h"
#include "session/counting.h"
#include "session/create.h"
#include "session/drain.h"
#include "session/enable.h"
#include "session/follow.h"
#include "session/lifecycle.h"
#include "session/note.h"
#include "session/rings.h"
#include "session/table.h"
#include "session/tie.h"
#include "session/trigger.h"
#include "session/worker.h"

static char *usual_parent(uid_t uid)
{
	struct passwd entry, *user = NULL;
	char buffer[4096];

	if (uid)
		getpwuid_r(uid, &entry, buffer, sizeof(buffer), &user);
	return user ? g_build_filename("/", user->pw_dir, "tracemark", NULL) :
		      g_strdup(STATE_FOLDER);
}

char *create_default_folder(const struct session *session, const char *parent)
{
	g_autofree char *time = archive_time(g_get_real_time() * NS_PER_US);
	g_autofree char *usual = usual_parent(session->owner.uid);
	g_autofree char *name = g_strconcat(session->name, "-", time, NULL);
	g_autofree char *stem = g_build_filename(parent ?: usual, name, NULL);
	char *path = g_strdup(stem);

	/* A session of this name may have ended within the second. */
	for (unsigned int i = 2;; i++) {
		auto_fd dir =
			files_open_path(&session->owner, path, false, NULL);

		if (dir < 0)
			return path;
		g_free(path);
		path = g_strdup_printf("%s-%u", stem, i);
	}
}

/* If the output has a claim(), claimed gets its result. */
static int choose_location(struct session *session,
			   const struct tm_settings *keys, int *claimed,
			   struct tm_error *error)
{
	const char *given = keys->url ?: keys->output;
	g_autofree char *location =
		given ? g_strdup(given) :
			create_default_folder(session, keys->output_parent);
	size_t length = strlen(location);
	int err;

	while (length > 1 && location[length - 1] == '/')
		location[--length] = '\0';
	err = session_set_location(session, location, error);
	if (err || !session->output->claim)
		return err;
	*claimed = session->output->claim(&session->owner, location,
					  &session->made_folders, error);
	return MIN(*claimed, 0);
}

static int blame_location(const struct tm_settings *keys,
			  struct tm_error *error)
{
	if (keys->url)
		return tm_settings_blame(keys, TM_SETTING_url, error);
	return tm_settings_blame(keys,
				 keys->output ? TM_SETTING_output :
						TM_SETTING_output_parent,
				 error);
}

/* Channels, tables and triggers join them as they are made. */
static struct tm_settings *first_settings(const struct session *session,
					  const struct tm_settings *keys)
{
	struct tm_settings *settings = tm_settings_new();
	char **location = keys->url ? &settings->url : &settings->output;

	tm_settings_take(settings, keys, TM_IN_SESSION, TM_IN_CHANNEL);
	g_free(settings->name);
	settings->name = g_strdup(session->name);
	if (*location) {
		g_free(*location);
		*location = g_strdup(session->location);
	}
	return settings;
}

static int create_in_kernel(struct session *session,
			    const struct tm_settings *keys,
			    struct tm_error *error)
{
	GByteArray *request = kernel_request(TM_CMD_SESSION_CREATE);
	uint32_t flags = (keys->reserved ? TM_SESSION_RESERVED : 0) |
			 (keys->all_calls ? TM_SESSION_ALL_CALLS : 0);
	int err;

	kernel_put_text(request, TM_A_NAME, session->name);
	kernel_put_u32(request, TM_A_MODE, session->mode);
	kernel_put_u32(request, TM_A_CLOCK, keys->clock);
	kernel_put_u32(request, TM_A_FLAGS, flags);
	kernel_put(request, TM_A_NOTE, UNFINISHED_NOTE,
		   strlen(UNFINISHED_NOTE));
	err = kernel_call(request, kernel_read_session, &session->kernel,
			  error);
	session->id = session->kernel.id;
	return err;
}

static int configure(struct session *session, const struct tm_settings *keys,
		     GPtrArray *notices, struct tm_error *error)
{
	int err = 0;

	for (guint i = 0; !err && i < keys->channels->len; i++)
		err = channel_add(session, keys->channels->pdata[i], notices,
				  error);
	if (!err && keys->pids->len)
		err = follow_processes(session, keys, notices, error);
	if (!err)
		err = follow_cgroups(session, keys, error);
	for (guint i = 0; !err && i < keys->tables->len; i++)
		err = counting_add(session, keys->tables->pdata[i], notices,
				   error);
	for (guint i = 0; err >= 0 && i < keys->triggers->len; i++)
		err = trigger_add(session, keys->triggers->pdata[i], notices,
				  error);
	return MIN(err, 0);
}

static int begin(struct session *session, const struct tm_settings *keys,
		 bool patient, GPtrArray *notices, struct tm_error *error)
{
	/* The worker connects, so that a silent relay delays nobody. */
	if (patient && session->output->remote) {
		if (!keys->start)
			return 0;
		return enable_default(session, notices, error) ?:
			       kernel_command(TM_CMD_SESSION_START, session->id,
					      error);
	}
	if (session->mode == TM_MODE_STREAM && drain_open(session, error))
		return blame_location(keys, error);
	return keys->start ? lifecycle_start(session, notices, error) : 0;
}

static int build(struct session *session, const struct tm_settings *keys,
		 bool patient, GPtrArray *notices, struct tm_error *error)
{
	int err = create_in_kernel(session, keys, error);

	if (err)
		return err;
	err = configure(session, keys, notices, error) ?:
		      session_refresh(session, error);
	if (!err)
		err = begin(session, keys, patient, notices, error);
	if (!err) {
		session->complete = true;
		err = note_save(session, error) ?: worker_start(session, error);
	}
	if (!err)
		return 0;
	/* First, as the failure may be that no descriptor is left. */
	session_close_files(session);
	kernel_command(TM_CMD_SESSION_DESTROY, session->id, NULL);
	return err;
}

struct session *create_session(const struct tm_settings *keys,
			       const struct identity *owner, bool patient,
			       GPtrArray *notices, struct tm_error *error)
{
	struct session *session;
	auto_fd dir = -1;
	int err;

	if (owner->uid && tm_judge_unprivileged(keys, error))
		return NULL;
	session = session_enter(keys->name, owner, error);
	if (!session) {
		if (error->code == EEXIST)
			tm_settings_blame(keys, TM_SETTING_name, error);
		return NULL;
	}
	session->mode = keys->mode;
	session->tied = keys->tied;
	if (session->tied)
		session->client_birth = tie_birth(owner->pid);
	session->drain.chunked = keys->rotate_size || keys->rotate_every_ns;
	err = choose_location(session, keys, &dir, error);
	if (err) {
		blame_location(keys, error);
	} else {
		session_set_settings(session, first_settings(session, keys));
		err = build(session, keys, patient, notices, error);
	}
	if (!err) {
		session_publish(session);
		session_unlock(session);
		return session;
	}
	if (dir >= 0)
		session->output->unclaim(owner, session->location, dir,
					 session->made_folders);
	session_withdraw(session);
	session_unlock(session);
	session_put(session);
	return NULL;
}
