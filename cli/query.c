// SPDX-License-Identifier: GPL-2.0-only
/*
 * tracectl query: answers SQL about a trace, or about a database of one.
 */
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "reading.h"
#include "sql/answer.h"
#include "sql/catalog.h"
#include "sql/statement.h"
#include "sql/store.h"
#include "words.h"

static struct {
	int json, csv;
} given;

static const struct poptOption options[] = {
	{ "json", 0, POPT_ARG_NONE, &given.json, 0,
	  "print the rows as an array of objects", NULL },
	{ "csv", 0, POPT_ARG_NONE, &given.csv, 0,
	  "print the rows as comma-separated values", NULL },
	SELECTION_OPTIONS,
	POPT_TABLEEND
};

static int fail_with_names(const GPtrArray *catalog, const char *text,
			   struct tm_error *error)
{
	sql_catalog_suggest(catalog, text, error);
	cli_fail(error);
	return EXIT_USAGE;
}

static int answer(sqlite3 *db, const GPtrArray *catalog, const char *text)
{
	enum sql_form form = given.json ? SQL_AS_JSON :
			     given.csv	? SQL_AS_CSV :
					  SQL_AS_TABLE;
	int status = EXIT_SUCCESS;
	sqlite3_stmt *statement;
	struct tm_error error;

	/* For sorting, which is most of a GROUP BY */
	sqlite3_limit(db, SQLITE_LIMIT_WORKER_THREADS,
		      (int)g_get_num_processors() - 1);
	statement = sql_prepare(db, text, &error);
	if (!statement)
		return fail_with_names(catalog, text, &error);
	if (sql_answer(statement, form, &error))
		status = cli_fail(&error);
	sqlite3_finalize(statement);
	return status;
}

static int load_and_answer(struct sql_schema *schema, const GPtrArray *catalog,
			   struct tmr_reader *reader,
			   struct selection *selection, const char *text)
{
	struct tm_error error;
	int status, got;
	sqlite3 *db;

	if (sql_plan(schema, text, &error))
		return fail_with_names(catalog, text, &error);
	/* With no name, it is a temporary file once it outgrows its cache. */
	sqlite3_open_v2("", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
			NULL);
	got = sql_store(db, schema, reader, selection, &error);
	if (got < 0)
		status = cli_error(
			"cannot keep the rows: %s; select fewer with --last or --pid, or set TMPDIR to a folder with more room",
			error.message);
	else
		status = answer(db, catalog, text);
	if (got > 0)
		status = cli_error("the tables end early, because %s",
				   error.message);
	if (!status && schema->read) {
		selection_explain(selection);
		if (schema->has_losses &&
		    !((struct sql_table *)schema->tables->pdata[SQL_LOSSES])
			     ->wanted)
			cli_tell(
				"the trace has lost events, so counts may be short; the table 'losses' says where");
	}
	sqlite3_close(db);
	return status;
}

static int query_reader(struct tmr_reader *reader, struct selection *selection,
			const char *text)
{
	g_autoptr(GPtrArray) catalog = NULL;
	int status = EXIT_SUCCESS;
	struct tm_error error;
	struct sql_schema *schema = sql_schema_new(reader, &error);

	if (!schema)
		return cli_fail(&error);
	catalog = sql_catalog_of_schema(schema);
	if (text)
		status = load_and_answer(schema, catalog, reader, selection,
					 text);
	else
		sql_catalog_print(catalog, given.json);
	sql_schema_free(schema);
	return status;
}

static int query_trace(const char *dir, const char *text)
{
	struct selection *selection = selection_new(true, false);
	struct tmr_reader *reader = reading_open(dir, selection);
	int status =
		reader ? query_reader(reader, selection, text) : EXIT_FAILURE;

	tmr_reader_close(reader);
	selection_free(selection);
	return status;
}

static int query_file(const char *path, const char *text)
{
	g_autofree char *whole = g_canonicalize_filename(path, NULL);
	g_autoptr(GPtrArray) catalog = NULL;
	int status = EXIT_SUCCESS;
	sqlite3 *db;

	if (selection_is_given())
		return cli_usage(
			"%s is a database, and options select from a trace; say it with WHERE",
			path);
	if (sqlite3_open_v2(whole, &db, SQLITE_OPEN_READONLY, NULL) ||
	    sqlite3_exec(db, "SELECT 1 FROM sqlite_master", NULL, NULL, NULL)) {
		status = cli_error(
			"cannot read %s: %s; name a trace's folder, or a file from 'tracectl export --format sqlite'",
			path, sqlite3_errmsg(db));
	} else {
		catalog = sql_catalog_of_file(db);
		if (text)
			status = answer(db, catalog, text);
		else
			sql_catalog_print(catalog, given.json);
	}
	sqlite3_close(db);
	return status;
}

static bool is_statement(const char *word)
{
	return word && (!strcmp(word, "-") ||
			(access(word, F_OK) &&
			 g_regex_match_simple(
				 "^\\s*(--|/\\*|$|[a-z]+(\\s|\\xc2\\xa0|[*(]))",
				 word, G_REGEX_CASELESS | G_REGEX_RAW, 0)));
}

static bool is_database(const char *path)
{
	g_autofree char *name = path ? g_path_get_basename(path) : NULL;

	return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
	       strcmp(name, "metadata") != 0;
}

int cmd_query(int argc, const char **argv)
{
	const char **words = cli_parse(argc, argv, options, 0, INT_MAX);
	const char *second = words[0] ? words[1] : NULL;
	bool sql_first = is_statement(words[0]) && !is_statement(second);
	const char *place = sql_first ? second : words[0];
	const char *text = sql_first ? words[0] : second;
	g_autoptr(GError) failure = NULL;
	g_autofree char *input = NULL;

	if (second && words[2])
		return cli_usage(
			"the statement must be one argument; put it in double quotes");
	if (given.json && given.csv)
		return cli_usage("give --json or --csv, not both");
	if (!g_strcmp0(text, "-")) {
		if (!g_file_get_contents("/dev/stdin", &input, NULL, &failure))
			return cli_error("%s", failure->message);
		text = input;
	}
	text = cli_plain_spaces(text);
	return is_database(place) ? query_file(place, text) :
				    query_trace(place, text);
}
