/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs a statement and prints its rows.
 */
#ifndef TRACECTL_SQL_ANSWER_H
#define TRACECTL_SQL_ANSWER_H

#include <sqlite3.h>

#include "error.h"

enum sql_form {
	SQL_AS_TABLE,
	SQL_AS_JSON,
	SQL_AS_CSV,
};

int sql_answer(sqlite3_stmt *statement, enum sql_form form,
	       struct tm_error *error);

#endif
