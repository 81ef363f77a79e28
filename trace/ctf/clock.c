// SPDX-License-Identifier: LGPL-2.1-or-later
/* Converts between a session's clock and nanoseconds. */
#include "ctf/clock.h"

/* i386 has no 128-bit integers, but its long double holds 64 bits exactly. */
static uint64_t scale(uint64_t value, uint64_t to, uint64_t from)
{
	return value / from * to +
	       (uint64_t)((long double)(value % from) * to / from);
}

uint64_t tm_clock_to_ns(uint64_t cycles, uint64_t hz)
{
	return scale(cycles, TM_NS_PER_SECOND, hz);
}

uint64_t tm_clock_from_ns(uint64_t ns, uint64_t hz)
{
	return scale(ns, hz, TM_NS_PER_SECOND);
}

uint64_t tm_clock_wall(const struct tm_anchor *anchor, uint64_t time,
		       uint64_t hz)
{
	if (time < anchor->time)
		return anchor->wall - tm_clock_to_ns(anchor->time - time, hz);
	return anchor->wall + tm_clock_to_ns(time - anchor->time, hz);
}
