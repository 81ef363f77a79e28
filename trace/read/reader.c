// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Merges lanes by time. A chunk is open only while the merge is within it.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "read/extras.h"
#include "read/files.h"
#include "read/lane.h"
#include "read/scan.h"
#include "read/seek.h"

/* So many sources keep their files from the start, whatever becomes of those. */
#define MAX_OPEN_EARLY 8

struct tmr_reader {
	const char *dir; /* interned */
	struct tmr_types *types;
	struct tmr_pool *pool;
	struct tmr_news news;
	GPtrArray *hosts;
	GHashTable *lanes; /* by host, session and stream */
	GHashTable *extras; /* by host and session */

	GQueue pending; /* sources that are not yet begun, by time */
	GQueue running;
	unsigned int released; /* how many of both are not held */
	GPtrArray *heap; /* the lanes that have an event, earliest first */
	bool top_given;
	bool begun;

	int64_t begin_ns; /* of the first event */
	int64_t limit_ns; /* the end of the last packet that has events */
	int64_t opened_ns; /* of the first packet */
	bool grows; /* more sources may be added */
};

static bool earlier(const struct tmr_lane *a, const struct tmr_lane *b)
{
	bool a_gap, b_gap;

	if (a->event.time_ns != b->event.time_ns)
		return a->event.time_ns < b->event.time_ns;
	a_gap = a->event.type->kind == TMR_EVENT_GAP;
	b_gap = b->event.type->kind == TMR_EVENT_GAP;
	return a_gap != b_gap ? a_gap : a->ring.index < b->ring.index;
}

static void heap_add(GPtrArray *heap, struct tmr_lane *lane)
{
	unsigned int at = heap->len;

	g_ptr_array_add(heap, lane);
	for (; at && earlier(lane, heap->pdata[(at - 1) / 2]);
	     at = (at - 1) / 2)
		heap->pdata[at] = heap->pdata[(at - 1) / 2];
	heap->pdata[at] = lane;
}

static void heap_sink_top(GPtrArray *heap)
{
	struct tmr_lane *lane = heap->pdata[0];
	unsigned int at = 0;

	for (unsigned int child = 1; child < heap->len; child = 2 * at + 1) {
		if (child + 1 < heap->len &&
		    earlier(heap->pdata[child + 1], heap->pdata[child]))
			child++;
		if (!earlier(heap->pdata[child], lane))
			break;
		heap->pdata[at] = heap->pdata[child];
		at = child;
	}
	heap->pdata[at] = lane;
}

static struct tmr_host *get_host(struct tmr_reader *reader,
				 const struct tmr_source *source)
{
	struct tmr_host *host;

	for (unsigned int i = 0; i < reader->hosts->len; i++) {
		host = reader->hosts->pdata[i];
		if (host->name == source->preface.hostname)
			return host;
	}
	host = g_new0(struct tmr_host, 1);
	host->name = source->preface.hostname;
	host->kernel_release = source->preface.kernel_release;
	host->index = reader->hosts->len;
	host->skipped_ns = source->preface.cut_ns;
	host->cut = source->preface.cut_ns;
	host->followed =
		g_hash_table_new_full(g_int_hash, g_int_equal, g_free, NULL);
	g_ptr_array_add(reader->hosts, host);
	return host;
}

static void add_followed(struct tmr_host *host, const char *pids)
{
	g_auto(GStrv) words = g_strsplit(pids, " ", -1);

	host->whole |= !words[0];
	for (char **word = words; *word; word++) {
		int pid = (int)strtol(*word, NULL, 10);

		if (pid)
			g_hash_table_add(host->followed,
					 g_memdup2(&pid, sizeof(pid)));
	}
}

static struct tmr_extras *get_extras(struct tmr_reader *reader,
				     const struct tmr_source *source)
{
	g_autofree char *key = g_strjoin("\n", source->preface.hostname,
					 source->session, NULL);
	struct tmr_extras *extras = g_hash_table_lookup(reader->extras, key);

	if (!extras) {
		extras = tmr_extras_new();
		g_hash_table_insert(reader->extras, g_strdup(key), extras);
	}
	return extras;
}

static struct tmr_lane *get_lane(struct tmr_reader *reader,
				 const struct tmr_stream *stream)
{
	const struct tmr_source *source = stream->source;
	g_autofree char *key =
		g_strjoin("\n", source->preface.hostname, source->session,
			  stream->span->name, NULL);
	struct tmr_lane *lane = g_hash_table_lookup(reader->lanes, key);

	if (!lane) {
		lane = g_new0(struct tmr_lane, 1);
		lane->types = reader->types;
		lane->ring.name = g_intern_string(stream->span->name);
		lane->ring.index = g_hash_table_size(reader->lanes);
		lane->event.ring = &lane->ring;
		lane->event.cpu = stream->span->cpu;
		lane->event.host = get_host(reader, source);
		lane->event.extras = get_extras(reader, source);
		g_hash_table_insert(reader->lanes, g_strdup(key), lane);
	}
	return lane;
}

static void free_lane(void *data)
{
	struct tmr_lane *lane = data;

	g_queue_clear(&lane->waiting);
	g_free(lane->message);
	g_free(lane);
}

/* The packets with which the lane will go on after its stream, if any */
static const struct tmr_span *next_span(const struct tmr_reader *reader,
					const struct tmr_lane *lane)
{
	const struct tmr_source *now = lane->stream->source;

	if (lane->waiting.head)
		return ((struct tmr_stream *)lane->waiting.head->data)->span;
	for (GList *link = reader->pending.head; link; link = link->next) {
		const struct tmr_source *source = link->data;
		const struct tmr_span *span =
			source->session == now->session &&
					source->preface.hostname ==
						now->preface.hostname ?
				tmr_source_span(source, lane->ring.name) :
				NULL;

		if (span)
			return span;
	}
	return NULL;
}

/* Returns true if that makes an event. */
static bool leave_stream(struct tmr_reader *reader, struct tmr_lane *lane)
{
	struct tmr_source *source = lane->stream->source;
	const struct tmr_span *next = next_span(reader, lane);
	bool gap = tmr_lane_leave(lane, next) && (next || !reader->grows);

	if (--source->live_streams)
		return gap;
	reader->released -= !source->held;
	g_queue_remove(&reader->running, source);
	tmr_source_free(source);
	return gap;
}

/* Returns 1 if the lane has an event, 0 if it has run dry, or -1. */
static int advance(struct tmr_reader *reader, struct tmr_lane *lane,
		   struct tm_error *error)
{
	int got = lane->stream ? tmr_lane_next(lane, error) : 0;

	if (got)
		return got;
	if (lane->stream && leave_stream(reader, lane))
		return 1;
	lane->merging = lane->waiting.head;
	if (lane->merging)
		tmr_lane_enter(lane);
	return lane->merging;
}

static int compare_streams(const void *a, const void *b)
{
	return strverscmp((*(struct tmr_stream *const *)a)->span->name,
			  (*(struct tmr_stream *const *)b)->span->name);
}

/* Between two sessions anything may have happened, even a reboot. */
static void note_session(struct tmr_reader *reader,
			 const struct tmr_source *source)
{
	struct tmr_host *host = get_host(reader, source);

	for (const GList *link = reader->running.head; link; link = link->next)
		if (((struct tmr_source *)link->data)->preface.hostname ==
		    host->name)
			return;
	host->session = source->session;
}

/* A crash goes with a stream of its CPU, or else with the one that ends last. */
static void place_crash(const struct tmr_source *source)
{
	struct tmr_stream *best = NULL;
	struct tmr_crash crash;

	if (!tmr_crash_find(source, &crash))
		return;
	for (unsigned int i = 0; i < source->streams->len; i++) {
		struct tmr_stream *stream = source->streams->pdata[i];
		bool here = (int)stream->span->cpu == crash.cpu;
		bool best_here = best && (int)best->span->cpu == crash.cpu;

		if (!tmr_span_is_state(stream->span) &&
		    (!best || here > best_here ||
		     (here == best_here &&
		      stream->span->events_end > best->span->events_end)))
			best = stream;
	}
	if (best)
		best->crash = g_memdup2(&crash, sizeof(crash));
	else
		g_free(crash.message);
}

static int begin_source(struct tmr_reader *reader, struct tm_error *error)
{
	struct tmr_source *source = g_queue_pop_head(&reader->pending);

	note_session(reader, source);
	g_queue_push_tail(&reader->running, source);
	if (tmr_source_open(source, error))
		return -1;
	tmr_extras_move(get_extras(reader, source), source->dir);
	source->streams = g_ptr_array_new_with_free_func(tmr_stream_free);
	for (unsigned int i = 0; i < source->spans->len; i++)
		g_ptr_array_add(
			source->streams,
			tmr_stream_new(source, source->spans->pdata[i]));
	g_ptr_array_sort(source->streams, compare_streams);
	source->live_streams = source->streams->len;
	place_crash(source);

	for (unsigned int i = 0; i < source->streams->len; i++) {
		struct tmr_stream *stream = source->streams->pdata[i];
		struct tmr_lane *lane = get_lane(reader, stream);

		g_queue_push_tail(&lane->waiting, stream);
		if (!lane->merging && advance(reader, lane, error))
			heap_add(reader->heap, lane);
	}
	return 0;
}

static struct tmr_lane *top(const struct tmr_reader *reader)
{
	return reader->heap->pdata[0];
}

static bool source_is_due(const struct tmr_reader *reader)
{
	const struct tmr_source *source =
		reader->pending.head ? reader->pending.head->data : NULL;

	return source && (!reader->heap->len ||
			  source->begin_ns <= top(reader)->event.time_ns);
}

/* What is to be read is known only once all seeks are over. */
static void begin_reading(struct tmr_reader *reader)
{
	reader->begun = true;
	for (const GList *link = reader->pending.head; link && !reader->grows;
	     link = link->next) {
		const struct tmr_source *source = link->data;

		for (unsigned int i = 0; i < source->spans->len &&
					 source->begin_ns <= source->until_ns;
		     i++) {
			const struct tmr_span *span = source->spans->pdata[i];

			reader->news.total += span->stop - span->start;
		}
	}
	tmr_pool_expect(reader->pool, reader->news.total);
}

int tmr_reader_next(struct tmr_reader *reader, const struct tmr_event **next,
		    struct tm_error *error)
{
	GPtrArray *heap = reader->heap;

	if (reader->top_given) {
		int got = advance(reader, top(reader), error);

		if (got < 0)
			return -1;
		if (!got)
			g_ptr_array_remove_index_fast(heap, 0);
		if (heap->len)
			heap_sink_top(heap);
		reader->top_given = false;
	}
	if (!reader->begun)
		begin_reading(reader);
	while (source_is_due(reader))
		if (begin_source(reader, error))
			return -1;
	if (!heap->len || !reader->released) {
		tmr_news_end(&reader->news);
		return 0;
	}

	reader->top_given = true;
	*next = &top(reader)->event;
	return 1;
}

void tmr_reader_look_ahead(struct tmr_reader *reader, tmr_ahead_fn *fn,
			   void *data)
{
	tmr_lane_look_ahead(top(reader), fn, data);
}

void tmr_reader_add(struct tmr_reader *reader, struct tmr_source *source)
{
	GList *before = reader->pending.tail;

	while (before &&
	       ((struct tmr_source *)before->data)->begin_ns > source->begin_ns)
		before = before->prev;
	g_queue_insert_after(&reader->pending, before, source);
	source->pool = reader->pool;
	source->types = reader->types;
	source->news = &reader->news;
	source->held = true;
	if (reader->grows)
		reader->begin_ns =
			MIN(reader->begin_ns, source->events_begin_ns);
	reader->limit_ns = MAX(reader->limit_ns, source->events_end_ns);
	if (!reader->opened_ns)
		reader->opened_ns = source->begin_ns;
	add_followed(get_host(reader, source), source->preface.followed);
}

static void release_source(void *source, void *reader)
{
	((struct tmr_reader *)reader)->released +=
		((struct tmr_source *)source)->held;
	((struct tmr_source *)source)->held = false;
}

void tmr_reader_release(struct tmr_reader *reader)
{
	g_queue_foreach(&reader->pending, release_source, reader);
	g_queue_foreach(&reader->running, release_source, reader);
}

static void drop_pending(struct tmr_reader *reader, GList *link)
{
	struct tmr_source *source = link->data;

	reader->released -= !source->held;
	g_queue_delete_link(&reader->pending, link);
	tmr_source_free(source);
}

void tmr_reader_skip_chunks(struct tmr_reader *reader, int64_t time_ns)
{
	for (GList *link = reader->pending.head, *next; link; link = next) {
		next = link->next;
		if (((struct tmr_source *)link->data)->end_ns < time_ns)
			drop_pending(reader, link);
	}
}

/* A source that was closed is closed again, as there may be thousands. */
static bool is_open(const struct tmr_source *source)
{
	return ((struct tmr_span *)source->spans->pdata[0])->file.fd >= 0;
}

int tmr_reader_seek(struct tmr_reader *reader, int64_t begin_ns, int64_t end_ns,
		    struct tm_error *error)
{
	for (GList *link = reader->pending.head; link; link = link->next) {
		struct tmr_source *source = link->data;
		struct tmr_host *host = get_host(reader, source);
		bool was_open = is_open(source);
		int64_t skipped_ns;

		source->until_ns = end_ns;
		if (source->begin_ns > end_ns ||
		    (source->begin_ns >= begin_ns && source->end_ns <= end_ns))
			continue;
		if (tmr_source_open_files(source, error))
			return -1;
		skipped_ns = tmr_seek_window(source, begin_ns, end_ns);
		host->cut &= !skipped_ns;
		host->skipped_ns = MAX(host->skipped_ns, skipped_ns);
		if (!was_open)
			tmr_source_close(source);
	}
	return 0;
}

void tmr_reader_skip_host(struct tmr_reader *reader,
			  const struct tmr_host *host)
{
	for (GList *link = reader->pending.head, *next; link; link = next) {
		next = link->next;
		if (((struct tmr_source *)link->data)->preface.hostname ==
		    host->name)
			drop_pending(reader, link);
	}
}

static struct tmr_trace describe_source(struct tmr_reader *reader,
					const struct tmr_source *source)
{
	const GPtrArray *shortfalls = source->preface.shortfalls;
	g_autoptr(GString) lines = g_string_new(NULL);
	struct tmr_trace trace = { .dir = g_intern_string(source->dir),
				   .host = get_host(reader, source),
				   .begin_ns = source->begin_ns,
				   .end_ns = source->end_ns,
				   .session = source->session,
				   .followed = source->preface.followed };

	for (unsigned int i = 0; i < source->spans->len; i++)
		trace.bytes += ((struct tmr_span *)source->spans->pdata[i])->to;
	for (unsigned int i = 0; i < shortfalls->len; i++)
		g_string_append_printf(lines, "%s%s", i ? "\n" : "",
				       (const char *)shortfalls->pdata[i]);
	trace.shortfalls = g_intern_string(lines->str);
	return trace;
}

GArray *tmr_reader_traces(struct tmr_reader *reader)
{
	GArray *traces = g_array_new(FALSE, FALSE, sizeof(struct tmr_trace));

	for (const GList *link = reader->pending.head; link;
	     link = link->next) {
		struct tmr_trace trace = describe_source(reader, link->data);

		g_array_append_val(traces, trace);
	}
	return traces;
}

const char *tmr_reader_trace(const struct tmr_reader *reader)
{
	return reader->top_given ? top(reader)->trace : NULL;
}

GPtrArray *tmr_reader_types(struct tmr_reader *reader, struct tm_error *error)
{
	for (const GList *link = reader->pending.head; link;
	     link = link->next) {
		struct tmr_source *source = link->data;
		bool was_open = is_open(source);

		if (tmr_source_open(source, error) ||
		    tmr_schema_describe(source->schema, source->dir, error))
			return NULL;
		if (!was_open)
			tmr_source_close(source);
	}
	return tmr_types_list(reader->types);
}

/* A running session's hidden chunk is about to get another name. */
static bool may_move(const struct tmr_source *source)
{
	return g_str_has_prefix(strrchr(source->dir, '/') ?: "", "/.chunk");
}

static int add_trace(struct tmr_reader *reader, const char *dir,
		     struct tm_error *error)
{
	struct tmr_source *source;

	if (tmr_scan_trace(dir, &reader->news, &source, error))
		return -1;
	if (!source)
		return 0;
	tmr_reader_add(reader, source);
	if (source->events_begin_ns < reader->begin_ns) {
		if (tmr_source_open(source, error))
			return -1;
		tmr_seek_first(source, &reader->begin_ns);
	}
	if (reader->pending.length > MAX_OPEN_EARLY && !may_move(source))
		tmr_source_close(source);
	return 0;
}

static void warn_of_shortfalls(void *data, void *of_reader)
{
	const struct tmr_preface *preface =
		&((struct tmr_source *)data)->preface;
	struct tmr_reader *reader = of_reader;
	bool several = reader->hosts->len > 1;

	for (unsigned int i = 0; i < preface->shortfalls->len; i++)
		tmr_news_warn(&reader->news, "%s%sthis trace falls short: %s",
			      several ? preface->hostname : "",
			      several ? ": " : "",
			      (const char *)preface->shortfalls->pdata[i]);
}

struct tmr_reader *tmr_reader_open(const char *dir, struct tm_error *error)
{
	g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);
	struct tmr_reader *reader;

	if (tmr_find_traces(dir, traces, error))
		return NULL;
	if (!traces->len) {
		tm_fail(error, ENOENT,
			"there is no trace in or below %s; name a folder that has a file called metadata",
			dir);
		return NULL;
	}
	reader = tmr_reader_new();
	reader->dir = g_intern_string(dir);
	reader->grows = false;
	for (unsigned int i = 0; i < traces->len; i++) {
		if (add_trace(reader, traces->pdata[i], error)) {
			tmr_reader_close(reader);
			return NULL;
		}
	}
	if (reader->news.warnings->len && !reader->hosts->len) {
		tm_fail(error, EINVAL,
			"%s holds no whole packet that this version of Tracemark knows; if another tracer wrote it, read it with babeltrace2",
			dir);
		tmr_reader_close(reader);
		return NULL;
	}
	g_queue_foreach(&reader->pending, warn_of_shortfalls, reader);
	tmr_reader_release(reader);
	return reader;
}

static void free_host(void *host)
{
	g_hash_table_destroy(((struct tmr_host *)host)->followed);
	g_free(host);
}

static void free_extras(void *extras)
{
	tmr_extras_free(extras);
}

struct tmr_reader *tmr_reader_new(void)
{
	struct tmr_reader *reader = g_new0(struct tmr_reader, 1);

	reader->types = tmr_types_new();
	reader->hosts = g_ptr_array_new_with_free_func(free_host);
	reader->pool = tmr_pool_new(reader->types);
	reader->news.warnings = g_ptr_array_new_with_free_func(g_free);
	reader->lanes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					      free_lane);
	reader->extras = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					       free_extras);
	reader->heap = g_ptr_array_new();
	reader->begin_ns = INT64_MAX;
	reader->grows = true;
	return reader;
}

void tmr_reader_close(struct tmr_reader *reader)
{
	if (!reader)
		return;
	g_ptr_array_unref(reader->hosts);
	tmr_news_end(&reader->news);
	g_ptr_array_unref(reader->news.warnings);
	g_ptr_array_unref(reader->heap);
	g_hash_table_destroy(reader->lanes);
	g_hash_table_destroy(reader->extras);
	g_queue_clear_full(&reader->pending, tmr_source_free);
	g_queue_clear_full(&reader->running, tmr_source_free);
	tmr_pool_free(reader->pool);
	tmr_types_free(reader->types);
	g_free(reader);
}

const char *tmr_reader_dir(const struct tmr_reader *reader)
{
	return reader->dir;
}

int64_t tmr_reader_begin_ns(const struct tmr_reader *reader)
{
	return reader->begin_ns == INT64_MAX ? reader->opened_ns :
					       reader->begin_ns;
}

int64_t tmr_reader_limit_ns(const struct tmr_reader *reader)
{
	return MAX(reader->limit_ns, tmr_reader_begin_ns(reader));
}

bool tmr_reader_returns_to(const struct tmr_reader *reader, int64_t time_ns)
{
	for (unsigned int i = 0; i < reader->heap->len; i++) {
		const struct tmr_lane *lane = reader->heap->pdata[i];

		for (GList *link = lane->waiting.head; link; link = link->next)
			if (((struct tmr_stream *)link->data)->begin_ns <=
			    time_ns)
				return true;
	}
	return false;
}

int tmr_reader_find_end(struct tmr_reader *reader, int64_t *end_ns,
			struct tm_error *error)
{
	*end_ns = tmr_reader_begin_ns(reader);
	for (GList *link = reader->pending.tail; link; link = link->prev) {
		struct tmr_source *source = link->data;
		bool was_open = is_open(source);

		if (source->events_end_ns <= *end_ns)
			continue;
		if (tmr_source_open(source, error))
			return -1;
		tmr_seek_last(source, end_ns);
		if (!was_open)
			tmr_source_close(source);
	}
	return 0;
}

const GPtrArray *tmr_reader_hosts(const struct tmr_reader *reader)
{
	return reader->hosts;
}

const GPtrArray *tmr_reader_warnings(const struct tmr_reader *reader)
{
	return reader->news.warnings;
}

void tmr_reader_listen(struct tmr_reader *reader,
		       const struct tmr_listener *listener)
{
	reader->news.listener = *listener;
}
