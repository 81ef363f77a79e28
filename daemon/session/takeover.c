// SPDX-License-Identifier: GPL-2.0-only
/* Adopts the sessions that the kernel has: an earlier daemon's, and the boot's. */
#include "message.h"
#include "session/create.h"
#include "session/note.h"
#include "session/sources.h"
#include "session/table.h"
#include "session/takeover.h"
#include "session/tie.h"
#include "session/worker.h"

#define BOOT_EVENTS "/sys/module/tracemark/parameters/boot_events"

struct found {
	struct kernel_session kernel;
	json_object *note;
};

static void add_id(const struct kernel_reply *reply, void *ids)
{
	uint32_t id = kernel_number(reply, TM_A_SESSION);

	g_array_append_val(ids, id);
}

static void read_found(const struct kernel_reply *reply, void *data)
{
	struct found *found = data;
	size_t size;
	const char *note = kernel_bytes(reply, TM_A_NOTE, &size);

	kernel_read_session(reply, &found->kernel);
	found->note = size ? note_parse(note, size) : NULL;
}

/* The boot's channel has no entry, nor has one added as a daemon died. */
static void add_missing_channel(const struct kernel_reply *reply, void *data)
{
	GPtrArray *channels = data;
	struct tm_settings *channel;

	if (kernel_number(reply, TM_A_CHANNEL) < channels->len)
		return;
	channel = tm_settings_new();
	channel->channel_name = g_strdup(kernel_bytes(reply, TM_A_NAME, NULL));
	channel->buffer_size = kernel_number(reply, TM_A_SUBBUF_SIZE) *
			       kernel_number(reply, TM_A_SUBBUF_COUNT);
	g_ptr_array_add(channels, channel);
}

/* The kernel has the rules, and events join them once they are known. */
static void add_boot_rule(struct session *session, struct tm_settings *channel)
{
	struct tm_settings *rule;
	g_auto(auto_patterns) patterns = {};
	g_autoptr(GPtrArray) known = NULL;
	g_autofree char *text = NULL;
	struct tm_error error;

	if (!channel || !g_file_get_contents(BOOT_EVENTS, &text, NULL, NULL) ||
	    tm_patterns_parse(&patterns, g_strstrip(text), false, &error))
		return;
	rule = tm_settings_new();
	g_ptr_array_add(rule->events, g_strdup(text));
	g_ptr_array_add(channel->rules, rule);
	known = sources_resolve(session, &patterns, NULL, &error);
	if (!known)
		daemon_message("boot_events: %s", error.message);
}

static int restore(struct session *session, const struct found *found,
		   struct tm_error *error)
{
	struct tm_settings *settings = tm_settings_restore(
		tm_object_get(found->note, "description"), TM_IN_SESSION);
	g_autofree char *location = NULL;
	int err;

	session->id = found->kernel.id;
	session->mode = found->kernel.mode;
	session->was_running = found->kernel.state == TM_STATE_RUNNING;
	session->complete = true;
	if (found->note) {
		note_restore(session, found->note);
		location = g_strdup(tm_object_text(found->note, "location"));
	} else {
		settings->name = g_strdup(session->name);
		settings->mode = TM_MODE_FLIGHT;
		location = create_default_folder(session, NULL);
	}
	err = kernel_dump(
		kernel_session_request(TM_CMD_CHANNEL_GET, session->id),
		add_missing_channel, settings->channels, error);
	if (!found->note)
		add_boot_rule(session, tm_settings_at(settings->channels, 0));
	session_set_settings(session, settings);
	err = err ?: session_set_location(session, location, error);
	/* A status may be asked for before its worker has run. */
	err = err ?: session_read_log(session, error);
	return err ?: note_save(session, error);
}

static int adopt(const struct found *found, struct tm_error *error)
{
	struct identity owner = {};
	struct session *session;
	int err;

	identity_load(&owner, tm_object_get(found->note, "owner"));
	session = session_enter(found->kernel.name, &owner, error);
	if (!session)
		return -error->code;
	err = restore(session, found, error) ?: worker_start(session, error);
	if (err)
		session_withdraw(session);
	else
		session_publish(session);
	session_unlock(session);
	if (!err && session->tied)
		tie_watch(session);
	session_put(session);
	return err;
}

static void take_over(uint32_t id)
{
	struct found found = {};
	struct tm_error error;
	int err = kernel_call(kernel_session_request(TM_CMD_SESSION_GET, id),
			      read_found, &found, &error);

	if (found.note && !tm_object_get(found.note, "description"))
		err = kernel_command(TM_CMD_SESSION_DESTROY, id, &error);
	else if (found.note || found.kernel.flags & TM_SESSION_BOOT)
		err = adopt(&found, &error);
	else if (!err)
		daemon_message("%s: left alone, as another program made it",
			       found.kernel.name);
	if (err)
		daemon_message("%s: cannot take it over: %s", found.kernel.name,
			       error.message);
	json_object_put(found.note);
}

int takeover_sessions(struct tm_error *error)
{
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	int err = kernel_dump(kernel_request(TM_CMD_SESSION_GET), add_id, ids,
			      error);

	for (guint i = 0; !err && i < ids->len; i++)
		take_over(g_array_index(ids, uint32_t, i));
	return err;
}
