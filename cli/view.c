// SPDX-License-Identifier: GPL-2.0-only
/*
 * tracectl view: prints a trace's events, or a running session's as they come.
 */
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "progress.h"
#include "reading.h"
#include "selection.h"
#include "view/live.h"
#include "view/pager.h"
#include "view/printer.h"

#define WRITE_SIZE (32 << 10)

static struct {
	int json, follow, wall, no_pager;
	char *color;
} given;

static const struct poptOption options[] = {
	{ "json", 0, POPT_ARG_NONE, &given.json, 0, "one JSON object a line",
	  NULL },
	{ "follow", 'f', POPT_ARG_NONE, &given.follow, 0,
	  "show a running session's events as they happen", NULL },
	{ "wall", 0, POPT_ARG_NONE, &given.wall, 0,
	  "show dates and times, not seconds since the start", NULL },
	{ "color", 0, POPT_ARG_STRING, &given.color, 0,
	  "auto (on a terminal), always or never", "WHEN" },
	{ "no-pager", 0, POPT_ARG_NONE, &given.no_pager, 0,
	  "write straight to the terminal", NULL },
	SELECTION_OPTIONS,
	POPT_TABLEEND
};

struct view {
	struct tmr_reader *reader;
	struct tma_model *model;
	struct selection *selection;
	struct printer printer;
	bool lacks_tasks; /* has shown an event of an unknown task */
	bool lacks_past; /* and a seek may be why, or why a call has no entry */
	bool has_switches;
};

static bool wants_color(void)
{
	const char *no_color = getenv("NO_COLOR");

	if (!given.color || !strcmp(given.color, "auto"))
		return isatty(STDOUT_FILENO) && !(no_color && no_color[0]) &&
		       g_strcmp0(getenv("TERM"), "dumb");
	if (strcmp(given.color, "always") != 0 &&
	    strcmp(given.color, "never") != 0)
		exit(cli_usage("--color takes auto, always or never, not '%s'",
			       given.color));
	return !strcmp(given.color, "always");
}

static size_t host_column_width(const GPtrArray *hosts)
{
	size_t width = 0;

	for (unsigned int i = 0; hosts->len > 1 && i < hosts->len; i++)
		width = MAX(width,
			    strlen(((struct tmr_host *)hosts->pdata[i])->name));
	return width;
}

static void show_event(struct view *view, const struct tma_event *event)
{
	struct printer *printer = &view->printer;

	view->has_switches |= event->raw->type->kind == TMR_EVENT_SWITCH;
	if (!selection_has(view->selection, event))
		return;
	view->lacks_tasks |= !event->task && tmr_event_is_activity(event->raw);
	view->lacks_past |=
		event->raw->host->skipped_ns &&
		(view->lacks_tasks || (event->call && !event->call->has_begin));
	if (given.json)
		print_json(printer, event);
	else
		print_line(printer, event);
	if (printer->out->len < WRITE_SIZE || printer->open)
		return;
	progress_yield();
	printer_write(printer);
}

/* Shows all that the reader has. */
static int show_events(void *data, struct tm_error *error)
{
	struct view *view = data;
	const struct tma_event *event;
	int got = 0;

	view->printer.origin_ns = tmr_reader_begin_ns(view->reader);
	view->printer.host_width =
		host_column_width(tmr_reader_hosts(view->reader));
	while (!ferror_unlocked(stdout) &&
	       (got = selection_next(view->selection, view->model, &event,
				     error)) > 0)
		show_event(view, event);
	print_line_end(&view->printer);
	printer_write(&view->printer);
	if (got >= 0 && (fflush(stdout) || ferror(stdout)))
		return tm_fail_errno(error, "cannot write the output");
	return MIN(got, 0);
}

static int view_trace(struct view *view, const char *dir)
{
	struct tm_error error;
	int failed;

	view->reader = reading_open(dir, view->selection);
	if (!view->reader)
		return EXIT_FAILURE;
	view->model = tma_model_new(view->reader, NULL);
	if (!given.no_pager && !pager_start() && !given.color)
		view->printer.color = false;
	failed = show_events(view, &error);
	pager_finish();
	if (!failed)
		selection_explain(view->selection);
	tma_model_free(view->model);
	tmr_reader_close(view->reader);
	if (!failed && view->lacks_tasks && !view->has_switches &&
	    isatty(STDERR_FILENO))
		cli_tell(
			"to see which task caused each event, record with --context tid,comm or add the event sched_switch");
	if (!failed && view->lacks_past && isatty(STDERR_FILENO))
		cli_tell(
			"reading began shortly before that time; --from-start may tell more of its tasks and calls");
	/* The user may leave the pager before the end. */
	return !failed || error.code == EPIPE ? EXIT_SUCCESS : cli_fail(&error);
}

static int view_live(struct view *view, const char *given_dir)
{
	g_autofree char *dir = reading_choose(given_dir, true);
	struct tmr_watcher *watcher;
	struct tm_error error;
	int failed;

	if (!dir)
		return EXIT_FAILURE;
	if (!g_file_test(dir, G_FILE_TEST_IS_DIR))
		return cli_error(
			"%s is not a folder; name the output of a session",
			dir);
	watcher = tmr_watcher_new(dir);
	view->reader = tmr_watcher_reader(watcher);
	view->model = tma_model_new(view->reader, NULL);
	failed = live_run(watcher, dir, show_events, view, &error);
	tma_model_free(view->model);
	tmr_watcher_free(watcher);
	return failed ? cli_fail(&error) : EXIT_SUCCESS;
}

int cmd_view(int argc, const char **argv)
{
	const char *dir = cli_parse(argc, argv, options, 0, 1)[0];
	struct view view = {
		.selection = selection_new(given.json, given.follow),
		.printer = {
			.color = wants_color(),
			.wall = given.wall || given.follow,
			.out = g_string_new(NULL),
			.open_context = g_string_new(NULL),
			.context = g_string_new(NULL),
			.second = -1,
		},
	};
	int status =
		given.follow ? view_live(&view, dir) : view_trace(&view, dir);

	selection_free(view.selection);
	g_string_free(view.printer.out, TRUE);
	g_string_free(view.printer.open_context, TRUE);
	g_string_free(view.printer.context, TRUE);
	return status;
}
