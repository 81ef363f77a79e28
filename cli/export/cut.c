// SPDX-License-Identifier: GPL-2.0-only
/*
 * Chooses what goes into a cut: the selected events and losses, and what it takes
 * to read them. That is a state dump, the folder extra/, and a gap wherever a
 * reader would otherwise take the missing events for a quiet time.
 */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/cut.h"
#include "export/cut_trace.h"
#include "export/trace_files.h"
#include "read/files.h"

/* What is cut from one session */
struct part {
	const struct tmr_trace *first;
	char *dir;
	struct cut_trace *trace;
	GPtrArray *origins; /* the folders that its events come from */
	const char *dump_origin; /* that whose whole state stream it has */
	bool has_dump;
	bool has_crash;
};

struct cutting {
	struct tmr_reader *reader;
	struct selection *selection;
	int64_t begin_ns, end_ns; /* 0 and INT64_MAX if they are not selected */
	GPtrArray *parts;
	GHashTable *by_origin;
};

/* A state dump that is being copied */
struct dumping {
	const struct cutting *cutting;
	struct part *part;
};

/* The first dump is wanted wherever it lies. One that follows tells of a pause. */
static bool add_state(const struct tmr_event *event, void *data)
{
	const struct dumping *dumping = data;
	struct part *part = dumping->part;

	if (event->type->kind == TMR_EVENT_DUMP_START && part->has_dump &&
	    event->time_ns > dumping->cutting->end_ns)
		return false;
	if (!event->type->recorded || tmr_event_is_alarm(event))
		return true;
	part->has_dump = true;
	cut_trace_add(part->trace, event);
	return true;
}

/* Each file of a ring opens with a gap, if only of no length. */
static void add_gap(const struct cutting *cutting, struct part *part,
		    struct tmr_event gap)
{
	if (!selection_has_cpu(cutting->selection, gap.cpu)) {
		cut_trace_lack(part->trace, &gap, INT64_MAX);
		return;
	}
	cut_trace_lack(part->trace, &gap, cutting->begin_ns);
	gap.time_ns = MAX(gap.time_ns, cutting->begin_ns);
	if (gap.time_ns < gap.loss.until_ns && gap.time_ns <= cutting->end_ns)
		cut_trace_gap(part->trace, &gap);
}

static void add_loss(const struct cutting *cutting, struct part *part,
		     struct tmr_event loss)
{
	loss.time_ns = MAX(loss.time_ns, cutting->begin_ns);
	loss.loss.until_ns = MIN(loss.loss.until_ns, cutting->end_ns);
	cut_trace_add(part->trace, &loss);
}

/* What is no activity only serves to read the rest, whatever was selected. */
static bool is_wanted(const struct cutting *cutting,
		      const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;

	return selection_has(cutting->selection, event) ||
	       (raw->type->recorded && !tmr_event_is_activity(raw) &&
		raw->time_ns >= cutting->begin_ns &&
		raw->time_ns <= cutting->end_ns &&
		selection_has_cpu(cutting->selection, raw->cpu));
}

/* A later chunk's state dump would pass for the end of a pause. */
static void add_from_state(const struct cutting *cutting, struct part *part,
			   const struct tmr_event *event)
{
	const char *origin = tmr_reader_trace(cutting->reader);

	/* A snapshot's dump comes after the end, where reading stops. */
	if (!part->dump_origin) {
		part->dump_origin = origin;
		tmr_reader_look_ahead(cutting->reader, add_state,
				      &(struct dumping){ cutting, part });
	} else if (origin != part->dump_origin &&
		   event->type->kind == TMR_EVENT_FD_STATE) {
		cut_trace_add(part->trace, event);
	}
}

static void add_event(const struct cutting *cutting, struct part *part,
		      const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	enum tmr_event_kind kind = raw->type->kind;

	if (!strcmp(raw->ring->name, TMR_STATE_STREAM) &&
	    !tmr_event_is_alarm(raw)) {
		add_from_state(cutting, part, raw);
	} else if (kind == TMR_EVENT_GAP) {
		add_gap(cutting, part, *raw);
	} else if (!is_wanted(cutting, event)) {
		return;
	} else if (kind == TMR_EVENT_CRASH) {
		part->has_crash = true;
	} else if (kind == TMR_EVENT_LOST) {
		add_loss(cutting, part, *raw);
	} else {
		cut_trace_add(part->trace, raw);
	}
}

static struct part *get_part(GPtrArray *parts, const struct tmr_trace *trace)
{
	struct part *part;

	for (unsigned int i = 0; i < parts->len; i++) {
		part = parts->pdata[i];
		if (part->first->host == trace->host &&
		    part->first->session == trace->session)
			return part;
	}
	part = g_new0(struct part, 1);
	part->first = trace;
	part->origins = g_ptr_array_new();
	g_ptr_array_add(parts, part);
	return part;
}

static void begin_part(const struct cutting *cutting, unsigned int index,
		       struct draft *draft, bool compress)
{
	struct part *part = cutting->parts->pdata[index];
	g_autofree char *pids = selection_pids(cutting->selection);
	g_autofree char *name =
		g_strdup_printf("%u-%s", index, part->first->host->name);

	part->dir = g_build_filename(
		draft->path,
		cutting->parts->len > 1 ? g_strdelimit(name, "/", '_') : NULL,
		NULL);
	if (cutting->parts->len > 1 && mkdir(part->dir, ACCESSPERMS))
		draft->error = errno;
	part->trace = cut_trace_begin(
		part->dir, part->first, *pids ? pids : part->first->followed,
		MAX(cutting->begin_ns, part->first->host->skipped_ns),
		compress);
}

static void remove_extra(const struct part *part, const char *name)
{
	g_autofree char *path =
		g_build_filename(part->dir, "extra", name, NULL);

	unlink(path);
}

static void finish_part(void *data, void *of_draft)
{
	g_autoptr(GHashTable) links = extra_links_new();
	struct draft *draft = of_draft;
	struct part *part = data;
	GPtrArray *origins = part->origins;
	int code;

	/* A session's metadata only grows. */
	if (origins->len)
		cut_trace_add_code(part->trace,
				   origins->pdata[origins->len - 1]);
	code = cut_trace_finish(part->trace);
	for (unsigned int i = 0; !code && i < origins->len; i++)
		code = copy_extras(origins->pdata[i], part->dir, links);
	/* It tells of all the events, and would have readers show the crash. */
	if (!part->has_crash)
		remove_extra(part, "snapshot.json");
	draft->error = draft->error ?: code;
	g_ptr_array_unref(origins);
	g_free(part->dir);
	g_free(part);
}

static int cut_events(const struct cutting *cutting, struct draft *draft,
		      struct tm_error *error)
{
	struct tma_model *model = tma_model_new(cutting->reader, NULL);
	const struct tma_event *event;
	int got = 0;

	while (draft_goes_on(draft) &&
	       (got = selection_next(cutting->selection, model, &event,
				     error)) > 0) {
		const char *origin = tmr_reader_trace(cutting->reader);
		struct part *part =
			g_hash_table_lookup(cutting->by_origin, origin);

		/* Reading ends at an event, and may first begin a later trace. */
		if (!part)
			continue;
		if (event->raw->type->kind == TMR_EVENT_GAP &&
		    !g_ptr_array_find(part->origins, origin, NULL))
			g_ptr_array_add(part->origins, (char *)origin);
		add_event(cutting, part, event);
		draft->error = cut_trace_error(part->trace);
	}
	tma_model_free(model);
	return MIN(got, 0);
}

int cut_write(struct tmr_reader *reader, struct selection *selection,
	      struct draft *draft, bool compress, struct tm_error *error)
{
	g_autoptr(GHashTable) by_origin = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) traces = tmr_reader_traces(reader);
	g_autoptr(GPtrArray) parts = g_ptr_array_new();
	struct cutting cutting = { reader,    selection, 0,
				   INT64_MAX, parts,	 by_origin };
	int failed;

	selection_narrow(selection, &cutting.begin_ns, &cutting.end_ns);
	for (unsigned int i = 0; i < traces->len; i++) {
		const struct tmr_trace *trace =
			&g_array_index(traces, struct tmr_trace, i);

		if (trace->begin_ns <= cutting.end_ns)
			g_hash_table_insert(by_origin, (char *)trace->dir,
					    get_part(parts, trace));
	}
	for (unsigned int i = 0; i < parts->len; i++)
		begin_part(&cutting, i, draft, compress);
	failed = cut_events(&cutting, draft, error);
	/* Readers work backwards from a dump, which may lie beyond the end. */
	for (unsigned int i = 0;
	     i < parts->len && cutting.end_ns < tmr_reader_limit_ns(reader);
	     i++)
		cut_trace_break_off(((struct part *)parts->pdata[i])->trace,
				    cutting.end_ns + 1);
	g_ptr_array_foreach(parts, finish_part, draft);
	return failed;
}
