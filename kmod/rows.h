/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's rows of a table: see rows.c. It builds in user space too. */
#ifndef _TM_ROWS_H
#define _TM_ROWS_H

#include <linux/bitops.h>
#include <linux/compiler.h>
#include <asm/local.h>
#include <asm/local64.h>
#include <tracemark/format.h>

/* A struct tm_table_row, with the types that the writer needs */
struct tm_row {
	struct tm_row *next __aligned(8); /* in its chain */
	local64_t count __aligned(8);
	local64_t sum;
	u64 key[];
};

/* Where the parts of a table's rows lie */
struct tm_row_layout {
	u32 key_words;
	u32 label_size;
	u32 buckets; /* the histogram's offset */
	u32 size;
	u32 per_block;
};

/* Constant while its CPU runs, but for used and what the pointers lead to */
struct tm_rows {
	struct tm_row **chains;
	unsigned int shift; /* from a hash to its chain */
	unsigned int capacity;
	local_t used; /* passes capacity by at most the depth of nesting */
	struct tm_rows_block **blocks;
};

static __always_inline struct tm_row **tm_rows_chain(const struct tm_rows *rows,
						     const u64 *key,
						     unsigned int words)
{
	u64 hash = 0;
	unsigned int i;

	/* The golden ratio spreads a word into the high bits, which we use. */
#pragma GCC unroll 4
	for (i = 0; i < words; i++)
		hash = ((hash << 31 | hash >> 33) ^ key[i]) *
		       0x9e3779b97f4a7c15ULL;
	return &rows->chains[hash >> rows->shift];
}

static __always_inline bool tm_row_has_key(const struct tm_row *row,
					   const u64 *key, unsigned int words)
{
	unsigned int i;

#pragma GCC unroll 4
	for (i = 0; i < words; i++)
		if (unlikely(row->key[i] != key[i]))
			return false;
	return true;
}

/* Writers: on the rows' CPU, with preemption off, in any context */

static __always_inline struct tm_row *tm_rows_find(const struct tm_rows *rows,
						   const u64 *key,
						   unsigned int words)
{
	struct tm_row *row = READ_ONCE(*tm_rows_chain(rows, key, words));

	while (likely(row) && !tm_row_has_key(row, key, words))
		row = row->next;
	return row;
}

struct tm_row *tm_rows_insert(struct tm_rows *rows,
			      const struct tm_row_layout *layout,
			      const u64 *key, const char *label);

static __always_inline void tm_row_add_to_histogram(struct tm_row *row,
						    u32 offset, u64 value,
						    bool is_signed)
{
	local64_t *buckets = (void *)row + offset;

	if (unlikely((s64)value < 0) && is_signed)
		local64_inc(&buckets[0]);
	else
		local64_inc(&buckets[1 + fls64(value)]);
}

/* From any CPU */

static inline struct tm_row *tm_rows_at(const struct tm_rows *rows,
					const struct tm_row_layout *layout,
					unsigned int index)
{
	void *first = rows->blocks[index / layout->per_block] + 1;

	return first + (size_t)(index % layout->per_block) * layout->size;
}

bool tm_rows_copy(const struct tm_rows *rows,
		  const struct tm_row_layout *layout, unsigned int index,
		  struct tm_table_row *to);

void tm_rows_lay_out(struct tm_row_layout *layout, u32 key_size, u32 label_size,
		     bool has_histogram);

#endif /* _TM_ROWS_H */
