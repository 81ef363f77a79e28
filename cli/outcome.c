// SPDX-License-Identifier: GPL-2.0-only
/* Tells what a session has written and lost, and which option would help. */
#include <ftw.h>
#include <string.h>

#include "session.h"
#include "units.h"

/* How much larger a buffer we propose after a loss */
#define GROWTH 4
#define MAX_OPEN_FOLDERS 8

static void report_channel(struct json_object *channel, bool flight)
{
	struct json_object *failed = tm_object_get(channel, "failed_events");
	uint64_t lost = tm_object_number(channel, "lost_events");
	uint64_t unbuffered = tm_object_number(channel, "unbuffered_events");
	uint64_t size = tm_object_number(channel, "buffer_size");
	const char *name = tm_object_text(channel, "name");

	/* A flight recorder overwrites, so no size of buffer loses less. */
	if (lost && flight)
		cli_tell(
			"channel %s dropped %s events while a crash had frozen it or it was being printed, to keep those from before",
			name, tm_format_count(lost).text);
	else if (lost)
		cli_tell(
			"channel %s lost %s events because its buffers were full; try --buffer-size %s, or record less with -e or --filter",
			name, tm_format_count(lost).text,
			tm_spell_size(GROWTH * size).text);
	if (unbuffered)
		cli_tell(
			"channel %s lost %s events on CPUs that got no buffer; try a smaller --buffer-size",
			name, tm_format_count(unbuffered).text);
	for (size_t i = 0; i < tm_list_length(failed); i++)
		cli_tell("%s could not be recorded: %s",
			 tm_object_text(tm_list_item(failed, i), "name"),
			 tm_object_text(tm_list_item(failed, i), "error"));
}

static void report_losses(struct json_object *session)
{
	struct json_object *channels = tm_object_get(session, "channels");
	struct json_object *shortfalls = tm_object_get(session, "shortfalls");
	bool flight = !strcmp(tm_object_text(session, "mode"), "flight");
	uint64_t unsent = tm_object_number(session, "unsent_events");
	uint64_t missed = tm_object_number(session, "missed_events");

	for (size_t i = 0; i < tm_list_length(shortfalls); i++)
		cli_tell("%s",
			 json_object_get_string(tm_list_item(shortfalls, i)));
	for (size_t i = 0; i < tm_list_length(channels); i++)
		report_channel(tm_list_item(channels, i), flight);
	if (unsent)
		cli_tell(
			"lost %s events that the output did not take; choose another with -o or --url",
			tm_format_count(unsent).text);
	if (missed)
		cli_tell(
			"probes missed %s hits; trace fewer functions at a time",
			tm_format_count(missed).text);
}

static uint64_t folder_bytes;

/* A file that several chunks share counts once in all. */
static int add_file(const char *path __attribute__((unused)),
		    const struct stat *st, int kind,
		    struct FTW *place __attribute__((unused)))
{
	if (kind == FTW_F)
		folder_bytes += st->st_size / (st->st_nlink ?: 1);
	return 0;
}

/* Metadata, formats and symbols can outweigh the events that the daemon counts. */
static uint64_t size_of_output(struct json_object *session)
{
	const char *output = tm_object_path(session, "output");

	folder_bytes = 0;
	if (*output == '/')
		nftw(output, add_file, MAX_OPEN_FOLDERS, FTW_MOUNT);
	return folder_bytes ?: tm_object_number(session, "bytes_written");
}

int cli_report_outcome(void (*say)(const char *format, ...), const char *verb)
{
	struct json_object *session = tm_reply_session(cli_ctl());
	struct json_object *error = tm_object_get(session, "output_error");
	const char *remedy = tm_object_text(error, "remedy");
	uint64_t bytes = cli_reply_number("bytes_written");
	uint64_t lost = cli_reply_number("lost_events");

	if (bytes)
		say("%s %s: %s in %s, %s events lost%s", verb,
		    cli_reply_text("name"),
		    tm_format_size(size_of_output(session)).text,
		    cli_reply_text("output"),
		    lost ? tm_format_count(lost).text : "no",
		    tm_list_length(tm_object_get(session, "shortfalls")) ?
			    ", but its sources fell short" :
			    "");
	else
		say("%s %s", verb, cli_reply_text("name"));
	report_losses(session);
	if (!error)
		return EXIT_SUCCESS;
	return cli_error("%s%s%s", tm_object_text(error, "cause"),
			 *remedy ? "; " : "", remedy);
}

void cli_report_created(void)
{
	bool flight = !strcmp(cli_reply_text("mode"), "flight");
	bool running = !strcmp(cli_reply_text("state"), "running");

	cli_say("created %s%s: %s to %s", running ? "and started " : "",
		cli_reply_text("name"),
		flight ? "a flight recorder, whose dumps go" : "the trace goes",
		cli_reply_text("output"));
}

void cli_report_events(const char *verb, const char *events)
{
	struct json_object *channels =
		tm_object_get(tm_reply_session(cli_ctl()), "channels");
	uint64_t count = 0;

	/* The kernel attaches events, and so counts them, only while it records. */
	if (strcmp(cli_reply_text("state"), "running") != 0) {
		cli_say("%s %s in %s", verb, events, cli_reply_text("name"));
		return;
	}
	for (size_t i = 0; i < tm_list_length(channels); i++)
		count += tm_object_number(tm_list_item(channels, i), "events");
	cli_say("%s %s in %s, which now records %s kind%s of event", verb,
		events, cli_reply_text("name"), tm_format_count(count).text,
		count == 1 ? "" : "s");
}
