/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads a trace into the rows of its wanted tables.
 */
#ifndef TRACECTL_SQL_ROWS_H
#define TRACECTL_SQL_ROWS_H

#include "selection.h"
#include "sql/schema.h"

struct sql_row {
	struct sql_table *table;
	const struct sql_cell *cells; /* one for each column */
	const struct tmr_host *host;
	/* The folder with the event that completes the row; interned */
	const char *trace;
};

/* The row lasts until this returns. False ends the reading. */
typedef bool sql_row_fn(const struct sql_row *row, void *data);

/* After damage it returns -1, having given the rows of what came before. */
int sql_rows_read(struct sql_schema *schema, struct tmr_reader *reader,
		  struct selection *selection, sql_row_fn *take, void *data,
		  struct tm_error *error);

#endif
