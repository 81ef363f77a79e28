// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each poll makes a source of the new packets in each trace that may still
 * grow, so its cost does not depend on how much was written before. A chunk is
 * hidden until it is complete and is then renamed, so a file is known by its
 * content rather than its path, and a visible chunk is looked at only once.
 */
#include <string.h>

#include "read/files.h"
#include "read/source.h"
#include "read/watch.h"

/* About how much of each stream file the first poll takes. */
#define TAIL_BYTES (256 << 10)
/* A poll can collide with a rotation, but not so many polls in a row. */
#define MAX_FAILURES 5

struct tmr_watcher {
	char *dir;
	struct tmr_reader *reader;
	GHashTable *offsets; /* of the next packet, by file_identity() */
	GHashTable *finished; /* names of chunks; NULL before the first poll */
	unsigned int failures;
};

/* What a poll finds; the watcher takes it over only if all went well. */
struct poll {
	GHashTable *offsets;
	GHashTable *finished;
	GPtrArray *sources;
};

static GHashTable *new_table(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static char *file_identity(const char *name, const struct tmr_packet *first)
{
	return g_strdup_printf("%s %llu %llu", name,
			       first->header.packet_seq_num,
			       first->header.timestamp_begin);
}

/* The start of the packet that holds the first byte of the file's tail. */
static int64_t tail_offset(const struct tmr_span *span, struct tmr_packet first)
{
	int64_t offset = span->file.size - TAIL_BYTES;

	if (tmr_span_is_state(span))
		return 0;
	tmr_packet_search(&span->file, &first, tmr_packet_is_before, &offset);
	return first.offset;
}

static int scan_stream(const struct tmr_watcher *watcher, struct poll *poll,
		       struct tmr_source *source, const char *name,
		       struct tm_error *error)
{
	struct tmr_span *span = tmr_span_new(source->dir, name, error);
	struct tmr_packet first;
	const int64_t *known;
	char *identity;

	if (!span)
		return -1;
	if (tmr_packet_from(&span->file, 0, &first)) {
		identity = file_identity(name, &first);
		known = g_hash_table_lookup(watcher->offsets, identity);
		if (known)
			tmr_span_scan(span, *known);
		else if (watcher->finished)
			tmr_span_scan(span, 0);
		else
			tmr_span_scan(span, tail_offset(span, first));
		g_hash_table_insert(poll->offsets, identity,
				    g_memdup2(&span->to, sizeof(span->to)));
	}
	if (span->to > span->from)
		g_ptr_array_add(source->spans, span);
	else
		tmr_span_free(span);
	return 0;
}

static int scan_trace(const struct tmr_watcher *watcher, struct poll *poll,
		      const char *dir, struct tm_error *error)
{
	g_autoptr(GPtrArray) names = tmr_list_streams(dir, error);
	struct tmr_source *source = tmr_source_new(dir);

	g_ptr_array_add(poll->sources, source);
	if (!names)
		return -1;
	for (unsigned int i = 0; i < names->len; i++)
		if (scan_stream(watcher, poll, source, names->pdata[i], error))
			return -1;
	if (source->spans->len)
		return tmr_source_learn(source, error);
	g_ptr_array_remove(poll->sources, source);
	return 0;
}

static int scan_chunks(const struct tmr_watcher *watcher, struct poll *poll,
		       const GPtrArray *names, struct tm_error *error)
{
	for (unsigned int i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		g_autofree char *path =
			g_build_filename(watcher->dir, name, NULL);

		if (name[0] != '.') {
			g_hash_table_insert(poll->finished, g_strdup(name),
					    NULL);
			if (!watcher->finished ||
			    g_hash_table_contains(watcher->finished, name))
				continue;
		}
		if (tmr_is_trace(path) &&
		    scan_trace(watcher, poll, path, error))
			return -1;
	}
	return 0;
}

static bool same_names(const GPtrArray *a, const GPtrArray *b)
{
	for (unsigned int i = 0; i < a->len && i < b->len; i++)
		if (strcmp(a->pdata[i], b->pdata[i]) != 0)
			return false;
	return a->len == b->len;
}

/* Returns 1 if the folder changed under the scan, 0 if it did not, or -1. */
static int scan(const struct tmr_watcher *watcher, struct poll *poll,
		struct tm_error *error)
{
	g_autoptr(GPtrArray) before = tmr_list_dir(watcher->dir, error);
	g_autoptr(GPtrArray) after = NULL;
	int failed;

	if (!before)
		return -1;
	if (tmr_is_trace(watcher->dir))
		failed = scan_trace(watcher, poll, watcher->dir, error);
	else
		failed = scan_chunks(watcher, poll, before, error);
	after = tmr_list_dir(watcher->dir, NULL);
	return after && !same_names(before, after) ? 1 : failed;
}

static void commit(struct tmr_watcher *watcher, const struct poll *poll)
{
	g_hash_table_unref(watcher->offsets);
	g_clear_pointer(&watcher->finished, g_hash_table_unref);
	watcher->offsets = g_hash_table_ref(poll->offsets);
	watcher->finished = g_hash_table_ref(poll->finished);
	tmr_reader_release(watcher->reader);
	while (poll->sources->len)
		tmr_reader_add(watcher->reader,
			       g_ptr_array_steal_index(poll->sources, 0));
}

int tmr_watcher_poll(struct tmr_watcher *watcher, struct tm_error *error)
{
	int result = 1;

	for (int tries = 0; result > 0 && tries < MAX_FAILURES; tries++) {
		struct poll poll = {
			new_table(),
			new_table(),
			g_ptr_array_new_with_free_func(tmr_source_free),
		};

		result = scan(watcher, &poll, error);
		if (!result)
			commit(watcher, &poll);
		g_hash_table_unref(poll.offsets);
		g_hash_table_unref(poll.finished);
		g_ptr_array_unref(poll.sources);
	}
	watcher->failures = result < 0 ? watcher->failures + 1 : 0;
	return watcher->failures < MAX_FAILURES ? 0 : -1;
}

struct tmr_watcher *tmr_watcher_new(const char *dir)
{
	struct tmr_watcher *watcher = g_new0(struct tmr_watcher, 1);

	watcher->dir = g_strdup(dir);
	watcher->reader = tmr_reader_new();
	watcher->offsets = new_table();
	return watcher;
}

struct tmr_reader *tmr_watcher_reader(const struct tmr_watcher *watcher)
{
	return watcher->reader;
}

void tmr_watcher_free(struct tmr_watcher *watcher)
{
	tmr_reader_close(watcher->reader);
	g_hash_table_unref(watcher->offsets);
	g_clear_pointer(&watcher->finished, g_hash_table_unref);
	g_free(watcher->dir);
	g_free(watcher);
}
