// SPDX-License-Identifier: GPL-2.0-only
/* tracectl recover: gets the traces out of a crashed kernel's memory. */
#include <json.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"
#include "modules.h"
#include "recover/reserved.h"
#include "totals.h"
#include "units.h"

/* How often a search that is not on a terminal says how far it is */
#define LOG_SECONDS 10

static void show_progress(uint64_t done, uint64_t total)
{
	static time_t shown;
	bool terminal = isatty(STDERR_FILENO);
	time_t now = time(NULL);

	if (!shown)
		shown = now;
	if (done == total) {
		if (terminal)
			fputs("\r\033[K", stderr);
	} else if (terminal || now - shown >= LOG_SECONDS) {
		fprintf(stderr, "%sSearching %s: %d%%%s", terminal ? "\r" : "",
			tm_format_size(total).text,
			(int)(100.0 * (double)done / (double)total),
			terminal ? "" : "\n");
		shown = now;
	}
}

static void show_window(const struct tm_summary *summary)
{
	uint64_t begin, end;
	char date[64] = "";
	struct tm local;
	time_t seconds;

	if (!tm_summary_window(summary, &begin, &end)) {
		cli_say("  No stretch of time is whole on every CPU.");
		return;
	}
	seconds = (time_t)(end / TM_NS_PER_SECOND);
	if (localtime_r(&seconds, &local))
		strftime(date, sizeof(date), "%F %T %Z", &local);
	cli_say("  Every CPU is covered for the %s up to %s.",
		tm_format_time(end - begin).text, date);
}

static void report(const char *folder, const struct tm_summary *summary,
		   bool has_message)
{
	const struct tm_log_session *session = tm_log_session(summary->log);
	g_autofree char *tables =
		g_build_filename(folder, "extra", TM_TABLES_FILE, NULL);

	cli_say("Session %s of %s (Linux %s): %s events in %s", session->name,
		session->hostname, session->release,
		tm_format_count(summary->events).text, folder);
	show_window(summary);
	if (summary->lost)
		cli_say("  The trace counts %s events as lost.",
			tm_format_count(summary->lost).text);
	if (has_message)
		cli_say("  The kernel's message is in %s/extra/kmsg.", folder);
	if (!access(tables, F_OK))
		cli_say("  'tracectl table show --trace %s' shows its tables.",
			folder);
	fflush(stdout);
	for (size_t i = 0; i < json_object_array_length(summary->missing); i++)
		cli_tell("missing from %s: %s", session->name,
			 json_object_get_string(json_object_array_get_idx(
				 summary->missing, i)));
}

static int finish(int status, const struct tm_recovery *recovery,
		  const struct tm_error *error)
{
	if (status < 0)
		return cli_fail(error);
	if (recovery->ruined)
		cli_tell("sessions too damaged to decode: %u",
			 recovery->ruined);
	if (recovery->earlier)
		cli_tell(
			"sessions of earlier boots, which --all-boots adds: %u",
			recovery->earlier);
	return EXIT_SUCCESS;
}

static int recover_reserved(struct tm_recovery *recovery)
{
	struct tm_error error;
	char saved[PATH_MAX];
	int status = tm_reserved_recover(recovery, &error);

	if (status)
		return finish(status, recovery, &error);

	status = tm_reserved_copy(recovery->folder, saved, &error);
	if (status < 0)
		return cli_fail(&error);
	if (!status)
		return cli_error(
			"the reserved memory holds no earlier session: there was none, it has been saved (see " TM_RECOVERED_DIR
			"), or the firmware has cleared it");
	cli_say("The daemon had saved the reserved memory in %s; %s is a copy.",
		saved, recovery->folder);
	return EXIT_SUCCESS;
}

static int discard_reserved(void)
{
	struct tm_error error;
	int status = tm_reserved_discard(&error);

	if (status < 0)
		return cli_fail(&error);
	cli_say(status ? "The reserved memory is free again." :
			 "The reserved memory holds no earlier session.");
	return EXIT_SUCCESS;
}

static bool parse_address(const char *text, uint64_t *address)
{
	char *end;

	errno = 0;
	*address = strtoull(text, &end, 0);
	return !errno && end != text && !*end && *text != '-';
}

int cmd_recover(int argc, const char **argv)
{
	static int reserved, discard, all_boots;
	static char *output, *base;
	static const struct poptOption options[] = {
		{ "output", 'o', POPT_ARG_STRING, &output, 0,
		  "a new or empty folder for the trace", "DIR" },
		{ "reserved", 0, POPT_ARG_NONE, &reserved, 0,
		  "read this machine's reserved memory", NULL },
		{ "discard", 0, POPT_ARG_NONE, &discard, 0,
		  "with --reserved: free it without saving it", NULL },
		{ "base", 0, POPT_ARG_STRING, &base, 0,
		  "the physical address at which a raw image starts",
		  "ADDRESS" },
		{ "all-boots", 0, POPT_ARG_NONE, &all_boots, 0,
		  "add sessions that earlier boots left in memory", NULL },
		POPT_TABLEEND
	};
	const char *image = cli_parse(argc, argv, options, 0, 1)[0];
	struct tm_recovery recovery = {
		.folder = output,
		.all_boots = all_boots,
		.progress = show_progress,
		.report = report,
	};
	struct tm_error error;

	if (!image == !reserved)
		return cli_usage("name either a memory image or --reserved");
	if (discard && (!reserved || output))
		return cli_usage("--discard goes with --reserved alone");
	if (!discard && (!output || !*output))
		return cli_usage("name a folder for the trace with -o DIR");
	if (base && (reserved || !parse_address(base, &recovery.base)))
		return cli_usage(
			"--base takes an address such as 0x20000000, and goes with a raw image");

	if (image)
		return finish(tm_recover_file(image, &recovery, &error),
			      &recovery, &error);
	if (!geteuid() && tm_launch_module(&error))
		return cli_fail(&error);
	return discard ? discard_reserved() : recover_reserved(&recovery);
}
