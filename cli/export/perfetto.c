// SPDX-License-Identifier: GPL-2.0-only
/*
 * Scheduling and interrupts go on Perfetto's CPU tracks. System calls and
 * functions become slices, and all else instants, on the track of their thread,
 * or of their CPU if that is unknown. A call with only one end is an instant,
 * since a slice would claim a duration.
 *
 * Perfetto keeps one name for a thread, so each is named at its end.
 */
#include "export/perfetto.h"
#include "export/perfetto_fields.h"
#include "export/perfetto_samples.h"
#include "export/perfetto_sched.h"
#include "export/perfetto_spans.h"
#include "stacks.h"

#define WRITE_SIZE (64 << 10)

struct track {
	uint64_t uuid; /* 0 until it is described */
	/* The annotations of the call that was entered at call_ns */
	GString *arguments;
	int64_t call_ns; /* 0 once the call is written */
	int tid;
	unsigned int functions; /* slices that are open */
};

struct cpu {
	struct track track, gaps;
	struct last_stay last;
};

struct machine {
	struct samples *samples;
	GPtrArray *cpus;
	GHashTable *pids; /* of processes with a thread in the export */
	GHashTable *heirs; /* tracks of threads that execve gave another tid */
	struct span_tracks *spans;
};

struct exporter {
	struct selection *selection;
	GString *out;
	GString *notes; /* the annotations of the event in hand */
	uint64_t tracks;
	uint64_t call_track; /* of the call that the event in hand ends */
};

/* Perfetto needs the release to know what a task's state means. */
static void put_host(GString *out, const struct tma_host *host)
{
	size_t packet = begin_packet(out, host);
	size_t info = proto_begin(out, PACKET_SYSTEM_INFO);
	size_t utsname = proto_begin(out, SYSTEM_UTSNAME);

	proto_text(out, UTSNAME_SYSNAME, "Linux");
	proto_text(out, UTSNAME_RELEASE, host->raw->kernel_release);
	proto_end(out, utsname);
	proto_text(out, SYSTEM_MACHINE_NAME, host->raw->name);
	proto_end(out, info);
	proto_end(out, packet);
}

static struct cpu *get_cpu(const struct tma_host *host, unsigned int number)
{
	GPtrArray *cpus = ((struct machine *)host->user)->cpus;

	if (number >= cpus->len)
		g_ptr_array_set_size(cpus, (int)number + 1);
	if (!cpus->pdata[number])
		cpus->pdata[number] = g_new0(struct cpu, 1);
	return cpus->pdata[number];
}

/* Has the task, and the leader of its process, named at their ends. */
static struct track *mention(struct tma_task *task)
{
	struct machine *machine = task->host->user;

	if (task->user)
		return task->user;
	if (task->pid)
		g_hash_table_add(machine->pids,
				 g_memdup2(&task->pid, sizeof(task->pid)));
	task->user = g_new0(struct track, 1);
	return task->user;
}

static struct track *cpu_track(struct exporter *export,
			       const struct tma_host *host, unsigned int cpu,
			       struct track *track, const char *what)
{
	GString *out = export->out;
	g_autofree char *name = NULL;
	size_t packet, descriptor;

	if (track->uuid)
		return track;
	name = g_strdup_printf("%s CPU %u %s", host->raw->name, cpu, what);
	track->uuid = ++export->tracks;
	packet = begin_packet(out, host);
	descriptor = proto_begin(out, PACKET_TRACK_DESCRIPTOR);
	proto_int(out, TRACK_UUID, track->uuid);
	proto_text(out, TRACK_NAME, name);
	proto_end(out, descriptor);
	proto_end(out, packet);
	return track;
}

static struct track *get_track(struct exporter *export,
			       const struct tma_host *host, unsigned int cpu,
			       struct tma_task *task)
{
	size_t packet, descriptor, thread;
	GString *out = export->out;
	struct track *track;

	if (!task || !task->tid)
		return cpu_track(export, host, cpu, &get_cpu(host, cpu)->track,
				 "events");
	track = mention(task);
	if (track->uuid)
		return track;
	track->uuid = ++export->tracks;
	packet = begin_packet(out, host);
	descriptor = proto_begin(out, PACKET_TRACK_DESCRIPTOR);
	proto_int(out, TRACK_UUID, track->uuid);
	thread = proto_begin(out, TRACK_THREAD);
	proto_int(out, THREAD_PID, task->pid ? task->pid : task->tid);
	proto_int(out, THREAD_TID, task->tid);
	proto_end(out, thread);
	proto_end(out, descriptor);
	proto_end(out, packet);
	return track;
}

static void put_value(GString *out, const struct tmr_field *field,
		      struct tmr_value value)
{
	if (value.kind == TMR_VALUE_STRING)
		proto_text(out, ANNOTATION_STRING, value.text);
	else if (value.kind == TMR_VALUE_SIGNED)
		proto_int(out, ANNOTATION_INT, value.number);
	else if (value.kind == TMR_VALUE_UNSIGNED)
		proto_int(out,
			  field->base == 16 ? ANNOTATION_POINTER :
					      ANNOTATION_UINT,
			  value.number);
	for (uint64_t i = 0; value.array && i < value.number; i++) {
		size_t element = proto_begin(out, ANNOTATION_ARRAY_VALUE);

		put_value(out, field, tmr_value_element(&value, field, i));
		proto_end(out, element);
	}
}

static void annotate(GString *out, const struct tmr_field *field,
		     struct tmr_value value)
{
	size_t annotation = proto_begin(out, EVENT_ANNOTATION);

	proto_text(out, ANNOTATION_NAME, field->name);
	put_value(out, field, value);
	proto_end(out, annotation);
}

static void put_annotations(GString *out, const struct tmr_event *event)
{
	const struct tmr_fields *fields = &event->type->payload;

	for (unsigned int i = 0; i < fields->count; i++)
		annotate(out, &fields->at[i],
			 tmr_event_value(event, &fields->at[i]));
	if (event->type->kind == TMR_EVENT_CRASH)
		annotate(out, &(struct tmr_field){ .name = "message" },
			 (struct tmr_value){ TMR_VALUE_STRING,
					     .text = event->message });
	if (event->type->kind != TMR_EVENT_LOST)
		return;
	annotate(out, &(struct tmr_field){ .name = "events" },
		 (struct tmr_value){ .number = event->loss.events });
	annotate(out, &(struct tmr_field){ .name = "packets" },
		 (struct tmr_value){ .number = event->loss.packets });
}

struct slice {
	unsigned int type;
	int64_t time_ns;
	const char *category, *name; /* NULL for an end */
	const GString *annotations; /* or NULL */
};

static void put_slice(GString *out, const struct tma_host *host,
		      const struct track *track, struct slice slice)
{
	size_t packet = begin_packet(out, host);
	size_t message;

	proto_int(out, PACKET_TIMESTAMP, slice.time_ns);
	message = proto_begin(out, PACKET_TRACK_EVENT);
	proto_int(out, EVENT_TYPE, slice.type);
	proto_int(out, EVENT_TRACK_UUID, track->uuid);
	if (slice.name) {
		proto_text(out, EVENT_CATEGORY, slice.category);
		proto_text(out, EVENT_NAME, slice.name);
	}
	if (slice.annotations)
		g_string_append_len(out, slice.annotations->str,
				    (gssize)slice.annotations->len);
	proto_end(out, message);
	proto_end(out, packet);
}

static const GString *annotations_of(GString *notes,
				     const struct tmr_event *event)
{
	g_string_truncate(notes, 0);
	put_annotations(notes, event);
	return notes;
}

static void annotate_text(GString *out, const char *name, const char *text)
{
	if (text)
		annotate(out, &(struct tmr_field){ .name = name },
			 (struct tmr_value){ TMR_VALUE_STRING, .text = text });
}

/* With names that no argument has */
static void put_subjects(GString *out, const struct tma_span *call)
{
	annotate_text(out, "file", call->call.path);
	annotate_text(out, "second_file", call->call.second_path);
	annotate_text(out, "opened", call->call.opened);
	annotate_text(out, "peer", call->call.peer);
}

/* Whether a call is a slice shows only at its end, so its entry waits. */
static void keep_arguments(struct track *track, const struct tmr_event *entry)
{
	if (!track->arguments)
		track->arguments = g_string_new(NULL);
	annotations_of(track->arguments, entry);
	track->call_ns = entry->time_ns;
}

/*
 * The exit event, which follows, ends the slice. An execve that changes its tid
 * stays on the track where it began, since the leader's has calls of its own.
 */
static void put_call(struct exporter *export, const struct tma_span *call)
{
	struct machine *machine = call->host->user;
	struct track *track =
		g_hash_table_lookup(machine->heirs, &call->call.entry_tid);
	bool slice = call->has_end || call->call.unfinished;
	bool moved = track && track->call_ns == call->call.entry_ns;

	if (!call->has_begin)
		return;
	if (!moved)
		track = get_track(export, call->host, call->cpu, call->task);
	if (track->arguments)
		put_subjects(track->arguments, call);
	put_slice(export->out, call->host, track,
		  (struct slice){ slice ? TYPE_SLICE_BEGIN : TYPE_INSTANT,
				  call->begin_ns, "syscall", call->type->name,
				  track->call_ns == call->call.entry_ns ?
					  track->arguments :
					  NULL });
	export->call_track = track->uuid;
	track->call_ns = 0;
	if (moved)
		g_hash_table_remove(machine->heirs, &call->call.entry_tid);
}

static void put_exit(struct exporter *export, const struct tma_event *event,
		     const struct track *track)
{
	const struct tmr_event *raw = event->raw;
	struct slice slice = { TYPE_SLICE_END, raw->time_ns,
			       .annotations =
				       annotations_of(export->notes, raw) };
	g_autofree char *name = NULL;

	if (!event->call || !event->call->has_begin) {
		name = g_strconcat("exit_", raw->type->syscall, NULL);
		slice.type = TYPE_INSTANT;
		slice.category = "syscall";
		slice.name = name;
	}
	put_slice(export->out, event->host,
		  name ? track : &(struct track){ .uuid = export->call_track },
		  slice);
}

/*
 * Slices must nest. A function that outlives the edge of a system call, or the
 * reverse, makes the two swap ends, but the track stays balanced.
 */
static void put_function(struct exporter *export, const struct tma_event *event,
			 struct track *track)
{
	const struct tmr_event *raw = event->raw;
	struct slice slice = { TYPE_SLICE_END, .time_ns = raw->time_ns };
	unsigned int ends = event->frame.paired + event->frame.missed;

	if (raw->type->kind == TMR_EVENT_FUNCTION_ENTRY) {
		put_slice(export->out, event->host, track,
			  (struct slice){ TYPE_SLICE_BEGIN, raw->time_ns,
					  "function", raw->type->function,
					  annotations_of(export->notes, raw) });
		track->functions++;
	}
	for (; ends && track->functions; ends--, track->functions--) {
		if (ends == 1)
			slice.annotations = annotations_of(export->notes, raw);
		put_slice(export->out, event->host, track, slice);
	}
}

/* A CPU looks idle while its events are missing, so a slice says why. */
static void put_loss(struct exporter *export, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	const struct track *track =
		cpu_track(export, event->host, raw->cpu,
			  &get_cpu(event->host, raw->cpu)->gaps, "losses");

	put_slice(export->out, event->host, track,
		  (struct slice){ TYPE_SLICE_BEGIN, raw->time_ns, "kernel",
				  raw->type->name,
				  annotations_of(export->notes, raw) });
	put_slice(export->out, event->host, track,
		  (struct slice){
			  TYPE_SLICE_END,
			  .time_ns = MAX(raw->time_ns, raw->loss.until_ns) });
}

static void put_activity(struct exporter *export, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	enum tmr_event_kind kind = raw->type->kind;
	struct track *track =
		get_track(export, event->host, raw->cpu, event->task);

	if (event->marked && !event->marked->has_end)
		span_tracks_keep(((struct machine *)event->host->user)->spans,
				 event->marked,
				 annotations_of(export->notes, raw));
	if (kind == TMR_EVENT_SYSCALL_ENTRY)
		keep_arguments(track, raw);
	else if (kind == TMR_EVENT_SYSCALL_EXIT)
		put_exit(export, event, track);
	else if (tmr_event_is_function(raw))
		put_function(export, event, track);
	else
		put_slice(export->out, event->host, track,
			  (struct slice){ TYPE_INSTANT, raw->time_ns,
					  kind == TMR_EVENT_MARKER ? "marker" :
								     "kernel",
					  raw->type->name,
					  annotations_of(export->notes, raw) });
}

/* Its two markers are instants too, on the tracks of their own threads. */
static void put_marked(struct exporter *export, const struct tma_span *whole)
{
	struct machine *machine = whole->host->user;
	g_autoptr(GString) annotations =
		span_tracks_take(machine->spans, whole);
	struct track track = { 0 };
	struct tma_span span;

	if (!selection_cut(export->selection, whole, &span) ||
	    !tma_span_is_whole(&span))
		return;
	if (span.task && span.task->tid)
		track = *get_track(export, span.host, span.cpu, span.task);
	track.uuid = span_tracks_find(machine->spans, export->out, &span,
				      track.uuid, &export->tracks);
	put_slice(export->out, span.host, &track,
		  (struct slice){ TYPE_SLICE_BEGIN, span.begin_ns, "span",
				  span.marked.name, annotations });
	put_slice(export->out, span.host, &track,
		  (struct slice){ TYPE_SLICE_END, .time_ns = span.end_ns });
}

/* An instant where the task's sleep begins, with a line for each frame */
static void put_block(struct exporter *export, const struct tma_event *event)
{
	const struct tma_stack *stack = tma_event_stack(event);
	GString *notes = g_string_truncate(export->notes, 0);
	size_t annotation = proto_begin(notes, EVENT_ANNOTATION);

	proto_text(notes, ANNOTATION_NAME, "frames");
	for (unsigned int i = 0; stack && i < stack->count; i++) {
		const struct tma_location *place = stack->frames[i];
		size_t element = proto_begin(notes, ANNOTATION_ARRAY_VALUE);
		g_autofree char *line =
			place->file ?
				g_strdup_printf("%s %s:%d", place->label,
						place->file, place->line) :
				NULL;

		proto_text(notes, ANNOTATION_STRING, line ?: place->label);
		proto_end(notes, element);
	}
	proto_end(notes, annotation);
	put_slice(export->out, event->host,
		  get_track(export, event->host, event->raw->cpu, event->task),
		  (struct slice){ TYPE_INSTANT, event->raw->time_ns, "kernel",
				  event->raw->type->name, notes });
}

static void put_relation(struct exporter *export, const struct tma_event *event)
{
	if (!event->target->traced || !event->target->tid)
		return;
	mention(event->target);
	if (event->task && event->task->tid)
		mention(event->task);
	if (event->raw->type->kind != TMR_EVENT_FORK)
		sched_put_wake(export->out, event);
	else if (event->task)
		sched_put_birth(export->out, event);
}

static void put_event(struct exporter *export, const struct tma_event *event)
{
	switch (event->raw->type->kind) {
	case TMR_EVENT_LOST:
		put_loss(export, event);
		break;
	case TMR_EVENT_WAKING:
	case TMR_EVENT_WAKEUP:
	case TMR_EVENT_WAKEUP_NEW:
		put_relation(export, event);
		break;
	case TMR_EVENT_FORK:
		if (event->target)
			put_relation(export, event);
		put_activity(export, event);
		break;
	case TMR_EVENT_SAMPLE:
		if (event->task && event->task->tid)
			mention(event->task);
		samples_put(export->out,
			    ((struct machine *)event->host->user)->samples,
			    event);
		break;
	case TMR_EVENT_BLOCK:
		put_block(export, event);
		break;
	case TMR_EVENT_SWITCH:
	case TMR_EVENT_IRQ_ENTRY:
	case TMR_EVENT_IRQ_EXIT:
	case TMR_EVENT_SOFTIRQ_ENTRY:
	case TMR_EVENT_SOFTIRQ_EXIT:
		break; /* written as spans */
	default:
		if (!tmr_event_is_state(event->raw))
			put_activity(export, event);
	}
}

static void put_span(const struct tma_span *whole, void *data)
{
	struct exporter *export = data;
	struct tma_span span;

	if (whole->kind == TMA_MARKED)
		put_marked(export, whole);
	if (!selection_cut(export->selection, whole, &span))
		return;
	if (span.kind == TMA_CALL) {
		put_call(export, &span);
	} else if (span.kind == TMA_HANDLER) {
		sched_put_handler(export->out, &span);
	} else if (span.kind == TMA_STAY && span.task->tid) {
		mention(span.task);
		sched_put_stay(export->out, &get_cpu(span.host, span.cpu)->last,
			       &span);
	}
}

static void clear_track(struct track *track)
{
	if (track && track->arguments)
		g_string_free(track->arguments, TRUE);
}

static void free_track(void *track)
{
	clear_track(track);
	g_free(track);
}

static void end_task(struct tma_task *task, void *data)
{
	struct machine *machine = task->host->user;
	struct exporter *export = data;
	struct track *track = task->user;

	if (g_hash_table_remove(machine->pids, &task->tid) || task->user)
		sched_put_names(export->out, task);
	if (track && track->call_ns) {
		track->tid = task->tid;
		g_hash_table_replace(machine->heirs, &track->tid, track);
	} else {
		free_track(track);
	}
}

static void begin_machine(GString *out, struct tma_host *host)
{
	struct machine *machine = g_new0(struct machine, 1);

	machine->cpus = g_ptr_array_new_with_free_func(g_free);
	machine->pids =
		g_hash_table_new_full(g_int_hash, g_int_equal, g_free, NULL);
	machine->heirs = g_hash_table_new_full(g_int_hash, g_int_equal, NULL,
					       free_track);
	machine->spans = span_tracks_new();
	machine->samples = samples_new();
	host->user = machine;
	if (selection_has_host(host->raw))
		put_host(out, host);
}

static void end_machine(GString *out, struct tma_host *host)
{
	struct machine *machine = host->user;

	for (unsigned int i = 0; i < machine->cpus->len; i++) {
		struct cpu *cpu = machine->cpus->pdata[i];

		if (!cpu)
			continue;
		sched_put_idle(out, &cpu->last, host, i);
		clear_track(&cpu->track);
	}
	g_ptr_array_unref(machine->cpus);
	g_hash_table_destroy(machine->pids);
	g_hash_table_destroy(machine->heirs);
	span_tracks_free(machine->spans);
	samples_free(machine->samples);
	g_free(machine);
}

int perfetto_write(struct tmr_reader *reader, struct selection *selection,
		   struct draft *draft, struct tm_error *error)
{
	unsigned int hosts = tmr_reader_hosts(reader)->len;
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GString) notes = g_string_new(NULL);
	struct exporter export = { selection, out, notes, 0, 0 };
	struct tma_model *model = tma_model_new(
		reader, &(struct tma_observer){ put_span, end_task, &export });
	const struct tma_event *event;
	int got = 0;

	for (unsigned int i = 0; i < hosts; i++)
		begin_machine(out, tma_model_host(model, i));
	while (draft_goes_on(draft) &&
	       (got = selection_next(selection, model, &event, error)) > 0) {
		if (selection_has(selection, event))
			put_event(&export, event);
		if (out->len < WRITE_SIZE)
			continue;
		fwrite(out->str, 1, out->len, draft->file);
		g_string_truncate(out, 0);
	}
	tma_model_finish(model);
	for (unsigned int i = 0; i < hosts; i++)
		end_machine(out, tma_model_host(model, i));
	tma_model_free(model);
	fwrite(out->str, 1, out->len, draft->file);
	return MIN(got, 0);
}
