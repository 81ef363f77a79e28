// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads extra/snapshot.json.
 */
#include <string.h>

#include "object.h"
#include "read/files.h"
#include "why/dump.h"

static char *summary_path(const char *dir)
{
	char *path = g_build_filename(dir, "extra", "snapshot.json", NULL);

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		g_clear_pointer(&path, g_free);
	return path;
}

static struct tma_stall stall_of(json_object *trigger)
{
	const char *latency = tm_object_text(trigger, "latency");
	uint64_t begin_ns = tm_object_number(trigger, "begin_ns");
	uint64_t ns = tm_object_number(trigger, "duration_ns");
	struct tma_stall stall = {
		.kind = !strcmp(latency, "wakeup")  ? TMA_STALL_WAIT :
			!strcmp(latency, "syscall") ? TMA_STALL_CALL :
						      TMA_STALL_PAIR,
		.tid = (int)MIN(tm_object_number(trigger, "tid"),
				(uint64_t)INT_MAX),
		.begin_ns = (int64_t)MIN(begin_ns, (uint64_t)INT64_MAX / 2),
		.held_ns = (int64_t)MIN(ns, (uint64_t)INT64_MAX / 2),
	};

	stall.end_ns = stall.begin_ns + stall.held_ns;
	return stall;
}

struct dump dump_read(const char *dir)
{
	g_autofree char *path = summary_path(dir);
	json_object *summary = path ? json_object_from_file(path) : NULL;
	json_object *trigger = tm_object_get(summary, "trigger");
	const char *cause = tm_object_text(summary, "cause");
	struct dump dump = {
		.fatal = !strcmp(cause, "recover") || !strcmp(cause, "oops"),
		.by_sysrq = !strcmp(cause, "sysrq"),
		.trigger = tm_object_number(trigger, "id"),
		.stall = stall_of(trigger),
	};

	json_object_put(summary);
	return dump;
}

/* They are named TIME-CAUSE-NUMBER, and the wall clock can step. */
char *dump_find_newest(const char *dir)
{
	g_autoptr(GPtrArray) names = tmr_list_dir(dir, NULL);
	uint64_t highest = 0;
	char *newest = NULL;

	for (unsigned int i = 0; names && i < names->len; i++) {
		const char *name = names->pdata[i];
		g_autofree char *path = g_build_filename(dir, name, NULL);
		g_autofree char *summary = summary_path(path);
		uint64_t number;

		if (!summary ||
		    !g_regex_match_simple("^\\d{8}-\\d{6}-\\w+-\\d+$", name,
					  G_REGEX_RAW, 0))
			continue;
		number = g_ascii_strtoull(strrchr(name, '-') + 1, NULL, 10);
		if (number < highest)
			continue;
		highest = number;
		g_free(newest);
		newest = g_steal_pointer(&path);
	}
	return newest;
}
