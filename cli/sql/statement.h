/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A user's statement: checking it, and finding what it reads.
 */
#ifndef TRACECTL_SQL_STATEMENT_H
#define TRACECTL_SQL_STATEMENT_H

#include <sqlite3.h>

#include "sql/schema.h"

/*
 * Returns NULL unless @text is one statement that only reads. From then on the
 * database opens no other file, and keeps its settings.
 */
sqlite3_stmt *sql_prepare(sqlite3 *db, const char *text,
			  struct tm_error *error);

/* Marks the tables and columns that the statement needs as wanted. */
int sql_plan(struct sql_schema *schema, const char *text,
	     struct tm_error *error);

#endif
