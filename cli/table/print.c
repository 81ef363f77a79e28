// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lays a table out: the figures, the keys, and under each row its stack and its
 * histogram. The JSON may come from a file, so nothing in it is taken on trust.
 */
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "object.h"
#include "table/print.h"
#include "text.h"
#include "units.h"

#define BAR "########################################"
#define MAX_ERRNO 4095
#define MAX_CELLS 16

struct layout {
	json_object *table;
	GPtrArray *lines; /* of cells: the headings, and then each row */
	size_t widths[MAX_CELLS];
	guint nr_figures; /* the cells that come first, and line up right */
};

static bool is_of_type(json_object *column, const char *type)
{
	return !strcmp(tm_object_text(column, "type"), type);
}

static bool is_negative(json_object *number)
{
	return json_object_get_int64(number) < 0;
}

static char *safe(const char *text)
{
	size_t size = TM_TEXT_ROOM(strlen(text));

	return tm_text_escape(g_malloc(size), size, text);
}

static char *amount(json_object *column, uint64_t size, bool negative)
{
	return g_strconcat(negative ? "-" : "",
			   is_of_type(column, "duration") ?
				   tm_format_time(size).text :
				   tm_format_count(size).text,
			   NULL);
}

static char *share_of_sum(json_object *column, json_object *sum, uint64_t parts)
{
	uint64_t size = is_negative(sum) ?
				-(uint64_t)json_object_get_int64(sum) :
				json_object_get_uint64(sum);

	return amount(column, size / MAX(parts, 1), is_negative(sum));
}

static char *key_cell(json_object *column, json_object *value)
{
	int64_t number = json_object_get_int64(value);
	uint64_t bits =
		number < 0 ? (uint64_t)number : json_object_get_uint64(value);
	const char *text = json_object_get_string(value) ?: "";
	const char *path = tm_object_text(tm_object_get(column, "paths"), text);

	if (*path || !json_object_is_type(value, json_type_int))
		return safe(*path ? path : text);
	if (is_of_type(column, "hex"))
		return g_strdup_printf("0x%" PRIx64, bits);
	if (is_of_type(column, "octal"))
		return g_strdup_printf("%#" PRIo64, bits);
	if (is_of_type(column, "duration"))
		return amount(column, bits, false);
	if (!strcmp(tm_object_text(column, "name"), "ret") && number < 0 &&
	    number >= -MAX_ERRNO && strerrorname_np((int)-number))
		return g_strconcat("-", strerrorname_np((int)-number), NULL);
	return g_strdup(text);
}

static json_object *key_of(json_object *row, json_object *column)
{
	return tm_object_get(tm_object_get(row, "key"),
			     tm_object_text(column, "name"));
}

static GPtrArray *add_line(struct layout *layout)
{
	GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(layout->lines, cells);
	return cells;
}

static void add_cell(struct layout *layout, GPtrArray *cells, char *text)
{
	if (cells->len == MAX_CELLS) {
		g_free(text);
		return;
	}
	layout->widths[cells->len] = MAX(layout->widths[cells->len],
					 (size_t)g_utf8_strlen(text, -1));
	g_ptr_array_add(cells, text);
}

static void add_headings(struct layout *layout)
{
	json_object *sum = tm_object_get(layout->table, "sum_of");
	json_object *by = tm_object_get(layout->table, "by");
	bool rates = tm_object_get(layout->table, "recent_ns");
	g_autofree char *summed = safe(tm_object_text(sum, "name"));
	GPtrArray *cells = add_line(layout);

	if (rates)
		add_cell(layout, cells, g_strdup("count/s"));
	if (rates && sum)
		add_cell(layout, cells, g_strconcat(summed, "/s", NULL));
	add_cell(layout, cells, g_strdup("count"));
	if (sum) {
		add_cell(layout, cells, g_strconcat("sum of ", summed, NULL));
		add_cell(layout, cells, g_strdup("mean"));
	}
	layout->nr_figures = cells->len;
	for (size_t i = 0; i < tm_list_length(by); i++)
		if (!is_of_type(tm_list_item(by, i), "stack"))
			add_cell(layout, cells,
				 safe(tm_object_text(tm_list_item(by, i),
						     "name")));
}

static char *rate_cell(json_object *column, json_object *recent, uint64_t ns)
{
	double rate = json_object_get_double(recent) * 1e9 / (double)ns;

	return amount(column, (uint64_t)MIN(ABS(rate) + 0.5, 1e19), rate < 0);
}

static void add_row(struct layout *layout, json_object *row)
{
	json_object *sum = tm_object_get(layout->table, "sum_of");
	json_object *by = tm_object_get(layout->table, "by");
	uint64_t ns = tm_object_number(layout->table, "recent_ns");
	uint64_t count = tm_object_number(row, "count");
	GPtrArray *cells = add_line(layout);

	if (ns)
		add_cell(layout, cells,
			 rate_cell(NULL, tm_object_get(row, "recent_count"),
				   ns));
	if (ns && sum)
		add_cell(layout, cells,
			 rate_cell(sum, tm_object_get(row, "recent_sum"), ns));
	add_cell(layout, cells, amount(NULL, count, false));
	if (sum) {
		add_cell(layout, cells,
			 share_of_sum(sum, tm_object_get(row, "sum"), 1));
		add_cell(layout, cells,
			 share_of_sum(sum, tm_object_get(row, "sum"), count));
	}
	for (size_t i = 0; i < tm_list_length(by); i++) {
		json_object *column = tm_list_item(by, i);

		if (!is_of_type(column, "stack"))
			add_cell(layout, cells,
				 key_cell(column, key_of(row, column)));
	}
}

static void print_cells(FILE *file, const struct layout *layout, guint line)
{
	const GPtrArray *cells = layout->lines->pdata[line];

	for (guint i = 0; i < cells->len; i++) {
		const char *text = cells->pdata[i];
		int gap = (int)(layout->widths[i] - g_utf8_strlen(text, -1));

		if (i < layout->nr_figures)
			fprintf(file, "  %*s%s", gap, "", text);
		else
			fprintf(file, "  %s%*s", text,
				i + 1 < cells->len ? gap : 0, "");
	}
	fputc('\n', file);
}

static void print_stacks(FILE *file, json_object *by, json_object *row)
{
	for (size_t i = 0; i < tm_list_length(by); i++) {
		json_object *frames = key_of(row, tm_list_item(by, i));

		for (size_t j = 0; j < tm_list_length(frames); j++) {
			fputs("      ", file);
			tm_text_print(file, tm_list_text(frames, j));
			fputc('\n', file);
		}
	}
}

static void print_histogram(FILE *file, json_object *column,
			    json_object *buckets)
{
	uint64_t most = 1;

	for (size_t i = 0; i < tm_list_length(buckets); i++)
		most = MAX(most,
			   tm_object_number(tm_list_item(buckets, i), "count"));
	for (size_t i = 0; i < tm_list_length(buckets); i++) {
		json_object *bucket = tm_list_item(buckets, i);
		uint64_t from = tm_object_number(bucket, "from");
		uint64_t count = tm_object_number(bucket, "count");
		bool timed = is_of_type(column, "duration");
		g_autofree char *low = amount(column, from, false);
		g_autofree char *high = amount(
			column, 2 * from - (!timed || from >> 63), false);

		if (!tm_object_get(bucket, "from"))
			fprintf(file, "    %26s", "below 0");
		else if (from < 2)
			fprintf(file, "    %26s", low);
		else
			fprintf(file, "    %11s to %11s", low, high);
		fprintf(file, " %12s %.*s\n", tm_format_count(count).text,
			1 + (int)((double)count / (double)most *
				  (sizeof(BAR) - 2)),
			BAR);
	}
}

static void print_shortfalls(FILE *file, json_object *table)
{
	static const char *const counts[][2] = {
		{ "dropped",
		  "hits dropped: the table had no room for them; raise --rows, or narrow it with --filter" },
		{ "unpaired",
		  "beginnings forgotten: too many were open at once; narrow it with --filter" },
		{ "missed", "hits missed by their probes" },
		{ "omitted_rows", "smaller rows left out" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		uint64_t count = tm_object_number(table, counts[i][0]);

		if (count)
			fprintf(file, "%s %s\n", tm_format_count(count).text,
				counts[i][1]);
	}
	if (tm_object_get(table, "incomplete"))
		fputs("the memory image lacks a part of this table, so the totals may be too low\n",
		      file);
}

static void free_cells(void *cells)
{
	g_ptr_array_unref(cells);
}

void table_print(FILE *file, json_object *table, const char *heading,
		 size_t most_rows)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(free_cells);
	json_object *histogram = tm_object_get(table, "histogram_of");
	json_object *rows = tm_object_get(table, "rows");
	size_t shown = MIN(tm_list_length(rows), most_rows);
	struct layout layout = { .table = table, .lines = lines };

	tm_text_print(file, heading);
	if (histogram) {
		fputs("; histogram of ", file);
		tm_text_print(file, tm_object_text(histogram, "name"));
	}
	fputc('\n', file);
	print_shortfalls(file, table);
	if (!tm_list_length(rows)) {
		fputs("  no hits\n", file);
		return;
	}
	add_headings(&layout);
	for (size_t i = 0; i < shown; i++)
		add_row(&layout, tm_list_item(rows, i));

	print_cells(file, &layout, 0);
	for (guint i = 1; i < lines->len; i++) {
		json_object *row = tm_list_item(rows, i - 1);

		print_cells(file, &layout, i);
		print_stacks(file, tm_object_get(table, "by"), row);
		print_histogram(file, histogram,
				tm_object_get(row, "histogram"));
	}
	if (shown < tm_list_length(rows))
		fprintf(file, "  and %s more\n",
			tm_format_count(tm_list_length(rows) - shown).text);
}

void tables_print(FILE *file, json_object *tables, size_t most_rows)
{
	for (size_t i = 0; i < tm_list_length(tables); i++) {
		json_object *table = tm_list_item(tables, i);
		uint64_t created = tm_object_number(table, "created_ns");
		g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(
			(gint64)(created / 1000000000));
		g_autofree char *since = g_date_time_format(time, "%F %T");
		g_autofree char *heading = g_strdup_printf(
			"%s: %s, since %s", tm_object_text(table, "name"),
			tm_object_text(table, "title"), since);

		fputs(i ? "\n" : "", file);
		table_print(file, table, heading, most_rows);
	}
}
