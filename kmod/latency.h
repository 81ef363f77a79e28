/* SPDX-License-Identifier: GPL-2.0-only */
/* Timing pairs of events that share a key, in any context and with no lock. */
#ifndef _TM_LATENCY_H
#define _TM_LATENCY_H

#include <tracemark/abi.h>

struct tm_clock;
struct tm_latency;

struct tm_latency_report {
	u64 pairs;
	u64 maximum;
	u64 unpaired;
	u64 histogram[TM_HISTOGRAM_SIZE];
};

/*
 * Times will come from the clock. A pair is slow if it takes
 * more ns than the threshold; with NULL, if it is the worst so far.
 */
struct tm_latency *tm_latency_create(const struct tm_clock *clock,
				     const u64 *threshold);
void tm_latency_destroy(struct tm_latency *latency);
void tm_latency_forget_all(struct tm_latency *latency);
void tm_latency_report(struct tm_latency *latency,
		       struct tm_latency_report *report);

void tm_latency_begin(struct tm_latency *latency, u64 key, u64 now);
void tm_latency_cancel(struct tm_latency *latency, u64 key);
/* The pair's ns, if the key had a beginning and the pair is slow; else 0 */
u64 tm_latency_end(struct tm_latency *latency, u64 key, u64 now);

/*
 * For tables, whose beginnings leave some bytes for their ends, and which keep
 * their own figures. Beginning is false if that cost a beginning its place.
 */
bool tm_latency_allow_luggage(struct tm_latency *latency, size_t size);
size_t tm_latency_bytes(const struct tm_latency *latency);
bool tm_latency_begin_with(struct tm_latency *latency, u64 key, u64 now,
			   const void *luggage);
bool tm_latency_end_with(struct tm_latency *latency, u64 key, u64 now,
			 void *luggage, u64 *ns);

#endif /* _TM_LATENCY_H */
