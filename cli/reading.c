// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds and opens the trace that a reading verb is about.
 */
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli.h"
#include "newest.h"
#include "progress.h"
#include "reading.h"

/* Each channel of each CPU of each host is an open file. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

char *reading_choose(const char *given, bool live)
{
	g_autofree char *name = given ? g_path_get_basename(given) : NULL;
	struct tm_error error;
	char *dir;

	allow_many_files();
	if (given && !strcmp(name, "metadata") &&
	    g_file_test(given, G_FILE_TEST_IS_REGULAR))
		return g_path_get_dirname(given);
	if (given && (!access(given, F_OK) || !is_session(given)))
		return g_strdup(given);
	dir = given ? session_trace(given, live, &error) :
		      newest_trace(live, &error);
	if (dir)
		cli_tell("reading %s", dir);
	else
		cli_fail(&error);
	return dir;
}

static void warn(const char *warning)
{
	cli_tell("%s", warning);
}

struct tmr_reader *reading_open(const char *given, struct selection *selection)
{
	g_autofree char *dir = reading_choose(given, false);
	const GPtrArray *warnings;
	struct tmr_reader *reader;
	struct tm_error error;

	if (!dir)
		return NULL;
	reader = tmr_reader_open(dir, &error);
	if (!reader || selection_bind(selection, reader, &error)) {
		cli_fail(&error);
		tmr_reader_close(reader);
		return NULL;
	}
	warnings = tmr_reader_warnings(reader);
	for (unsigned int i = 0; i < warnings->len; i++)
		warn(warnings->pdata[i]);
	tmr_reader_listen(reader,
			  &(struct tmr_listener){ warn, progress_show });
	return reader;
}
