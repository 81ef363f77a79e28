/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The columns and the cells of a table.
 */
#ifndef TRACECTL_SQL_VALUE_H
#define TRACECTL_SQL_VALUE_H

#include <stdbool.h>
#include <stdint.h>

/* Two kernels, or two channels, may give one field different types. */
enum sql_type {
	SQL_SMALL, /* from 0 to 2^63 - 1, so that it fits either of the next two */
	SQL_SIGNED,
	SQL_UNSIGNED,
	SQL_TEXT,
	SQL_MIXED,
};

struct sql_column {
	const char *name;
	enum sql_type type;
	bool wanted; /* otherwise its cells may be left unknown */
};

struct sql_cell {
	enum {
		SQL_IS_UNKNOWN,
		SQL_IS_SIGNED,
		SQL_IS_UNSIGNED,
		SQL_IS_TEXT,
	} kind;
	union {
		uint64_t number;
		const char *text; /* valid UTF-8 */
	};
};

#endif
