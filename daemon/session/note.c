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
	json_object *bases =
		value_copy(session->noted_bases) ?: json_object_new_object();

	for (guint i = 0; i < session->rings->len; i++) {
		const struct ring *ring = session->rings->pdata[i];
		g_autofree char *key = ring_key(ring);
		/* At a relay, the next daemon starts a new trace. */
		uint64_t base = session->relayed ? ring->discarded : ring->base;

		if (base)
			value_set_number(bases, key, base);
	}
	return bases;
}

uint64_t note_base(struct session *session, const struct ring *ring)
{
	g_autofree char *key = ring_key(ring);

	return value_number(session->noted_bases, key);
}

int note_save(struct session *session, struct tm_error *error)
{
	g_autoptr(json_object) note = json_object_new_object();
	const struct drain *drain = &session->drain;
	GByteArray *request;
	const char *text;

	if (!session->complete)
		return 0;
	value_set_number(note, "version", NOTE_VERSION);
	value_set_text(note, "location", session->location);
	value_set(note, "description", value_copy(session->description));
	value_set(note, "owner", identity_save(&session->owner));
	value_set_number(note, "tied", session->tied);
	value_set_number(note, "client_birth", session->client_birth);
	value_set_number(note, "made_folders", session->made_folders);
	value_set_number(note, "memory", session->memory);
	value_set_number(note, "bytes", session->bytes - drain->trace_bytes);
	value_set_number(note, "chunks", session->chunks);
	value_set_number(note, "snapshots", session->snapshots);
	value_set_number(note, "dumps", session->dumps);
	value_set_number(note, "skipped_dumps", session->skipped_dumps);
	value_set_number(note, "damage", session->damage);
	if (session->dumped_firings)
		value_set(note, "firings", value_copy(session->dumped_firings));
	if (session->last_dump)
		value_set_text(note, "last_dump", session->last_dump);
	value_set_number(note, "chunked", drain->chunked);
	if (drain->finished)
		value_set_text(note, "finished", drain->finished);
	value_set_number(note, "anchor_time", drain->anchor.time);
	value_set_number(note, "anchor_wall", drain->anchor.wall);
	value_set_number(note, "settled", drain->settled);
	value_set(note, "bases", save_bases(session));

	text = value_format(note);
	if (strlen(text) > TM_MAX_NOTE)
		return tm_fail(
			error, E2BIG,
			"the session's state is too large to keep; use fewer channels and rules");
	request = kernel_session_request(TM_CMD_SESSION_SET, session->id);
	kernel_put(request, TM_A_NOTE, text, strlen(text));
	return kernel_call(request, NULL, NULL, error);
}

int note_check_room(json_object *description, struct tm_error *error)
{
	if (strlen(value_format(description)) <= MAX_DESCRIPTION_SIZE)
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

	if (value_number(note, "version") != NOTE_VERSION)
		return NULL;
	return g_steal_pointer(&note);
}

void note_restore(struct session *session, json_object *note)
{
	struct drain *drain = &session->drain;

	session->relayed = value_get(value_get(note, "description"), "url");
	session->tied = value_flag(note, "tied");
	session->client_birth = value_number(note, "client_birth");
	session->made_folders = value_number(note, "made_folders");
	session->memory = value_number(note, "memory");
	session->bytes = value_number(note, "bytes");
	session->chunks = value_number(note, "chunks");
	session->snapshots = value_number(note, "snapshots");
	session->dumps = value_number(note, "dumps");
	session->skipped_dumps = value_number(note, "skipped_dumps");
	session->damage = (int)value_number(note, "damage");
	session->last_dump = g_strdup(value_text(note, "last_dump"));
	session->dumped_firings = value_copy(value_get(note, "firings"));
	session->noted_bases = value_copy(value_get(note, "bases"));
	drain->chunked = value_flag(note, "chunked");
	drain->finished = g_strdup(value_text(note, "finished"));
	drain->anchor.time = value_number(note, "anchor_time");
	drain->anchor.wall = value_number(note, "anchor_wall");
	drain->settled = value_number(note, "settled");
}
