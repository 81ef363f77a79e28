/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts between a session's clock and nanoseconds. */
#ifndef TRACE_CTF_CLOCK_H
#define TRACE_CTF_CLOCK_H

#include <stdint.h>

#define TM_NS_PER_SECOND 1000000000ULL

/* One moment, by both clocks */
struct tm_anchor {
	uint64_t time; /* the session's clock */
	uint64_t wall; /* CLOCK_REALTIME, in ns */
};

/* Both round down, and are right up to the 1 THz that a log may state. */
uint64_t tm_clock_to_ns(uint64_t cycles, uint64_t hz);
uint64_t tm_clock_from_ns(uint64_t ns, uint64_t hz);

/* The wall time of @time, which may lie on either side of the anchor */
uint64_t tm_clock_wall(const struct tm_anchor *anchor, uint64_t time,
		       uint64_t hz);

#endif
