// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sums the spans between markers. Only one that has both its ends is timed.
 */
#include <string.h>

#include "report/spans.h"

static void free_stats(void *data)
{
	struct span_stats *stats = data;

	histogram_clear(&stats->times);
	g_free(stats->slowest_key);
	g_free(stats);
}

GHashTable *spans_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, free_stats);
}

void spans_add(GHashTable *spans, const struct tma_span *span)
{
	struct span_stats *stats =
		g_hash_table_lookup(spans, span->marked.name);
	int64_t ns = tma_span_ns(span);

	if (!stats) {
		stats = g_new0(struct span_stats, 1);
		stats->name = span->marked.name;
		g_hash_table_insert(spans, (char *)stats->name, stats);
	}
	if (!tma_span_is_whole(span)) {
		stats->unpaired++;
		return;
	}
	if (ns >= stats->times.max_ns) {
		stats->slowest = (struct incident){
			.begin_ns = span->begin_ns,
			.duration_ns = ns,
			.cpu = span->cpu,
			.tid = span->marked.tid,
		};
		memcpy(stats->slowest.comm, span->marked.comm, TMA_COMM_SIZE);
		g_free(stats->slowest_key);
		stats->slowest_key = g_strdup(span->marked.key);
	}
	histogram_add(&stats->times, ns);
}
