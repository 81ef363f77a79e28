/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * export --format parquet
 */
#ifndef TRACECTL_SQL_PARQUET_H
#define TRACECTL_SQL_PARQUET_H

#include "selection.h"

/* Adds what is new to the folder @out, tells the user, and returns a status. */
int parquet_add(struct tmr_reader *reader, struct selection *selection,
		const char *out);

#endif
