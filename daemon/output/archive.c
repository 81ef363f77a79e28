// SPDX-License-Identifier: GPL-2.0-only
/* Names the chunks and dumps in a session's folder, and bounds them. */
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

GPtrArray *archive_list(const struct identity *user, int dir, const char *cause)
{
	g_autofree char *expression = g_strdup_printf(
		"^\\d{8}-\\d{6}-%s-\\d{6,}$", cause ?: "[a-z]+\\d*");
	g_autoptr(GRegex) ours = g_regex_new(expression, G_REGEX_RAW, 0, NULL);
	GPtrArray *names = files_list(user, dir);

	for (guint i = names->len; i--;)
		if (!g_regex_match(ours, names->pdata[i], 0, NULL))
			g_ptr_array_remove_index_fast(names, i);
	g_ptr_array_sort(names, newest_first);
	return names;
}

/* What has a final name is whole, to its last moment. */
static int remove_by_way_of(const char *doomed, const struct identity *user,
			    int dir, const char *name)
{
	int err;

	files_remove(user, dir, doomed);
	err = files_rename(user, dir, name, dir, doomed);
	files_remove(user, dir, doomed);
	return err;
}

void archive_prune(const struct identity *user, int dir, const char *cause,
		   uint64_t keep)
{
	g_autoptr(GPtrArray) names =
		keep ? archive_list(user, dir, cause) : NULL;

	for (guint i = keep; names && i < names->len; i++)
		remove_by_way_of(".removed", user, dir, names->pdata[i]);
}

/* The chunks, the snapshots, or the dumps of one cause */
struct kind {
	GQueue older; /* indexes of all but its newest, oldest first */
	uint64_t size;
};

static void free_kind(void *kind)
{
	g_queue_clear(&((struct kind *)kind)->older);
	g_free(kind);
}

static void add_to_kind(GHashTable *kinds, const char *name, guint index,
			uint64_t size)
{
	const char *cause = name + strlen("YYYYMMDD-HHMMSS-");
	char *key = g_strndup(cause, strcspn(cause, "-"));
	struct kind *kind = g_hash_table_lookup(kinds, key);

	if (kind) {
		g_queue_push_head(&kind->older, GUINT_TO_POINTER(index));
		g_free(key);
	} else {
		kind = g_new0(struct kind, 1);
		g_hash_table_insert(kinds, key, kind);
	}
	kind->size += size;
}

/* So a storm of warnings pushes out its own kind, and not an oops. */
static struct kind *largest_kind(GHashTable *kinds)
{
	struct kind *largest = NULL;
	GHashTableIter each;
	void *value;

	g_hash_table_iter_init(&each, kinds);
	while (g_hash_table_iter_next(&each, NULL, &value)) {
		struct kind *kind = value;

		if (kind->older.length &&
		    (!largest || kind->size > largest->size))
			largest = kind;
	}
	return largest;
}

/* Returns whether it has removed anything. */
static bool shrink(const struct identity *user, int dir, uint64_t limit)
{
	g_autoptr(GHashTable) kinds = g_hash_table_new_full(
		g_str_hash, g_str_equal, g_free, free_kind);
	g_autoptr(GPtrArray) names = archive_list(user, dir, NULL);
	g_autofree uint64_t *sizes = g_new(uint64_t, names->len);
	bool removed = false;
	uint64_t total = 0;
	struct kind *kind;

	for (guint i = 0; i < names->len; i++) {
		sizes[i] = files_size(user, dir, names->pdata[i]);
		add_to_kind(kinds, names->pdata[i], i, sizes[i]);
		total += sizes[i];
	}
	while (total > limit && (kind = largest_kind(kinds))) {
		guint i = GPOINTER_TO_UINT(g_queue_pop_head(&kind->older));

		/* The session's own thread may be in archive_prune(). */
		removed |= !remove_by_way_of(".outgrown", user, dir,
					     names->pdata[i]);
		kind->size -= sizes[i];
		total -= sizes[i];
	}
	return removed;
}

void archive_bound(const struct identity *user, int dir, uint64_t limit)
{
	/* The files that traces share now weigh more on each that is left. */
	while (limit && shrink(user, dir, limit))
		;
}
