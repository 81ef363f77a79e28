// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Copies values out of libbabeltrace2's objects, which belong to one thread.
 */
#include <string.h>

#include "read/block.h"

/* A little less than the mean of a default trace */
#define BYTES_PER_RECORD 20
#define BYTES_PER_CELL 5

void tmr_block_init(struct tmr_block *block, size_t packet_size)
{
	*block = (struct tmr_block){
		.room = packet_size / BYTES_PER_RECORD + 1,
		.cell_room = packet_size / BYTES_PER_CELL + 1,
	};
	block->records = g_new(struct tmr_record, block->room);
	block->cells = g_new(uint64_t, block->cell_room);
}

void tmr_block_clear(struct tmr_block *block)
{
	g_free(block->records);
	g_free(block->cells);
	*block = (struct tmr_block){ 0 };
}

/* Returns the index of the first new cell. */
static size_t add_cells(struct tmr_block *block, size_t count)
{
	size_t first = block->cell_count;

	block->cell_count += count;
	if (block->cell_count > block->cell_room) {
		block->cell_room = block->cell_count + block->cell_count / 2;
		block->cells =
			g_renew(uint64_t, block->cells, block->cell_room);
	}
	return first;
}

static struct tmr_record *add_record(struct tmr_block *block)
{
	if (block->count == block->room) {
		block->room += block->room / 2 + 1;
		block->records =
			g_renew(struct tmr_record, block->records, block->room);
	}
	return &block->records[block->count++];
}

static void put_string(struct tmr_block *block, size_t cell,
		       const bt_field *from)
{
	size_t length = bt_field_string_get_length(from);
	size_t at = add_cells(block, length / sizeof(uint64_t) + 1);

	block->cells[cell] = at - cell;
	block->cells[block->cell_count - 1] = 0;
	/* In Babeltrace 2.0.4 an empty one shows an earlier event's text. */
	if (length)
		memcpy(&block->cells[at], bt_field_string_get_value(from),
		       length);
}

static void put_scalar(struct tmr_block *block, size_t cell,
		       const bt_field *from, enum tmr_value_kind kind)
{
	if (kind == TMR_VALUE_UNSIGNED)
		block->cells[cell] = bt_field_integer_unsigned_get_value(from);
	else if (kind == TMR_VALUE_SIGNED)
		block->cells[cell] = bt_field_integer_signed_get_value(from);
	else
		put_string(block, cell, from);
}

static void put_array(struct tmr_block *block, size_t cell,
		      const bt_field *from, enum tmr_value_kind element)
{
	size_t length = bt_field_array_get_length(from);
	size_t at = add_cells(block, 1 + length);

	block->cells[cell] = at - cell;
	block->cells[at] = length;
	for (size_t i = 0; i < length; i++)
		put_scalar(block, at + 1 + i,
			   bt_field_array_borrow_element_field_by_index_const(
				   from, i),
			   element);
}

static uint32_t put_fields(struct tmr_block *block,
			   const struct tmr_fields *fields,
			   const bt_field *structure)
{
	size_t first =
		add_cells(block, fields->at[fields->count - 1].member + 1);

	for (unsigned int i = 0; i < fields->count; i++) {
		const struct tmr_field *field = &fields->at[i];
		const bt_field *from =
			bt_field_structure_borrow_member_field_by_index_const(
				structure, field->member);

		if (field->kind == TMR_VALUE_ARRAY)
			put_array(block, first + field->member, from,
				  field->element);
		else
			put_scalar(block, first + field->member, from,
				   field->kind);
	}
	return first;
}

void tmr_block_add(struct tmr_block *block, const struct tmr_event_type *type,
		   const bt_event *event, uint64_t cycles)
{
	struct tmr_record *record = add_record(block);

	*record = (struct tmr_record){ .type = type, .cycles = cycles };
	if (type->payload.count)
		record->payload =
			put_fields(block, &type->payload,
				   bt_event_borrow_payload_field_const(event));
	if (type->context.count)
		record->context = put_fields(
			block, &type->context,
			bt_event_borrow_common_context_field_const(event));
}

void tmr_block_insert(struct tmr_block *block, size_t index,
		      struct tmr_record record, struct tmr_loss loss)
{
	record.payload = add_cells(block, sizeof(loss) / sizeof(uint64_t));
	memcpy(&block->cells[record.payload], &loss, sizeof(loss));
	add_record(block);
	memmove(&block->records[index + 1], &block->records[index],
		(block->count - 1 - index) * sizeof(record));
	block->records[index] = record;
}

void tmr_block_get(const struct tmr_block *block, size_t index,
		   struct tmr_event *event)
{
	const struct tmr_record *record = &block->records[index];

	event->type = record->type;
	event->time_ns = record->time_ns;
	event->payload = &block->cells[record->payload];
	event->context = &block->cells[record->context];
	if (record->type->recorded)
		event->loss = (struct tmr_loss){ 0 };
	else
		memcpy(&event->loss, event->payload, sizeof(event->loss));
}
