/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Puts what a packet's header says is missing among its events. Internal to
 * read/.
 */
#ifndef TMR_LOSSES_H
#define TMR_LOSSES_H

#include "read/pool.h"

/* What a stream's packets so far mean for the next one */
struct tmr_past {
	bool has_packet;
	bool has_events;
	struct tm_packet_header packet; /* the latest */
	uint64_t first_lost; /* by a first packet, which only a lane can tell */
};

/* Adds the losses and gaps to a finished job's block, and moves @past on. */
void tmr_losses_place(struct tmr_job *job, struct tmr_past *past,
		      const struct tmr_types *types);

#endif
