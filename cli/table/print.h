/* SPDX-License-Identifier: GPL-2.0-only */
/* A table as text, from the JSON that docs/tables.md describes. */
#ifndef TRACECTL_TABLE_PRINT_H
#define TRACECTL_TABLE_PRINT_H

#include <json.h>
#include <stdint.h>
#include <stdio.h>

/*
 * Prints the heading, what the table has failed to count, and its rows. If they
 * have been given a "recent_count", they get a column of rates too. It says
 * how many rows it leaves out.
 */
void table_print(FILE *file, struct json_object *table, const char *heading,
		 size_t most_rows);

/* Prints each table of a list under its name, with a blank line between two. */
void tables_print(FILE *file, struct json_object *tables, size_t most_rows);

#endif
