/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A trace as tables: four of what the events imply, and one for each event.
 * Queries and the SQLite and Parquet exports all have these.
 */
#ifndef TRACECTL_SQL_SCHEMA_H
#define TRACECTL_SQL_SCHEMA_H

#include "read/reader.h"
#include "sql/value.h"

enum {
	SQL_SYSCALLS,
	SQL_SLICES,
	SQL_WAKEUPS,
	SQL_LOSSES,
	SQL_FIRST_EVENT_TABLE,
};

/* Every table begins with these columns. */
enum {
	SQL_HOST,
	SQL_TIME,
	SQL_CPU,
	SQL_TID,
	SQL_PID,
	SQL_COMM,
	SQL_FIRST_OWN_COLUMN,
};

struct sql_table {
	const char *name; /* interned, as are the columns' names */
	const char *event; /* as in the trace; NULL for the first four tables */
	GArray *columns; /* of struct sql_column */
	bool wanted; /* rows are made only for such tables */
	void *user; /* the caller's */
};

/* Where the values of one type of event go */
struct sql_layout {
	struct sql_table *table;
	int subject; /* the column of its function or system call, or -1 */
	int *payload, *context; /* a column for each field, or -1 */
};

struct sql_schema {
	GPtrArray *tables;
	GArray *layouts; /* by the index of the event's type */

	/* Set when rows are made */
	bool read;
	bool has_losses;
};

/* Ask before reading. Nothing is wanted at first. Returns NULL on failure. */
struct sql_schema *sql_schema_new(struct tmr_reader *reader,
				  struct tm_error *error);
void sql_schema_free(struct sql_schema *schema);
void sql_schema_want_all(struct sql_schema *schema);

static inline struct sql_column *sql_column(const struct sql_table *table,
					    unsigned int index)
{
	return &g_array_index(table->columns, struct sql_column, index);
}

#endif
