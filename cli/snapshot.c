// SPDX-License-Identifier: GPL-2.0-only
/* tracectl snapshot: writes out what a session's buffers hold. */
#include <stdio.h>
#include <time.h>

#include "session.h"
#include "units.h"

#define SECOND 1000000000

static struct tm_quantity time_of_day(uint64_t ns)
{
	time_t seconds = (time_t)(ns / SECOND);
	struct tm_quantity result;
	struct tm local = { 0 };

	localtime_r(&seconds, &local);
	snprintf(result.text, sizeof(result.text), "%02d:%02d:%02d.%06u",
		 local.tm_hour, local.tm_min, local.tm_sec,
		 (unsigned int)(ns % SECOND / 1000));
	return result;
}

static void report_window(struct json_object *window)
{
	uint64_t begin = tm_object_number(window, "begin_ns");
	uint64_t end = tm_object_number(window, "end_ns");

	if (begin < end)
		cli_tell("every CPU covers the %s from %s to %s",
			 tm_format_time(end - begin).text,
			 time_of_day(begin).text, time_of_day(end).text);
}

int cmd_snapshot(int argc, const char **argv)
{
	static const char *output, *last;
	static const struct poptOption table[] = {
		{ "output", 'o', POPT_ARG_STRING, &output, 0,
		  "a new or empty folder (default: one in the session's)",
		  "DIR" },
		{ "last", 0, POPT_ARG_STRING, &last, CLI_TIME,
		  "go back no further than this, such as 2s", "TIME" },
		POPT_TABLEEND
	};
	const char *name = cli_parse_named(argc, argv, table);

	if (tracectl_session_snapshot(cli_ctl(), name, output,
				      cli_nonzero(cli_time, "--last", last)))
		return cli_ctl_fail();
	cli_say("%s", tracectl_reply_path(cli_ctl()));
	report_window(tm_object_get(cli_ctl()->reply, "window"));
	return EXIT_SUCCESS;
}
