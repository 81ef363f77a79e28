// SPDX-License-Identifier: GPL-2.0-only
/*
 * A session's tables as text: a line for each key, the most frequent first. The
 * rows of all CPUs are copied, sorted by key and added up.
 */
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <tracemark/internal/memory.h>

#include "cursor.h"
#include "session.h"
#include "table.h"
#include "text_tables.h"

/* A copy of a table. A row's reserved word is its CPU, if that is a key. */
struct copy {
	const struct tm_table *table;
	void *memory;
	struct tm_table_row **rows;
	size_t count;
};

static bool is_by_cpu(const struct tm_table_spec *spec)
{
	unsigned int i;

	for (i = 0; i < spec->nr_keys; i++)
		if (spec->keys[i].kind == TM_COLUMN_CPU)
			return true;
	return false;
}

/* Rows that come while we copy are left for the next reader. */
static int copy_rows(struct copy *copy)
{
	const gfp_t flags = GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	const struct tm_table *table = copy->table;
	bool by_cpu = is_by_cpu(tm_table_spec(table));
	size_t size = table->layout.size, total = 0;
	unsigned int *used, i;
	int cpu;

	used = kcalloc(nr_cpu_ids, sizeof(*used), GFP_KERNEL);
	if (!used)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		used[cpu] = tm_table_rows_used(table, cpu);
		total += used[cpu];
	}
	if ((u64)total * size < min_t(u64, tm_memory_spare(), INT_MAX)) {
		copy->memory = kvmalloc_array(total, size, flags);
		copy->rows = kvmalloc_array(total, sizeof(*copy->rows), flags);
	}
	if (!copy->memory || !copy->rows) {
		kfree(used);
		return -ENOMEM;
	}
	for_each_possible_cpu(cpu) {
		for (i = 0; i < used[cpu]; i++) {
			struct tm_table_row *row =
				copy->memory + copy->count * size;

			if (!tm_table_copy_row(table, cpu, i, row))
				continue;
			row->reserved = by_cpu ? cpu : 0;
			copy->rows[copy->count++] = row;
		}
		cond_resched();
	}
	kfree(used);
	return 0;
}

static int by_key(const void *first, const void *second, const void *table)
{
	const struct tm_table_row *const *a = first, *const *b = second;
	u32 words = ((const struct tm_table *)table)->layout.key_words;

	cond_resched();
	return (int)((*a)->reserved - (*b)->reserved) ?:
		       memcmp(*a + 1, *b + 1, words * sizeof(u64));
}

static int by_count(const void *first, const void *second, const void *table)
{
	const struct tm_table_row *const *a = first, *const *b = second;

	if ((*a)->count != (*b)->count)
		return (*a)->count > (*b)->count ? -1 : 1;
	return by_key(first, second, table);
}

static void add_row(struct tm_table_row *to, const struct tm_table_row *from,
		    const struct tm_row_layout *layout)
{
	unsigned int at;

	to->count += from->count;
	to->sum += from->sum;
	for (at = layout->buckets; at < layout->size; at += sizeof(u64))
		*(u64 *)((void *)to + at) += *(u64 *)((void *)from + at);
}

static void merge(struct copy *copy)
{
	struct tm_table_row **rows = copy->rows;
	size_t i, kept = 0;

	sort_r(rows, copy->count, sizeof(*rows), by_key, NULL, copy->table);
	for (i = 0; i < copy->count; i++) {
		if (kept && !by_key(&rows[kept - 1], &rows[i], copy->table))
			add_row(rows[kept - 1], rows[i], &copy->table->layout);
		else
			rows[kept++] = rows[i];
	}
	copy->count = kept;
	sort_r(rows, kept, sizeof(*rows), by_count, NULL, copy->table);
}

static void show_text(struct seq_file *seq, const char *text, size_t size)
{
	size_t length = strnlen(text, size);

	seq_printf(seq, "\"%*pE\"%s", (int)length, text,
		   length == size ? "..." : "");
}

static void show_number(struct seq_file *seq, u16 flags, const u64 *value)
{
	const struct tm_field field = { .size = sizeof(u64), .flags = flags };
	char text[128];
	struct tm_line line = { text, sizeof(text) };

	tm_line_add_number(&line, &field, value);
	seq_puts(seq, text);
}

static void show_key(struct seq_file *seq, const struct tm_table *table,
		     const struct tm_table_row *row,
		     const struct tm_column *column, const u64 *words)
{
	unsigned int i;

	seq_printf(seq, "%*pE=", (int)strlen(column->name), column->name);
	switch (column->kind) {
	case TM_COLUMN_TEXT:
		show_text(seq, (const char *)words, column->size);
		break;
	case TM_COLUMN_EVENT:
		show_text(seq,
			  (void *)(row + 1) +
				  table->layout.key_words * sizeof(u64),
			  table->layout.label_size);
		break;
	case TM_COLUMN_CPU:
		seq_printf(seq, "%llu", row->reserved);
		break;
	case TM_COLUMN_STACK:
		seq_putc(seq, '[');
		for (i = 0; i < column->size / sizeof(u64) && words[i]; i++) {
			seq_puts(seq, i ? "," : "");
			show_number(seq, TM_FIELD_SYMBOL, &words[i]);
		}
		seq_putc(seq, ']');
		break;
	default:
		show_number(seq, column->flags, words);
		break;
	}
	seq_putc(seq, ' ');
}

static void show_histogram(struct seq_file *seq, const u64 *buckets)
{
	unsigned int i;

	for (i = 0; i < TM_TABLE_BUCKETS; i++) {
		if (buckets[i] && i)
			seq_printf(seq, "\tfrom %llu: %llu\n",
				   i > 1 ? BIT_ULL(i - 2) : 0, buckets[i]);
		else if (buckets[i])
			seq_printf(seq, "\tbelow 0: %llu\n", buckets[i]);
	}
}

static void show_row(struct seq_file *seq, const struct tm_table *table,
		     const struct tm_table_row *row)
{
	const struct tm_table_spec *spec = tm_table_spec(table);
	const void *key = row + 1;
	unsigned int i;

	for (i = 0; i < spec->nr_keys; key += spec->keys[i++].size)
		show_key(seq, table, row, &spec->keys[i], key);
	seq_printf(seq, "count=%llu", row->count);
	if (spec->sum.kind) {
		seq_puts(seq, " sum=");
		show_number(seq, spec->sum.flags & TM_FIELD_SIGNED, &row->sum);
	}
	seq_putc(seq, '\n');
	if (spec->histogram.kind)
		show_histogram(seq, (const void *)row + table->layout.buckets);
}

static int show_table(struct seq_file *seq, const struct tm_table *table)
{
	const struct tm_table_spec *spec = tm_table_spec(table);
	struct copy copy = { table };
	int err = copy_rows(&copy);
	size_t i;

	seq_printf(seq, "# %*pE: %*pEhp\n", (int)strlen(spec->name), spec->name,
		   (int)strlen(spec->title), spec->title);
	seq_printf(seq, "# %llu dropped, %llu unpaired, %llu missed\n",
		   tm_table_dropped(table),
		   atomic64_read(&table->head->unpaired),
		   tm_table_missed(table));
	if (!err)
		merge(&copy);
	for (i = 0; i < copy.count && !seq_has_overflowed(seq); i++) {
		show_row(seq, table, copy.rows[i]);
		cond_resched();
	}
	kvfree(copy.rows);
	kvfree(copy.memory);
	return err;
}

int tm_tables_show(const struct tm_session *session, struct seq_file *seq)
{
	const struct tm_table *table;
	int err = 0;

	tm_for_each_table(table, session)
		err = err ?: show_table(seq, table);
	return err;
}
