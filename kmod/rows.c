// SPDX-License-Identifier: GPL-2.0-only
/*
 * One CPU's rows of a table: a hash table that only grows.
 *
 *	chains[hash] --> row --> row --> NULL
 *	                  |       |
 *	blocks:  [ row 0, row 1, row 2 ][ row 3, ... unused ... ]
 *
 * Only that CPU writes, so the one thing to fear is a writer that interrupts
 * another, at any instruction, and runs to its end. Three steps are atomic
 * against that, each being one instruction with no lock prefix:
 *
 *  1. An increment of used gives a writer a row of its own to fill in.
 *  2. A cmpxchg puts the row at the head of its chain. Its key and its link
 *     never change after that, so a search needs no care.
 *  3. An addition counts a hit.
 *
 * A writer that interrupts an insertion does not see the row, and may insert the
 * same key. Both rows then count, and nothing is lost but the room: readers have
 * to add up the rows of all CPUs by key anyway.
 *
 * Readers, among them that of a crash dump, ignore the chains and go through the
 * blocks. A row's count leaves 0 only after its key is whole.
 */
#include <linux/atomic.h>
#include <linux/string.h>

#include "rows.h"

/* Users choose keys such as paths, and could make a chain of them all. */
#define LONGEST_CHAIN 64

void tm_rows_lay_out(struct tm_row_layout *layout, u32 key_size, u32 label_size,
		     bool has_histogram)
{
	layout->key_words = key_size / sizeof(u64);
	layout->label_size = label_size;
	layout->buckets = sizeof(struct tm_row) + key_size + label_size;
	layout->size = layout->buckets +
		       (has_histogram ? TM_TABLE_BUCKETS * sizeof(u64) : 0);
	layout->per_block =
		(TM_BLOCK_ALIGN - sizeof(struct tm_rows_block)) / layout->size;
}

static bool is_too_long(const struct tm_row *row)
{
	unsigned int length = 0;

	for (; row; row = row->next)
		length++;
	return length >= LONGEST_CHAIN;
}

/* For a key that tm_rows_find() has missed. NULL if there is no room. */
struct tm_row *tm_rows_insert(struct tm_rows *rows,
			      const struct tm_row_layout *layout,
			      const u64 *key, const char *label)
{
	struct tm_row **chain = tm_rows_chain(rows, key, layout->key_words);
	struct tm_row *row, *head;
	unsigned long index;

	if (local_read(&rows->used) >= (long)rows->capacity ||
	    is_too_long(READ_ONCE(*chain)))
		return NULL;
	index = local_inc_return(&rows->used) - 1;
	if (index >= rows->capacity)
		return NULL;

	row = tm_rows_at(rows, layout, index);
	memcpy(row->key, key, layout->key_words * sizeof(*key));
	memcpy(row->key + layout->key_words, label,
	       strnlen(label, layout->label_size));
	/* The key before any count. Pairs with tm_rows_copy(). */
	smp_wmb();
	do {
		head = READ_ONCE(*chain);
		row->next = head;
	} while (cmpxchg_local(chain, head, row) != head);
	return row;
}

/* Copies a row below capacity, with no number torn. False if it has no hit. */
bool tm_rows_copy(const struct tm_rows *rows,
		  const struct tm_row_layout *layout, unsigned int index,
		  struct tm_table_row *to)
{
	struct tm_row *row = tm_rows_at(rows, layout, index);
	u64 count = local64_read(&row->count);
	unsigned int at;

	if (!count)
		return false;
	/* The count before the key. Pairs with tm_rows_insert(). */
	smp_rmb();
	*to = (struct tm_table_row){ 0, count, local64_read(&row->sum) };
	memcpy(to + 1, row->key, layout->buckets - sizeof(*row));
	for (at = layout->buckets; at < layout->size; at += sizeof(u64))
		*(u64 *)((void *)to + at) =
			local64_read((local64_t *)((void *)row + at));
	return true;
}
