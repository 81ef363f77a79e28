/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What each CPU did and when, in a bounded number of slices.
 */
#ifndef TRACECTL_REPORT_TIMELINE_H
#define TRACECTL_REPORT_TIMELINE_H

#include <json.h>
#include <stdint.h>

struct tma_span;

enum timeline_track {
	TRACK_TASKS,
	TRACK_SYSCALLS,
	TRACK_INTERRUPTS,
	TRACK_MARKERS,
	TRACK_LOSSES,
	NR_CPU_TRACKS,
	TRACK_SPANS = NR_CPU_TRACKS, /* belongs to no CPU */
	NR_TRACKS,
};

struct timeline;
struct timeline_row;

struct timeline *timeline_new(void);
void timeline_free(struct timeline *timeline);

/* A new row, which the timeline owns */
struct timeline_row *timeline_add_row(struct timeline *timeline,
				      unsigned int host, unsigned int cpu,
				      enum timeline_track track);

/* Slices come in order of their ends. */
void timeline_add(struct timeline_row *row, int64_t begin_ns, int64_t end_ns,
		  const char *label, int tid);

/* The same for a part of a system call, as much as ran on one CPU at a stretch */
void timeline_add_part(struct timeline_row *row, int64_t begin_ns,
		       int64_t end_ns, const char *label, int tid);

/* The whole of a call that has parts, or lacks an end */
void timeline_add_call(struct timeline *timeline, const struct tma_span *call);

/* In the form that slices.js reads, with times counted from @origin_ns. */
json_object *timeline_json(const struct timeline *timeline, int64_t origin_ns);

#endif
