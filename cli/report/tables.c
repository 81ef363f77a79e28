// SPDX-License-Identifier: GPL-2.0-only
/*
 * Renders the figures as tables for a terminal.
 */
#include <string.h>

#include "moment.h"
#include "report/figures.h"
#include "report/render.h"
#include "text.h"
#include "units.h"
#include "view/append.h"

#define MAX_COLUMNS 14

enum form {
	TEXT,
	NUMBER,
	SIZE,
	COUNT,
	TIME,
	OFFSET, /* exact, so that --begin and --end find the moment */
	SHARE, /* of one CPU, over the host's part of the trace */
	SAMPLES, /* as a share of the host's */
};

struct column {
	const char *title;
	const char *key;
	enum form form;
};

/* These columns are left out where every row has 0, or nothing. */
static const char *const rare_columns[] = { "User",	  "Kernel",
					    "Off CPU",	  "Unknown time",
					    "Unfinished", "Unpaired",
					    "Own TID",	  "Cgroup",
					    NULL };

struct table {
	const char *title;
	struct column columns[MAX_COLUMNS + 1];
};

static const struct table cpus = {
	"CPUs",
	{ { "CPU", "cpu", NUMBER },
	  { "Busy", "busy_ns", SHARE },
	  { "Idle", "idle_ns", SHARE },
	  { "Unknown", "unknown_ns", SHARE },
	  { "IRQ", "irq_ns", TIME },
	  { "Softirq", "softirq_ns", TIME },
	  { "Switches", "switches", COUNT },
	  { "Events", "events", COUNT } },
};

static const struct table tasks = {
	"CPU time by task",
	{ { "Task", "comm", TEXT },
	  { "TID", "tid", NUMBER },
	  { "Own TID", "vtid", NUMBER },
	  { "On CPU", "cpu_ns", TIME },
	  { "Share", "cpu_ns", SHARE },
	  { "User", "user_ns", TIME },
	  { "Kernel", "kernel_ns", TIME },
	  { "Waiting", "wait_ns", TIME },
	  { "Asleep", "sleep_ns", TIME },
	  { "Off CPU", "off_cpu_ns", TIME },
	  { "Unknown time", "unknown_ns", TIME },
	  { "Switches", "switches", COUNT },
	  { "Syscalls", "syscalls", COUNT },
	  { "Cgroup", "cgroup", TEXT } },
};

static const struct table sampled = {
	"CPU samples",
	{ { "Samples", "samples", COUNT },
	  { "In user space", "user_ns", TIME },
	  { "In the kernel", "kernel_ns", TIME } },
};

static const struct table functions = {
	"Hottest functions",
	{ { "Self", "self_samples", SAMPLES },
	  { "With callees", "total_samples", SAMPLES },
	  { "In", "object", TEXT },
	  { "Function", "name", TEXT } },
};

static const struct table blocking = {
	"Where tasks block",
	{ { "Total", "total_ns", TIME },
	  { "Sleeps", "count", COUNT },
	  { "In", "object", TEXT },
	  { "Line", "source", TEXT },
	  { "Function", "name", TEXT } },
};

static const struct table syscalls = {
	"System calls",
	{ { "Name", "name", TEXT },
	  { "Calls", "calls", COUNT },
	  { "Errors", "errors", COUNT },
	  { "Total", "total_ns", TIME },
	  { "Median", "p50_ns", TIME },
	  { "90%", "p90_ns", TIME },
	  { "99%", "p99_ns", TIME },
	  { "Max", "max_ns", TIME },
	  { "Unfinished", "unfinished", COUNT } },
};

static const struct table spans = {
	"Spans",
	{ { "Name", "name", TEXT },
	  { "Count", "count", COUNT },
	  { "Total", "total_ns", TIME },
	  { "Median", "p50_ns", TIME },
	  { "90%", "p90_ns", TIME },
	  { "99%", "p99_ns", TIME },
	  { "Max", "max_ns", TIME },
	  { "Unpaired", "unpaired", COUNT },
	  { "Slowest", "slowest_key", TEXT } },
};

static const struct table files = {
	"Files",
	{ { "Process", "comm", TEXT },
	  { "PID", "pid", NUMBER },
	  { "Read", "read_bytes", SIZE },
	  { "Written", "written_bytes", SIZE },
	  { "Calls", "calls", COUNT },
	  { "Errors", "errors", COUNT },
	  { "Time", "total_ns", TIME },
	  { "File", "name", TEXT } },
};

static const struct table peers = {
	"Network peers",
	{ { "Process", "comm", TEXT },
	  { "PID", "pid", NUMBER },
	  { "Connections", "connections", COUNT },
	  { "Received", "received_bytes", SIZE },
	  { "Sent", "sent_bytes", SIZE },
	  { "Calls", "calls", COUNT },
	  { "Errors", "errors", COUNT },
	  { "Time", "total_ns", TIME },
	  { "Protocol", "protocol", TEXT },
	  { "Peer", "name", TEXT } },
};

static const struct table commands = {
	"Commands",
	{ { "Run at", "offset_ns", OFFSET },
	  { "PID", "pid", NUMBER },
	  { "Parent", "ppid", NUMBER },
	  { "Command", "command", TEXT } },
};

static const struct table disks = {
	"Block I/O latency",
	{ { "Device", "name", TEXT },
	  { "Operation", "operation", TEXT },
	  { "Requests", "requests", COUNT },
	  { "Bytes", "bytes", SIZE },
	  { "Errors", "errors", COUNT },
	  { "Timed", "count", COUNT },
	  { "Median", "p50_ns", TIME },
	  { "99%", "p99_ns", TIME },
	  { "Max", "max_ns", TIME } },
};

static const struct table wakeups = {
	"Wake-up latency",
	{ { "Wake-ups", "count", COUNT },
	  { "Median", "p50_ns", TIME },
	  { "90%", "p90_ns", TIME },
	  { "99%", "p99_ns", TIME },
	  { "Max", "max_ns", TIME } },
};

static const struct table worst_wakeups = {
	"Slowest wake-ups",
	{ { "Task", "comm", TEXT },
	  { "TID", "tid", NUMBER },
	  { "Latency", "duration_ns", TIME },
	  { "CPU", "cpu", NUMBER },
	  { "Woken at", "offset_ns", OFFSET } },
};

static const struct table interrupts = {
	"Interrupts",
	{ { "Name", "name", TEXT },
	  { "Kind", "kind", TEXT },
	  { "Number", "number", NUMBER },
	  { "Count", "count", COUNT },
	  { "Total", "total_ns", TIME },
	  { "Median", "p50_ns", TIME },
	  { "99%", "p99_ns", TIME },
	  { "Max", "max_ns", TIME } },
};

static const struct table event_counts = {
	"Events",
	{ { "Name", "name", TEXT }, { "Count", "count", COUNT } },
};

static const struct table losses = {
	"Losses",
	{ { "Stream", "name", TEXT },
	  { "Events", "lost_events", COUNT },
	  { "Whole packets", "lost_packets", COUNT } },
};

struct output {
	FILE *file;
	size_t max_rows;
	int64_t duration_ns;
	int64_t samples;
};

static void format_offset(GString *cell, int64_t ns)
{
	g_string_printf(cell, "%lld.%09d", (long long)(ns / NS_PER_SECOND),
			(int)(ns % NS_PER_SECOND));
	if (!(ns % 1000))
		g_string_truncate(cell, cell->len - 3);
	g_string_append_c(cell, 's');
}

/* Row 0 holds the titles. Returns the width of @cell. */
static size_t format_cell(GString *cell, const struct output *out,
			  const struct column *column, json_object *rows,
			  size_t row)
{
	json_object *value;
	int64_t number;

	g_string_truncate(cell, 0);
	if (!row)
		return append_text(cell, column->title);
	value = json_object_object_get(json_object_array_get_idx(rows, row - 1),
				       column->key);
	if (!value || (column->form == SHARE && !out->duration_ns))
		return append_text(cell, "-");
	if (column->form == TEXT)
		return append_text(cell, json_object_get_string_len(value) ?
						 json_object_get_string(value) :
						 "?");
	number = json_object_get_int64(value);
	if (column->form == NUMBER)
		append_signed(cell, number);
	else if (column->form == COUNT)
		append(cell, tm_format_count(number).text);
	else if (column->form == SIZE)
		append(cell, number ? tm_format_size(number).text : "0");
	else if (column->form == TIME)
		append(cell, number ? tm_format_time(number).text : "0");
	else if (column->form == SAMPLES)
		g_string_printf(cell, "%.1f%%",
				100.0 * (double)number / (double)out->samples);
	else if (column->form == OFFSET)
		format_offset(cell, number);
	else
		g_string_printf(cell, "%.1f%%",
				100.0 * (double)number /
					(double)out->duration_ns);
	return cell->len;
}

static struct table without_empty_columns(const struct table *all,
					  json_object *rows, size_t count)
{
	struct table table = { .title = all->title };
	size_t kept = 0;

	for (const struct column *column = all->columns; column->title;
	     column++) {
		bool wanted = !g_strv_contains(rare_columns, column->title);

		for (size_t row = 0; !wanted && row < count; row++) {
			json_object *cell = json_object_object_get(
				json_object_array_get_idx(rows, row),
				column->key);

			wanted = json_object_get_boolean(cell);
		}
		if (wanted)
			table.columns[kept++] = *column;
	}
	return table;
}

static void print_table(const struct output *out, const struct table *all,
			json_object *rows)
{
	g_autoptr(GString) cell = g_string_new(NULL);
	size_t count = json_object_array_length(rows);
	size_t shown = all == &cpus ? count : MIN(count, out->max_rows);
	struct table table = without_empty_columns(all, rows, shown);
	size_t widths[MAX_COLUMNS] = { 0 };

	if (!count)
		return;
	for (size_t row = 0; row <= shown; row++) {
		for (size_t i = 0; table.columns[i].title; i++) {
			size_t width = format_cell(cell, out, &table.columns[i],
						   rows, row);

			widths[i] = MAX(widths[i], width);
		}
	}
	fprintf(out->file, "\n%s\n", table.title);
	for (size_t row = 0; row <= shown; row++) {
		for (size_t i = 0; table.columns[i].title; i++) {
			const struct column *column = &table.columns[i];
			int gap =
				(int)(widths[i] - format_cell(cell, out, column,
							      rows, row));
			int left = column->form == TEXT ? 0 : gap;

			fprintf(out->file, "  %*s%s%*s", left, "", cell->str,
				column[1].title ? gap - left : 0, "");
		}
		fputc('\n', out->file);
	}
	if (shown < count)
		fprintf(out->file, "  and %s more (--top 0 shows all)\n",
			tm_format_count(count - shown).text);
}

static void print_heading(FILE *file, const json_object *host)
{
	struct moment_text begin = moment_format(get_int(host, "begin_ns"));
	int64_t packets = get_int(host, "lost_packets");

	tm_text_print(file, get_text(host, "name"));
	fputs(", Linux ", file);
	tm_text_print(file, get_text(host, "kernel_release"));
	if (get_int(host, "begin_ns"))
		fprintf(file, ", %s%s", begin.date, begin.zone);
	fprintf(file, "\n%s events in %s, %s lost",
		tm_format_count(get_int(host, "events")).text,
		tm_format_time(get_int(host, "duration_ns")).text,
		tm_format_count(get_int(host, "lost_events")).text);
	if (packets)
		fprintf(file, "; whole packets missing: %s",
			tm_format_count(packets).text);
	fputc('\n', file);
}

static void print_note(FILE *file, json_object *note)
{
	fputs("Note: ", file);
	tm_text_print(file, json_object_get_string(note));
	fputc('\n', file);
}

static void print_stacks(struct output *out, json_object *host)
{
	json_object *one_row = json_object_new_array();

	out->samples = get_int(host, "samples");
	if (out->samples)
		json_object_array_add(one_row, json_object_get(host));
	print_table(out, &sampled, one_row);
	print_table(out, &functions, json_object_object_get(host, "functions"));
	print_table(out, &blocking, json_object_object_get(host, "blocking"));
	json_object_put(one_row);
}

static void print_host(struct output *out, json_object *host)
{
	json_object *latency = json_object_object_get(host, "wakeups");
	json_object *notes = json_object_object_get(host, "notes");
	json_object *one_row = json_object_new_array();

	out->duration_ns = get_int(host, "duration_ns");
	if (get_int(latency, "count"))
		json_object_array_add(one_row, json_object_get(latency));
	print_heading(out->file, host);
	for (size_t i = 0; i < json_object_array_length(notes); i++)
		print_note(out->file, json_object_array_get_idx(notes, i));
	print_table(out, &losses, json_object_object_get(host, "losses"));
	print_table(out, &cpus, json_object_object_get(host, "cpus"));
	print_table(out, &tasks, json_object_object_get(host, "tasks"));
	print_table(out, &spans, json_object_object_get(host, "spans"));
	print_stacks(out, host);
	print_table(out, &syscalls, json_object_object_get(host, "syscalls"));
	print_table(out, &files, json_object_object_get(host, "files"));
	print_table(out, &peers, json_object_object_get(host, "peers"));
	print_table(out, &commands, json_object_object_get(host, "commands"));
	print_table(out, &disks, json_object_object_get(host, "disks"));
	print_table(out, &wakeups, one_row);
	print_table(out, &worst_wakeups,
		    json_object_object_get(latency, "worst"));
	print_table(out, &interrupts,
		    json_object_object_get(host, "interrupts"));
	print_table(out, &event_counts,
		    json_object_object_get(host, "event_counts"));
	json_object_put(one_row);
}

void render_tables(FILE *file, json_object *figures, size_t max_rows)
{
	json_object *hosts = json_object_object_get(figures, "hosts");
	struct output out = { .file = file, .max_rows = max_rows };

	if (!json_object_array_length(hosts))
		fputs("The trace has no events.\n", file);
	for (size_t i = 0; i < json_object_array_length(hosts); i++) {
		fputs(i ? "\n\n" : "", file);
		print_host(&out, json_object_array_get_idx(hosts, i));
	}
}
