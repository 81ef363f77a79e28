/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables that are stored beside a trace. */
#ifndef TRACECTL_TABLE_STORED_H
#define TRACECTL_TABLE_STORED_H

#include <json.h>

#include "error.h"

/*
 * The list of tables in the trace at @dir. Of a folder with several traces, such
 * as a session's dumps, it takes the last that has any, and says which. NULL on failure; the code
 * is ENODATA if there are none.
 */
struct json_object *tables_load(const char *dir, struct tm_error *error);

#endif
