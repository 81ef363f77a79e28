// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds and opens the trace that a reading verb is about, and the file that it
 * writes.
 */
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "newest.h"
#include "read/files.h"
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

struct tmr_reader *reading_open(const char *given)
{
	g_autofree char *dir = reading_choose(given, false);
	const GPtrArray *warnings;
	struct tmr_reader *reader;
	struct tm_error error;

	if (!dir)
		return NULL;
	reader = tmr_reader_open(dir, &error);
	if (!reader) {
		cli_fail(&error);
		return NULL;
	}
	warnings = tmr_reader_warnings(reader);
	for (unsigned int i = 0; i < warnings->len; i++)
		cli_tell("%s", (const char *)warnings->pdata[i]);
	return reader;
}

FILE *reading_create_file(const char *path)
{
	g_autofree char *dir = g_path_get_dirname(path);
	FILE *file;

	if (!strcmp(path, "-"))
		return stdout;
	if (tmr_is_trace(dir)) {
		cli_error(
			"%s would be inside a trace, where readers take every file for a stream; put it in another folder",
			path);
		return NULL;
	}
	file = fopen(path, "we");
	if (!file)
		cli_error(
			"cannot write %s: %s%s", path, strerror(errno),
			errno == EISDIR ?
				"; name the file to write, as well as the trace" :
				"");
	return file;
}

int reading_finish_file(FILE *file, const char *path)
{
	int status = EXIT_SUCCESS;
	struct stat st;

	if (fflush(file) || ferror(file))
		status =
			cli_error("cannot write %s: %s", path, strerror(errno));
	if (file == stdout)
		return status;
	if (fclose(file) && !status)
		status =
			cli_error("cannot write %s: %s", path, strerror(errno));
	if (status && !lstat(path, &st) && S_ISREG(st.st_mode))
		unlink(path);
	return status;
}
