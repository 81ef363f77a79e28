/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Builds extra/snapshot.json, which says what a snapshot, a dump or a
 * recovered trace covers and what it lacks.
 */
#ifndef TRACE_CTF_SUMMARY_H
#define TRACE_CTF_SUMMARY_H

#include "ctf/clock.h"
#include "ctf/cut.h"
#include "error.h"

#define TM_SUMMARY_VERSION 1

struct tm_summary {
	const struct tm_log *log;
	struct tm_anchor anchor;
	struct json_object *streams;
	struct json_object *missing; /* an array of sentences */
	uint64_t events;
	uint64_t lost;
	/* By the session's clock */
	uint64_t first; /* of any stream */
	uint64_t last;
	uint64_t common_begin; /* of all streams */
	uint64_t common_end;
};

/* @anchor is the one in the trace's metadata. */
void tm_summary_init(struct tm_summary *summary, const struct tm_log *log,
		     const struct tm_anchor *anchor);
void tm_summary_release(struct tm_summary *summary);

/* @cut_short: the ring had later packets, which could not be had. */
void tm_summary_add(struct tm_summary *summary, uint32_t channel, uint32_t cpu,
		    const struct tm_coverage *coverage, bool cut_short);

__printf(2, 3) void tm_summary_missing(struct tm_summary *summary,
				       const char *format, ...);

/* The wall time of @time, as readers of the trace will have it */
uint64_t tm_summary_wall(const struct tm_summary *summary, uint64_t time);

/* The wall times between which every CPU is covered; false if there are none */
bool tm_summary_window(const struct tm_summary *summary, uint64_t *begin_ns,
		       uint64_t *end_ns);

/* The file's content, for the caller to add to and put */
struct json_object *tm_summary_json(const struct tm_summary *summary,
				    const char *cause);

#endif
