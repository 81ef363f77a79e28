// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns what was counted into the document of report --json. Keys may be added
 * but never renamed; docs/reading.md lists them.
 */
#include <string.h>

#include "report/figures.h"
#include "report/spans.h"
#include "units.h"

#define FIGURES_VERSION 1

static json_object *put_object(json_object *object, const char *key)
{
	json_object *member = json_object_new_object();

	json_object_object_add(object, key, member);
	return member;
}

/* By time if the rows have one, then by count, then by name. */
static int largest_first(const void *a, const void *b)
{
	static const char *const keys[] = { "total_ns", "calls", "count",
					    "lost_events", "number" };
	const json_object *x = *(json_object *const *)a;
	const json_object *y = *(json_object *const *)b;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (get_int(x, keys[i]) != get_int(y, keys[i]))
			return get_int(x, keys[i]) > get_int(y, keys[i]) ? -1 :
									   1;
	return strverscmp(get_text(x, "name"), get_text(y, "name"));
}

static void put_incident(json_object *row, const struct incident *incident,
			 int64_t origin_ns)
{
	put_int(row, "duration_ns", incident->duration_ns);
	put_int(row, "time_ns", incident->begin_ns);
	put_int(row, "offset_ns", tmr_elapsed(origin_ns, incident->begin_ns));
	put_int(row, "cpu", incident->cpu);
	if (incident->tid < 0)
		return;
	put_int(row, "tid", incident->tid);
	put_text(row, "comm", incident->comm);
}

static void put_cpus(json_object *host, const struct host_stats *stats)
{
	json_object *rows = put_array(host, "cpus");

	for (unsigned int i = 0; i < stats->cpus->len; i++) {
		const struct cpu_stats *cpu = stats->cpus->pdata[i];
		json_object *row;

		if (!cpu)
			continue;
		row = add_row(rows);
		put_int(row, "cpu", i);
		put_int(row, "events", cpu->events);
		put_int(row, "switches", cpu->switches);
		put_int(row, "busy_ns", cpu->busy_ns);
		if (stats->all_tasks)
			put_int(row, "idle_ns", cpu->idle_ns);
		put_int(row, "unknown_ns",
			tmr_elapsed(cpu->busy_ns + cpu->idle_ns,
				    stats->end_ns - stats->begin_ns));
		put_int(row, "irq_ns", cpu->irq_ns);
		put_int(row, "softirq_ns", cpu->softirq_ns);
	}
}

static void put_tasks(json_object *host, struct host_stats *stats)
{
	json_object *rows = put_array(host, "tasks");

	stats_sort_tasks(stats);
	for (unsigned int i = 0; i < stats->tasks->len; i++) {
		const struct task_stats *task = stats->tasks->pdata[i];
		json_object *row = add_row(rows);

		put_int(row, "tid", task->tid);
		if (task->pid)
			put_int(row, "pid", task->pid);
		if (task->inner_tid)
			put_int(row, "vtid", task->inner_tid);
		if (task->cgroup)
			put_text(row, "cgroup", task->cgroup);
		put_text(row, "comm", task->comm);
		put_int(row, "cpu_ns", task->phase_ns[TMA_STAY]);
		put_int(row, "user_ns", task->user_ns);
		put_int(row, "kernel_ns", task->kernel_ns);
		put_int(row, "wait_ns", task->phase_ns[TMA_WAIT]);
		put_int(row, "sleep_ns", task->phase_ns[TMA_SLEEP]);
		put_int(row, "off_cpu_ns", task->phase_ns[TMA_OFF_CPU]);
		put_int(row, "unknown_ns",
			task->has_phases ? task->phase_ns[TMA_UNKNOWN] :
					   stats->end_ns - stats->begin_ns);
		put_int(row, "switches", task->switches);
		put_int(row, "syscalls", task->syscalls);
	}
	put_int(host, "other_tasks", stats->other_tasks);
	put_int(host, "other_cpu_ns", stats->other_cpu_ns);
}

static void put_syscalls(json_object *host, const struct host_stats *stats,
			 int64_t origin_ns)
{
	g_autoptr(GList) calls = g_hash_table_get_values(stats->syscalls);
	json_object *rows = put_array(host, "syscalls");

	for (const GList *link = calls; link; link = link->next) {
		const struct syscall_stats *call = link->data;
		json_object *row = add_row(rows);

		put_text(row, "name", call->name);
		put_int(row, "calls", MAX(call->calls, call->returns));
		put_int(row, "errors", call->errors);
		put_int(row, "unfinished", call->unfinished);
		put_times(row, &call->times);
		if (call->times.count)
			put_incident(put_object(row, "slowest"), &call->slowest,
				     origin_ns);
	}
	json_object_array_sort(rows, largest_first);
}

static void put_spans(json_object *host, const struct host_stats *stats,
		      int64_t origin_ns)
{
	g_autoptr(GList) spans = g_hash_table_get_values(stats->spans);
	json_object *rows = put_array(host, "spans");

	for (const GList *link = spans; link; link = link->next) {
		const struct span_stats *span = link->data;
		json_object *row = add_row(rows);

		put_text(row, "name", span->name);
		put_int(row, "unpaired", span->unpaired);
		put_times(row, &span->times);
		if (!span->times.count)
			continue;
		put_incident(put_object(row, "slowest"), &span->slowest,
			     origin_ns);
		if (*span->slowest_key)
			put_text(row, "slowest_key", span->slowest_key);
	}
	json_object_array_sort(rows, largest_first);
}

static void put_wakeups(json_object *host, const struct host_stats *stats,
			int64_t origin_ns)
{
	json_object *wakeups = put_object(host, "wakeups");
	json_object *worst;

	put_times(wakeups, &stats->wakeups);
	worst = put_array(wakeups, "worst");
	for (int i = 0; i < WORST_WAKEUPS && i < stats->wakeups.count; i++)
		put_incident(add_row(worst), &stats->worst_wakeups[i],
			     origin_ns);
}

static void put_interrupts(json_object *host, const struct host_stats *stats)
{
	json_object *rows = put_array(host, "interrupts");

	for (unsigned int i = 0; i < stats->interrupts->len; i++) {
		const struct interrupt_stats *interrupt =
			stats->interrupts->pdata[i];
		const struct tma_handler *handler = interrupt->handler;
		json_object *row = add_row(rows);

		put_text(row, "kind", handler->soft ? "softirq" : "irq");
		put_int(row, "number", handler->number);
		put_text(row, "name", handler->name);
		put_times(row, &interrupt->times);
	}
	json_object_array_sort(rows, largest_first);
}

/* Types of one name, such as those of different channels, share a row. */
static void put_event_counts(json_object *host, const struct host_stats *stats)
{
	g_autoptr(GHashTable) by_name =
		g_hash_table_new(g_str_hash, g_str_equal);
	json_object *rows = put_array(host, "event_counts");

	for (unsigned int i = 0; i < stats->types->len; i++) {
		const struct type_stats *type =
			&g_array_index(stats->types, struct type_stats, i);
		json_object *row;

		if (!type->count)
			continue;
		row = g_hash_table_lookup(by_name, type->type->name);
		if (!row) {
			row = add_row(rows);
			put_text(row, "name", type->type->name);
			g_hash_table_insert(by_name, (char *)type->type->name,
					    row);
		}
		put_int(row, "count", get_int(row, "count") + type->count);
	}
	json_object_array_sort(rows, largest_first);
}

static void add_counts(json_object *sum, const json_object *part)
{
	put_int(sum, "lost_events",
		get_int(sum, "lost_events") + get_int(part, "lost_events"));
	put_int(sum, "lost_packets",
		get_int(sum, "lost_packets") + get_int(part, "lost_packets"));
}

static void put_losses(json_object *host, const struct host_stats *stats)
{
	g_autoptr(GList) losses = g_hash_table_get_values(stats->losses);
	json_object *rows;

	add_counts(host, NULL);
	rows = put_array(host, "losses");
	for (const GList *link = losses; link; link = link->next) {
		const struct loss_stats *loss = link->data;
		json_object *row = add_row(rows);

		put_text(row, "name", loss->stream);
		put_int(row, "cpu", loss->cpu);
		put_int(row, "lost_events", loss->events);
		put_int(row, "lost_packets", loss->packets);
		add_counts(host, row);
	}
	json_object_array_sort(rows, largest_first);
}

static void add_note(json_object *notes, int64_t count, const char *text)
{
	g_autofree char *note =
		g_strdup_printf("%s %s", tm_format_count(count).text, text);

	if (count)
		json_object_array_add(notes, json_object_new_string(note));
}

static void put_notes(json_object *notes, const struct host_stats *stats)
{
	const struct tma_host *host = stats->host;

	if (stats->crash) {
		g_autofree char *note = g_strdup_printf(
			"The kernel crashed, and 'tracectl view' has its message: %s",
			stats->crash);

		json_object_array_add(notes, json_object_new_string(note));
	}
	if (!host->raw->whole)
		json_object_array_add(
			notes,
			json_object_new_string(
				"Only some processes were traced; for the whole machine, record with --all-tasks."));
	if (host->raw->cut)
		json_object_array_add(
			notes,
			json_object_new_string(
				"This was cut from a longer trace, so calls and sleeps that began earlier are not timed."));
	else if (host->raw->skipped_ns)
		json_object_array_add(
			notes,
			json_object_new_string(
				"Reading began shortly before the selected time, so calls and sleeps that began earlier are not timed; --from-start reads it all."));
	if (host->has_gaps && !g_hash_table_size(stats->losses))
		json_object_array_add(
			notes,
			json_object_new_string(
				"Some CPUs have events for only a part of the time, as when a ring has wrapped or the session was stopped, so counts and sums leave out the rest."));
	add_note(
		notes, stats->calls_by_cpu,
		"system calls of unknown tasks were paired with their results by CPU; to name the tasks, record with --context tid,comm.");
	add_note(
		notes, host->missed_switches,
		"times a CPU changed tasks unrecorded, as under a filter on sched_switch or while the session was stopped; those times are unknown.");
	add_note(
		notes, host->unsure_tasks,
		"tasks that shared a CPU with the traced ones are left out, and some may be their children; record sched_process_fork to tell.");
	add_note(notes, stats->other_tasks,
		 "tasks with little CPU time are not listed.");
	hot_put_notes(stats->hot, notes);
}

static void note_unlisted(json_object *host)
{
	json_object *notes = json_object_object_get(host, "notes");

	add_note(
		notes, get_int(host, "other_files"),
		"rows of little-used files are left out, and others may lack their first calls.");
	add_note(
		notes, get_int(host, "other_peers"),
		"rows of little-used peers are left out, and others may lack their first calls.");
	add_note(notes, get_int(host, "other_commands"),
		 "later commands are not listed; choose them with --begin.");
}

static void put_host(json_object *host, struct host_stats *stats,
		     int64_t origin_ns)
{
	put_text(host, "name", stats->host->raw->name);
	put_text(host, "kernel_release", stats->host->raw->kernel_release);
	json_object_object_add(host, "all_tasks",
			       json_object_new_boolean(stats->all_tasks));
	json_object_object_add(
		host, "complete",
		json_object_new_boolean(!stats->host->has_gaps &&
					!stats->host->missed_switches &&
					!g_hash_table_size(stats->losses)));
	put_int(host, "begin_ns", stats->begin_ns);
	put_int(host, "duration_ns", stats->end_ns - stats->begin_ns);
	put_int(host, "events", stats->events);
	put_losses(host, stats);
	put_cpus(host, stats);
	put_tasks(host, stats);
	hot_put_figures(stats->hot, host);
	put_syscalls(host, stats, origin_ns);
	put_spans(host, stats, origin_ns);
	put_wakeups(host, stats, origin_ns);
	put_interrupts(host, stats);
	io_put(host, stats->io, stats->host, origin_ns);
	put_event_counts(host, stats);
	put_notes(put_array(host, "notes"), stats);
	note_unlisted(host);
}

json_object *figures_new(const struct tmr_reader *reader,
			 const GPtrArray *hosts)
{
	const GPtrArray *warnings = tmr_reader_warnings(reader);
	int64_t origin_ns = tmr_reader_begin_ns(reader);
	json_object *figures = json_object_new_object();
	json_object *rows = json_object_new_array();
	int64_t events = 0, end_ns = origin_ns;
	json_object *notes;

	put_int(figures, "version", FIGURES_VERSION);
	add_counts(figures, NULL);
	for (unsigned int i = 0; i < hosts->len; i++) {
		struct host_stats *stats = hosts->pdata[i];
		json_object *host = add_row(rows);

		put_host(host, stats, origin_ns);
		add_counts(figures, host);
		events += stats->events;
		end_ns = MAX(end_ns, stats->end_ns);
	}
	put_int(figures, "events", events);
	put_int(figures, "begin_ns", origin_ns);
	put_int(figures, "duration_ns", end_ns - origin_ns);
	notes = put_array(figures, "notes");
	for (unsigned int i = 0; i < warnings->len; i++)
		json_object_array_add(
			notes, json_object_new_string(warnings->pdata[i]));
	json_object_object_add(figures, "hosts", rows);
	return figures;
}
