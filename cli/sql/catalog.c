// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lists tables and columns, and finds those that a mistyped name is near to.
 */
#include <string.h>

#include "sql/catalog.h"
#include "suggest.h"
#include "text.h"
#include "view/append.h"
#include "view/json_value.h"

#define NO_TABLE "no such table: "
#define NO_COLUMN "no such column: "
#define NAME_WIDTH 24

static GPtrArray *catalog_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}

GPtrArray *sql_catalog_of_schema(const struct sql_schema *schema)
{
	GPtrArray *catalog = catalog_new();

	for (unsigned int i = 0; i < schema->tables->len; i++) {
		const struct sql_table *table = schema->tables->pdata[i];
		char **names = g_new0(char *, table->columns->len + 2);

		names[0] = g_strdup(table->name);
		for (unsigned int j = 0; j < table->columns->len; j++)
			names[j + 1] = g_strdup(sql_column(table, j)->name);
		g_ptr_array_add(catalog, names);
	}
	return catalog;
}

static int add_names(void *catalog, int count G_GNUC_UNUSED, char **values,
		     char **titles G_GNUC_UNUSED)
{
	if (values[0])
		g_ptr_array_add(catalog, g_strsplit(values[0], "\n", -1));
	return 0;
}

GPtrArray *sql_catalog_of_file(sqlite3 *db)
{
	GPtrArray *catalog = catalog_new();

	sqlite3_exec(db,
		     "SELECT name || char(10) ||"
		     " (SELECT group_concat(name, char(10))"
		     "  FROM pragma_table_info(t.name))"
		     "FROM sqlite_master t WHERE type IN ('table', 'view')",
		     add_names, catalog, NULL);
	return catalog;
}

static void print_json(const GPtrArray *catalog)
{
	g_autoptr(GString) out = g_string_new("{");

	for (unsigned int i = 0; i < catalog->len; i++) {
		char **names = catalog->pdata[i];

		append(out, i ? ",\n" : "\n");
		append_json_string(out, names[0]);
		append(out, ":[");
		for (char **column = names + 1; *column; column++) {
			append_json_string(out, *column);
			append(out, column[1] ? "," : "");
		}
		append(out, "]");
	}
	printf("%s\n}\n", out->str);
}

static bool is_call(const char *table)
{
	return g_str_has_prefix(table, "sys_") ||
	       g_str_has_prefix(table, "compat_sys_");
}

static bool has_common_columns(char **names)
{
	return g_strv_length(names) > SQL_FIRST_OWN_COLUMN &&
	       !strcmp(names[1 + SQL_COMM], "comm");
}

void sql_catalog_print(const GPtrArray *catalog, bool json)
{
	g_autoptr(GString) line = g_string_new(NULL);
	unsigned int calls = 0;

	if (json) {
		print_json(catalog);
		return;
	}
	puts("Each table has host, time_ns, cpu, tid, pid and comm, and then:");
	for (unsigned int i = 0; i < catalog->len; i++) {
		char **names = catalog->pdata[i];
		size_t width;

		if (is_call(names[0])) {
			calls++;
			continue;
		}
		g_string_assign(line, "  ");
		width = append_text(line, names[0]);
		append_spaces(line, NAME_WIDTH - MIN(width, NAME_WIDTH));
		if (has_common_columns(names))
			names += SQL_FIRST_OWN_COLUMN;
		for (names++; *names; names++) {
			append(line, " ");
			append_text(line, *names);
		}
		puts(g_strchomp(line->str));
	}
	if (calls)
		printf("and %u tables of calls' entries, such as sys_read; --json lists those too\n",
		       calls);
}

static void suggest_tables(const GPtrArray *catalog,
			   struct tm_suggestions *near)
{
	for (unsigned int i = 0; i < catalog->len; i++) {
		const char *table = *(char **)catalog->pdata[i];

		tm_suggest(near, table, table);
	}
}

static void suggest_columns(const GPtrArray *catalog, const char *statement,
			    struct tm_suggestions *near)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned int i = 0; i < catalog->len; i++) {
		char **names = catalog->pdata[i];

		if (!strcasestr(statement, names[0]))
			continue;
		for (names++; *names; names++) {
			g_autofree char *bare = g_strdup(*names);

			if (!g_hash_table_add(seen, *names))
				continue;
			if (g_str_has_suffix(bare, "_ns") &&
			    !strchr(near->typed, '_'))
				*strrchr(bare, '_') = '\0';
			tm_suggest(near, bare, *names);
		}
	}
}

/* SQLite has no code for an unknown name, and no other way to tell which. */
void sql_catalog_suggest(const GPtrArray *catalog, const char *statement,
			 struct tm_error *error)
{
	bool table = g_str_has_prefix(error->message, NO_TABLE);
	g_autofree char *name = NULL;
	struct tm_suggestions near = { 0 };

	if (!table && !g_str_has_prefix(error->message, NO_COLUMN))
		return;
	name = g_strdup(error->message + strlen(table ? NO_TABLE : NO_COLUMN));
	near.typed = strchr(name, '.') ? strrchr(name, '.') + 1 : name;
	if (table)
		suggest_tables(catalog, &near);
	else
		suggest_columns(catalog, statement, &near);
	if (!tm_suggestions_append(&near, error))
		tm_error_advise(
			error,
			"without a statement, 'tracectl query' lists the tables and columns");
}
