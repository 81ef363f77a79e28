// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes Parquet files through DuckDB: rows go into a table in memory, and
 * that is copied out.
 */
#include <duckdb.h>
#include <glib.h>

#include "sql/parquet_module.h"

/* It lasts as long as the process. */
static duckdb_connection connection;

static char *connect_once(void)
{
	duckdb_database database;
	duckdb_config config;
	char *message = NULL;

	if (connection)
		return NULL;
	duckdb_create_config(&config);
	/* By default it downloads what it lacks, and spills into this folder. */
	duckdb_set_config(config, "autoinstall_known_extensions", "false");
	duckdb_set_config(config, "temp_directory", "");
	if (!duckdb_open_ext(NULL, &database, config, &message))
		duckdb_connect(database, &connection);
	duckdb_destroy_config(&config);
	return connection ? NULL :
			    g_strdup(message ? message : "DuckDB has failed");
}

static char *run(const char *statement)
{
	duckdb_result result;
	char *message = duckdb_query(connection, statement, &result) ?
				g_strdup(duckdb_result_error(&result)) :
				NULL;

	duckdb_destroy_result(&result);
	return message;
}

static char *create_table(const struct parquet_rows *rows)
{
	static const char *const types[] = {
		[SQL_SMALL] = "BIGINT",	    [SQL_SIGNED] = "BIGINT",
		[SQL_UNSIGNED] = "UBIGINT", [SQL_TEXT] = "VARCHAR",
		[SQL_MIXED] = "VARCHAR",
	};
	g_autoptr(GString) text =
		g_string_new("CREATE OR REPLACE TABLE part (");

	for (unsigned int i = 0; i < rows->width; i++)
		g_string_append_printf(text, "%s\"%s\" %s", i ? ", " : "",
				       rows->columns[i].name,
				       types[rows->columns[i].type]);
	g_string_append_c(text, ')');
	return run(text->str);
}

static duckdb_state append_cell(duckdb_appender appender,
				const struct sql_cell *cell)
{
	switch (cell->kind) {
	case SQL_IS_SIGNED:
		return duckdb_append_int64(appender, (int64_t)cell->number);
	case SQL_IS_UNSIGNED:
		return duckdb_append_uint64(appender, cell->number);
	case SQL_IS_TEXT:
		return duckdb_append_varchar(appender, cell->text);
	default:
		return duckdb_append_null(appender);
	}
}

static char *fill_table(const struct parquet_rows *rows)
{
	const struct sql_cell *cell = rows->cells;
	duckdb_appender appender;
	bool failed =
		duckdb_appender_create(connection, NULL, "part", &appender);
	char *message = NULL;

	for (size_t row = 0; !failed && row < rows->height; row++) {
		for (unsigned int i = 0; !failed && i < rows->width; i++)
			failed = append_cell(appender, cell++);
		failed = failed || duckdb_appender_end_row(appender);
	}
	if (failed || duckdb_appender_close(appender))
		message = g_strconcat("DuckDB refuses a row: ",
				      duckdb_appender_error(appender), NULL);
	duckdb_appender_destroy(&appender);
	return message;
}

char *tracectl_parquet_write(int fd, const struct parquet_rows *rows)
{
	g_autofree char *copy = g_strdup_printf(
		"COPY part TO '/proc/self/fd/%d' (FORMAT parquet, COMPRESSION zstd, USE_TMP_FILE false)",
		fd);
	char *message = connect_once();

	if (!message)
		message = create_table(rows);
	if (!message)
		message = fill_table(rows);
	return message ? message : run(copy);
}
