/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a snapshot, a dump or a recovered trace says of why it was taken.
 */
#ifndef TRACECTL_WHY_DUMP_H
#define TRACECTL_WHY_DUMP_H

#include "why/stall.h"

struct dump {
	bool fatal; /* an oops, a crash or a hang has ended it */
	bool by_sysrq; /* which people press on a machine that half hangs */
	unsigned int trigger; /* the latency trigger that fired; or 0 */
	struct tma_stall stall; /* at which it did; tid is 0 for an interrupt */
};

/* All zeros for any other trace */
struct dump dump_read(const char *dir);

/* The newest one in a flight session's folder, to g_free(); or NULL */
char *dump_find_newest(const char *dir);

#endif
