/* SPDX-License-Identifier: GPL-2.0-only */
/* The state dump: tasks, interrupts, block devices and modules, as events. */
#ifndef TRACECTLD_STATEDUMP_H
#define TRACECTLD_STATEDUMP_H

#include <stdio.h>

#include "ctf/builder.h"
#include "identity.h"

void statedump_write_metadata(FILE *out);

/*
 * What the user may see in /proc and /sys, as a list of packets that are
 * numbered from seq and dated now.
 */
GPtrArray *statedump_collect(const struct identity *user,
			     const struct tm_log *log, uint64_t seq,
			     const struct tm_anchor *now);

/* A packet of the same stream, to g_free(), with a tracemark:missed event */
struct tm_packet_header *statedump_missed(const struct tm_log *log,
					  uint64_t seq,
					  const struct tm_anchor *now,
					  uint64_t total);

#endif /* TRACECTLD_STATEDUMP_H */
