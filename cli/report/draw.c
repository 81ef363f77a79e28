// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives each CPU its rows of the timeline, and each span or event its slice.
 */
#include "report/draw.h"

struct cpu_rows {
	struct timeline_row *tracks[NR_TRACKS];
};

struct drawing {
	struct timeline *timeline;
	GPtrArray *hosts; /* each an array of struct cpu_rows, by CPU */
};

static struct timeline_row *get_row(struct drawing *drawing,
				    const struct tma_host *host,
				    unsigned int cpu, enum timeline_track track)
{
	unsigned int index = host->raw->index;
	struct cpu_rows *rows;
	GArray *cpus;

	while (drawing->hosts->len <= index)
		g_ptr_array_add(drawing->hosts,
				g_array_new(FALSE, TRUE, sizeof(*rows)));
	cpus = drawing->hosts->pdata[index];
	if (cpu >= cpus->len)
		g_array_set_size(cpus, cpu + 1);
	rows = &g_array_index(cpus, struct cpu_rows, cpu);
	for (int i = rows->tracks[0] ? NR_TRACKS : 0; i < NR_TRACKS; i++)
		rows->tracks[i] =
			timeline_add_row(drawing->timeline, index, cpu, i);
	return rows->tracks[track];
}

static void add_slice(struct drawing *drawing, const struct tma_span *span,
		      enum timeline_track track, const char *label, int tid)
{
	timeline_add(get_row(drawing, span->host, span->cpu, track),
		     span->begin_ns, span->end_ns, label, tid);
}

void draw_span(struct drawing *drawing, const struct tma_span *span)
{
	int tid = span->task ? span->task->tid : 0;

	if (span->kind == TMA_STAY && tid)
		add_slice(drawing, span, TRACK_TASKS, span->task->comm, tid);
	else if (span->kind == TMA_CALL && tma_span_is_whole(span))
		add_slice(drawing, span, TRACK_SYSCALLS, span->call.name, tid);
	else if (span->kind == TMA_HANDLER)
		add_slice(drawing, span, TRACK_INTERRUPTS,
			  span->handler.of->name, 0);
}

void draw_event(struct drawing *drawing, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	bool lost = raw->type->kind == TMR_EVENT_LOST;

	if (lost || raw->type->kind == TMR_EVENT_MARKER)
		timeline_add(get_row(drawing, event->host, raw->cpu,
				     lost ? TRACK_LOSSES : TRACK_MARKERS),
			     raw->time_ns, raw->time_ns,
			     lost ? raw->ring->name : raw->type->name, 0);
}

static void free_cpus(void *cpus)
{
	g_array_unref(cpus);
}

struct drawing *drawing_new(struct timeline *timeline)
{
	struct drawing *drawing = g_new0(struct drawing, 1);

	drawing->timeline = timeline;
	drawing->hosts = g_ptr_array_new_with_free_func(free_cpus);
	return drawing;
}

void drawing_free(struct drawing *drawing)
{
	if (!drawing)
		return;
	g_ptr_array_unref(drawing->hosts);
	g_free(drawing);
}
