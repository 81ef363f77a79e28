// SPDX-License-Identifier: GPL-2.0-only
/*
 * tracectl record: one trace, from create to destroy. The session is tied to
 * our connection, so the daemon finishes it even if we are killed.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "pattern.h"
#include "session_options.h"
#include "units.h"
#include "workload.h"

#define PROGRESS_MS 500
#define CLEAR_LINE "\r\033[K"

struct recording {
	struct workload workload;
	char *name;
	bool flight;
	bool shows_progress;
};

/* A job in the background must not write over what the user is typing. */
static bool has_terminal(void)
{
	const char *type = getenv("TERM");

	return tcgetpgrp(STDERR_FILENO) == getpgrp() &&
	       !(type && !strcmp(type, "dumb"));
}

/* The cursor goes back, so that the command's own output replaces the line. */
static void show_progress(const struct recording *recording)
{
	struct json_object *channels =
		tm_object_get(tm_reply_session(cli_ctl()), "channels");
	uint64_t bytes = 0;

	for (size_t i = 0; i < tm_list_length(channels); i++)
		bytes += tm_object_number(tm_list_item(channels, i), "bytes");
	fprintf(stderr, CLEAR_LINE "%s: %s, %s events lost\r",
		tm_format_time(workload_elapsed_ns(&recording->workload)).text,
		tm_format_size(bytes).text,
		tm_format_count(cli_reply_number("lost_events")).text);
}

static void watch(struct recording *recording)
{
	bool shown = false;

	while (workload_runs(&recording->workload, PROGRESS_MS)) {
		if (!recording->shows_progress || !has_terminal() ||
		    tracectl_session_query(cli_ctl(), recording->name))
			continue;
		show_progress(recording);
		shown = true;
	}
	if (shown)
		fputs(CLEAR_LINE, stderr);
}

/* A flight recorder writes nothing unless it is asked to. */
static int save_flight(const char *name)
{
	if (tracectl_session_stop(cli_ctl(), name) ||
	    tracectl_session_snapshot(cli_ctl(), name, NULL, 0))
		return cli_ctl_fail();
	cli_tell("the last events are in %s", tracectl_reply_path(cli_ctl()));
	return EXIT_SUCCESS;
}

static int conclude(const struct recording *recording)
{
	int status = recording->flight ? save_flight(recording->name) : 0;

	if (tracectl_session_destroy(cli_ctl(), recording->name))
		return cli_ctl_fail();
	return cli_report_outcome(cli_tell, "recorded") | status;
}

/* Readers learn from the context switches which task caused an event. */
static bool records_switches(const struct tracectl_session_options *options)
{
	struct tm_patterns patterns = { 0 };
	bool selected;

	if (!options->events)
		return true;
	tm_patterns_parse(&patterns, options->events, false, NULL);
	selected = tm_patterns_select(&patterns, "sched:sched_switch",
				      TM_SOURCE_WRITTEN);
	tm_patterns_free(&patterns);
	return selected && !options->filter;
}

static int begin(struct recording *recording,
		 struct tracectl_session_options options, bool all_tasks)
{
	pid_t pids[CLI_MAX_PIDS + 1];

	memcpy(pids, options.pids, options.nr_pids * sizeof(*pids));
	options.pids = pids;
	if (recording->workload.pid && !all_tasks)
		pids[options.nr_pids++] = recording->workload.pid;
	/* Without pids it would cost the events their fast path. */
	if (options.nr_pids && !options.contexts && !records_switches(&options))
		options.contexts = "tid,comm";
	if (!options.output && !options.url && !access(".", W_OK))
		options.output_parent = ".";
	options.flags |= TRACECTL_SESSION_TIED | TRACECTL_SESSION_START;

	if (tracectl_session_create(cli_ctl(), &options))
		return cli_ctl_fail();
	recording->flight = !strcmp(cli_reply_text("mode"), "flight");
	recording->name = strdup(cli_reply_text("name"));
	return recording->name ? 0 : cli_error("out of memory");
}

static int record(struct recording *recording)
{
	struct workload *workload = &recording->workload;
	int status, own_status;

	if (!workload->pid)
		cli_tell("recording to %s; Ctrl-C finishes",
			 cli_reply_text("output"));
	workload_release(workload);
	watch(recording);
	own_status = conclude(recording);
	status = workload_finish(workload);
	free(recording->name);
	return status ? status : own_status;
}

/* As in "-e sched irq -- make", where the command would begin at irq */
static void note_stray_words(const char **command)
{
	for (size_t i = 0; command[0] && command[i + 1]; i++) {
		if (strcmp(command[i + 1], "--") != 0)
			continue;
		cli_tell(
			"if the command is what follows --, put commas between the words of a list");
		return;
	}
}

int cmd_record(int argc, const char **argv)
{
	static const char *name, *duration;
	static int all_tasks, quiet;
	static const struct poptOption table[] = {
		{ "all-tasks", 'a', POPT_ARG_NONE, &all_tasks, 0,
		  "the whole machine, not only the command", NULL },
		{ "duration", 'd', POPT_ARG_STRING, &duration, 0,
		  "finish after this time, such as 10s", "TIME" },
		{ "name", 0, POPT_ARG_STRING, &name, 0, "the session's name",
		  "NAME" },
		{ "no-progress", 0, POPT_ARG_NONE, &quiet, 0,
		  "leave the terminal to the command", NULL },
		{ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = cli_session_table },
		POPT_TABLEEND
	};
	const char **command = cli_parse(argc, argv, table, 0, CLI_COMMAND);
	struct tracectl_session_options options = cli_session_options(name);
	struct recording recording = { .shows_progress = !quiet };
	int status;

	if (all_tasks && options.nr_pids)
		return cli_usage("give either --all-tasks or --pid");
	status =
		workload_prepare(&recording.workload, command,
				 cli_nonzero(cli_time, "--duration", duration));
	if (status) {
		note_stray_words(command);
		return status;
	}
	status = begin(&recording, options, all_tasks);
	if (!status)
		return record(&recording);
	workload_cancel(&recording.workload);
	return status;
}
