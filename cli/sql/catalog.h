/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names of the tables and columns that a statement can use.
 */
#ifndef TRACECTL_SQL_CATALOG_H
#define TRACECTL_SQL_CATALOG_H

#include <sqlite3.h>

#include "sql/schema.h"

/* Both give an array of GStrv: a table's name, and then those of its columns. */
GPtrArray *sql_catalog_of_schema(const struct sql_schema *schema);
GPtrArray *sql_catalog_of_file(sqlite3 *db);

void sql_catalog_print(const GPtrArray *catalog, bool json);

/* If the error is about an unknown name in @statement, adds the near ones. */
void sql_catalog_suggest(const GPtrArray *catalog, const char *statement,
			 struct tm_error *error);

#endif
