// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * CTF 1.8 has no word for a clock whose rate changes, and a live reader refuses
 * an addition to the metadata that is only a comment. So the numbers stand in
 * the names of types that nothing uses, which every reader passes over.
 */
#include "ctf/drift.h"

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#define ANCHOR TM_DRIFT_LINE "anchor_"
#define POINT TM_DRIFT_LINE "drift_"

struct tm_drift {
	long double anchor_boot_ns;
	struct tm_anchor anchor;
	GArray *points; /* rising, and at least two */
};

static const struct tm_log_drift *point_at(const GArray *points, guint index)
{
	return &g_array_index(points, struct tm_log_drift, index);
}

/* A damaged point must not make time run backwards. */
static void add_point(GArray *points, const struct tm_log_drift *point)
{
	const struct tm_log_drift *last =
		points->len ? point_at(points, points->len - 1) : NULL;

	if (!last ||
	    (point->time > last->time && point->boot_ns > last->boot_ns))
		g_array_append_val(points, *point);
}

/* By the line through the points on either side, or through the nearest two */
static long double boot_ns(const GArray *points, uint64_t time)
{
	guint low = 0, high = points->len - 1;
	const struct tm_log_drift *from, *to;

	while (high - low > 1) {
		guint middle = low + (high - low) / 2;

		if (point_at(points, middle)->time <= time)
			low = middle;
		else
			high = middle;
	}
	from = point_at(points, low);
	to = point_at(points, high);
	return from->boot_ns + ((long double)time - from->time) *
				       (to->boot_ns - from->boot_ns) /
				       (to->time - from->time);
}

static GArray *new_points(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct tm_log_drift));
}

/* Takes the points. */
static struct tm_drift *new_drift(GArray *points,
				  const struct tm_anchor *anchor)
{
	struct tm_drift *drift;

	if (points->len < 2 || !anchor->wall) {
		g_array_unref(points);
		return NULL;
	}
	drift = g_new(struct tm_drift, 1);
	*drift = (struct tm_drift){ boot_ns(points, anchor->time), *anchor,
				    points };
	return drift;
}

struct tm_drift *tm_drift_from_log(const struct tm_log *log,
				   const struct tm_anchor *anchor)
{
	const struct tm_log_entry *entry;
	GArray *points = new_points();
	size_t offset = 0;

	while ((entry = tm_log_next(log, &offset)))
		if (entry->type == TM_LOG_DRIFT)
			add_point(points, (const void *)(entry + 1));
	return new_drift(points, anchor);
}

static bool parse(const char *line, const char *prefix, uint64_t *first,
		  uint64_t *second)
{
	char *end;

	if (strncmp(line, prefix, strlen(prefix)) != 0)
		return false;
	*first = g_ascii_strtoull(line + strlen(prefix), &end, 10);
	if (*end != '_')
		return false;
	*second = g_ascii_strtoull(end + 1, &end, 10);
	return *end == ';';
}

struct tm_drift *tm_drift_from_metadata(const char *text)
{
	struct tm_anchor anchor = {};
	GArray *points = new_points();
	uint64_t time, ns;

	while ((text = strstr(text, "\n" TM_DRIFT_LINE))) {
		if (parse(++text, ANCHOR, &time, &ns))
			anchor = (struct tm_anchor){ time, ns };
		else if (parse(text, POINT, &time, &ns))
			add_point(points, &(struct tm_log_drift){ time, ns });
	}
	return new_drift(points, &anchor);
}

void tm_drift_free(struct tm_drift *drift)
{
	if (drift)
		g_array_unref(drift->points);
	g_free(drift);
}

int64_t tm_drift_wall(const struct tm_drift *drift, uint64_t time)
{
	long double wall = boot_ns(drift->points, time) -
			   drift->anchor_boot_ns + drift->anchor.wall;

	return (int64_t)CLAMP(wall, 0, INT64_MAX);
}

void tm_drift_put_anchor(FILE *out, const struct tm_log *log,
			 const struct tm_anchor *anchor)
{
	struct tm_drift *drift = tm_drift_from_log(log, anchor);

	if (drift)
		fprintf(out, ANCHOR "%" PRIu64 "_%" PRIu64 ";\n\n",
			anchor->time, anchor->wall);
	tm_drift_free(drift);
}

void tm_drift_put_point(FILE *out, const struct tm_log_drift *point)
{
	fprintf(out, POINT "%llu_%llu;\n\n", point->time, point->boot_ns);
}
