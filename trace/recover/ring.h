/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the sound packets out of a ring that stopped at any instruction. */
#ifndef TRACE_RECOVER_RING_H
#define TRACE_RECOVER_RING_H

#include "ctf/summary.h"
#include "recover/image.h"

struct tm_salvage {
	uint32_t channel;
	uint32_t cpu;
	/* Takes the packets; the caller fills its first half. */
	struct tm_cut cut;

	struct tm_anchor newest; /* of the newest packet taken */
	bool cut_short; /* later records are missing */
	bool in_flight; /* a record was being written, and is left out */
};

/*
 * Salvages the ring whose block is at @address, and tells @summary what is
 * missing. Returns 0, or what the cut's write() failed with.
 */
int tm_salvage_ring(struct tm_salvage *salvage, struct tm_image *image,
		    uint64_t address, struct tm_summary *summary);

#endif
