/* SPDX-License-Identifier: GPL-2.0-only */
/* The two clocks that stamp records. Both run on through a suspend. */
#ifndef _TM_CLOCK_H
#define _TM_CLOCK_H

#include <tracemark/format.h>

struct tm_clock {
	enum tm_clock_kind kind;
	bool raw; /* it is the TSC plus offset, so the fast path can read it */
	u64 offset; /* changes only while raw is false and no writer runs */
	bool borrowed; /* from the kernel, so reading it can fire events */
	u64 woke; /* when the machine last came back from a suspend; or 0 */
};

/* In any context */
u64 tm_clock_read(const struct tm_clock *clock);
bool tm_clock_is_asleep(void);
u64 tm_clock_wall(void);
void tm_clock_pair(const struct tm_clock *clock, u64 *time, u64 *wall);

/* NULL if the kernel does not trust the TSC and that is what was asked for */
const struct tm_clock *tm_clock_get(enum tm_clock_kind kind);
u64 tm_clock_hz(const struct tm_clock *clock);

int tm_clock_init(void);
void tm_clock_exit(void);

#endif /* _TM_CLOCK_H */
