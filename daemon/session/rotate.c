// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ends a chunk. Saving the note is the moment at which it ends: each step after
 * that can be repeated, by this daemon or the next.
 */
#include "ctf/metadata.h"
#include "output/archive.h"
#include "output/files.h"
#include "session/drain.h"
#include "session/note.h"
#include "session/rotate.h"

/* A session that was not made to rotate has its first trace at the top. */
static int gather_first_chunk(struct session *session, int top,
			      const char *hidden)
{
	static const char *const others[] = { TM_STATE_STREAM_NAME, "extra",
					      "metadata" };
	const struct identity *owner = &session->owner;
	guint nr_rings = session->rings->len;
	auto_fd dir = -1;

	if (faccessat(top, "metadata", F_OK, 0))
		return 0;
	dir = files_open_folder(owner, top, hidden, true);
	if (dir < 0)
		return dir;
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
			return err;
	}
	return 0;
}

int rotate_resume(struct session *session, struct tm_error *error)
{
	const struct identity *owner = &session->owner;
	struct drain *drain = &session->drain;
	g_autofree char *hidden = NULL;
	auto_fd top = -1;
	int err;

	if (!drain->finished)
		return 0;
	top = files_open_path(owner, session->location, false, error);
	if (top < 0)
		return top;
	hidden = drain_chunk_folder(session->chunks);
	err = session->chunks == 1 ? gather_first_chunk(session, top, hidden) :
				     0;
	err = err ?: files_rename(owner, top, hidden, top, drain->finished);
	if (err && err != -ENOENT)
		return files_fail(error, err, session->location);
	archive_prune(owner, top, "chunk",
		      value_number(session->description, "keep"));
	g_clear_pointer(&drain->finished, g_free);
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
	if (!session->relayed)
		drain->finished = g_strdup(name);
	if (path)
		*path = g_build_filename(session->location, drain->finished,
					 NULL);
	return note_save(session, error) ?: rotate_resume(session, error);
}

int rotate_cut(struct session *session, char **path, struct tm_error *error)
{
	int err = rotate_resume(session, error) ?:
			  writer_complete(session->drain.writer, error);

	return err ?: end_chunk(session, path, error);
}

void rotate_salvage(struct session *session)
{
	if (!rotate_resume(session, NULL))
		end_chunk(session, NULL, NULL);
}
