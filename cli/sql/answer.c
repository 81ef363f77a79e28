// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints rows as they come: in aligned columns, as JSON, or as CSV.
 */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "sql/answer.h"
#include "sql/store.h"
#include "view/append.h"
#include "view/json_value.h"

/* The columns' widths are those of so many first rows. */
#define MEASURED_ROWS 1000
/* What makes a spreadsheet take a cell for a formula */
#define FORMULA_SIGNS "=+-@\t\r\n"

struct value {
	const char *text; /* NULL if unknown */
	bool number;
};

struct shown {
	char *text;
	size_t width;
	bool right;
};

struct answer {
	sqlite3_stmt *statement;
	int columns;
	GString *line;
	uint64_t rows;

	GArray *held; /* of struct shown: whole rows that are not yet printed */
	size_t *widths;
};

static struct value get_value(const struct answer *answer, int column)
{
	sqlite3_stmt *statement = answer->statement;
	int type = sqlite3_column_type(statement, column);
	bool finite = type != SQLITE_FLOAT ||
		      isfinite(sqlite3_column_double(statement, column));
	struct value value = {
		(const char *)sqlite3_column_text(statement, column),
		finite && (type == SQLITE_INTEGER || type == SQLITE_FLOAT),
	};

	if (type == SQLITE_TEXT &&
	    !g_strcmp0(sqlite3_column_decltype(statement, column),
		       SQL_UNSIGNED_TYPE) &&
	    strspn(value.text, G_CSET_DIGITS) == SQL_HUGE_DIGITS &&
	    !value.text[SQL_HUGE_DIGITS])
		return (struct value){ value.text + (*value.text == '0'),
				       true };
	return value;
}

static struct value get_title(const struct answer *answer, int column)
{
	return (struct value){ sqlite3_column_name(answer->statement, column),
			       false };
}

typedef struct value get_fn(const struct answer *answer, int column);

static void end_line(struct answer *answer, const char *end)
{
	append(answer->line, end);
	fwrite(answer->line->str, 1, answer->line->len, stdout);
	g_string_truncate(answer->line, 0);
}

static void print_json_row(struct answer *answer)
{
	GString *line = answer->line;

	append(line, answer->rows ? ",\n{" : "\n{");
	for (int i = 0; i < answer->columns; i++) {
		struct value value = get_value(answer, i);

		append(line, i ? "," : "");
		append_json_string(line, get_title(answer, i).text);
		append(line, ":");
		if (value.number || !value.text)
			append(line, value.text ? value.text : "null");
		else
			append_json_string(line, value.text);
	}
	end_line(answer, "}");
}

static void append_csv_text(GString *line, const char *text, bool terminal)
{
	const char *sign = text + strspn(text, " ");
	g_autoptr(GString) cell = g_string_new(NULL);

	if (*sign && strchr(FORMULA_SIGNS, *sign))
		append(cell, "'");
	if (terminal)
		append_text(cell, text);
	else
		append(cell, text);
	g_string_replace(cell, "\"", "\"\"", 0);
	g_string_append_printf(line, "\"%s\"", cell->str);
}

static void print_csv_row(struct answer *answer, get_fn *get, bool terminal)
{
	for (int i = 0; i < answer->columns; i++) {
		struct value value = get(answer, i);

		append(answer->line, i ? "," : "");
		if (value.number)
			append(answer->line, value.text);
		else if (value.text)
			append_csv_text(answer->line, value.text, terminal);
	}
	end_line(answer, "\n");
}

static void hold_row(struct answer *answer, get_fn *get)
{
	for (int i = 0; i < answer->columns; i++) {
		struct value value = get(answer, i);
		GString *text = g_string_new(NULL);
		struct shown shown = {
			.width = append_text(text,
					     value.text ? value.text : "NULL"),
			.right = value.number,
		};

		shown.text = g_string_free(text, FALSE);
		g_array_append_val(answer->held, shown);
		if (answer->rows >= MEASURED_ROWS)
			continue;
		answer->widths[i] = MAX(answer->widths[i], shown.width);
		/* A title stands over the last digit of its numbers. */
		g_array_index(answer->held, struct shown, i).right |=
			shown.right;
	}
}

static void print_held(struct answer *answer)
{
	for (unsigned int at = 0; at < answer->held->len; at++) {
		struct shown *shown =
			&g_array_index(answer->held, struct shown, at);
		int i = (int)at % answer->columns;
		size_t gap =
			MAX(answer->widths[i], shown->width) - shown->width;
		bool last = i == answer->columns - 1;

		append_spaces(answer->line, shown->right ? gap : 0);
		append(answer->line, shown->text);
		g_free(shown->text);
		if (last)
			end_line(answer, "\n");
		else
			append_spaces(answer->line,
				      (shown->right ? 0 : gap) + 2);
	}
	g_array_set_size(answer->held, 0);
}

int sql_answer(sqlite3_stmt *statement, enum sql_form form,
	       struct tm_error *error)
{
	int columns = sqlite3_column_count(statement);
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GArray) held =
		g_array_new(FALSE, FALSE, sizeof(struct shown));
	g_autofree size_t *widths = g_new0(size_t, columns);
	struct answer answer = { statement, columns, line, 0, held, widths };
	bool terminal = isatty(STDOUT_FILENO);
	int status;

	if (form == SQL_AS_JSON)
		end_line(&answer, "[");
	else if (form == SQL_AS_CSV)
		print_csv_row(&answer, get_title, terminal);
	else
		hold_row(&answer, get_title);
	for (; (status = sqlite3_step(statement)) == SQLITE_ROW;
	     answer.rows++) {
		if (form == SQL_AS_JSON)
			print_json_row(&answer);
		else if (form == SQL_AS_CSV)
			print_csv_row(&answer, get_value, terminal);
		else
			hold_row(&answer, get_value);
		if (answer.rows + 1 >= MEASURED_ROWS)
			print_held(&answer);
	}
	print_held(&answer);
	if (form == SQL_AS_JSON)
		end_line(&answer, "\n]\n");
	if (status == SQLITE_DONE)
		return 0;
	return tm_fail(error, EINVAL, "%s",
		       sqlite3_errmsg(sqlite3_db_handle(statement)));
}
