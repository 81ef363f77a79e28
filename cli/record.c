// SPDX-License-Identifier: GPL-2.0-only
/*
 * tracectl record: one trace, from create to destroy. The session is tied to
 * our connection, so the daemon finishes it even if we are killed.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "pattern.h"
#include "progress.h"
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
		if (!recording->shows_progress || !progress_has_terminal() ||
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

static bool names_calls(const struct tm_pattern *pattern)
{
	for (unsigned int i = 0; i < pattern->nr_globs; i++)
		if (g_str_has_prefix(pattern->globs[i], "syscalls:"))
			return !(pattern->flags & TM_RULE_EXCLUDE);
	return false;
}

/*
 * Readers learn from the context switches which task caused an event. Without
 * them, the contexts are worth their room where tasks are followed, and where
 * system calls or a program's events must be paired.
 */
static bool needs_task_contexts(const struct tm_settings *settings,
				bool follows)
{
	struct tm_patterns patterns = { 0 };
	bool switches = !settings->events->len, calls = switches;

	for (guint i = 0; i < settings->events->len; i++)
		tm_patterns_parse(&patterns, settings->events->pdata[i], false,
				  NULL);
	switches |= tm_patterns_select(&patterns, "sched:sched_switch",
				       TM_SOURCE_WRITTEN);
	calls |= tm_patterns_select(&patterns, "syscalls:sys_enter_read",
				    TM_SOURCE_WRITTEN);
	for (size_t i = 0; i < patterns.count; i++)
		calls |= names_calls(&patterns.items[i]) ||
			 patterns.items[i].kind == TM_PATTERN_PROGRAM;
	tm_patterns_free(&patterns);
	return (!switches || settings->filter) && (follows || calls);
}

/* Takes over the request, which has the settings. */
static int begin(struct recording *recording, struct json_object *request,
		 const struct tm_settings *settings, bool all_tasks)
{
	bool by_cgroup = settings->cgroups->len;

	if (recording->workload.pid && !all_tasks && !by_cgroup)
		tm_object_append(request, "pids",
				 json_object_new_int(recording->workload.pid));
	if (needs_task_contexts(settings,
				by_cgroup || tm_object_get(request, "pids")))
		tm_object_append_words(request, "contexts", "tid,comm");
	if (!settings->output && !settings->url && !access(".", W_OK))
		tm_object_set_path(request, "output_parent", ".", NULL);
	tm_object_set_flag(request, "tied", true);
	tm_object_set_flag(request, "start", true);

	if (tm_call(cli_ctl(), request))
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
static void tell_stray_words(const char **command)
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
	const struct poptOption table[] = {
		{ "all-tasks", 'a', POPT_ARG_NONE, &all_tasks, 0,
		  "the whole machine, not only the command", NULL },
		{ "duration", 'd', POPT_ARG_STRING, &duration, CLI_TIME,
		  "finish after this time, such as 10s", "TIME" },
		{ "name", 0, POPT_ARG_STRING, &name, 0, "the session's name",
		  "NAME" },
		{ "no-progress", 0, POPT_ARG_NONE, &quiet, 0,
		  "leave the terminal to the command", NULL },
		cli_settings_options(TM_IN_SESSION, NULL),
		POPT_TABLEEND
	};
	const char **command = cli_parse(argc, argv, table, 0, CLI_COMMAND);
	struct json_object *request = tm_request("create", NULL);
	g_autoptr(auto_settings) settings =
		cli_settings(request, TM_IN_SESSION, name);
	struct recording recording = { .shows_progress = !quiet };
	int status;

	if (all_tasks && settings->pids->len)
		return cli_usage("give either --all-tasks or --pid");
	if (all_tasks && settings->cgroups->len)
		return cli_usage("give either --all-tasks or --cgroup");
	status =
		workload_prepare(&recording.workload, command,
				 cli_nonzero(cli_time, "--duration", duration));
	if (status) {
		tell_stray_words(command);
		return status;
	}
	status = begin(&recording, request, settings, all_tasks);
	if (!status)
		return record(&recording);
	workload_cancel(&recording.workload);
	return status;
}
