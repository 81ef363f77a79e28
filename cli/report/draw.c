// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives each CPU its rows of the timeline, and each span or event its slice.
 */
#include "report/draw.h"

/* Spans that overlap get a row each; past these limits they share rows. */
#define MAX_LANES 4
#define MAX_SPAN_NAMES 32

struct span_rows {
	unsigned int host;
	const char *name; /* interned; NULL for all the rest */
	struct timeline_row *lanes[MAX_LANES];
	int64_t free_ns[MAX_LANES];
};

struct cpu_rows {
	struct timeline_row *tracks[NR_CPU_TRACKS];
	int64_t free_ns; /* where its last call or part of one ends */
	int64_t switch_ns; /* its last switch */
	int tid; /* to which that was */
};

struct drawing {
	struct timeline *timeline;
	GPtrArray *hosts; /* each an array of struct cpu_rows, by CPU */
	GArray *spans; /* of struct span_rows */
};

static struct cpu_rows *get_rows(struct drawing *drawing,
				 const struct tma_host *host, unsigned int cpu)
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
	for (int i = rows->tracks[0] ? NR_CPU_TRACKS : 0; i < NR_CPU_TRACKS;
	     i++)
		rows->tracks[i] =
			timeline_add_row(drawing->timeline, index, cpu, i);
	return rows;
}

/* What the CPU ran of @call from @from_ns on, up to where @until ends */
static void draw_part(struct cpu_rows *rows, const struct tma_span *call,
		      int64_t from_ns, const struct tma_span *until)
{
	int64_t begin_ns = MAX(MAX(call->begin_ns, from_ns), rows->free_ns);

	if (begin_ns > until->end_ns)
		return;
	timeline_add_part(rows->tracks[TRACK_SYSCALLS], begin_ns, until->end_ns,
			  call->call.name, call->task ? call->task->tid : 0);
	rows->free_ns = until->end_ns;
}

static void draw_stay(struct cpu_rows *rows, const struct tma_span *stay)
{
	const struct tma_span *call = tma_task_call(stay->task);

	if (stay->task->tid)
		timeline_add(rows->tracks[TRACK_TASKS], stay->begin_ns,
			     stay->end_ns, stay->task->comm, stay->task->tid);
	if (call)
		draw_part(rows, call, stay->begin_ns, stay);
}

static void draw_call(struct drawing *drawing, struct cpu_rows *rows,
		      const struct tma_span *call)
{
	if (tma_span_is_whole(call) && call->begin_ns >= rows->free_ns &&
	    call->begin_ns >= rows->switch_ns) {
		timeline_add(rows->tracks[TRACK_SYSCALLS], call->begin_ns,
			     call->end_ns, call->call.name,
			     call->task ? call->task->tid : 0);
		rows->free_ns = call->end_ns;
		return;
	}
	/* Without its exit, it is on the CPU only if its task still is. */
	if (call->has_end || (call->task && call->task->tid == rows->tid))
		draw_part(rows, call, rows->switch_ns, call);
	timeline_add_call(drawing->timeline, call);
}

static struct span_rows *get_span_rows(struct drawing *drawing,
				       const struct tma_span *span)
{
	struct span_rows fresh = { .host = span->host->raw->index };
	GArray *all = drawing->spans;

	for (guint i = 0; i < all->len; i++) {
		struct span_rows *rows =
			&g_array_index(all, struct span_rows, i);

		if (rows->host == fresh.host &&
		    (!rows->name || rows->name == span->marked.name))
			return rows;
	}
	if (all->len < MAX_SPAN_NAMES)
		fresh.name = span->marked.name;
	for (int i = 0; i < MAX_LANES; i++)
		fresh.lanes[i] = timeline_add_row(drawing->timeline, fresh.host,
						  0, TRACK_SPANS);
	g_array_append_val(all, fresh);
	return &g_array_index(all, struct span_rows, all->len - 1);
}

static void draw_marked(struct drawing *drawing, const struct tma_span *span)
{
	struct span_rows *rows = get_span_rows(drawing, span);
	int lane = 0;

	while (lane < MAX_LANES - 1 && rows->free_ns[lane] > span->begin_ns)
		lane++;
	rows->free_ns[lane] = span->end_ns;
	timeline_add(rows->lanes[lane], span->begin_ns, span->end_ns,
		     span->marked.name, MAX(span->marked.tid, 0));
}

void draw_span(struct drawing *drawing, const struct tma_span *span)
{
	struct cpu_rows *rows = get_rows(drawing, span->host, span->cpu);

	if (span->kind == TMA_STAY)
		draw_stay(rows, span);
	else if (span->kind == TMA_CALL)
		draw_call(drawing, rows, span);
	else if (span->kind == TMA_HANDLER)
		timeline_add(rows->tracks[TRACK_INTERRUPTS], span->begin_ns,
			     span->end_ns, span->handler.of->name, 0);
	else if (span->kind == TMA_MARKED && tma_span_is_whole(span))
		draw_marked(drawing, span);
}

void draw_event(struct drawing *drawing, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	enum tmr_event_kind kind = raw->type->kind;
	struct cpu_rows *rows;

	if (kind != TMR_EVENT_SWITCH && kind != TMR_EVENT_LOST &&
	    kind != TMR_EVENT_MARKER)
		return;
	rows = get_rows(drawing, event->host, raw->cpu);
	if (kind == TMR_EVENT_SWITCH) {
		rows->switch_ns = raw->time_ns;
		rows->tid = (int)tmr_event_int(raw, TMR_KEY_NEXT_TID);
	} else if (kind == TMR_EVENT_LOST) {
		timeline_add(rows->tracks[TRACK_LOSSES], raw->time_ns,
			     raw->loss.until_ns, raw->ring->name, 0);
	} else {
		timeline_add(rows->tracks[TRACK_MARKERS], raw->time_ns,
			     raw->time_ns, raw->type->name,
			     event->task ? event->task->tid : 0);
	}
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
	drawing->spans = g_array_new(FALSE, FALSE, sizeof(struct span_rows));
	return drawing;
}

void drawing_free(struct drawing *drawing)
{
	if (!drawing)
		return;
	g_ptr_array_unref(drawing->hosts);
	g_array_unref(drawing->spans);
	g_free(drawing);
}
