// SPDX-License-Identifier: GPL-2.0-only
/*
 * The lines have no room for remarks, so what is wrong with them goes to stderr.
 */
#include "report/folded.h"

#include <string.h>

#include "cli.h"
#include "object.h"

enum hot_graph folded_choose(const char *text)
{
	g_autofree char *word =
		g_strdelimit(g_ascii_strdown(text, -1), "_", '-');

	if (!strcmp(word, "cpu") || !strcmp(word, "on-cpu"))
		return HOT_CPU;
	if (!strcmp(word, "off-cpu") || !strcmp(word, "offcpu"))
		return HOT_OFF_CPU;
	exit(cli_usage("--folded: '%s' is unknown; use cpu or off-cpu", text));
}

static void tell_notes(const struct host_stats *stats)
{
	json_object *notes = json_object_new_array();

	hot_put_notes(stats->hot, notes);
	for (size_t i = 0; i < tm_list_length(notes); i++)
		cli_tell("%s", tm_list_text(notes, i));
	json_object_put(notes);
	if (g_hash_table_size(stats->losses))
		cli_tell(
			"events were lost, and stacks may be among them; record with a larger --buffer-size");
}

int folded_print(FILE *file, const GPtrArray *hosts, enum hot_graph graph)
{
	bool any = false;

	for (unsigned int i = 0; i < hosts->len; i++) {
		const struct host_stats *stats = hosts->pdata[i];

		any |= hot_print_folded(
			stats->hot, graph, file,
			hosts->len > 1 ? stats->host->raw->name : NULL);
		tell_notes(stats);
	}
	if (any)
		return EXIT_SUCCESS;
	return cli_error(
		graph == HOT_CPU ?
			"there are no CPU samples; record with --stacks or --sample HZ, while a traced task runs" :
			"no task is seen to block; record with --stacks, and with sched_switch among the events");
}
