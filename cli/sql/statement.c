// SPDX-License-Identifier: GPL-2.0-only
/*
 * To learn what a statement reads, it is compiled against stand-ins for the
 * tables, which SQLite's planner tells of the columns that it would use. The
 * authorizer would not do: it hears nothing of USING and NATURAL JOIN.
 */
#include <string.h>

#include "sql/statement.h"
#include "sql/store.h"

/* The planner has one bit for this column and all that follow it. */
#define LAST_COLUMN_BIT 63

/* What is quoted or a comment, or else a number that may be 2^63 or more */
#define LITERALS                                                        \
	"'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^]]*\\]|--.*|/\\*(?s:.*?)\\*/|" \
	"[-&|~]\\s*\\w+|(?<![\\w.])(0[xX][[:xdigit:]]{16}|\\d{19,20})"  \
	"(?![\\w.]|\\s*[&|])"

struct stand_in {
	sqlite3_vtab base;
	struct sql_table *table;
};

static gboolean quote_if_huge(const GMatchInfo *match, GString *out,
			      void *unused G_GNUC_UNUSED)
{
	g_autofree char *whole = g_match_info_fetch(match, 0);
	g_autofree char *literal = g_match_info_fetch(match, 1);
	bool hex = literal && *literal && g_ascii_tolower(literal[1]) == 'x';
	guint64 number;

	if (literal &&
	    g_ascii_string_to_unsigned(literal + (hex ? 2 : 0), hex ? 16 : 10,
				       (guint64)INT64_MAX + 1, UINT64_MAX,
				       &number, NULL))
		g_string_append_printf(out, "'" SQL_HUGE_FORMAT "'",
				       (uint64_t)number);
	else
		g_string_append(out, whole);
	return FALSE;
}

/* SQLite would round such a number, or make it negative, and match no row. */
static char *with_exact_numbers(const char *text)
{
	g_autoptr(GRegex) literals =
		g_regex_new(LITERALS, G_REGEX_RAW, 0, NULL);

	return g_regex_replace_eval(literals, text, -1, 0, 0, quote_if_huge,
				    NULL, NULL);
}

/* printf('%x') cannot take the integers that are kept as text. */
static void hex64(sqlite3_context *context, int count G_GNUC_UNUSED,
		  sqlite3_value **values)
{
	const char *digits = (const char *)sqlite3_value_text(values[0]);

	if (digits)
		sqlite3_result_text(
			context,
			sqlite3_mprintf("0x%llx", strtoull(digits, NULL, 10)),
			-1, sqlite3_free);
}

static int authorize(void *unused G_GNUC_UNUSED, int action, const char *name,
		     const char *detail G_GNUC_UNUSED,
		     const char *database G_GNUC_UNUSED,
		     const char *trigger G_GNUC_UNUSED)
{
	if (action == SQLITE_PRAGMA)
		return g_ascii_strcasecmp(name, "table_info") ? SQLITE_DENY :
								SQLITE_OK;
	/* sqlite3_stmt_readonly() takes these for harmless. */
	return action == SQLITE_ATTACH || action == SQLITE_DETACH ||
			       action == SQLITE_TRANSACTION ||
			       action == SQLITE_SAVEPOINT ?
		       SQLITE_DENY :
		       SQLITE_OK;
}

static void confine(sqlite3 *db)
{
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
	sqlite3_set_authorizer(db, authorize, NULL);
	sqlite3_create_function(db, "hex64", 1,
				SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, hex64,
				NULL, NULL);
}

static int refuse_writing(struct tm_error *error)
{
	return tm_fail(
		error, EPERM,
		"a statement can only read; to change the tables, make a copy with 'tracectl export --format sqlite'");
}

static int check(sqlite3 *db, sqlite3_stmt *statement, const char *rest,
		 struct tm_error *error)
{
	sqlite3_stmt *second = NULL;
	bool more;

	if (!statement)
		return tm_fail(
			error, EINVAL,
			"the statement is empty; try 'SELECT name, count(*) FROM syscalls GROUP BY name'");
	if (!sqlite3_stmt_readonly(statement))
		return refuse_writing(error);
	more = sqlite3_prepare_v2(db, rest, -1, &second, NULL) || second;
	sqlite3_finalize(second);
	if (more)
		return tm_fail(
			error, EINVAL,
			"there is more than one statement; give one, with WITH for its steps");
	return 0;
}

sqlite3_stmt *sql_prepare(sqlite3 *db, const char *text, struct tm_error *error)
{
	g_autofree char *exact = with_exact_numbers(text);
	sqlite3_stmt *statement;
	const char *rest;
	int status;

	confine(db);
	status = sqlite3_prepare_v2(db, exact, -1, &statement, &rest);
	if (status == SQLITE_AUTH)
		refuse_writing(error);
	else if (status)
		tm_fail(error, EINVAL, "%s", sqlite3_errmsg(db));
	else if (!check(db, statement, rest, error))
		return statement;
	sqlite3_finalize(statement);
	return NULL;
}

static int connect_stand_in(sqlite3 *db, void *table, int argc G_GNUC_UNUSED,
			    const char *const *argv G_GNUC_UNUSED,
			    sqlite3_vtab **made, char **message G_GNUC_UNUSED)
{
	g_autofree char *declaration = sql_declaration(table);
	int status = sqlite3_declare_vtab(db, declaration);
	struct stand_in *stand_in;

	if (status)
		return status;
	stand_in = g_new0(struct stand_in, 1);
	stand_in->table = table;
	stand_in->table->wanted = true;
	*made = &stand_in->base;
	return SQLITE_OK;
}

static int disconnect_stand_in(sqlite3_vtab *stand_in)
{
	g_free(stand_in);
	return SQLITE_OK;
}

static int note_columns(sqlite3_vtab *stand_in, sqlite3_index_info *plan)
{
	struct sql_table *table = ((struct stand_in *)stand_in)->table;

	for (unsigned int i = 0; i < table->columns->len; i++)
		if (plan->colUsed >> MIN(i, LAST_COLUMN_BIT) & 1)
			sql_column(table, i)->wanted = true;
	return SQLITE_OK;
}

/* It is never called. With it, a statement that writes compiles and is refused. */
static int update_stand_in(sqlite3_vtab *stand_in G_GNUC_UNUSED,
			   int count G_GNUC_UNUSED,
			   sqlite3_value **values G_GNUC_UNUSED,
			   sqlite3_int64 *row G_GNUC_UNUSED)
{
	return SQLITE_READONLY;
}

int sql_plan(struct sql_schema *schema, const char *text,
	     struct tm_error *error)
{
	/* Without xCreate, a module is itself a table. */
	static const sqlite3_module stand_in = {
		.xConnect = connect_stand_in,
		.xDisconnect = disconnect_stand_in,
		.xBestIndex = note_columns,
		.xUpdate = update_stand_in,
	};
	/* Those ask about the tables themselves, so all must be there. */
	bool about_tables = strcasestr(text, "sqlite_master") ||
			    strcasestr(text, "sqlite_schema") ||
			    strcasestr(text, "pragma_");
	sqlite3_stmt *statement;
	sqlite3 *db;
	bool valid;

	sqlite3_open(":memory:", &db);
	for (unsigned int i = 0; i < schema->tables->len; i++) {
		struct sql_table *table = schema->tables->pdata[i];

		table->wanted = about_tables;
		sqlite3_create_module(db, table->name, &stand_in, table);
	}
	statement = sql_prepare(db, text, error);
	valid = statement;
	sqlite3_finalize(statement);
	sqlite3_close(db);
	return valid ? 0 : -1;
}
