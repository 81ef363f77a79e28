// SPDX-License-Identifier: GPL-2.0-only
/*
 * Inserts rows, of which only the wanted columns are given. The database is
 * new and nobody else sees it, so it needs no journal.
 */
#include "sql/store.h"

#define FAST_AND_PRIVATE                                       \
	"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" \
	"PRAGMA cache_size = -65536; BEGIN;"

struct store {
	sqlite3 *db;
	int status; /* SQLite's */
};

char *sql_declaration(const struct sql_table *table)
{
	static const char *const types[] = {
		[SQL_SMALL] = "INTEGER",
		[SQL_SIGNED] = "INTEGER",
		[SQL_UNSIGNED] = SQL_UNSIGNED_TYPE,
		[SQL_TEXT] = "TEXT",
		[SQL_MIXED] = "BLOB",
	};
	GString *text = g_string_new(NULL);

	g_string_printf(text, "CREATE TABLE \"%s\" (", table->name);
	for (unsigned int i = 0; i < table->columns->len; i++)
		g_string_append_printf(text, "%s\"%s\" %s", i ? ", " : "",
				       sql_column(table, i)->name,
				       types[sql_column(table, i)->type]);
	g_string_append_c(text, ')');
	return g_string_free(text, FALSE);
}

static int prepare_insert(sqlite3 *db, struct sql_table *table)
{
	g_autoptr(GString) text = g_string_new(NULL);
	sqlite3_stmt *insert;
	int status;

	g_string_printf(text, "INSERT INTO \"%s\" VALUES (", table->name);
	for (unsigned int i = 0; i < table->columns->len; i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "",
				       sql_column(table, i)->wanted ? "?" :
								      "NULL");
	g_string_append_c(text, ')');
	status = sqlite3_prepare_v2(db, text->str, -1, &insert, NULL);
	table->user = insert;
	return status;
}

static int bind(sqlite3_stmt *insert, int at, const struct sql_cell *cell)
{
	char digits[SQL_HUGE_DIGITS + 1];

	if (cell->kind == SQL_IS_UNKNOWN)
		return sqlite3_bind_null(insert, at);
	if (cell->kind == SQL_IS_TEXT)
		return sqlite3_bind_text(insert, at, cell->text, -1,
					 SQLITE_STATIC);
	if (cell->kind == SQL_IS_SIGNED || cell->number <= INT64_MAX)
		return sqlite3_bind_int64(insert, at, (int64_t)cell->number);
	snprintf(digits, sizeof(digits), SQL_HUGE_FORMAT, cell->number);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant */
	return sqlite3_bind_text(insert, at, digits, -1, SQLITE_TRANSIENT);
}

static int insert_row(sqlite3 *db, const struct sql_row *row)
{
	struct sql_table *table = row->table;
	int status = table->user ? SQLITE_OK : prepare_insert(db, table);
	int at = 0;

	for (unsigned int i = 0; !status && i < table->columns->len; i++)
		if (sql_column(table, i)->wanted)
			status = bind(table->user, ++at, &row->cells[i]);
	if (status)
		return status;
	sqlite3_step(table->user);
	return sqlite3_reset(table->user);
}

static bool take_row(const struct sql_row *row, void *data)
{
	struct store *store = data;

	store->status = insert_row(store->db, row);
	return !store->status;
}

/* Sets @any if there is a table to fill. */
static int create_tables(sqlite3 *db, const struct sql_schema *schema,
			 bool *any)
{
	int status = sqlite3_exec(db, FAST_AND_PRIVATE, NULL, NULL, NULL);

	for (unsigned int i = 0; !status && i < schema->tables->len; i++) {
		const struct sql_table *table = schema->tables->pdata[i];
		g_autofree char *declaration = NULL;

		if (!table->wanted)
			continue;
		*any = true;
		declaration = sql_declaration(table);
		status = sqlite3_exec(db, declaration, NULL, NULL, NULL);
	}
	return status;
}

int sql_store(sqlite3 *db, struct sql_schema *schema, struct tmr_reader *reader,
	      struct selection *selection, struct tm_error *error)
{
	bool any = false, damaged = false;
	struct store store = { db, create_tables(db, schema, &any) };

	if (!store.status && any)
		damaged = sql_rows_read(schema, reader, selection, take_row,
					&store, error);
	if (!store.status)
		store.status = sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
	if (store.status)
		tm_fail(error, store.status == SQLITE_FULL ? ENOSPC : EIO, "%s",
			sqlite3_errmsg(db));
	for (unsigned int i = 0; i < schema->tables->len; i++) {
		struct sql_table *table = schema->tables->pdata[i];

		sqlite3_finalize(g_steal_pointer(&table->user));
	}
	return store.status ? -1 : damaged;
}

int sqlite_write(struct tmr_reader *reader, struct selection *selection,
		 struct draft *draft, struct tm_error *error)
{
	static const char header[] =
		"PRAGMA journal_mode = OFF;"
		"PRAGMA application_id = " G_STRINGIFY(
			SQL_APPLICATION_ID) ";"
					    "PRAGMA user_version = " G_STRINGIFY(
						    SQL_FORMAT_VERSION);
	struct sql_schema *schema;
	sqlite3 *db = NULL;
	int got = -1;

	if (!draft->path)
		return tm_fail(
			error, ESPIPE,
			"SQLite cannot write to a pipe or a device; name a file with -o");
	schema = sql_schema_new(reader, error);
	if (!schema) {
		draft->error = error->code;
		return -1;
	}
	sql_schema_want_all(schema);
	if (sqlite3_open(draft->path, &db) ||
	    sqlite3_exec(db, header, NULL, NULL, NULL))
		tm_fail(error, EIO, "%s", sqlite3_errmsg(db));
	else
		got = sql_store(db, schema, reader, selection, error);
	if (got < 0)
		draft->error = error->code;
	sqlite3_close(db);
	sql_schema_free(schema);
	return got ? -1 : 0;
}
