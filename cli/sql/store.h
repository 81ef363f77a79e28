/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts a trace's tables into an SQLite database.
 */
#ifndef TRACECTL_SQL_STORE_H
#define TRACECTL_SQL_STORE_H

#include <inttypes.h>
#include <sqlite3.h>

#include "draft.h"
#include "sql/rows.h"

/* In a database's header. Later versions only add tables and columns. */
#define SQL_APPLICATION_ID 0x544d726b
#define SQL_FORMAT_VERSION 1

/*
 * SQLite's integers end at 2^63 - 1, so a larger one is kept as text of this
 * form. Such texts sort rightly among themselves, and after every integer.
 */
#define SQL_HUGE_FORMAT "%020" PRIu64
#define SQL_HUGE_DIGITS 20
/* A type with BLOB in its name keeps SQLite from converting the values. */
#define SQL_UNSIGNED_TYPE "U64 BLOB"

/* The table's CREATE statement, to g_free() */
char *sql_declaration(const struct sql_table *table);

/*
 * Makes the wanted tables and fills them. Returns 1 if the trace is damaged,
 * with what came before that stored, and -1 if the database fails.
 */
int sql_store(sqlite3 *db, struct sql_schema *schema, struct tmr_reader *reader,
	      struct selection *selection, struct tm_error *error);

/* export --format sqlite */
int sqlite_write(struct tmr_reader *reader, struct selection *selection,
		 struct draft *draft, struct tm_error *error);

#endif
