/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Follows the kernel's time, which NTP slews, from times by the TSC. The points
 * of struct tm_log_drift come from a session's log, and go into the metadata.
 */
#ifndef TRACE_CTF_DRIFT_H
#define TRACE_CTF_DRIFT_H

#include <stdio.h>

#include "ctf/clock.h"
#include "ctf/log.h"

/* How each of its lines in the metadata begins */
#define TM_DRIFT_LINE "typealias uint8_t := tracemark_"

struct tm_drift;

/*
 * Both return NULL if there are no points, as with the monotonic clock and in
 * older traces. The clock's nominal rate then holds.
 */
struct tm_drift *tm_drift_from_log(const struct tm_log *log,
				   const struct tm_anchor *anchor);
struct tm_drift *tm_drift_from_metadata(const char *text);
void tm_drift_free(struct tm_drift *drift);

/* The wall time of @time, in ns, were the clock not stepped since the anchor */
int64_t tm_drift_wall(const struct tm_drift *drift, uint64_t time);

/* For the metadata: the anchor, if the log has points; and one point */
void tm_drift_put_anchor(FILE *out, const struct tm_log *log,
			 const struct tm_anchor *anchor);
void tm_drift_put_point(FILE *out, const struct tm_log_drift *point);

#endif
