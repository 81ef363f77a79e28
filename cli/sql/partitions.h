/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gathers rows into the files TABLE/host=HOST/day=DAY/ID-N.parquet, where ID
 * stands for their trace. The files are hidden until they are published.
 */
#ifndef TRACECTL_SQL_PARTITIONS_H
#define TRACECTL_SQL_PARTITIONS_H

#include "sql/ledger.h"
#include "sql/rows.h"

struct partitions;

/* Returns NULL if this build cannot write Parquet. */
struct partitions *partitions_new(const char *out, struct tm_error *error);
void partitions_free(struct partitions *partitions);

int partitions_add(struct partitions *partitions, const struct ledger *ledger,
		   struct ledger_entry *entry, const struct sql_row *row,
		   struct tm_error *error);
int partitions_flush(struct partitions *partitions, struct tm_error *error);

/* Removes the host's hidden files, such as an interrupted export has left. */
int partitions_discard(struct partitions *partitions,
		       const struct ledger *ledger, struct tm_error *error);
/* Puts the hidden files of stale traces in the place of their earlier ones. */
int partitions_publish(struct partitions *partitions,
		       const struct ledger *ledger, struct tm_error *error);

#endif
