// SPDX-License-Identifier: GPL-2.0-only
/*
 * Names the tables and their columns. Events of one name share a table, even
 * if their fields differ. No name needs quoting, unless it is a word of SQL.
 */
#include <string.h>

#include "sql/schema.h"

#define MAX_OWN_COLUMNS 7

static const struct sql_column common_columns[SQL_FIRST_OWN_COLUMN] = {
	[SQL_HOST] = { "host", SQL_TEXT, false },
	[SQL_TIME] = { "time_ns", SQL_SIGNED, false },
	[SQL_CPU] = { "cpu", SQL_SIGNED, false },
	[SQL_TID] = { "tid", SQL_SIGNED, false },
	[SQL_PID] = { "pid", SQL_SIGNED, false },
	[SQL_COMM] = { "comm", SQL_TEXT, false },
};

/* rows.c fills the columns in this order. */
static const struct {
	const char *name;
	struct {
		const char *name;
		enum sql_type type;
	} columns[MAX_OWN_COLUMNS];
} implied_tables[SQL_FIRST_EVENT_TABLE] = {
	[SQL_SYSCALLS] = { "syscalls",
			   { { "name", SQL_TEXT },
			     { "duration_ns", SQL_SIGNED },
			     { "ret", SQL_SIGNED },
			     { "error", SQL_TEXT },
			     { "path", SQL_TEXT },
			     { "args", SQL_TEXT } } },
	[SQL_SLICES] = { "slices",
			 { { "duration_ns", SQL_SIGNED },
			   { "end_state", SQL_TEXT } } },
	[SQL_WAKEUPS] = { "wakeups",
			  { { "latency_ns", SQL_SIGNED },
			    { "waker_tid", SQL_SIGNED },
			    { "waker_irq", SQL_TEXT } } },
	[SQL_LOSSES] = { "losses",
			 { { "events", SQL_SIGNED },
			   { "packets", SQL_SIGNED },
			   { "stream", SQL_TEXT },
			   { "until_ns", SQL_SIGNED } } },
};

struct builder {
	struct sql_schema *schema;
	GHashTable *by_event;
	GHashTable *taken; /* the tables' names in lower case */
};

static void free_table(void *table)
{
	g_array_unref(((struct sql_table *)table)->columns);
	g_free(table);
}

static void clear_layout(void *data)
{
	struct sql_layout *layout = data;

	g_free(layout->payload);
	g_free(layout->context);
}

static char *plain_name(const char *prefix, const char *name)
{
	return g_strcanon(g_strconcat(prefix, name, NULL),
			  G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

static struct sql_table *add_table(struct builder *builder, const char *wish)
{
	bool reserved = !g_ascii_isalpha(*wish) ||
			!g_ascii_strncasecmp(wish, "sqlite", strlen("sqlite"));
	g_autofree char *stem = plain_name(reserved ? "event_" : "", wish);
	struct sql_table *table = g_new0(struct sql_table, 1);
	g_autoptr(GString) name = g_string_new(stem);

	for (int i = 2;
	     !g_hash_table_add(builder->taken, g_ascii_strdown(name->str, -1));
	     i++)
		g_string_printf(name, "%s_%d", stem, i);
	table->name = g_intern_string(name->str);
	table->columns = g_array_new(FALSE, FALSE, sizeof(struct sql_column));
	g_array_append_vals(table->columns, common_columns,
			    ARRAY_SIZE(common_columns));
	g_ptr_array_add(builder->schema->tables, table);
	return table;
}

static int find_column(const struct sql_table *table, const char *name)
{
	for (unsigned int i = 0; i < table->columns->len; i++)
		if (!g_ascii_strcasecmp(sql_column(table, i)->name, name))
			return (int)i;
	return -1;
}

static enum sql_type widen(enum sql_type a, enum sql_type b)
{
	if (a == b || (MIN(a, b) == SQL_SMALL && MAX(a, b) != SQL_TEXT))
		return MAX(a, b);
	return SQL_MIXED;
}

static int get_column(struct sql_table *table, const char *name,
		      enum sql_type type)
{
	struct sql_column column = { g_intern_string(name), type, false };
	int index = find_column(table, name);

	if (index < 0) {
		index = (int)table->columns->len;
		g_array_append_val(table->columns, column);
	}
	sql_column(table, index)->type =
		widen(sql_column(table, index)->type, type);
	return index;
}

static enum sql_type type_of(const struct tmr_field *field)
{
	if (field->kind == TMR_VALUE_SIGNED)
		return SQL_SIGNED;
	if (field->kind == TMR_VALUE_UNSIGNED)
		return field->bits < 64 ? SQL_SMALL : SQL_UNSIGNED;
	return SQL_TEXT;
}

/* Parquet's folders are named "day=...", which readers make a column of. */
static bool is_taken(const struct sql_table *table, const char *name,
		     const GArray *used)
{
	int index = find_column(table, name);

	for (unsigned int i = 0; i < used->len; i++)
		if (g_array_index(used, int, i) == index)
			return true;
	return (index >= 0 && index < SQL_FIRST_OWN_COLUMN) ||
	       !g_ascii_strcasecmp(name, "day");
}

/* @used has the columns that the event fills already. */
static int place_field(struct sql_table *table, const struct tmr_field *field,
		       const char *prefix, GArray *used)
{
	char *name = plain_name("", field->name);
	int index;

	while (is_taken(table, name, used)) {
		g_autofree char *clashing = name;

		name = plain_name(prefix, clashing);
	}
	index = get_column(table, name, type_of(field));
	g_array_append_val(used, index);
	g_free(name);
	return index;
}

static bool repeats_common_column(const struct tmr_fields *context,
				  const struct tmr_field *field)
{
	return field == context->known[TMR_KEY_TID] ||
	       field == context->known[TMR_KEY_PID] ||
	       field == context->known[TMR_KEY_COMM];
}

static void add_type(struct builder *builder, const struct tmr_event_type *type)
{
	struct sql_layout *layout = &g_array_index(
		builder->schema->layouts, struct sql_layout, type->index);
	struct sql_table *table =
		g_hash_table_lookup(builder->by_event, type->name);
	g_autoptr(GArray) used = g_array_new(FALSE, FALSE, sizeof(int));

	if (!table) {
		table = add_table(builder, type->name);
		table->event = type->name;
		g_hash_table_insert(builder->by_event, (char *)type->name,
				    table);
	}
	layout->table = table;
	layout->subject = -1;
	if (type->function || type->kind == TMR_EVENT_SYSCALL_EXIT) {
		layout->subject = get_column(
			table, type->function ? "function" : "name", SQL_TEXT);
		g_array_append_val(used, layout->subject);
	}
	layout->payload = g_new(int, type->payload.count);
	for (unsigned int i = 0; i < type->payload.count; i++)
		layout->payload[i] = place_field(table, &type->payload.at[i],
						 "field_", used);
	layout->context = g_new(int, type->context.count);
	for (unsigned int i = 0; i < type->context.count; i++) {
		const struct tmr_field *field = &type->context.at[i];

		layout->context[i] =
			repeats_common_column(&type->context, field) ?
				-1 :
				place_field(table, field, "context_", used);
	}
}

static void add_implied_tables(struct builder *builder)
{
	for (size_t i = 0; i < ARRAY_SIZE(implied_tables); i++) {
		struct sql_table *table =
			add_table(builder, implied_tables[i].name);

		for (size_t j = 0; implied_tables[i].columns[j].name; j++)
			get_column(table, implied_tables[i].columns[j].name,
				   implied_tables[i].columns[j].type);
	}
}

static int by_name(const void *a, const void *b)
{
	const struct tmr_event_type *x = *(struct tmr_event_type *const *)a;
	const struct tmr_event_type *y = *(struct tmr_event_type *const *)b;

	return strcmp(x->name, y->name);
}

struct sql_schema *sql_schema_new(struct tmr_reader *reader,
				  struct tm_error *error)
{
	g_autoptr(GPtrArray) types = tmr_reader_types(reader, error);
	g_autoptr(GHashTable) by_event = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) taken =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct builder builder = { NULL, by_event, taken };
	struct sql_schema *schema;

	if (!types)
		return NULL;
	schema = g_new0(struct sql_schema, 1);
	schema->tables = g_ptr_array_new_with_free_func(free_table);
	schema->layouts = g_array_new(FALSE, TRUE, sizeof(struct sql_layout));
	g_array_set_clear_func(schema->layouts, clear_layout);
	g_array_set_size(schema->layouts, types->len + 1);
	builder.schema = schema;
	add_implied_tables(&builder);
	g_ptr_array_sort(types, by_name);
	for (unsigned int i = 0; i < types->len; i++)
		add_type(&builder, types->pdata[i]);
	return schema;
}

void sql_schema_want_all(struct sql_schema *schema)
{
	for (unsigned int i = 0; i < schema->tables->len; i++) {
		struct sql_table *table = schema->tables->pdata[i];

		table->wanted = true;
		for (unsigned int j = 0; j < table->columns->len; j++)
			sql_column(table, j)->wanted = true;
	}
}

void sql_schema_free(struct sql_schema *schema)
{
	g_ptr_array_unref(schema->tables);
	g_array_unref(schema->layouts);
	g_free(schema);
}
