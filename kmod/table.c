// SPDX-License-Identifier: GPL-2.0-only
/* Making and ending tables, and reading them. tally.c counts the hits. */
#include <linux/cpu.h>
#include <linux/ktime.h>
#include <linux/log2.h>
#include <linux/netlink.h>
#include <linux/slab.h>

#include "clock.h"
#include "latency.h"
#include "mutex.h"
#include "notice.h"
#include "rules.h"
#include "session.h"
#include "table.h"
#include "tally.h"
#include "type.h"

static_assert(sizeof(struct tm_table_head) == sizeof(struct tm_table_block));
static_assert(sizeof(struct tm_row) == sizeof(struct tm_table_row));
static_assert(offsetof(struct tm_row, count) ==
	      offsetof(struct tm_table_row, count));

/* A search of a CPU that has no rows ends here. */
static struct tm_row *no_chains[2];

static bool is_number(const struct tm_column *column)
{
	return (column->kind == TM_COLUMN_NUMBER ||
		column->kind == TM_COLUMN_DURATION) &&
	       column->size == sizeof(u64);
}

static bool is_sound(const struct tm_column *column, bool paired)
{
	if (!memchr(column->name, 0, sizeof(column->name)) ||
	    !memchr(column->field, 0, sizeof(column->field)) ||
	    column->reserved || column->at_end > paired ||
	    column->size % sizeof(u64))
		return false;
	switch (column->kind) {
	case TM_COLUMN_NONE:
	case TM_COLUMN_CPU:
		return !column->size;
	case TM_COLUMN_EVENT:
		/* The label is written at the end of a pair. */
		return column->size == sizeof(u64) && column->at_end == paired;
	case TM_COLUMN_TEXT:
		return column->size && column->size <= TM_MAX_KEY_SIZE;
	case TM_COLUMN_STACK:
		return column->size &&
		       column->size <= TM_MAX_STACK * sizeof(u64);
	default:
		return is_number(column);
	}
}

static bool is_sound_value(const struct tm_column *column, bool paired)
{
	return is_sound(column, paired) && (!column->kind || is_number(column));
}

/* Returns the size of the keys together, or -1 if the spec is malformed. */
static int measure_keys(const struct tm_table_spec *spec, bool paired)
{
	unsigned int i, size = 0;

	if (spec->version != TM_TABLE_VERSION || spec->nr_keys > TM_MAX_KEYS ||
	    !spec->rows || spec->rows > TM_MAX_ROWS ||
	    spec->label_size % sizeof(u64) ||
	    spec->label_size > TM_MAX_LABEL_SIZE ||
	    !memchr(spec->name, 0, sizeof(spec->name)) ||
	    !memchr(spec->title, 0, sizeof(spec->title)) ||
	    !is_sound_value(&spec->sum, paired) ||
	    !is_sound_value(&spec->histogram, paired))
		return -1;
	for (i = 0; i < spec->nr_keys; i++) {
		if (!spec->keys[i].kind || !is_sound(&spec->keys[i], paired))
			return -1;
		size += spec->keys[i].size;
	}
	return size <= TM_MAX_KEY_SIZE ? size : -1;
}

static unsigned int blocks_of_cpu(const struct tm_table *table)
{
	return DIV_ROUND_UP(tm_table_spec(table)->rows,
			    table->layout.per_block);
}

/* At least half of the chains stay empty. */
static unsigned int chain_bits(const struct tm_table *table)
{
	return order_base_2(tm_table_spec(table)->rows) + 1;
}

static u64 bytes_of_cpu(const struct tm_table *table)
{
	return (u64)blocks_of_cpu(table) * TM_BLOCK_ALIGN +
	       (sizeof(struct tm_row *) << chain_bits(table));
}

static void free_rows(const struct tm_table *table, struct tm_rows *rows)
{
	unsigned int i;

	for (i = 0; rows->blocks && i < blocks_of_cpu(table); i++) {
		if (rows->blocks[i])
			tm_block_free(&rows->blocks[i]->block, TM_BLOCK_ALIGN);
		cond_resched();
	}
	kvfree(rows->blocks);
	if (rows->chains != no_chains)
		kvfree(rows->chains);
}

/* Context: Under CPU hotplug's lock, before any writer on that CPU can come. */
static int add_rows(struct tm_table *table, int cpu)
{
	const struct tm_arena *arena = &table->session->arena;
	struct tm_rows *rows = per_cpu_ptr(table->rows, cpu), made = {};
	const gfp_t flags = GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	unsigned int i, count = blocks_of_cpu(table);
	int node = cpu_to_node(cpu);

	if (rows->capacity)
		return 0;
	made.chains = kvzalloc_node(sizeof(*made.chains) << chain_bits(table),
				    flags, node);
	made.blocks = kvzalloc_node(count * sizeof(*made.blocks), flags, node);
	if (!made.chains || !made.blocks)
		goto fail;
	for (i = 0; i < count; i++) {
		made.blocks[i] = tm_pages_alloc(arena, TM_BLOCK_ALIGN, node);
		if (!made.blocks[i])
			goto fail;
		tm_block_label(&made.blocks[i]->block, arena, TM_BLOCK_ROWS,
			       TM_ROWS_INDEX(table->number, cpu, i));
		cond_resched();
	}
	table->head->nr_blocks += count;
	rows->chains = made.chains;
	rows->shift = 64 - chain_bits(table);
	rows->blocks = made.blocks;
	/* Pairs with the acquire in rows_of(). */
	smp_store_release(&rows->capacity, tm_table_spec(table)->rows);
	return 0;

fail:
	free_rows(table, &made);
	return -ENOMEM;
}

static void cpu_coming(struct tm_hotplug *hotplug, unsigned int cpu)
{
	struct tm_table *table = container_of(hotplug, typeof(*table), hotplug);

	if (per_cpu_ptr(table->rows, cpu)->capacity)
		return;
	if (bytes_of_cpu(table) > tm_pages_spare(&table->session->arena) ||
	    add_rows(table, cpu))
		pr_warn("no memory for a table on CPU %u; its hits count as dropped\n",
			cpu);
	tm_notify();
}

static int add_all_rows(struct tm_table *table)
{
	int cpu, err = 0;

	table->rows = alloc_percpu(struct tm_rows);
	if (!table->rows)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		*per_cpu_ptr(table->rows, cpu) =
			(struct tm_rows){ .chains = no_chains, .shift = 63 };
	if (bytes_of_cpu(table) * num_online_cpus() >
	    tm_pages_spare(&table->session->arena))
		return -E2BIG;
	table->hotplug.prepare = cpu_coming;
	tm_hotplug_add(&table->hotplug);

	cpus_read_lock();
	for_each_online_cpu(cpu)
		err = err ?: add_rows(table, cpu);
	cpus_read_unlock();
	return err;
}

static int add_pairing(struct tm_table *table, const struct tm_pairing *pairing)
{
	strscpy(table->key, pairing->key, sizeof(table->key));
	strscpy(table->end_key, pairing->end_key, sizeof(table->end_key));
	strscpy(table->cancel_key, pairing->cancel_key,
		sizeof(table->cancel_key));
	table->in_process = pairing->in_process;
	table->clock = tm_clock_get(TM_CLOCK_AUTO);
	table->latency = tm_latency_create(table->clock, NULL);
	if (!table->latency ||
	    !tm_latency_allow_luggage(table->latency, tm_tally_size(table)))
		return -ENOMEM;
	return 0;
}

static void free_table(struct tm_table *table)
{
	struct tm_type *type;
	unsigned long id;
	int cpu;

	tm_hotplug_remove(&table->hotplug);
	tm_block_wipe(&table->head->block);
	if (table->rows)
		for_each_possible_cpu(cpu)
			free_rows(table, per_cpu_ptr(table->rows, cpu));
	free_percpu(table->rows);
	tm_pages_free(table->head, sizeof(*table->head));
	tm_latency_destroy(table->latency);
	xa_for_each(&table->types, id, type)
		tm_type_put(type);
	xa_destroy(&table->types);
	tm_rules_free(&table->begin.rules);
	tm_rules_free(&table->end.rules);
	kfree(table);
}

struct tm_table *tm_table_find(const struct tm_session *session,
			       const char *name)
{
	struct tm_table *table;

	lockdep_assert_held(&tm_mutex);
	tm_for_each_table(table, session)
		if (!strcmp(tm_table_spec(table)->name, name))
			return table;
	return NULL;
}

/* Returns the lowest number that is free, and the table that will follow it. */
static u32 find_place(struct tm_session *session, struct list_head **next)
{
	struct tm_table *table;
	u32 number = 0;

	tm_for_each_table(table, session) {
		if (table->number != number)
			break;
		number++;
	}
	*next = &table->node;
	return number;
}

static struct tm_table *alloc_table(struct tm_session *session,
				    const struct tm_table_spec *spec)
{
	struct tm_table *table = kzalloc(sizeof(*table), GFP_KERNEL);

	if (!table)
		return NULL;
	table->head = tm_pages_alloc(&session->arena, sizeof(*table->head),
				     NUMA_NO_NODE);
	if (!table->head) {
		kfree(table);
		return NULL;
	}
	table->head->spec = *spec;
	table->head->created_wall = ktime_get_real_ns();
	table->session = session;
	xa_init(&table->types);
	/* An event that is both ends the last pair before it begins the next. */
	tm_subscriber_setup(&table->end, &tm_tally_end_ops, session,
			    TM_RANK_CHANNEL);
	tm_subscriber_setup(&table->begin, &tm_tally_ops, session,
			    TM_RANK_COUNTER);
	return table;
}

int tm_table_add(struct tm_session *session, const struct tm_table_spec *spec,
		 const struct tm_pairing *pairing, struct list_head *rules,
		 struct list_head *end_rules, struct netlink_ext_ack *extack)
{
	int err, key_size = measure_keys(spec, pairing);
	struct list_head *next;
	u32 number = find_place(session, &next);
	struct tm_table *table;

	if (key_size < 0) {
		NL_SET_ERR_MSG(extack, "the table is malformed");
		return -EINVAL;
	}
	if (tm_table_find(session, spec->name)) {
		NL_SET_ERR_MSG(extack, "the session has a table of that name");
		return -EEXIST;
	}
	if (number == TM_MAX_TABLES) {
		NL_SET_ERR_MSG(extack, "the session has 16 tables already");
		return -ENOSPC;
	}
	table = alloc_table(session, spec);
	if (!table)
		return -ENOMEM;
	table->number = number;
	tm_rows_lay_out(&table->layout, key_size, spec->label_size,
			spec->histogram.kind);
	err = pairing ? add_pairing(table, pairing) : 0;
	err = err ?: add_all_rows(table);
	if (err) {
		NL_SET_ERR_MSG(
			extack,
			"the rows of all CPUs need more memory than can be spared");
		free_table(table);
		return err;
	}
	tm_block_label(&table->head->block, &session->arena, TM_BLOCK_TABLE,
		       number);
	list_splice_init(rules, &table->begin.rules);
	list_splice_init(end_rules, &table->end.rules);
	list_add_tail(&table->node, next);
	return 0;
}

/* Ends are watched whenever beginnings are, or one could be missed. */
static void arm(struct tm_table *table, bool armed)
{
	if (!armed)
		tm_subscriber_arm(&table->begin, false);
	if (armed && table->latency && list_empty(&table->end.armed))
		tm_latency_forget_all(table->latency);
	if (table->latency)
		tm_subscriber_arm(&table->end, armed);
	if (armed)
		tm_subscriber_arm(&table->begin, true);
}

void tm_tables_arm(struct tm_session *session, bool armed)
{
	struct tm_table *table;

	tm_for_each_table(table, session)
		arm(table, armed);
}

void tm_table_destroy(struct tm_table *table)
{
	lockdep_assert_held(&tm_mutex);
	list_del(&table->node);
	arm(table, false);
	tm_subscribers_settle();
	free_table(table);
}

void tm_tables_destroy(struct tm_session *session)
{
	struct tm_table *table, *next;

	list_for_each_entry_safe(table, next, &session->tables, node)
		tm_table_destroy(table);
}

/* A CPU keeps its rows, online or not. NULL if it has none. */
static struct tm_rows *rows_of(const struct tm_table *table, int cpu)
{
	struct tm_rows *rows;

	if (!cpu_possible(cpu))
		return NULL;
	rows = per_cpu_ptr(table->rows, cpu);
	/* Pairs with the release in add_rows(). */
	return smp_load_acquire(&rows->capacity) ? rows : NULL;
}

unsigned int tm_table_rows_used(const struct tm_table *table, int cpu)
{
	struct tm_rows *rows = rows_of(table, cpu);

	return rows ? min_t(long, local_read(&rows->used), rows->capacity) : 0;
}

/*
 * Copies one of the rows that a CPU has used; false if it has no hit yet. What
 * follows the NUL of a text becomes 0, so that equal keys have equal bytes.
 */
bool tm_table_copy_row(const struct tm_table *table, int cpu,
		       unsigned int index, struct tm_table_row *to)
{
	const struct tm_table_spec *spec = tm_table_spec(table);
	char *key = (char *)(to + 1);
	unsigned int i;

	if (!tm_rows_copy(rows_of(table, cpu), &table->layout, index, to))
		return false;
	for (i = 0; i < spec->nr_keys; key += spec->keys[i++].size) {
		size_t size = spec->keys[i].size, length = strnlen(key, size);

		if (spec->keys[i].kind == TM_COLUMN_TEXT)
			memset(key + length, 0, size - length);
	}
	return true;
}

u64 tm_table_dropped(const struct tm_table *table)
{
	u64 dropped = atomic64_read(&table->head->dropped);
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct tm_rows *rows = rows_of(table, cpu);

		if (rows)
			dropped += local64_read(tm_rows_dropped(rows));
	}
	return dropped;
}

u64 tm_table_missed(const struct tm_table *table)
{
	return tm_subscriber_missed(&table->begin) +
	       tm_subscriber_missed(&table->end);
}

u64 tm_table_bytes(const struct tm_table *table)
{
	u64 bytes = table->latency ? tm_latency_bytes(table->latency) : 0;
	int cpu;

	for_each_possible_cpu(cpu)
		bytes += rows_of(table, cpu) ? bytes_of_cpu(table) : 0;
	return bytes;
}
