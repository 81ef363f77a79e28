// SPDX-License-Identifier: GPL-2.0-only
/*
 * tracectl repair: removes the half packet that a killed lttng-relayd leaves at
 * the end of a file, for which babeltrace2 would refuse the whole trace.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "read/files.h"
#include "read/span.h"
#include "units.h"

/* A relay's folder may hold LTTng's traces too. */
static bool is_ours(const char *dir)
{
	g_autofree char *path = g_build_filename(dir, "metadata", NULL);
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) &&
	       strstr(text, "tracer_name = \"tracemark\";");
}

/* Behind any other damage, there may be packets worth keeping. */
static bool is_half_packet(int fd, const struct tmr_span *span)
{
	uint64_t left = span->file.size - span->to;
	struct tm_packet_header header;

	if (left < sizeof(header))
		return true;
	return pread(fd, &header, sizeof(header), span->to) == sizeof(header) &&
	       header.magic == TM_PACKET_MAGIC &&
	       header.format_version == TM_FORMAT_VERSION &&
	       header.content_size == header.packet_size &&
	       header.packet_size / CHAR_BIT > left;
}

/* The kernel grants a lease only on a file that nobody else has open. */
static bool is_in_use(int fd, const struct tmr_span *span)
{
	return (fcntl(fd, F_SETLEASE, F_WRLCK) && errno == EAGAIN) ||
	       lseek(fd, 0, SEEK_END) != span->file.size;
}

static int cut(const char *path, const struct tmr_span *span,
	       struct tm_error *error)
{
	int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	int err = 0;

	if (fd < 0)
		return tm_fail_errno(error, "cannot change %s", path);
	if (!is_half_packet(fd, span))
		err = tm_fail(
			error, EBADMSG,
			"%s is damaged, not just cut short, and is left alone; 'tracectl view' shows what is sound",
			path);
	else if (is_in_use(fd, span))
		err = tm_fail(
			error, EBUSY,
			"another program has %s open, and may still be writing it; try again when it has ended",
			path);
	else if (ftruncate(fd, span->to))
		err = tm_fail_errno(error, "cannot change %s", path);
	close(fd);
	return err;
}

/* Returns 1 if it has changed the file, 0 if that is whole, or an error. */
static int repair_stream(const char *dir, const char *name,
			 struct tm_error *error)
{
	struct tmr_span *span = tmr_span_new(dir, name, error);
	g_autofree char *path = g_build_filename(dir, name, NULL);
	struct tmr_packet packet;
	int result = 0;

	if (!span)
		return -error->code;
	while (tmr_packet_at(&span->file, span->to, &packet))
		span->to = packet.end;
	tmr_file_close(&span->file);
	if (span->to < span->file.size && !span->file.compressed)
		result = cut(path, span, error) ?: 1;
	if (result > 0)
		cli_say("%s: removed %s of an unfinished packet", path,
			tm_format_size(span->file.size - span->to).text);
	tmr_span_free(span);
	return result;
}

static int repair_trace(const char *dir, bool *changed)
{
	struct tm_error error;
	g_autoptr(GPtrArray) names = tmr_list_streams(dir, &error);
	int status = names ? 0 : cli_fail(&error);

	for (unsigned int i = 0; names && i < names->len; i++) {
		int result = repair_stream(dir, names->pdata[i], &error);

		if (result < 0)
			status = cli_fail(&error);
		*changed |= result > 0;
	}
	return status;
}

int cmd_repair(int argc, const char **argv)
{
	static const struct poptOption options[] = { POPT_TABLEEND };
	const char *dir = cli_parse(argc, argv, options, 1, 1)[0];
	g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);
	bool found = false, changed = false;
	struct tm_error error;
	int status = 0;

	/* It would tell us that somebody waits for a lease. */
	signal(SIGIO, SIG_IGN);
	if (tmr_find_traces(dir, traces, &error))
		return cli_fail(&error);
	for (unsigned int i = 0; i < traces->len; i++) {
		if (!is_ours(traces->pdata[i]))
			continue;
		found = true;
		status |= repair_trace(traces->pdata[i], &changed);
	}
	if (!found)
		return cli_error(
			"there is no trace of Tracemark's in %s; give a trace's folder, or the relay's",
			dir);
	if (!status && !changed)
		cli_say("every trace in %s is whole", dir);
	return status;
}
