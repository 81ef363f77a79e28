// SPDX-License-Identifier: GPL-2.0-only
/*
 * tracectl report: where the time went, as tables, JSON or a web page.
 */
#include "cli.h"
#include "draft.h"
#include "read/files.h"
#include "reading.h"
#include "report/chains.h"
#include "report/draw.h"
#include "report/figures.h"
#include "report/folded.h"
#include "report/render.h"
#include "selection.h"
#include "table/print.h"
#include "table/stored.h"
#include "text.h"

#define DEFAULT_TOP 15

static struct {
	int json;
	char *html, *top, *folded;
} given;

static const struct poptOption options[] = {
	{ "json", 0, POPT_ARG_NONE, &given.json, 0, "print all figures as JSON",
	  NULL },
	{ "html", 0, POPT_ARG_STRING, &given.html, 0,
	  "write one page with a timeline and histograms", "FILE" },
	{ "folded", 0, POPT_ARG_STRING, &given.folded, 0,
	  "print the stacks on or off the CPU, for a flame graph",
	  "cpu|off-cpu" },
	{ "top", 0, POPT_ARG_STRING, &given.top, 0,
	  "rows in each table (default 15; 0 for all)", "N" },
	SELECTION_OPTIONS,
	POPT_TABLEEND
};

struct analysis {
	struct selection *selection;
	struct drawing *drawing; /* or NULL */
	FILE *folded; /* for the stacks; or NULL */
};

static void take_span(const struct tma_span *whole, void *data)
{
	struct analysis *analysis = data;
	struct tma_span span;

	if (!selection_cut(analysis->selection, whole, &span))
		return;
	stats_add_span(&span);
	if (analysis->drawing)
		draw_span(analysis->drawing, &span);
}

static void take_task(struct tma_task *task, void *unused G_GNUC_UNUSED)
{
	stats_end_task(task);
}

static int read_all(struct analysis *analysis, struct tma_model *model,
		    struct tm_error *error)
{
	const struct tma_event *event;
	int got;

	while ((got = selection_next(analysis->selection, model, &event,
				     error)) > 0) {
		if (!selection_has(analysis->selection, event))
			continue;
		stats_add_event(event);
		if (analysis->drawing)
			draw_event(analysis->drawing, event);
	}
	tma_model_finish(model);
	return got;
}

/* After damage, tells the user, and gives the figures of what came before. */
static json_object *analyse(struct tmr_reader *reader,
			    struct analysis *analysis, int *status)
{
	g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(stats_free);
	struct tma_model *model = tma_model_new(
		reader,
		&(struct tma_observer){ take_span, take_task, analysis });
	json_object *figures;
	struct tm_error error;
	int got;

	for (unsigned int i = 0; i < tmr_reader_hosts(reader)->len; i++) {
		struct tma_host *host = tma_model_host(model, i);

		if (!selection_has_host(host->raw))
			continue;
		host->user = stats_new(host);
		g_ptr_array_add(hosts, host->user);
	}
	got = read_all(analysis, model, &error);
	for (unsigned int i = 0; i < hosts->len; i++) {
		struct host_stats *stats = hosts->pdata[i];

		stats->begin_ns = stats->host->begin_ns;
		stats->end_ns = stats->host->end_ns;
		selection_narrow(analysis->selection, &stats->begin_ns,
				 &stats->end_ns);
		stats->all_tasks = stats->host->raw->whole &&
				   selection_has_all_tasks(analysis->selection);
	}

	figures = figures_new(reader, hosts);
	for (unsigned int i = 0; given.html && i < hosts->len; i++)
		hot_put_flames(
			((struct host_stats *)hosts->pdata[i])->hot,
			json_object_array_get_idx(
				json_object_object_get(figures, "hosts"), i));
	if (analysis->folded)
		*status = folded_print(analysis->folded, hosts,
				       folded_choose(given.folded));
	tma_model_free(model);
	if (got < 0) {
		tm_error_prepend(&error, "the report ends early, because ");
		json_object_array_add(json_object_object_get(figures, "notes"),
				      json_object_new_string(error.message));
		*status = cli_fail(&error);
	} else {
		selection_explain(analysis->selection);
	}
	return figures;
}

/* A folder of several traces has no one set of tables. */
static void add_counts(json_object *figures, const char *dir)
{
	struct tm_error error = { 0 };
	json_object *tables =
		tmr_is_trace(dir) ? tables_load(dir, &error) : NULL;

	if (tables)
		json_object_object_add(figures, "tables", tables);
	else if (error.code && error.code != ENODATA)
		cli_tell("%s", error.message);
}

static void print_counts(FILE *file, json_object *figures, size_t top)
{
	json_object *tables = json_object_object_get(figures, "tables");

	if (!tables)
		return;
	fputs("\nTables, over all their time and whatever is selected\n", file);
	tables_print(file, tables, top);
}

static int report(struct tmr_reader *reader, struct selection *selection,
		  FILE *file, size_t top)
{
	struct timeline *timeline = given.html ? timeline_new() : NULL;
	struct analysis analysis = { selection,
				     timeline ? drawing_new(timeline) : NULL,
				     given.folded ? file : NULL };
	int status = EXIT_SUCCESS;
	json_object *figures = analyse(reader, &analysis, &status);

	if (!timeline)
		add_counts(figures, tmr_reader_dir(reader));
	if (timeline) {
		json_object_object_add(
			figures, "timeline",
			timeline_json(timeline, tmr_reader_begin_ns(reader)));
		chains_add(figures, reader);
		render_page(file, figures);
	} else if (given.json) {
		tm_text_print_document(file, figures);
	} else if (!given.folded) {
		render_tables(file, figures, top ? top : SIZE_MAX);
		print_counts(file, figures, top ? top : SIZE_MAX);
	}
	drawing_free(analysis.drawing);
	timeline_free(timeline);
	json_object_put(figures);
	return status;
}

int cmd_report(int argc, const char **argv)
{
	const char *dir = cli_parse(argc, argv, options, 0, 1)[0];
	const char *path = given.html ? given.html : "-";
	size_t top = given.top ? cli_count("--top", given.top, 0, INT_MAX) :
				 DEFAULT_TOP;
	int status = EXIT_FAILURE;
	struct selection *selection;
	struct tmr_reader *reader;
	struct draft draft;

	if (given.json && given.html)
		return cli_usage("give --json or --html, not both");
	if (given.folded && (given.json || given.html))
		return cli_usage(
			"--folded prints only stacks; leave out --json and --html");
	if (given.folded)
		folded_choose(given.folded);
	selection = selection_new(true, false);
	reader = reading_open(dir, selection);
	if (reader && !draft_begin_file(&draft, path)) {
		status = report(reader, selection, draft.file, top);
		if (draft_finish(&draft))
			status = EXIT_FAILURE;
		else if (given.html && strcmp(path, "-") != 0)
			cli_say("wrote %s; open it in a browser", path);
	}
	tmr_reader_close(reader);
	selection_free(selection);
	return status;
}
