/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Adds up the rows of a table's CPUs by key, and gives the result as JSON. The
 * rows may come from the running kernel or from a memory image.
 */
#ifndef TRACE_TOTALS_H
#define TRACE_TOTALS_H

#include <glib.h>
#include <json.h>
#include <stdint.h>
#include <tracemark/format.h>

/* A trace's tables, in its folder extra/ */
#define TM_TABLES_FILE "tables.json"
#define TM_TABLES_FILE_VERSION 1

struct tm_totals {
	struct tm_table_spec spec;
	size_t key_size;
	size_t row_size;

	/* The caller's to fill in */
	uint64_t created_wall;
	uint64_t dropped;
	uint64_t unpaired;
	uint64_t missed;
	GHashTable *symbols; /* names, by pointers to 64-bit addresses */

	GHashTable *rows;
};

/* NULL if the spec is malformed, or of a version that we do not know */
struct tm_totals *tm_totals_new(const struct tm_table_spec *spec);
void tm_totals_free(struct tm_totals *totals);

/* Takes as many whole rows of one CPU as there are. */
void tm_totals_add(struct tm_totals *totals, uint32_t cpu, const void *rows,
		   size_t size);

/* The addresses of code in its keys, as uint64_t, each once */
GArray *tm_totals_addresses(const struct tm_totals *totals);

/* As docs/tables.md describes it, with at most this many of the largest rows */
struct json_object *tm_totals_json(const struct tm_totals *totals,
				   size_t most_rows);

/* The text of TM_TABLES_FILE for a list of those, to g_free() */
char *tm_tables_text(struct json_object *tables);

#endif
