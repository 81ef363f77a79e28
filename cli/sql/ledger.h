/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a folder of Parquet files holds of one host, and so what is new.
 */
#ifndef TRACECTL_SQL_LEDGER_H
#define TRACECTL_SQL_LEDGER_H

#include "read/reader.h"

#define LEDGER_FOLDER "_ledger"
#define LEDGER_ID_LENGTH 16

/* One trace, whose rows are in files of their own */
struct ledger_entry {
	char id[LEDGER_ID_LENGTH + 1];
	int64_t stored_bytes; /* the trace's size when it was exported; or -1 */
	bool last; /* it has the rows of what was unfinished at the end */

	/* For a trace that is there now */
	int64_t bytes, begin_ns;
	bool stale; /* its rows are to be written */
	unsigned int files; /* written so far */
};

struct ledger {
	char *host; /* as a part of a file's name */
	char *path;
	int lock;
	GHashTable *entries; /* by id */
};

/* Takes the host's lock. Returns NULL on failure. */
struct ledger *ledger_open(const char *out, const struct tmr_host *host,
			   struct tm_error *error);
void ledger_close(void *ledger);

/* Adds each trace of the host, and then marks the stale ones, if there are any. */
struct ledger_entry *ledger_add(struct ledger *ledger,
				const struct tmr_trace *trace);
bool ledger_mark_stale(struct ledger *ledger);

int ledger_save(const struct ledger *ledger, struct tm_error *error);

#endif
