/* SPDX-License-Identifier: GPL-2.0-only */
/* A table: rows on every CPU, and the events that are counted in them. */
#ifndef _TM_TABLE_H
#define _TM_TABLE_H

#include <linux/xarray.h>
#include <tracemark/internal/hotplug.h>

#include "rows.h"
#include "subscriber.h"

/* The fields that tie a pair's two events together, as in a latency trigger */
struct tm_pairing {
	const char *key;
	const char *end_key;
	const char *cancel_key; /* may be "" */
	bool in_process;
};

/* A struct tm_table_block, with the types that writers need */
struct tm_table_head {
	struct tm_block block;
	struct tm_table_spec spec;
	__aligned_u64 created_wall;
	atomic64_t dropped;
	atomic64_t unpaired;
	__aligned_u64 nr_blocks;
};

struct tm_table {
	struct tm_rows __percpu *rows; /* of no capacity until a CPU has some */
	struct tm_row_layout layout;
	struct tm_table_head *head;
	struct tm_session *session;
	struct list_head node; /* in its session, by number; under tm_mutex */
	u32 number;
	struct tm_subscriber begin; /* the only one, unless it counts pairs */
	struct tm_subscriber end;
	struct xarray
		types; /* by id, which an event's key must go on meaning */
	struct tm_hotplug hotplug;

	/* For pairs */
	struct tm_latency *latency;
	const struct tm_clock *clock;
	char key[TM_FIELD_NAME_SIZE];
	char end_key[TM_FIELD_NAME_SIZE];
	char cancel_key[TM_FIELD_NAME_SIZE];
	bool in_process;
};

#define tm_for_each_table(table, session) \
	list_for_each_entry(table, &(session)->tables, node)

static inline const struct tm_table_spec *tm_table_spec(
	const struct tm_table *table)
{
	return &table->head->spec;
}

/* Where a CPU that has rows counts the hits that got none */
static inline local64_t *tm_rows_dropped(const struct tm_rows *rows)
{
	return (local64_t *)&rows->blocks[0]->dropped;
}

/*
 * All under tm_mutex. Adding takes the rules, on success; pairing is NULL but for
 * a table of pairs. The table counts once its session has been armed again.
 */
int tm_table_add(struct tm_session *session, const struct tm_table_spec *spec,
		 const struct tm_pairing *pairing, struct list_head *rules,
		 struct list_head *end_rules, struct netlink_ext_ack *extack);
struct tm_table *tm_table_find(const struct tm_session *session,
			       const char *name);
void tm_table_destroy(struct tm_table *table);
void tm_tables_destroy(struct tm_session *session);
void tm_tables_arm(struct tm_session *session, bool armed);

unsigned int tm_table_rows_used(const struct tm_table *table, int cpu);
bool tm_table_copy_row(const struct tm_table *table, int cpu,
		       unsigned int index, struct tm_table_row *to);
u64 tm_table_dropped(const struct tm_table *table);
u64 tm_table_missed(const struct tm_table *table);
u64 tm_table_bytes(const struct tm_table *table);

#endif /* _TM_TABLE_H */
