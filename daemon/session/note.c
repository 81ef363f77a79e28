// SPDX-License-Identifier: GPL-2.0-only
/* What the next daemon needs to go on with a session. */
#include "session/note.h"

#define NOTE_VERSION 1
#define MAX_DESCRIPTION_SIZE (32 << 10)

static char *ring_key(const struct ring *ring)
{
	return g_strdup_printf("%u.%u", ring->channel, ring->cpu);
}

static json_object *save_bases(struct session *session)
{
	json_object *bases = json_object_new_object();

	if (session->noted_bases)
		tm_object_merge(bases, session->noted_bases);
	for (guint i = 0; i < session->rings->len; i++) {
		const struct ring *ring = session->rings->pdata[i];
		g_autofree char *key = ring_key(ring);
		/* Unless it can resume, the next daemon starts a new trace. */
		uint64_t base =
			session->output->resumes ? ring->base : ring->discarded;

		if (base)
			tm_object_set_number(bases, key, base);
	}
	return bases;
}

uint64_t note_base(struct session *session, const struct ring *ring)
{
	g_autofree char *key = ring_key(ring);

	return tm_object_number(session->noted_bases, key);
}

int note_save(struct session *session, struct tm_error *error)
{
	g_autoptr(json_object) note = json_object_new_object();
	const struct drain *drain = &session->drain;
	GByteArray *request;
	const char *text;

	if (!session->complete)
		return 0;
	tm_object_set_number(note, "version", NOTE_VERSION);
	tm_object_set_text(note, "location", session->location);
	tm_object_set(note, "description", tm_settings_json(session->settings));
	tm_object_set(note, "owner", identity_save(&session->owner));
	tm_object_set_number(note, "tied", session->tied);
	tm_object_set_number(note, "client_birth", session->client_birth);
	tm_object_set_number(note, "made_folders", session->made_folders);
	tm_object_set_number(note, "memory", session->memory);
	tm_object_set_number(note, "bytes",
			     session->bytes - drain->trace_bytes);
	tm_object_set_number(note, "chunks", session->chunks);
	tm_object_set_number(note, "snapshots", session->snapshots);
	tm_object_set_number(note, "dumps", session->news->dumps);
	tm_object_set_number(note, "skipped_dumps", session->skipped_dumps);
	tm_object_set_number(note, "damage", session->damage);
	if (session->dumped_firings)
		tm_object_set(note, "firings",
			      json_object_get(session->dumped_firings));
	if (*session->news->last_dump)
		tm_object_set_text(note, "last_dump", session->news->last_dump);
	if (*session->news->why)
		tm_object_set_text(note, "why", session->news->why);
	tm_object_set_number(note, "chunked", drain->chunked);
	if (drain->finished)
		tm_object_set_text(note, "finished", drain->finished);
	tm_object_set_number(note, "anchor_time", drain->anchor.time);
	tm_object_set_number(note, "anchor_wall", drain->anchor.wall);
	tm_object_set_number(note, "settled", drain->settled);
	tm_object_set_number(note, "tracking", session->tracking.channels);
	tm_object_set_number(note, "tracking_since", session->tracking.since);
	tm_object_set(note, "bases", save_bases(session));

	text = tm_object_format(note);
	if (strlen(text) > TM_MAX_NOTE)
		return tm_fail(
			error, E2BIG,
			"the session's state is too large to keep; use fewer channels and rules");
	request = kernel_session_request(TM_CMD_SESSION_SET, session->id);
	kernel_put(request, TM_A_NOTE, text, strlen(text));
	return kernel_call(request, NULL, NULL, error);
}

int note_check_room(const struct tm_settings *settings, struct tm_error *error)
{
	g_autoptr(json_object) description = tm_settings_json(settings);

	if (strlen(tm_object_format(description)) <= MAX_DESCRIPTION_SIZE)
		return 0;
	return tm_fail(
		error, E2BIG,
		"the session's events, filters and triggers pass the limit of %d KiB of text; use wider patterns, or a second session",
		MAX_DESCRIPTION_SIZE >> 10);
}

json_object *note_parse(const char *text, size_t size)
{
	g_autofree char *string = g_strndup(text, size);
	g_autoptr(json_object) note = json_tokener_parse(string);

	if (tm_object_number(note, "version") != NOTE_VERSION)
		return NULL;
	return g_steal_pointer(&note);
}

void note_restore(struct session *session, json_object *note)
{
	struct drain *drain = &session->drain;
	struct session_news news = { .dumps = tm_object_number(note, "dumps") };

	g_strlcpy(news.last_dump, tm_object_text(note, "last_dump"),
		  sizeof(news.last_dump));
	g_strlcpy(news.why, tm_object_text(note, "why"), sizeof(news.why));
	session_set_news(session, &news);
	session->tied = tm_object_number(note, "tied");
	session->client_birth = tm_object_number(note, "client_birth");
	session->made_folders = tm_object_number(note, "made_folders");
	session->memory = tm_object_number(note, "memory");
	session->bytes = tm_object_number(note, "bytes");
	session->chunks = tm_object_number(note, "chunks");
	session->snapshots = tm_object_number(note, "snapshots");
	session->skipped_dumps = tm_object_number(note, "skipped_dumps");
	session->damage = (int)tm_object_number(note, "damage");
	session->dumped_firings =
		json_object_get(tm_object_get(note, "firings"));
	session->noted_bases = json_object_get(tm_object_get(note, "bases"));
	session->tracking.channels = tm_object_number(note, "tracking");
	session->tracking.since = tm_object_number(note, "tracking_since");
	drain->chunked = tm_object_number(note, "chunked");
	if (tm_object_get(note, "finished"))
		drain->finished = g_strdup(tm_object_text(note, "finished"));
	drain->anchor.time = tm_object_number(note, "anchor_time");
	drain->anchor.wall = tm_object_number(note, "anchor_wall");
	drain->settled = tm_object_number(note, "settled");
}
