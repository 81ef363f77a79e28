// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ends a chunk. Saving the note is the moment at which it ends: each step after
 * that can be repeated, by this daemon or the next.
 */
#include "ctf/metadata.h"
#include "output/archive.h"
#include "output/files.h"
#include "session/counts.h"
#include "session/drain.h"
#include "session/note.h"
#include "session/rotate.h"

/* Small enough for a disk to hold one plain, and for "stop" to wait for it */
#define IMPLIED_SIZE (256 << 20)
#define IMPLIED_CHUNKS 8

uint64_t rotate_limit(const struct tm_settings *settings)
{
	if (settings->rotate_size || settings->rotate_every_ns)
		return settings->rotate_size;
	if (settings->keep_size)
		return MIN(settings->keep_size / IMPLIED_CHUNKS, IMPLIED_SIZE);
	return settings->compress ? IMPLIED_SIZE : 0;
}

struct tidy_order rotate_order(const struct session *session)
{
	return (struct tidy_order){ .user = &session->owner,
				    .folder = session->location,
				    .compress = session->settings->compress,
				    .keep_size = session->settings->keep_size };
}

void rotate_tidy(const struct session *session)
{
	struct tidy_order order = rotate_order(session);

	tidy_later(&order);
}

/* A session that was not made to rotate has its first trace at the top. */
static int gather_first_chunk(struct session *session, const char *hidden,
			      struct tm_error *error)
{
	static const char *const others[] = { TM_STATE_STREAM_NAME, "extra",
					      "metadata" };
	const struct identity *owner = &session->owner;
	guint nr_rings = session->rings->len;
	auto_fd top = files_open_path(owner, session->location, false, error);
	auto_fd dir = -1;

	if (top < 0)
		return top;
	if (faccessat(top, "metadata", F_OK, 0))
		return 0;
	dir = files_open_folder(owner, top, hidden, true);
	if (dir < 0)
		return files_fail(error, dir, session->location);
	for (guint i = 0; i < nr_rings + ARRAY_SIZE(others); i++) {
		char name[TM_STREAM_NAME_SIZE];
		int err;

		if (i < nr_rings) {
			const struct ring *ring = session->rings->pdata[i];

			tm_log_stream_name(session->log, ring->channel,
					   ring->cpu, name);
		} else {
			g_strlcpy(name, others[i - nr_rings], sizeof(name));
		}
		err = files_rename(owner, top, name, dir, name);
		if (err && err != -ENOENT)
			return files_fail(error, err, session->location);
	}
	return 0;
}

int rotate_resume(struct session *session, struct tm_error *error)
{
	struct drain *drain = &session->drain;
	g_autofree char *draft = drain_chunk_folder(session->chunks);
	const struct output_target target = { .user = &session->owner,
					      .location = session->location,
					      .name = drain->finished,
					      .draft = draft };
	int err = 0;

	if (!drain->finished)
		return 0;
	if (session->chunks == 1)
		err = gather_first_chunk(session, draft, error);
	if (!err)
		err = session->output->commit(&target, "chunk",
					      session->settings->keep, false,
					      error);
	if (err)
		return err;
	g_clear_pointer(&drain->finished, g_free);
	rotate_tidy(session);
	return 0;
}

static int end_chunk(struct session *session, char **path,
		     struct tm_error *error)
{
	struct drain *drain = &session->drain;
	g_autofree char *name = NULL;

	drain_close(session);
	for (guint i = 0; i < session->rings->len; i++) {
		struct ring *ring = session->rings->pdata[i];

		ring->base = ring->discarded;
	}
	name = archive_name(drain->anchor.wall, "chunk", ++session->chunks);
	drain->anchor = (struct tm_anchor){};
	drain->chunked = true;
	if (session->output->commit)
		drain->finished = g_strdup(name);
	if (path)
		*path = g_build_filename(session->location, drain->finished,
					 NULL);
	return note_save(session, error) ?: rotate_resume(session, error);
}

int rotate_cut(struct session *session, char **path, struct tm_error *error)
{
	int err = rotate_resume(session, error)				      ?:
			  counts_store(session, session->drain.writer, error) ?:
			  writer_complete(session->drain.writer, error);

	return err ?: end_chunk(session, path, error);
}

void rotate_salvage(struct session *session)
{
	if (!rotate_resume(session, NULL))
		end_chunk(session, NULL, NULL);
}
