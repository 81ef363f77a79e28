// SPDX-License-Identifier: GPL-2.0-only
/* tracectl: finds the verb and runs it. */
#include <stdio.h>
#include <string.h>

#include "habits.h"
#include "session_options.h"
#include "suggest.h"

/* In the order of --help. An entry without a function is a heading. */
static const struct cli_verb verbs[] = {
	{ .name = "Recording" },
	{ "record", cmd_record, "[OPTIONS] [-- COMMAND...]",
	  "Trace a command, or the whole machine until Ctrl-C",
	  "tracectl record -- make -j8\n"
	  "tracectl record -e sched,block --duration 10s -o io\n"
	  "tracectl record -e syscalls:openat --filter 'comm ~ \"ssh*\"'\n" },
	{ "top", cmd_top, "EVENTS... [OPTIONS] [-- COMMAND...]",
	  "Count, sum and histogram events as they happen",
	  "tracectl top syscalls --by comm,event\n"
	  "tracectl top syscalls:read --by comm --hist ret --filter 'ret > 0'\n"
	  "tracectl top syscalls --sum duration -- make\n"
	  "tracectl top --latency wakeup --duration 10s\n" },
	{ "mark", cmd_mark, "TEXT...", "Write a line of text into the trace",
	  "tracectl mark 'cache is warm'\n" },
	{ "profile", cmd_profile, "-f FUNCTIONS [OPTIONS] [-- COMMAND...]",
	  "Count and time every call of kernel functions",
	  "tracectl profile -f 'vfs_*,ext4_file_*' -- cp -r /etc /tmp\n"
	  "tracectl profile -f 'tcp_*' --duration 10s --folded -o tcp.folded" },

	{ .name = "Sessions" },
	{ "create", cmd_create, "[NAME] [OPTIONS]", "Make a session",
	  "tracectl create net -o /tmp/net -e 'net,mydrv:*'\n"
	  "tracectl create box --mode flight --buffer-size 16M --start\n" },
	{ "enable", cmd_enable, "EVENTS... [OPTIONS]", "Record more events",
	  "tracectl enable sched '!sched_stat_*' syscalls:openat\n"
	  "tracectl enable mydrv:rx_done --filter 'len > 1500'\n"
	  "tracectl enable kprobe:vfs_read\n" },
	{ "disable", cmd_disable, "EVENTS... [OPTIONS]", "Record fewer events",
	  "tracectl disable syscalls\n" },
	{ "channel", cmd_channel, "add CHANNEL [OPTIONS]",
	  "Add buffers, so that a flood costs other events nothing",
	  "tracectl channel add calls -e syscalls --buffer-size 32M\n" },
	{ "trigger", cmd_trigger, "add OPTIONS | list | remove [NUMBER]",
	  "Snapshot, stop or start on an event or a latency",
	  "tracectl trigger add --on warn --do snapshot --after 100ms\n"
	  "tracectl trigger add --latency wakeup --over 20ms --do snapshot\n"
	  "tracectl trigger add --on mydrv:reset --do stop\n" },
	{ "table", cmd_table,
	  "add NAME EVENTS... [OPTIONS] | show [NAME] | remove [NAME]",
	  "Keep totals in a session, and in its snapshots and dumps",
	  "tracectl table add fsyncs syscalls:fsync --by comm --hist duration\n"
	  "tracectl table show\n"
	  "tracectl table show --trace recovered\n" },
	{ "start", cmd_start, "[NAME]",
	  "Start recording; the default set, if nothing is enabled", NULL },
	{ "stop", cmd_stop, "[NAME]", "Stop recording, and complete the trace",
	  NULL },
	{ "snapshot", cmd_snapshot, "[NAME] [OPTIONS]",
	  "Write out a flight recorder's buffers, and print where",
	  "tracectl snapshot --last 2s -o stall\n" },
	{ "rotate", cmd_rotate, "[NAME]",
	  "Finish a chunk of the trace, and print where it is", NULL },
	{ "destroy", cmd_destroy, "[NAME | --all]",
	  "End a session; its traces stay", NULL },
	{ "save", cmd_save, "[NAME] [-o FILE]",
	  "Write a session's settings to a file", NULL },
	{ "load", cmd_load, "FILE [OPTIONS]", "Make a session from such a file",
	  NULL },

	{ .name = "Reading" },
	{ "view", cmd_view, "[DIR] [OPTIONS]", "Show a trace's events",
	  "tracectl view -e syscalls --pid 1234\n"
	  "tracectl view trace --last 20ms\n"
	  "tracectl view --follow -e 'mydrv:*'" },
	{ "report", cmd_report, "[DIR] [OPTIONS]",
	  "Sum up CPU time, latencies and losses",
	  "tracectl report\n"
	  "tracectl report trace --html report.html" },
	{ "query", cmd_query, "[DIR] [SQL] [OPTIONS]",
	  "Ask a trace in SQL; without a statement, list its tables",
	  "tracectl query \"SELECT name, count(*) FROM syscalls GROUP BY name\"\n"
	  "tracectl query trace --csv \"SELECT * FROM wakeups WHERE latency_ns > 1e6\"" },
	{ "why", cmd_why, "[DIR] [OPTIONS]", "Follow a stall back to its cause",
	  "tracectl why\n"
	  "tracectl why trace --tid 207 --at 1.25s\n"
	  "tracectl why -e syscalls:fsync\n"
	  "tracectl why --span request" },
	{ "export", cmd_export, "[DIR] -o PATH",
	  "Convert a trace for another tool",
	  "tracectl export trace --format perfetto -o trace.pftrace\n"
	  "tracectl export trace --format ctf --compress --last 1s -o small" },
	{ "repair", cmd_repair, "DIR",
	  "Remove the half packets that a killed relay has left", NULL },

	{ .name = "Crashes" },
	{ "recover", cmd_recover, "(--reserved | IMAGE) -o DIR",
	  "Get the traces out of a crashed kernel's memory",
	  "tracectl recover /var/crash/202601011200/dump.202601011200 -o trace\n"
	  "tracectl recover --reserved -o trace" },

	{ .name = "Finding out" },
	{ "status", cmd_status, "[NAME] [--json]",
	  "Show sessions, their losses and their triggers", NULL },
	{ "list", cmd_list, "[PATTERN...] [OPTIONS]",
	  "Show events and their fields",
	  "tracectl list 'sched:*wak*'\n"
	  "tracectl list --module mydrv.ko\n" },
	{ "doctor", cmd_doctor, "",
	  "Check that this machine can trace, and say what to fix", NULL },
	{ "help", cmd_help, "[VERB]", "Show the verbs, or the options of one",
	  NULL },
};

static int run_verb(int argc, const char **argv)
{
	struct tm_suggestions near = { .typed = argv[0] };
	const char *advice = cli_advice_for_verb(argv[0]);
	struct tm_error error;

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		if (!verbs[i].run)
			continue;
		if (!strcmp(argv[0], verbs[i].name)) {
			cli_verb = &verbs[i];
			return cli_verb->run(argc, argv);
		}
		tm_suggest(&near, verbs[i].name, verbs[i].name);
	}
	cli_verb = NULL;
	tm_fail(&error, EINVAL, "'%.100s' is not a verb", argv[0]);
	if (advice)
		tm_error_append(&error, "; %s", advice);
	else
		tm_suggestions_append(&near, &error);
	return cli_usage("%s", error.message);
}

int cmd_help(int argc, const char **argv)
{
	static const char *option;
	static const struct poptOption table[] = {
		{ "choices", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN,
		  &option, 0, NULL, NULL },
		POPT_TABLEEND
	};
	const char *verb = cli_parse(argc, argv, table, 0, 1)[0];

	if (option) {
		cli_print_choices(option);
		return EXIT_SUCCESS;
	}
	if (verb)
		return run_verb(2, (const char *[]){ verb, "--help", NULL });

	puts("Usage: tracectl VERB [OPTIONS] [ARGUMENTS]");
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		if (verbs[i].run)
			printf("  %-9s %s\n", verbs[i].name, verbs[i].summary);
		else
			printf("\n%s:\n", verbs[i].name);
	}
	puts("\nA first trace: tracectl record -- ls; tracectl view");
	puts("More: tracectl VERB --help, man tracectl");
	return EXIT_SUCCESS;
}

static int dispatch(int argc, const char **argv)
{
	const char *first = argc > 1 ? argv[1] : "";

	if (!strcmp(first, "--version") || !strcmp(first, "-V")) {
		puts("tracectl " TRACEMARK_VERSION);
		return EXIT_SUCCESS;
	}
	if (!strcmp(first, "--help") || !strcmp(first, "-h")) {
		argv[1] = "help";
	} else if (argc == 1 || !strcmp(first, "--json")) {
		argv[0] = "status";
		return run_verb(argc, argv);
	}
	return run_verb(argc - 1, argv + 1);
}

int main(int argc, const char **argv)
{
	int status = dispatch(argc, argv);

	if (fflush(stdout) && errno != EPIPE && !status)
		return cli_error("cannot write the output: %s",
				 strerror(errno));
	return status;
}
