// SPDX-License-Identifier: LGPL-2.1-or-later
/* Cuts a time window out of one ring's packets. */
#include "ctf/cut.h"

#include <sys/param.h>

static int write_first(struct tm_cut *cut, struct tm_packet_header *packet,
		       bool follows)
{
	struct tm_coverage *coverage = &cut->coverage;
	struct tm_packet_header lead;

	coverage->begin = packet->timestamp_begin;
	/*
	 * Without the packet before, there is no telling how much of the count
	 * was lost during this one, so only what follows it is vouched for.
	 */
	if (!follows && packet->events_discarded > coverage->lost_before) {
		coverage->lost_before = packet->events_discarded;
		coverage->begin = packet->timestamp_end;
	}
	if (packet->events_discarded > coverage->lost_before &&
	    tm_packet_lead(&lead, packet))
		return cut->write(cut->context, &lead);
	return 0;
}

int tm_cut_packet(struct tm_cut *cut, struct tm_packet_header *packet)
{
	struct tm_coverage *coverage = &cut->coverage;
	bool follows = packet->packet_seq_num == cut->next_seq;
	/* Packet 0 is empty, so a ring that still has packet 1 has all. */
	bool whole = packet->packet_seq_num <= 1 && !cut->from;

	cut->next_seq = packet->packet_seq_num + 1;
	if (packet->timestamp_begin > cut->to)
		return 0;
	if (packet->timestamp_end < cut->from) {
		coverage->lost_before = packet->events_discarded;
		return 0;
	}

	coverage->events +=
		tm_packet_trim(cut->log, packet, cut->from, cut->to);
	if (!coverage->packets++) {
		int error = write_first(cut, packet,
					follows || packet->packet_seq_num == 1);

		if (error)
			return error;
		coverage->whole = whole;
	} else if (!follows) {
		coverage->begin = packet->timestamp_begin;
		coverage->whole = false;
	}
	tm_packet_rebase(packet, coverage->lost_before);
	coverage->lost = packet->events_discarded;
	coverage->end = packet->timestamp_end;
	return cut->write(cut->context, packet);
}
