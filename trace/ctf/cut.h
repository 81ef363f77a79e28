/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Cuts a time window out of one ring's packets, for a snapshot or a recovered
 * trace: trims them, rebases their loss counts, and notes what they cover.
 *
 *	struct tm_cut cut = { .log = log, .from = from, .to = UINT64_MAX,
 *			      .write = write, .context = file };
 *
 *	for each packet, oldest first, those before the window too:
 *		tm_cut_packet(&cut, packet);
 */
#ifndef TRACE_CTF_CUT_H
#define TRACE_CTF_CUT_H

#include "ctf/packet.h"

/* What a cut has written. Times are by the session's clock. */
struct tm_coverage {
	uint64_t packets;
	uint64_t events;
	uint64_t lost; /* as the trace reports it */
	uint64_t lost_before; /* by the ring, up to begin */
	/* In between, every event is in the trace or counted in lost. */
	uint64_t begin;
	uint64_t end;
	bool whole; /* it has the ring's first packet: nothing is overwritten */
};

struct tm_cut {
	const struct tm_log *log;
	uint64_t from;
	uint64_t to;
	/* Takes each resulting packet. Returns 0 or a negative errno. */
	int (*write)(void *context, const struct tm_packet_header *packet);
	void *context;

	struct tm_coverage coverage;
	uint64_t next_seq; /* after the last packet seen; 0 before the first */
};

/* It changes @packet. Returns 0, or what write() failed with. */
int tm_cut_packet(struct tm_cut *cut, struct tm_packet_header *packet);

/* Notes that records are missing before the next packet. */
static inline void tm_cut_gap(struct tm_cut *cut)
{
	cut->next_seq = UINT64_MAX;
}

#endif
