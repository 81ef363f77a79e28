// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Merges streams by time. A lane is one channel and CPU of one session; it runs
 * through that stream's file in each chunk in turn, so its events stay in order
 * whatever the chunks' clock anchors, what is missing between two files is
 * reported, and what two snapshots share is given once. A chunk is open only
 * while the merge is within it.
 */
#include <errno.h>
#include <string.h>

#include "read/extras.h"
#include "read/tail.h"
#include "reader.h"

/* So many sources are left open when added, to parse their metadata once. */
#define MAX_OPEN_EARLY 8
/* How far to look ahead in a stream for its first context switch. */
#define MAX_FORESIGHT 100000

struct lane {
	const char *name;
	struct tmr_host *host;
	struct tmr_extras *extras;
	struct tmr_stream *stream; /* holds the lane's next event */
	GQueue waiting; /* streams of later chunks */
	unsigned int order; /* settles ties */
	unsigned int kinds;
	bool unbroken;
	int64_t unbroken_ns;

	bool started;
	uint64_t begin_cycles; /* of all that has been read */
	struct tmr_packet_mark end;
	uint64_t event_cycles; /* of the latest event */

	/* Whether the stream repeats some of what came before, and which part. */
	bool overlaps;
	uint64_t repeat_begin, repeat_end, repeat_event;
};

struct tmr_reader {
	struct tmr_types *types;
	GPtrArray *hosts;
	GPtrArray *warnings;
	GHashTable *lanes; /* by host, session and stream */
	GHashTable *extras; /* by host and session */

	GQueue pending; /* sources that are not yet begun, by time */
	GQueue running;
	unsigned int released; /* how many of both are not held */
	GPtrArray *heap; /* the lanes that have an event, earliest first */
	bool top_given;

	int64_t begin_ns; /* of the first event */
	int64_t opened_ns; /* of the first packet */
	tmr_task_end_fn *on_task_end;
	void *on_task_end_data;
};

static int64_t lane_time(const struct lane *lane)
{
	return lane->stream->event.time_ns;
}

static bool earlier(const struct lane *a, const struct lane *b)
{
	if (lane_time(a) != lane_time(b))
		return lane_time(a) < lane_time(b);
	return a->order < b->order;
}

static void heap_add(GPtrArray *heap, struct lane *lane)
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
	struct lane *lane = heap->pdata[0];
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
		if (host->name == source->hostname)
			return host;
	}
	host = tmr_host_new(source->hostname, source->kernel_release,
			    reader->hosts->len);
	host->on_task_end = reader->on_task_end;
	host->on_task_end_data = reader->on_task_end_data;
	g_ptr_array_add(reader->hosts, host);
	return host;
}

static struct tmr_extras *get_extras(struct tmr_reader *reader,
				     const struct tmr_source *source)
{
	g_autofree char *key =
		g_strjoin("\n", source->hostname, source->session, NULL);
	struct tmr_extras *extras = g_hash_table_lookup(reader->extras, key);

	if (!extras) {
		extras = tmr_extras_new();
		g_hash_table_insert(reader->extras, g_strdup(key), extras);
	}
	return extras;
}

static struct lane *get_lane(struct tmr_reader *reader,
			     const struct tmr_stream *stream)
{
	const struct tmr_source *source = stream->source;
	g_autofree char *key =
		g_strjoin("\n", source->hostname, source->session,
			  stream->span->name, NULL);
	struct lane *lane = g_hash_table_lookup(reader->lanes, key);

	if (!lane) {
		lane = g_new0(struct lane, 1);
		lane->name = g_intern_string(stream->span->name);
		lane->host = get_host(reader, source);
		lane->extras = get_extras(reader, source);
		lane->order = g_hash_table_size(reader->lanes);
		g_hash_table_insert(reader->lanes, g_strdup(key), lane);
	}
	return lane;
}

static void free_lane(void *data)
{
	struct lane *lane = data;

	g_queue_clear(&lane->waiting);
	g_free(lane);
}

/* Reads ahead for what tmr_host_foresee() wants. Damage is reported later. */
static int foresee(struct tmr_reader *reader, struct tmr_stream *stream,
		   bool whole, struct tm_error *error)
{
	const struct tmr_event *event = &stream->event;

	for (unsigned int n = 0; whole || n < MAX_FORESIGHT; n++) {
		if (tmr_stream_next(stream, reader->types, NULL) <= 0)
			break;
		tmr_host_foresee(event->host, event);
		if (event->type->kind == TMR_EVENT_SWITCH ||
		    event->type->kind == TMR_EVENT_LOST)
			break;
	}
	return tmr_stream_rewind(stream, error);
}

/* What went missing between the lane's last packet and @span's first. */
static struct tmr_loss loss_before(const struct lane *lane,
				   const struct tmr_span *span)
{
	struct tmr_loss loss = { .events = span->first.discarded };

	if (lane->overlaps)
		return (struct tmr_loss){ 0 };
	/* Each file counts from 0, and follow.c takes files in pieces. */
	if (span->from && span->first.discarded >= lane->end.discarded)
		loss.events -= lane->end.discarded;
	/* The empty packet has the number of the one that came before. */
	if (lane->started && span->first.sequence > lane->end.sequence)
		loss.packets = span->first.sequence - lane->end.sequence -
			       !span->opens_empty;
	return loss;
}

/* Moves to the next chunk's stream. True if that makes an event: a loss. */
static bool enter_stream(struct tmr_reader *reader, struct lane *lane)
{
	struct tmr_stream *stream = g_queue_pop_head(&lane->waiting);
	const struct tmr_span *span = stream->span;
	struct tmr_event *event = &stream->event;

	lane->stream = stream;
	lane->overlaps = lane->started &&
			 span->first.cycles < lane->end.cycles &&
			 span->last.cycles >= lane->begin_cycles;
	lane->repeat_begin = lane->begin_cycles;
	lane->repeat_end = lane->end.cycles;
	lane->repeat_event = lane->event_cycles;
	event->loss = loss_before(lane, span);
	event->type = tmr_types_lost(reader->types);
	event->time_ns = stream->begin_ns;

	if (!lane->overlaps || span->first.cycles < lane->begin_cycles)
		lane->begin_cycles = span->first.cycles;
	if (!lane->overlaps || span->last.cycles > lane->end.cycles)
		lane->end = span->last;
	lane->started = true;
	return event->loss.events || event->loss.packets;
}

static void leave_stream(struct tmr_reader *reader, struct lane *lane)
{
	struct tmr_source *source = lane->stream->source;

	lane->stream = NULL;
	if (--source->live_streams)
		return;
	reader->released -= !source->held;
	g_queue_remove(&reader->running, source);
	tmr_source_free(source);
}

/* A packet ends at the time of the next one's first event, which is new. */
static bool is_news(struct lane *lane)
{
	bool loss = lane->stream->event.type->kind == TMR_EVENT_LOST;
	uint64_t cycles = lane->stream->cycles;

	if (!loss)
		lane->event_cycles = MAX(lane->event_cycles, cycles);
	return !lane->overlaps || cycles < lane->repeat_begin ||
	       cycles > (loss ? lane->repeat_end : lane->repeat_event);
}

/* Returns 1 if the lane has an event, 0 if it has run dry, or -1. */
static int advance(struct tmr_reader *reader, struct lane *lane,
		   struct tm_error *error)
{
	for (;;) {
		int got;

		if (!lane->stream && g_queue_is_empty(&lane->waiting))
			return 0;
		if (!lane->stream && enter_stream(reader, lane))
			return 1;
		got = tmr_stream_next(lane->stream, reader->types, error);
		if (!got)
			leave_stream(reader, lane);
		else if (got < 0 || is_news(lane))
			return got;
	}
}

static int compare_streams(const void *a, const void *b)
{
	return strverscmp((*(struct tmr_stream *const *)a)->span->name,
			  (*(struct tmr_stream *const *)b)->span->name);
}

/* Between two sessions anything may have happened, even a reboot. */
static void forget_earlier_session(struct tmr_reader *reader,
				   const struct tmr_source *source)
{
	struct tmr_host *host = get_host(reader, source);

	for (const GList *link = reader->running.head; link; link = link->next)
		if (((struct tmr_source *)link->data)->hostname == host->name)
			return;
	if (host->session != source->session)
		tmr_host_end_tasks(host);
	host->session = source->session;
}

static int begin_source(struct tmr_reader *reader, struct tm_error *error)
{
	struct tmr_source *source = g_queue_pop_head(&reader->pending);
	g_autoptr(GPtrArray) idle = g_ptr_array_new();

	forget_earlier_session(reader, source);
	g_queue_push_tail(&reader->running, source);
	if (tmr_source_open(source, error))
		return -1;
	tmr_extras_move(get_extras(reader, source), source->dir);
	g_ptr_array_sort(source->streams, compare_streams);
	source->live_streams = source->streams->len;

	for (unsigned int i = 0; i < source->streams->len; i++) {
		struct tmr_stream *stream = source->streams->pdata[i];
		struct lane *lane = get_lane(reader, stream);
		bool state = !strcmp(lane->name, TMR_STATE_STREAM);

		stream->event.host = lane->host;
		stream->event.extras = lane->extras;
		if ((state || (stream->has_switches && !lane->started)) &&
		    foresee(reader, stream, state, error))
			return -1;
		g_queue_push_tail(&lane->waiting, stream);
		if (!lane->stream)
			g_ptr_array_add(idle, lane);
	}
	/* Apart from the loop above, since running dry frees the source. */
	for (unsigned int i = 0; i < idle->len; i++) {
		int got = advance(reader, idle->pdata[i], error);

		if (got < 0)
			return -1;
		if (got)
			heap_add(reader->heap, idle->pdata[i]);
	}
	return 0;
}

static bool source_is_due(const struct tmr_reader *reader)
{
	const struct tmr_source *source =
		reader->pending.head ? reader->pending.head->data : NULL;

	return source &&
	       (!reader->heap->len ||
		source->begin_ns <= lane_time(reader->heap->pdata[0]));
}

int tmr_reader_next(struct tmr_reader *reader, const struct tmr_event **next,
		    struct tm_error *error)
{
	GPtrArray *heap = reader->heap;
	struct tmr_event *event;
	struct lane *lane;

	if (reader->top_given) {
		int got = advance(reader, heap->pdata[0], error);

		if (got < 0)
			return -1;
		if (!got)
			g_ptr_array_remove_index_fast(heap, 0);
		if (heap->len)
			heap_sink_top(heap);
		reader->top_given = false;
	}
	while (source_is_due(reader))
		if (begin_source(reader, error))
			return -1;
	if (!heap->len || !reader->released)
		return 0;

	lane = heap->pdata[0];
	event = &lane->stream->event;
	lane->kinds |= TMR_KIND_BIT(event->type->kind);
	if (!lane->unbroken)
		lane->unbroken_ns = event->time_ns;
	lane->unbroken = event->type->kind != TMR_EVENT_LOST;
	event->unbroken_ns = lane->unbroken_ns;
	event->loss.stream = lane->name;
	event->loss.kinds = lane->kinds;
	tmr_host_track(lane->host, event);
	reader->top_given = true;
	*next = event;
	return 1;
}

void tmr_reader_add(struct tmr_reader *reader, struct tmr_source *source)
{
	GList *before = reader->pending.tail;

	while (before &&
	       ((struct tmr_source *)before->data)->begin_ns > source->begin_ns)
		before = before->prev;
	g_queue_insert_after(&reader->pending, before, source);
	source->held = true;
	reader->begin_ns = MIN(reader->begin_ns, source->events_begin_ns);
	if (!reader->opened_ns)
		reader->opened_ns = source->begin_ns;
	tmr_host_follow(get_host(reader, source), source->followed);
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

void tmr_reader_skip_chunks(struct tmr_reader *reader, int64_t time_ns)
{
	for (GList *link = reader->pending.head, *next; link; link = next) {
		struct tmr_source *source = link->data;

		next = link->next;
		if (source->end_ns >= time_ns)
			continue;
		reader->released -= !source->held;
		g_queue_delete_link(&reader->pending, link);
		tmr_source_free(source);
	}
}

static int scan_streams(struct tmr_reader *reader, struct tmr_source *source,
			struct tm_error *error)
{
	g_autoptr(GPtrArray) names = tmr_list_streams(source->dir, error);

	for (unsigned int i = 0; names && i < names->len; i++) {
		struct tmr_span *span = tmr_span_scan(
			source->dir, names->pdata[i], 0, UINT64_MAX, error);

		if (!span)
			return -1;
		if (span->to < span->file_size) {
			source->excerpt = true;
			g_ptr_array_add(
				reader->warnings,
				g_strdup_printf(
					"%s/%s: skipping the last %" G_GINT64_FORMAT
					" of %" G_GINT64_FORMAT
					" bytes, which do not begin with a whole Tracemark packet",
					source->dir, span->name,
					span->file_size - span->to,
					span->file_size));
		}
		if (span->to)
			g_ptr_array_add(source->spans, span);
		else
			tmr_span_free(span);
	}
	return names ? 0 : -1;
}

static int add_trace(struct tmr_reader *reader, const char *dir,
		     struct tm_error *error)
{
	struct tmr_source *source = tmr_source_new(dir);
	int failed = scan_streams(reader, source, error);

	if (!failed && source->spans->len && tmr_source_open(source, error)) {
		/* A running session may have begun a packet since the scan. */
		failed = source->excerpt ? -1 : 0;
		source->excerpt = true;
		if (!failed)
			failed = tmr_source_open(source, error);
	}
	if (failed || !source->spans->len) {
		tmr_source_free(source);
		return failed;
	}
	if (reader->pending.length >= MAX_OPEN_EARLY)
		tmr_source_close(source);
	tmr_reader_add(reader, source);
	return 0;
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
	for (unsigned int i = 0; i < traces->len; i++) {
		if (add_trace(reader, traces->pdata[i], error)) {
			tmr_reader_close(reader);
			return NULL;
		}
	}
	if (reader->warnings->len && !reader->hosts->len) {
		tm_fail(error, EINVAL,
			"%s holds no whole packet that this version of Tracemark knows; if another tracer wrote it, read it with babeltrace2",
			dir);
		tmr_reader_close(reader);
		return NULL;
	}
	tmr_reader_release(reader);
	return reader;
}

static void free_host(void *host)
{
	tmr_host_free(host);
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
	reader->warnings = g_ptr_array_new_with_free_func(g_free);
	reader->lanes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					      free_lane);
	reader->extras = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					       free_extras);
	reader->heap = g_ptr_array_new();
	reader->begin_ns = INT64_MAX;
	return reader;
}

void tmr_reader_close(struct tmr_reader *reader)
{
	if (!reader)
		return;
	g_ptr_array_unref(reader->hosts);
	g_ptr_array_unref(reader->warnings);
	g_ptr_array_unref(reader->heap);
	g_hash_table_destroy(reader->lanes);
	g_hash_table_destroy(reader->extras);
	g_queue_clear_full(&reader->pending, tmr_source_free);
	g_queue_clear_full(&reader->running, tmr_source_free);
	tmr_types_free(reader->types);
	g_free(reader);
}

void tmr_reader_on_task_end(struct tmr_reader *reader, tmr_task_end_fn *fn,
			    void *data)
{
	reader->on_task_end = fn;
	reader->on_task_end_data = data;
	for (unsigned int i = 0; i < reader->hosts->len; i++) {
		struct tmr_host *host = reader->hosts->pdata[i];

		host->on_task_end = fn;
		host->on_task_end_data = data;
	}
}

void tmr_reader_end_tasks(struct tmr_reader *reader)
{
	for (unsigned int i = 0; i < reader->hosts->len; i++)
		tmr_host_end_tasks(reader->hosts->pdata[i]);
}

int64_t tmr_reader_begin_ns(const struct tmr_reader *reader)
{
	return reader->begin_ns == INT64_MAX ? reader->opened_ns :
					       reader->begin_ns;
}

int tmr_reader_find_end(struct tmr_reader *reader, int64_t *end_ns,
			struct tm_error *error)
{
	*end_ns = tmr_reader_begin_ns(reader);
	for (GList *link = reader->pending.tail; link; link = link->prev) {
		const struct tmr_source *source = link->data;

		if (source->events_end_ns > *end_ns &&
		    tmr_tail_find(source, reader->types, end_ns, error))
			return -1;
	}
	return 0;
}

const GPtrArray *tmr_reader_hosts(const struct tmr_reader *reader)
{
	return reader->hosts;
}

const GPtrArray *tmr_reader_warnings(const struct tmr_reader *reader)
{
	return reader->warnings;
}
