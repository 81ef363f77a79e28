// SPDX-License-Identifier: GPL-2.0-only
/* tracectl profile: has the kernel count and time the calls of functions. */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli.h"
#include "counter.h"
#include "machine.h"
#include "modules.h"
#include "profile/profile.h"
#include "units.h"
#include "workload.h"

#define MODULE "tracemark-probe-function"
#define MAX_NAMES_SHOWN 8

static struct {
	const char **functions;
	const char *counter;
	const char *duration;
	const char *output;
	int all_tasks;
	int graph;
	int folded;
	int json;
} given;

static const struct poptOption options[] = {
	{ "functions", 'f', POPT_ARG_ARGV, (void *)&given.functions, CLI_LIST,
	  "names or globs, separated by commas; !GLOB excludes", "FUNCTIONS" },
	{ "counter", 0, POPT_ARG_STRING, (void *)&given.counter, 0,
	  "also count cycles, instructions, cache-misses, page-faults, ...",
	  "NAME" },
	{ "all-tasks", 0, POPT_ARG_NONE, &given.all_tasks, 0,
	  "count the calls of all tasks, not only the command's", NULL },
	{ "duration", 0, POPT_ARG_STRING, (void *)&given.duration, CLI_TIME,
	  "stop after this long, and end the command", "TIME" },
	{ "graph", 0, POPT_ARG_NONE, &given.graph, 0,
	  "show callers and callees too", NULL },
	{ "folded", 0, POPT_ARG_NONE, &given.folded, 0,
	  "print folded stacks, for flame graphs", NULL },
	{ "json", 0, POPT_ARG_NONE, &given.json, 0, "print JSON", NULL },
	{ "output", 'o', POPT_ARG_STRING, (void *)&given.output, 0,
	  "write the profile to this file", "FILE" },
	POPT_TABLEEND
};

struct run {
	struct workload workload;
	char **globs;
	struct tm_functions functions;
	struct tm_profile_start start;
	struct tm_profile_node nodes[TM_PROFILE_NODES];
	struct profile profile;
	int device;
	FILE *output;
};

/* "function:vfs_read", as for enable, works too. */
static char **split_globs(const char **lists)
{
	GPtrArray *globs = g_ptr_array_new();

	for (; lists && *lists; lists++) {
		g_auto(GStrv) words = g_strsplit_set(*lists, ", \t\n", -1);

		for (char **word = words; *word; word++) {
			bool excludes = **word == '!';
			const char *glob = *word + excludes;

			if (g_str_has_prefix(glob, "function:"))
				glob = strchr(glob, ':') + 1;
			if (**word)
				g_ptr_array_add(globs,
						g_strconcat(excludes ? "!" : "",
							    glob, NULL));
		}
	}
	g_ptr_array_add(globs, NULL);
	return (char **)g_ptr_array_free(globs, FALSE);
}

static int load_module(struct tm_error *error)
{
	if (tm_launch_module(error))
		return -error->code;
	if (tm_module_load(MODULE, error))
		return tm_error_advise(
			error,
			"it is built only for kernels with kprobes and ftrace");
	if (access(TM_PROFILE_DEVICE, F_OK))
		return tm_fail(
			error, ENOPKG,
			MODULE
			" gives no " TM_PROFILE_DEVICE
			"; mount devtmpfs on /dev, or see in the build's log if it compiled for this kernel");
	return 0;
}

static int open_device(struct run *run, struct tm_error *error)
{
	if (geteuid())
		return tm_fail(error, EPERM,
			       "profiling needs root; run it with sudo");
	if (access(TM_PROFILE_DEVICE, F_OK) && load_module(error))
		return -error->code;
	run->device = open(TM_PROFILE_DEVICE, O_RDONLY | O_CLOEXEC);
	if (run->device < 0)
		return tm_fail_errno(error, "cannot open " TM_PROFILE_DEVICE);
	return 0;
}

static int fail_untraceable(const char *glob, struct tm_error *error)
{
	return tm_fail(
		error, ENOENT,
		"'%s' cannot be traced, as the kernel hides it from tracing or it is the tracer's own; try its caller",
		glob);
}

static int explain_start(const struct run *run, struct tm_error *error)
{
	switch (errno) {
	case ENOENT:
		return fail_untraceable(run->functions.items[0]->name, error);
	case EBUSY:
		return tm_fail(error, EBUSY,
			       "another profile is running; wait for its end");
	case EPERM:
		return tm_fail(error, EPERM, TM_LOCKDOWN_MESSAGE);
	case EOPNOTSUPP:
		return tm_fail(
			error, EOPNOTSUPP,
			"this machine cannot count %s; page-faults and context-switches work everywhere",
			given.counter);
	case EPROTO:
		return tm_fail(
			error, EPROTO,
			"the loaded " MODULE
			" is of another version; unload it and try again");
	default:
		return tm_fail_errno(error, "cannot start the profile");
	}
}

/* A glob may match some functions that cannot be traced, but not only those. */
static int check_hooked(struct run *run, struct tm_error *error)
{
	const struct tm_functions *functions = &run->functions;

	for (char **glob = run->globs; *glob; glob++) {
		const char *only[] = { *glob, NULL };
		size_t matched = 0, hooked = 0;

		for (size_t i = 0; i < functions->count; i++) {
			if (!tm_functions_select(only,
						 functions->items[i]->name))
				continue;
			matched++;
			hooked += run->start.hooked[i];
		}
		if (matched && !hooked)
			return fail_untraceable(*glob, error);
	}
	for (size_t i = 0; i < functions->count; i++)
		if (!run->start.hooked[i])
			g_ptr_array_add(run->profile.untraceable,
					(void *)functions->items[i]->name);
	return 0;
}

static int start(struct run *run, struct tm_error *error)
{
	struct tm_profile_start *request = &run->start;

	if (given.counter &&
	    tm_counter_find(given.counter, &request->counter, error))
		return -error->code;
	if (open_device(run, error) ||
	    tm_functions_find(TM_KALLSYMS, (const char *const *)run->globs,
			      &run->functions, error))
		return -error->code;

	request->abi = TM_ABI_VERSION;
	request->functions = (uintptr_t)run->functions.list;
	request->size = run->functions.size;
	if (given.counter)
		request->flags |= TM_PROFILE_COUNTER;
	if (!given.all_tasks)
		request->pid = run->workload.pid;
	if (ioctl(run->device, TM_IOC_PROFILE_START, request))
		return explain_start(run, error);
	if (check_hooked(run, error))
		return -error->code;

	/* An earlier profile in that file stays until there is a new one. */
	run->output = given.output ? fopen(given.output, "ae") : stdout;
	if (!run->output)
		return tm_fail_errno(error, "cannot write %s", given.output);
	return 0;
}

/* The command's own output is kept out of what a program is to read. */
static int prepare(struct workload *workload, const char **command)
{
	uint64_t duration = cli_time("--duration", given.duration);
	int saved = -1, status;

	if ((given.json || given.folded) && !given.output)
		saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (saved >= 0)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	status = workload_prepare(workload, command, duration);
	if (saved >= 0) {
		dup2(saved, STDOUT_FILENO);
		close(saved);
	}
	return status;
}

static int measure(struct run *run, struct tm_error *error)
{
	if (!run->workload.pid && !run->workload.duration_ns)
		cli_tell("profiling all tasks; press Ctrl-C to end");
	workload_release(&run->workload);
	while (workload_runs(&run->workload, UINT_MAX))
		;
	if (ioctl(run->device, TM_IOC_PROFILE_STOP, &run->profile.summary))
		return tm_fail_errno(error, "cannot stop the profile");
	return 0;
}

static void tell_gaps(const struct profile *profile)
{
	const struct tm_profile_summary *summary = &profile->summary;
	const GPtrArray *untraceable = profile->untraceable;
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < MIN(untraceable->len, MAX_NAMES_SHOWN); i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       (const char *)untraceable->pdata[i]);
	if (untraceable->len > MAX_NAMES_SHOWN)
		g_string_append_printf(names, " and %u more (see --json)",
				       untraceable->len - MAX_NAMES_SHOWN);
	if (untraceable->len)
		cli_tell("left out, as they cannot be traced: %s", names->str);
	if (!profile->calls)
		cli_tell("none of the functions was called%s",
			 given.all_tasks ?
				 "" :
				 "; --all-tasks counts other tasks too");
	if (summary->missed_calls)
		cli_tell(
			"%s calls were missed, and their time is in their callers'; choose fewer functions",
			tm_format_count(summary->missed_calls).text);
	if (summary->missed_tasks)
		cli_tell(
			"%s of the command's tasks could not be followed; use --all-tasks",
			tm_format_count(summary->missed_tasks).text);
	if (summary->pathless_calls)
		cli_tell(
			"there were too many call paths, so %s calls are missing from their callers' totals; choose fewer functions",
			tm_format_count(summary->pathless_calls).text);
}

static int show(struct run *run, struct tm_error *error)
{
	ssize_t size = read(run->device, run->nodes, sizeof(run->nodes));
	struct profile *profile = &run->profile;
	FILE *file = run->output;

	if (size < 0)
		return tm_fail_errno(error, "cannot read the profile");
	profile->counter = given.counter;
	profile_build(profile, &run->functions, run->nodes,
		      size / sizeof(run->nodes[0]));
	if (given.output && ftruncate(fileno(file), 0) && errno != EINVAL)
		return tm_fail_errno(error, "cannot write %s", given.output);

	if (given.json)
		profile_print_json(profile, file);
	else if (given.folded)
		profile_print_folded(profile, file);
	else
		profile_print_flat(profile, file);
	if (given.graph)
		profile_print_graph(profile, file);
	if (given.output ? fclose(file) : fflush(file) && errno != EPIPE)
		return tm_fail_errno(error, "cannot write %s",
				     given.output ?: "the profile");
	tell_gaps(profile);
	profile_free(profile);
	return 0;
}

int cmd_profile(int argc, const char **argv)
{
	static struct run run;
	struct tm_error error;
	const char **command = cli_parse(argc, argv, options, 0, CLI_COMMAND);
	int status;

	run.globs = split_globs(given.functions);
	run.profile.untraceable = g_ptr_array_new();
	if (!run.globs[0])
		return cli_usage(
			"name the functions to profile, as in -f 'vfs_*'");
	if (given.graph + given.folded + given.json > 1)
		return cli_usage("choose one of --graph, --folded and --json");
	given.all_tasks |= !command[0];

	status = prepare(&run.workload, command);
	if (status)
		return status;
	if (start(&run, &error)) {
		workload_cancel(&run.workload);
		return cli_fail(&error);
	}
	if (measure(&run, &error) || show(&run, &error))
		status = cli_fail(&error);
	return workload_finish(&run.workload) ?: status;
}
