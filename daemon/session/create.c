// SPDX-License-Identifier: GPL-2.0-only
/* Makes a session from a description: all of it, or nothing. */
#include <pwd.h>

#include "output/archive.h"
#include "output/files.h"
#include "output/relay_url.h"
#include "session/channel.h"
#include "session/create.h"
#include "session/drain.h"
#include "session/enable.h"
#include "session/lifecycle.h"
#include "session/note.h"
#include "session/tie.h"
#include "session/trigger.h"
#include "session/worker.h"

#define MIN_ROTATE_NS 10000000

static bool rotates(json_object *keys)
{
	return value_number(keys, "rotate_size") ||
	       value_number(keys, "rotate_every_ns");
}

/* Returns what is wrong with a combination of keys, or NULL. */
static const char *find_conflict(json_object *keys)
{
	uint64_t period = value_number(keys, "rotate_every_ns");
	bool flight = value_is(keys, "mode", "flight");
	bool relayed = value_get(keys, "url");

	if (relayed && value_get(keys, "output"))
		return "a session has one output; give either -o or --url";
	if (value_flag(keys, "live") && (!relayed || flight))
		return "--live is for viewers at a relay; add --url in stream mode, or use 'tracectl view --follow'";
	if (value_flag(keys, "reserved") && !flight)
		return "reserved memory is for flight sessions; add --mode flight";
	if (flight && rotates(keys))
		return "a flight session writes only snapshots, and does not rotate; drop --mode flight or the rotation";
	if (relayed && value_number(keys, "keep"))
		return "traces at a relay cannot be removed from here; drop --keep";
	if (period && period < MIN_ROTATE_NS)
		return "that is too often to rotate; give at least 10ms";
	return NULL;
}

static int check_keys(json_object *keys, uid_t owner, struct tm_error *error)
{
	const char *conflict = find_conflict(keys);
	const char *url = value_text(keys, "url");
	struct relay_url parsed;

	if (conflict)
		return tm_fail(error, EINVAL, "%s", conflict);
	if (owner && (url || value_flag(keys, "reserved") ||
		      value_flag(keys, "all_calls")))
		return tm_fail(
			error, EPERM,
			"only root may use a relay or reserved memory, or trace the daemon; use sudo");
	return url ? relay_url_parse(url, &parsed, error) : 0;
}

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

static int choose_location(struct session *session, json_object *keys,
			   struct tm_error *error)
{
	const char *given =
		value_text(keys, "url") ?: value_text(keys, "output");
	g_autofree char *location =
		given ? g_strdup(given) :
			create_default_folder(
				session, value_text(keys, "output_parent"));
	size_t length = strlen(location);

	session->relayed = value_get(keys, "url");
	while (length > 1 && location[length - 1] == '/')
		location[--length] = '\0';
	return session_set_location(session, location, error);
}

static json_object *first_description(const struct session *session,
				      json_object *keys)
{
	static const char *const kept[] = { "mode",
					    "clock",
					    "live",
					    "reserved",
					    "all_calls",
					    "rotate_size",
					    "rotate_every_ns",
					    "keep" };
	json_object *description = json_object_new_object();

	value_set_text(description, "name", session->name);
	if (value_get(keys, "url") || value_get(keys, "output"))
		value_set_text(description, session->relayed ? "url" : "output",
			       session->location);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		value_copy_key(description, keys, kept[i]);
	return description;
}

static int create_in_kernel(struct session *session, json_object *keys,
			    struct tm_error *error)
{
	GByteArray *request = kernel_request(TM_CMD_SESSION_CREATE);
	enum tm_clock_kind clock = TM_CLOCK_AUTO;
	uint32_t flags = 0;
	int err;

	if (value_is(keys, "clock", "tsc"))
		clock = TM_CLOCK_TSC;
	if (value_is(keys, "clock", "monotonic"))
		clock = TM_CLOCK_MONOTONIC;
	if (value_flag(keys, "reserved"))
		flags |= TM_SESSION_RESERVED;
	if (value_flag(keys, "all_calls"))
		flags |= TM_SESSION_ALL_CALLS;
	kernel_put_text(request, TM_A_NAME, session->name);
	kernel_put_u32(request, TM_A_MODE, session->mode);
	kernel_put_u32(request, TM_A_CLOCK, clock);
	kernel_put_u32(request, TM_A_FLAGS, flags);
	kernel_put(request, TM_A_NOTE, UNFINISHED_NOTE,
		   strlen(UNFINISHED_NOTE));
	err = kernel_call(request, kernel_read_session, &session->kernel,
			  error);
	session->id = session->kernel.id;
	return err;
}

/* The description's own keys, with those of a channel named as the default */
static json_object *default_channel(json_object *keys)
{
	static const char *const settled[] = { "buffer_size", "subbuf_size",
					       "contexts" };
	json_object *channels = value_get(keys, "channels");
	json_object *merged = value_copy(keys);

	for (size_t i = 0; i < value_count(channels); i++) {
		json_object *channel = value_at(channels, i);
		g_autoptr(json_object) rules = channel_rules(channel);

		if (!value_is(channel, "name", DEFAULT_CHANNEL))
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(settled); j++)
			value_copy_key(merged, channel, settled[j]);
		for (size_t j = 0; j < value_count(rules); j++)
			json_object_array_add(value_list(merged, "rules"),
					      value_copy(value_at(rules, j)));
	}
	return merged;
}

static int configure(struct session *session, json_object *keys,
		     json_object *notices, struct tm_error *error)
{
	g_autoptr(json_object) first = default_channel(keys);
	json_object *channels = value_get(keys, "channels");
	json_object *triggers = value_get(keys, "triggers");
	uid_t uid = session->owner.uid;
	int err;

	err = channel_add(session, DEFAULT_CHANNEL, first, uid, notices, error);
	for (size_t i = 0; !err && i < value_count(channels); i++) {
		json_object *channel = value_at(channels, i);

		if (!value_is(channel, "name", DEFAULT_CHANNEL))
			err = channel_add(session, value_text(channel, "name"),
					  channel, uid, notices, error);
	}
	if (!err && value_count(value_get(keys, "pids")))
		err = lifecycle_follow(session, value_get(keys, "pids"), error);
	for (size_t i = 0; err >= 0 && i < value_count(triggers); i++)
		err = trigger_add(session, value_at(triggers, i), uid, notices,
				  error);
	return MIN(err, 0);
}

static int begin(struct session *session, bool start, bool patient,
		 json_object *notices, struct tm_error *error)
{
	int err = 0;

	/* The worker connects, so that a silent relay delays nobody. */
	if (patient && session->relayed) {
		if (!start)
			return 0;
		return enable_default(session, notices, error) ?:
			       kernel_command(TM_CMD_SESSION_START, session->id,
					      error);
	}
	if (session->mode == TM_MODE_STREAM)
		err = drain_open(session, error);
	return err || !start ? err : lifecycle_start(session, notices, error);
}

static int build(struct session *session, json_object *keys, bool patient,
		 json_object *notices, struct tm_error *error)
{
	int err = create_in_kernel(session, keys, error);

	if (err)
		return err;
	err = configure(session, keys, notices, error) ?:
		      session_refresh(session, error);
	if (!err)
		err = begin(session, value_flag(keys, "start"), patient,
			    notices, error);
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

struct session *create_session(json_object *keys, const struct identity *owner,
			       bool patient, json_object *notices,
			       struct tm_error *error)
{
	struct session *session;
	auto_fd dir = -1;
	int err;

	if (check_keys(keys, owner->uid, error))
		return NULL;
	session = session_new(value_text(keys, "name"), owner, error);
	if (!session)
		return NULL;
	session->mode = value_is(keys, "mode", "flight") ? TM_MODE_FLIGHT :
							   TM_MODE_STREAM;
	session->tied = value_flag(keys, "tied");
	if (session->tied)
		session->client_birth = tie_birth(owner->pid);
	session->drain.chunked = rotates(keys);
	err = choose_location(session, keys, error);
	if (!err && !session->relayed) {
		dir = files_claim_path(owner, session->location,
				       &session->made_folders, error);
		err = MIN(dir, 0);
	}
	if (!err) {
		session_describe(session, first_description(session, keys));
		err = build(session, keys, patient, notices, error);
	}
	if (!err) {
		session_publish(session);
		session_unlock(session);
		return session;
	}
	if (dir >= 0)
		files_unclaim_path(owner, session->location, dir,
				   session->made_folders);
	session_withdraw(session);
	session_unlock(session);
	session_put(session);
	return NULL;
}
