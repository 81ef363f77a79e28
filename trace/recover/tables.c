// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds a session's tables in a memory image, and adds up their rows. */
#include "recover/tables.h"

#include <inttypes.h>

#include "object.h"
#include "totals.h"

#define TABLE_OF(index) ((index) >> 56)
#define CPU_OF(index) ((uint32_t)((index) >> 32 & 0xffffff))
#define PIECE_OF(index) ((uint32_t)(index))

/* Returns how many blocks of rows it could read. */
static uint64_t add_blocks(const struct tm_scan *scan,
			   const struct tm_block *table,
			   struct tm_totals *totals)
{
	const struct tm_block *block = NULL;
	uint64_t found = 0;
	struct {
		struct tm_rows_block head;
		char rows[TM_BLOCK_ALIGN - sizeof(struct tm_rows_block)];
	} piece;

	while ((block = tm_scan_next(scan, TM_BLOCK_ROWS, table->owner,
				     block))) {
		if (TABLE_OF(block->index) != table->index ||
		    !tm_image_read(scan->image, block->address, &piece,
				   sizeof(piece)))
			continue;
		if (!PIECE_OF(block->index))
			totals->dropped += piece.head.dropped;
		tm_totals_add(totals, CPU_OF(block->index), piece.rows,
			      sizeof(piece.rows));
		found++;
	}
	return found;
}

static json_object *salvage_table(const struct tm_scan *scan,
				  const struct tm_block *block,
				  struct tm_summary *summary)
{
	struct tm_totals *totals = NULL;
	struct tm_table_block head;
	json_object *table;
	uint64_t found;

	if (tm_image_read(scan->image, block->address, &head, sizeof(head)))
		totals = tm_totals_new(&head.spec);
	if (!totals) {
		tm_summary_missing(
			summary,
			"a table that is damaged, or needs a newer tracectl");
		return NULL;
	}
	totals->created_wall = head.created_wall;
	totals->dropped = head.dropped;
	totals->unpaired = head.unpaired;
	found = add_blocks(scan, block, totals);
	table = tm_totals_json(totals, SIZE_MAX);
	if (found < head.nr_blocks) {
		tm_object_set_flag(table, "incomplete", true);
		tm_summary_missing(
			summary,
			"%" PRIu64 " of the %" PRIu64
			" pages of the table %s, whose totals may be too low",
			(uint64_t)head.nr_blocks - found,
			(uint64_t)head.nr_blocks, head.spec.name);
	}
	tm_totals_free(totals);
	return table;
}

static bool has_stray_rows(const struct tm_scan *scan, const uint8_t *owner)
{
	const struct tm_block *block = NULL;

	while ((block = tm_scan_next(scan, TM_BLOCK_ROWS, owner, block)))
		if (!tm_scan_find(scan, TM_BLOCK_TABLE, owner,
				  TABLE_OF(block->index)))
			return true;
	return false;
}

char *tm_salvage_tables(const struct tm_scan *scan,
			const struct tm_block *session,
			struct tm_summary *summary)
{
	json_object *tables = json_object_new_array();
	const struct tm_block *block = NULL;
	char *text;

	while ((block = tm_scan_next(scan, TM_BLOCK_TABLE, session->owner,
				     block))) {
		json_object *table = salvage_table(scan, block, summary);

		if (table)
			json_object_array_add(tables, table);
	}
	if (has_stray_rows(scan, session->owner))
		tm_summary_missing(summary,
				   "a table whose description is gone");
	text = tm_list_length(tables) ? tm_tables_text(tables) : NULL;
	json_object_put(tables);
	return text;
}
