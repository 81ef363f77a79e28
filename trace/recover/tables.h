/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds a session's tables in a memory image. */
#ifndef TRACE_RECOVER_TABLES_H
#define TRACE_RECOVER_TABLES_H

#include "ctf/summary.h"
#include "recover/scan.h"

/*
 * Returns the text of TM_TABLES_FILE, to g_free(); or NULL if there are none. The
 * summary learns what is missing of them.
 */
char *tm_salvage_tables(const struct tm_scan *scan,
			const struct tm_block *session,
			struct tm_summary *summary);

#endif
