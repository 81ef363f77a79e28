// SPDX-License-Identifier: GPL-2.0-only
/* tracectl status: shows sessions, with their channels, tables and triggers. */
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "session.h"
#include "status.h"
#include "text.h"
#include "units.h"

#define BAR "########################################"

static struct tm_quantity count_of(struct json_object *object, const char *key)
{
	return tm_format_count(tm_object_number(object, key));
}

static struct tm_quantity size_of(struct json_object *object, const char *key)
{
	return tm_format_size(tm_object_number(object, key));
}

static struct tm_quantity time_of(struct json_object *object, const char *key)
{
	return tm_format_time(tm_object_number(object, key));
}

/* These print the label and the value, if the value is there. */
static void put_text(const char *label, struct json_object *object,
		     const char *key)
{
	if (!*tm_object_text(object, key))
		return;
	fputs(label, stdout);
	tm_text_print(stdout, tm_object_text(object, key));
}

static void put_time(const char *label, struct json_object *object,
		     const char *key)
{
	if (tm_object_number(object, key))
		printf("%s%s", label, time_of(object, key).text);
}

static void put_count(struct json_object *object, const char *key,
		      const char *one, const char *many)
{
	uint64_t count = tm_object_number(object, key);

	if (count)
		printf(", %s %s", tm_format_count(count).text,
		       count == 1 ? one : many);
}

static void put_list(const char *label, struct json_object *list)
{
	for (size_t i = 0; i < tm_list_length(list); i++) {
		fputs(i ? ", " : label, stdout);
		tm_text_print(stdout,
			      json_object_get_string(tm_list_item(list, i)));
	}
}

static void show_histogram(struct json_object *histogram)
{
	uint64_t most = 1;

	for (size_t i = 0; i < tm_list_length(histogram); i++) {
		uint64_t count =
			tm_object_number(tm_list_item(histogram, i), "count");

		most = count > most ? count : most;
	}
	for (size_t i = 0; i < tm_list_length(histogram); i++) {
		struct json_object *row = tm_list_item(histogram, i);
		double share =
			(double)tm_object_number(row, "count") / (double)most;

		printf("    from %9s %12s %.*s\n", time_of(row, "from_ns").text,
		       count_of(row, "count").text,
		       1 + (int)(share * (sizeof(BAR) - 2)), BAR);
	}
}

void cli_show_trigger(struct json_object *trigger)
{
	printf("  trigger %" PRIu64 ":", tm_object_number(trigger, "id"));
	put_text(" on ", trigger, "on");
	put_text(" on latency ", trigger, "latency");
	put_time(" over ", trigger, "over_ns");
	if (tm_object_number(trigger, "max"))
		fputs(" at each new maximum", stdout);
	put_text(" if ", trigger, "filter");
	put_text(", ", trigger, "do");
	put_time(" after ", trigger, "after_ns");
	printf("; fired %s", count_of(trigger, "fired").text);
	if (tm_object_number(trigger, "count"))
		printf(" of at most %s", count_of(trigger, "count").text);
	putchar('\n');

	if (!*tm_object_text(trigger, "latency"))
		return;
	printf("    count %s, maximum %s\n", count_of(trigger, "pairs").text,
	       time_of(trigger, "max_ns").text);
	if (tm_object_number(trigger, "unpaired"))
		printf("    %s beginnings were forgotten because the table was full; narrow it with --filter\n",
		       count_of(trigger, "unpaired").text);
	show_histogram(tm_object_get(trigger, "histogram"));
}

static void show_channel(struct json_object *channel)
{
	struct json_object *rules = tm_object_get(channel, "rules");
	struct json_object *failed = tm_object_get(channel, "failed_events");

	put_text("  channel ", channel, "name");
	printf(": %s x %s CPUs", size_of(channel, "buffer_size").text,
	       count_of(channel, "cpus").text);
	put_count(channel, "events", "kind of event", "kinds of event");
	printf(", %s lost", count_of(channel, "lost_events").text);
	put_list("\n    context ", tm_object_get(channel, "contexts"));

	for (size_t i = 0; i < tm_list_length(rules); i++) {
		put_list("\n    events  ",
			 tm_object_get(tm_list_item(rules, i), "events"));
		put_text(" if ", tm_list_item(rules, i), "filter");
	}
	for (size_t i = 0; i < tm_list_length(failed); i++) {
		put_text("\n    failed  ", tm_list_item(failed, i), "name");
		put_text(": ", tm_list_item(failed, i), "error");
	}
	putchar('\n');
}

static void show_table(struct json_object *table)
{
	put_text("  table ", table, "name");
	put_list(": ", tm_object_get(table, "events"));
	put_text(": latency ", table, "latency");
	put_text(" if ", table, "filter");
	put_list(" by ", tm_object_get(table, "by"));
	put_text("; sum of ", table, "sum");
	put_text("; histogram of ", table, "hist");
	printf("; %s, %s dropped", size_of(table, "bytes").text,
	       count_of(table, "dropped").text);
	put_count(table, "ignored", "kind of event lacks a field",
		  "kinds of event lack a field");
	put_count(table, "failed", "kind of event failed to attach",
		  "kinds of event failed to attach");
	putchar('\n');
}

static void show_owner(uid_t uid)
{
	const struct passwd *user;

	if (uid == geteuid())
		return;
	user = getpwuid(uid);
	if (user)
		cli_say("  owner   %s", user->pw_name);
	else
		cli_say("  owner   %u", uid);
}

static void show_output(struct json_object *session)
{
	struct json_object *error = tm_object_get(session, "output_error");

	put_text("  output  ", session, "output");
	put_text("\n  failing ", error, "cause");
	put_text("; ", error, "remedy");
	printf("\n  written %s", size_of(session, "bytes_written").text);
	put_count(session, "chunks", "chunk", "chunks");
	put_count(session, "dumps", "dump", "dumps");
	put_count(session, "skipped_dumps", "dump skipped", "dumps skipped");
	put_text(", the last in ", session, "last_dump");
	put_text("\n  why     ", session, "why");
	if (tm_object_get(session, "explaining"))
		fputs("\n  why     (being worked out)", stdout);

	printf("\n  lost    %s events", count_of(session, "lost_events").text);
	if (tm_object_number(session, "unsent_events"))
		printf(", %s of them at the output",
		       count_of(session, "unsent_events").text);
	if (tm_object_number(session, "missed_events"))
		printf("; probes missed %s hits",
		       count_of(session, "missed_events").text);
	putchar('\n');
}

static void show_session(struct json_object *session)
{
	struct json_object *channels = tm_object_get(session, "channels");
	struct json_object *triggers = tm_object_get(session, "triggers");
	struct json_object *tables = tm_object_get(session, "tables");
	struct json_object *cgroups = tm_object_get(session, "cgroups");
	struct json_object *shortfalls = tm_object_get(session, "shortfalls");
	const char *state = tm_object_text(session, "state"), *why = "";

	if (!strcmp(state, "halted"))
		why = " by a trigger, tracemark_off() or debugfs";
	else if (!strcmp(state, "frozen"))
		why = " by an oops";
	cli_say("%s: %s%s, %s mode, %s clock", tm_object_text(session, "name"),
		state, why, tm_object_text(session, "mode"),
		tm_object_text(session, "clock"));
	show_owner(tm_object_number(session, "uid"));
	show_output(session);
	for (size_t i = 0; i < tm_list_length(cgroups); i++)
		cli_say("  follows the cgroup %s", tm_list_text(cgroups, i));
	for (size_t i = 0; i < tm_list_length(shortfalls); i++)
		cli_say("  shortfall: %s",
			json_object_get_string(tm_list_item(shortfalls, i)));

	for (size_t i = 0; i < tm_list_length(channels); i++)
		show_channel(tm_list_item(channels, i));
	for (size_t i = 0; i < tm_list_length(tables); i++)
		show_table(tm_list_item(tables, i));
	for (size_t i = 0; i < tm_list_length(triggers); i++)
		cli_show_trigger(tm_list_item(triggers, i));
}

int cmd_status(int argc, const char **argv)
{
	static int json;
	static const struct poptOption table[] = {
		{ "json", 0, POPT_ARG_NONE, &json, 0, "print JSON", NULL },
		POPT_TABLEEND
	};
	const char *name = cli_parse_named(argc, argv, table);
	struct json_object *sessions;

	if (tracectl_session_query(cli_ctl(), name))
		return cli_ctl_fail();
	sessions = tm_object_get(cli_ctl()->reply, "sessions");
	if (json) {
		cli_print_json("sessions", sessions);
		return EXIT_SUCCESS;
	}

	if (!tm_list_length(sessions))
		puts("no sessions; 'tracectl record -- COMMAND' makes a first trace, and 'tracectl help' shows the rest");
	for (size_t i = 0; i < tm_list_length(sessions); i++) {
		if (i)
			putchar('\n');
		show_session(tm_list_item(sessions, i));
	}
	return EXIT_SUCCESS;
}
