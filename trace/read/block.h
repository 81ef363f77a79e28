/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One packet's events, decoded into plain memory that any thread may read.
 * Internal to read/.
 *
 * A payload or a context is a row of 64-bit cells, one for each member. An
 * integer's cell has its value. That of a string or an array says how many cells
 * further on its bytes are, or its length and then a cell for each element.
 */
#ifndef TMR_BLOCK_H
#define TMR_BLOCK_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "read/event.h"

struct tmr_record {
	const struct tmr_event_type *type;
	int64_t time_ns;
	/* On the trace's own clock; of a loss, at its packet's end */
	uint64_t cycles;
	/* Indexes of cells. The payload of a loss is its struct tmr_loss. */
	uint32_t payload, context;
};

struct tmr_block {
	struct tmr_record *records;
	size_t count, room;
	uint64_t *cells;
	size_t cell_count, cell_room;
};

/* @packet_size only helps it to guess how much memory it will need. */
void tmr_block_init(struct tmr_block *block, size_t packet_size);
void tmr_block_clear(struct tmr_block *block);

/* Appends an event, whose time_ns is left to the caller. */
void tmr_block_add(struct tmr_block *block, const struct tmr_event_type *type,
		   const bt_event *event, uint64_t cycles);

/* Puts a loss or a gap ahead of the record at @index. */
void tmr_block_insert(struct tmr_block *block, size_t index,
		      struct tmr_record record, struct tmr_loss loss);

/* Sets what a record tells of @event. Its values last as long as the block. */
void tmr_block_get(const struct tmr_block *block, size_t index,
		   struct tmr_event *event);

#endif
