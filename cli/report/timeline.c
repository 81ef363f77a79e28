// SPDX-License-Identifier: GPL-2.0-only
/*
 * A short trace keeps every slice. When there are too many, the resolution is
 * doubled, and neighbours that together are no longer than it become one slice,
 * which keeps their number and busy time and the name that dominates them.
 *
 * A call that slept is several slices, perhaps on several CPUs. The whole of it
 * is in a list apart, which keeps the longest when there are too many.
 */
#include <glib.h>

#include "model.h"
#include "report/figures.h"
#include "report/timeline.h"

#define MAX_SLICES 120000
#define MAX_CALLS 20000
#define FIRST_RESOLUTION_NS 1000

struct slice {
	int64_t begin_ns, end_ns;
	int64_t busy_ns;
	int64_t lead_ns; /* of the label over all others, as in a majority vote */
	int64_t count; /* 0 for a part of a call, which counts as 1 when merged */
	unsigned int label;
	int tid;
};

struct call {
	int64_t begin_ns, ns;
	unsigned int host, label;
	int tid;
	bool begun;
	const char *end;
};

struct timeline_row {
	struct timeline *timeline;
	unsigned int host, cpu;
	enum timeline_track track;
	GArray *slices;
};

struct timeline {
	GPtrArray *rows;
	GPtrArray *labels;
	GHashTable *label_numbers;
	unsigned int slices;
	int64_t resolution_ns;
	GArray *calls;
	int64_t shortest_call_ns; /* that is still kept */
};

static bool absorb(struct slice *into, const struct slice *next,
		   int64_t resolution_ns)
{
	if (tmr_elapsed(into->begin_ns, next->end_ns) >= resolution_ns)
		return false;
	into->begin_ns = MIN(into->begin_ns, next->begin_ns);
	into->end_ns = MAX(into->end_ns, next->end_ns);
	into->busy_ns += next->busy_ns;
	into->count = MAX(into->count, 1) + MAX(next->count, 1);
	if (into->label == next->label && into->tid == next->tid) {
		into->lead_ns += next->lead_ns;
	} else if (into->lead_ns >= next->lead_ns) {
		into->lead_ns -= next->lead_ns;
	} else {
		into->lead_ns = next->lead_ns - into->lead_ns;
		into->label = next->label;
		into->tid = next->tid;
	}
	return true;
}

static void coarsen_row(void *data, void *unused G_GNUC_UNUSED)
{
	struct timeline_row *row = data;
	struct slice *slices = (struct slice *)row->slices->data;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < row->slices->len; i++)
		if (!kept || !absorb(&slices[kept - 1], &slices[i],
				     row->timeline->resolution_ns))
			slices[kept++] = slices[i];
	row->timeline->slices -= row->slices->len - kept;
	g_array_set_size(row->slices, kept);
}

static unsigned int label_number(struct timeline *timeline, const char *label)
{
	unsigned int *number =
		g_hash_table_lookup(timeline->label_numbers, label);

	if (!number) {
		char *copy = g_strdup(label);

		number = g_memdup2(&timeline->labels->len, sizeof(*number));
		g_ptr_array_add(timeline->labels, copy);
		g_hash_table_insert(timeline->label_numbers, copy, number);
	}
	return *number;
}

static void add_slice(struct timeline_row *row, int64_t begin_ns,
		      int64_t end_ns, const char *label, int tid, int64_t count)
{
	int64_t ns = tmr_elapsed(begin_ns, end_ns);
	struct slice slice = { begin_ns, begin_ns + ns, ns, ns, count, 0, tid };
	struct timeline *timeline = row->timeline;

	slice.label = label_number(timeline, label);
	if (row->slices->len && absorb(&g_array_index(row->slices, struct slice,
						      row->slices->len - 1),
				       &slice, timeline->resolution_ns))
		return;
	g_array_append_val(row->slices, slice);
	timeline->slices++;
	while (timeline->slices > MAX_SLICES + timeline->rows->len &&
	       timeline->resolution_ns < INT64_MAX / 2) {
		timeline->resolution_ns =
			MAX(2 * timeline->resolution_ns, FIRST_RESOLUTION_NS);
		g_ptr_array_foreach(timeline->rows, coarsen_row, NULL);
	}
}

void timeline_add(struct timeline_row *row, int64_t begin_ns, int64_t end_ns,
		  const char *label, int tid)
{
	add_slice(row, begin_ns, end_ns, label, tid, 1);
}

void timeline_add_part(struct timeline_row *row, int64_t begin_ns,
		       int64_t end_ns, const char *label, int tid)
{
	add_slice(row, begin_ns, end_ns, label, tid, 0);
}

static void drop_short_calls(struct timeline *timeline)
{
	struct call *calls = (struct call *)timeline->calls->data;
	unsigned int kept = 0;

	timeline->shortest_call_ns =
		MAX(2 * timeline->shortest_call_ns, FIRST_RESOLUTION_NS);
	for (unsigned int i = 0; i < timeline->calls->len; i++)
		if (calls[i].ns >= timeline->shortest_call_ns)
			calls[kept++] = calls[i];
	g_array_set_size(timeline->calls, kept);
}

void timeline_add_call(struct timeline *timeline, const struct tma_span *span)
{
	struct call call = {
		.begin_ns = span->begin_ns,
		.ns = tma_span_ns(span),
		.host = span->host->raw->index,
		.label = label_number(timeline, span->call.name),
		.tid = span->task ? span->task->tid : 0,
		.begun = span->has_begin,
		.end = span->call.unfinished ? "never" : "unknown",
	};

	if (span->has_end)
		call.end = "returned";
	if (call.ns >= timeline->shortest_call_ns)
		g_array_append_val(timeline->calls, call);
	while (timeline->calls->len > MAX_CALLS &&
	       timeline->shortest_call_ns < INT64_MAX / 2)
		drop_short_calls(timeline);
}

struct timeline_row *timeline_add_row(struct timeline *timeline,
				      unsigned int host, unsigned int cpu,
				      enum timeline_track track)
{
	struct timeline_row *row;

	row = g_new(struct timeline_row, 1);
	*row = (struct timeline_row){ timeline, host, cpu, track,
				      g_array_new(FALSE, FALSE,
						  sizeof(struct slice)) };
	g_ptr_array_add(timeline->rows, row);
	return row;
}

static json_object *row_json(const struct timeline_row *row, int64_t origin_ns)
{
	static const char *const tracks[NR_TRACKS] = {
		"tasks", "syscalls", "interrupts", "markers", "losses", "spans",
	};
	json_object *object = json_object_new_object();
	json_object *numbers = put_array(object, "slices");

	put_int(object, "host", row->host);
	put_int(object, "cpu",
		row->track == TRACK_SPANS ? -1 : (int64_t)row->cpu);
	put_text(object, "track", tracks[row->track]);
	for (unsigned int i = 0; i < row->slices->len; i++) {
		const struct slice *slice =
			&g_array_index(row->slices, struct slice, i);
		const int64_t columns[] = {
			slice->begin_ns - origin_ns,
			slice->end_ns - slice->begin_ns,
			slice->busy_ns,
			slice->count,
			slice->label,
			slice->tid,
		};

		for (size_t j = 0; j < G_N_ELEMENTS(columns); j++)
			json_object_array_add(
				numbers, json_object_new_int64(columns[j]));
	}
	return object;
}

static json_object *call_json(const struct call *call, int64_t origin_ns)
{
	const int64_t columns[] = { call->host,	 call->tid,
				    call->label, call->begin_ns - origin_ns,
				    call->ns,	 call->begun };
	json_object *array = json_object_new_array();

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		json_object_array_add(array, json_object_new_int64(columns[i]));
	json_object_array_add(array, json_object_new_string(call->end));
	return array;
}

json_object *timeline_json(const struct timeline *timeline, int64_t origin_ns)
{
	json_object *object = json_object_new_object();
	json_object *labels = put_array(object, "labels");
	json_object *rows = put_array(object, "rows");
	json_object *calls = put_array(object, "calls");

	put_int(object, "resolution_ns", timeline->resolution_ns);
	for (unsigned int i = 0; i < timeline->labels->len; i++)
		json_object_array_add(
			labels,
			json_object_new_string(timeline->labels->pdata[i]));
	for (unsigned int i = 0; i < timeline->rows->len; i++) {
		const struct timeline_row *row = timeline->rows->pdata[i];

		if (row->slices->len)
			json_object_array_add(rows, row_json(row, origin_ns));
	}
	for (unsigned int i = 0; i < timeline->calls->len; i++)
		json_object_array_add(calls,
				      call_json(&g_array_index(timeline->calls,
							       struct call, i),
						origin_ns));
	return object;
}

static void free_row(void *data)
{
	struct timeline_row *row = data;

	g_array_unref(row->slices);
	g_free(row);
}

struct timeline *timeline_new(void)
{
	struct timeline *timeline = g_new0(struct timeline, 1);

	timeline->rows = g_ptr_array_new_with_free_func(free_row);
	timeline->calls = g_array_new(FALSE, FALSE, sizeof(struct call));
	timeline->labels = g_ptr_array_new_with_free_func(g_free);
	timeline->label_numbers =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	g_ptr_array_unref(timeline->rows);
	g_array_unref(timeline->calls);
	g_hash_table_destroy(timeline->label_numbers);
	g_ptr_array_unref(timeline->labels);
	g_free(timeline);
}
