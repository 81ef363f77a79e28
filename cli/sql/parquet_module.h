/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What tracectl asks of the optional module that writes Parquet. The library
 * behind it is too large to load for every command.
 */
#ifndef TRACECTL_SQL_PARQUET_MODULE_H
#define TRACECTL_SQL_PARQUET_MODULE_H

#include <stddef.h>

#include "sql/value.h"

#define PARQUET_MODULE "tracectl-parquet.so"
#define PARQUET_WRITE "tracectl_parquet_write"

struct parquet_rows {
	const struct sql_column *columns;
	unsigned int width;
	const struct sql_cell *cells; /* row after row */
	size_t height;
};

/* Fills an empty file. Returns NULL, or the cause of a failure, to free(). */
typedef char *parquet_write_fn(int fd, const struct parquet_rows *rows);

parquet_write_fn tracectl_parquet_write;

#endif
