/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a report counts of the spans between markers, by their name.
 */
#ifndef TRACECTL_REPORT_SPANS_H
#define TRACECTL_REPORT_SPANS_H

#include "report/stats.h"

struct span_stats {
	const char *name;
	int64_t unpaired; /* beginnings and ends that lack the other */
	struct histogram times;
	struct incident slowest;
	char *slowest_key;
};

/* Of struct span_stats, by the interned name */
GHashTable *spans_new(void);
void spans_add(GHashTable *spans, const struct tma_span *span);

#endif
