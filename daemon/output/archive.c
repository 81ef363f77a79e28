// SPDX-License-Identifier: GPL-2.0-only
/* Names the chunks and dumps in a session's folder, and bounds their number. */
#include <inttypes.h>

#include "ctf/clock.h"
#include "output/archive.h"
#include "output/files.h"

char *archive_time(uint64_t wall_ns)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(
		(gint64)(wall_ns / TM_NS_PER_SECOND));

	return g_date_time_format(time, "%Y%m%d-%H%M%S");
}

char *archive_name(uint64_t wall_ns, const char *cause, uint64_t number)
{
	g_autofree char *time = archive_time(wall_ns);

	return g_strdup_printf("%s-%s-%06" PRIu64, time, cause, number);
}

static uint64_t number_of(const char *name)
{
	return g_ascii_strtoull(strrchr(name, '-') + 1, NULL, 10);
}

static int newest_first(const void *first, const void *second)
{
	uint64_t a = number_of(*(char *const *)first);
	uint64_t b = number_of(*(char *const *)second);

	return (a < b) - (a > b);
}

void archive_prune(const struct identity *user, int dir, const char *cause,
		   uint64_t keep)
{
	static const char doomed[] = ".removed";
	g_autofree char *expression = NULL;
	g_autoptr(GPtrArray) names = NULL;
	g_autoptr(GRegex) ours = NULL;

	if (!keep)
		return;
	expression = g_strdup_printf("^\\d{8}-\\d{6}-%s-\\d{6,}$", cause);
	ours = g_regex_new(expression, G_REGEX_RAW, 0, NULL);
	names = files_list(user, dir);
	for (guint i = names->len; i--;)
		if (!g_regex_match(ours, names->pdata[i], 0, NULL))
			g_ptr_array_remove_index_fast(names, i);
	g_ptr_array_sort(names, newest_first);
	for (guint i = keep; i < names->len; i++) {
		/* What has a final name is whole, to its last moment. */
		files_remove(user, dir, doomed);
		files_rename(user, dir, names->pdata[i], dir, doomed);
	}
	files_remove(user, dir, doomed);
}
