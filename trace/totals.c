// SPDX-License-Identifier: LGPL-2.1-or-later
/* Adds up a table's rows by key. It trusts neither the spec nor the rows. */
#include "totals.h"

#include <inttypes.h>
#include <string.h>
#include <tracemark/abi.h>

#include "object.h"
#include "text.h"

#define CUT_MARK "..."

/* The sum of the rows that have one key */
struct total {
	uint64_t count;
	uint64_t sum;
	uint64_t *buckets; /* NULL without a histogram */
	/* The keys, with the CPU for one of no bytes and the name for an event */
	GBytes *key;
};

static bool is_sound(const struct tm_column *column)
{
	if (!memchr(column->name, 0, sizeof(column->name)) || column->size % 8)
		return false;
	if (column->kind == TM_COLUMN_NONE || column->kind == TM_COLUMN_CPU)
		return !column->size;
	if (column->kind == TM_COLUMN_TEXT || column->kind == TM_COLUMN_STACK)
		return column->size;
	return column->kind < TM_COLUMN_STACK && column->size == 8;
}

static void free_total(void *data)
{
	struct total *total = data;

	g_bytes_unref(total->key);
	g_free(total->buckets);
	g_free(total);
}

struct tm_totals *tm_totals_new(const struct tm_table_spec *spec)
{
	struct tm_totals *totals;
	size_t key_size = 0;

	if (spec->version != TM_TABLE_VERSION || spec->nr_keys > TM_MAX_KEYS ||
	    spec->label_size > TM_MAX_LABEL_SIZE || spec->label_size % 8 ||
	    !memchr(spec->name, 0, sizeof(spec->name)) ||
	    !memchr(spec->title, 0, sizeof(spec->title)) ||
	    !is_sound(&spec->sum) || !is_sound(&spec->histogram))
		return NULL;
	for (unsigned int i = 0; i < spec->nr_keys; i++) {
		if (!spec->keys[i].kind || !is_sound(&spec->keys[i]))
			return NULL;
		key_size += spec->keys[i].size;
	}
	if (key_size > TM_MAX_KEY_SIZE)
		return NULL;

	totals = g_new0(struct tm_totals, 1);
	totals->spec = *spec;
	totals->key_size = key_size;
	totals->row_size = sizeof(struct tm_table_row) + key_size +
			   spec->label_size +
			   (spec->histogram.kind ? TM_TABLE_BUCKETS * 8 : 0);
	totals->rows = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL,
					     free_total);
	totals->symbols = g_hash_table_new_full(g_int64_hash, g_int64_equal,
						g_free, g_free);
	return totals;
}

void tm_totals_free(struct tm_totals *totals)
{
	if (!totals)
		return;
	g_hash_table_unref(totals->rows);
	g_hash_table_unref(totals->symbols);
	g_free(totals);
}

static uint64_t word_at(const void *words, size_t index)
{
	uint64_t word;

	memcpy(&word, (const char *)words + index * sizeof(word), sizeof(word));
	return word;
}

static void put_text(GString *key, const char *text, size_t size)
{
	size_t length = strnlen(text, size);

	g_string_append_len(key, text, (gssize)length);
	g_string_append(key, length == size ? CUT_MARK : "");
	g_string_append_c(key, '\0');
}

/* A system call goes by one name, whichever end and ABI has been counted. */
static void put_event(GString *key, const char *label, size_t size)
{
	static const char *const prefixes[] = { "syscalls:sys_enter_",
						"syscalls:sys_exit_",
						"syscalls:compat_sys_enter_",
						"syscalls:compat_sys_exit_" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		size_t length = strlen(prefixes[i]);

		if (length < size && !memcmp(label, prefixes[i], length)) {
			g_string_append(key, "syscalls:");
			put_text(key, label + length, size - length);
			return;
		}
	}
	put_text(key, label, size);
}

static GBytes *key_of(const struct tm_totals *totals, uint64_t cpu,
		      const char *at)
{
	const char *label = at + totals->key_size;
	GString *key = g_string_new(NULL);

	for (unsigned int i = 0; i < totals->spec.nr_keys; i++) {
		const struct tm_column *column = &totals->spec.keys[i];

		if (column->kind == TM_COLUMN_TEXT)
			put_text(key, at, column->size);
		else if (column->kind == TM_COLUMN_EVENT)
			put_event(key, label, totals->spec.label_size);
		else if (column->kind == TM_COLUMN_CPU)
			g_string_append_len(key, (char *)&cpu, sizeof(cpu));
		else
			g_string_append_len(key, at, column->size);
		at += column->size;
	}
	return g_string_free_to_bytes(key);
}

static bool is_text(const struct tm_column *column)
{
	return column->kind == TM_COLUMN_TEXT ||
	       column->kind == TM_COLUMN_EVENT;
}

/* Steps over one column of what key_of() has made. */
static const char *next_column(const struct tm_column *column, const char *at)
{
	return at + (is_text(column) ? strlen(at) + 1 : MAX(column->size, 8));
}

static void add_row(struct tm_totals *totals, uint32_t cpu, const char *bytes)
{
	const char *keys = bytes + sizeof(struct tm_table_row);
	const char *buckets = keys + totals->key_size + totals->spec.label_size;
	g_autoptr(GBytes) key = NULL;
	struct tm_table_row row;
	struct total *total;

	memcpy(&row, bytes, sizeof(row));
	if (!row.count)
		return;
	key = key_of(totals, cpu, keys);
	total = g_hash_table_lookup(totals->rows, key);
	if (!total) {
		total = g_new0(struct total, 1);
		total->key = g_bytes_ref(key);
		if (totals->spec.histogram.kind)
			total->buckets = g_new0(uint64_t, TM_TABLE_BUCKETS);
		g_hash_table_insert(totals->rows, key, total);
	}
	total->count += row.count;
	total->sum += row.sum;
	for (size_t i = 0; total->buckets && i < TM_TABLE_BUCKETS; i++)
		total->buckets[i] += word_at(buckets, i);
}

void tm_totals_add(struct tm_totals *totals, uint32_t cpu, const void *rows,
		   size_t size)
{
	for (size_t at = 0; at + totals->row_size <= size;
	     at += totals->row_size)
		add_row(totals, cpu, (const char *)rows + at);
}

static bool is_code(const struct tm_column *column)
{
	return column->kind == TM_COLUMN_STACK ||
	       (column->kind == TM_COLUMN_NUMBER &&
		column->flags & TM_FIELD_SYMBOL);
}

static void collect_addresses(const struct tm_table_spec *spec, const char *at,
			      GHashTable *seen, GArray *addresses)
{
	for (const struct tm_column *column = spec->keys;
	     column < spec->keys + spec->nr_keys;
	     at = next_column(column++, at)) {
		for (size_t i = 0; is_code(column) && i < column->size / 8;
		     i++) {
			uint64_t address = word_at(at, i);

			if (address &&
			    g_hash_table_add(
				    seen, g_memdup2(&address, sizeof(address))))
				g_array_append_val(addresses, address);
		}
	}
}

GArray *tm_totals_addresses(const struct tm_totals *totals)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(
		g_int64_hash, g_int64_equal, g_free, NULL);
	GArray *addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	GHashTableIter iter;
	void *key;

	g_hash_table_iter_init(&iter, totals->rows);
	while (g_hash_table_iter_next(&iter, &key, NULL))
		collect_addresses(&totals->spec, g_bytes_get_data(key, NULL),
				  seen, addresses);
	return addresses;
}

static json_object *number_json(const struct tm_column *column, uint64_t value)
{
	return column->flags & TM_FIELD_SIGNED ?
		       json_object_new_int64((int64_t)value) :
		       json_object_new_uint64(value);
}

static json_object *symbol_json(const struct tm_totals *totals,
				uint64_t address)
{
	g_autofree char *hex = g_strdup_printf("0x%" PRIx64, address);

	return tm_text_json(g_hash_table_lookup(totals->symbols, &address) ?:
									     hex);
}

static json_object *key_json(const struct tm_totals *totals,
			     const struct tm_column *column, const char *at)
{
	json_object *frames;

	if (is_text(column))
		return tm_text_json(at);
	if (!is_code(column))
		return number_json(column, word_at(at, 0));
	if (column->kind != TM_COLUMN_STACK)
		return symbol_json(totals, word_at(at, 0));
	frames = json_object_new_array();
	for (size_t i = 0; i < column->size / 8 && word_at(at, i); i++)
		json_object_array_add(frames,
				      symbol_json(totals, word_at(at, i)));
	return frames;
}

static json_object *histogram_json(const uint64_t *buckets)
{
	json_object *list = json_object_new_array();

	for (unsigned int i = 0; i < TM_TABLE_BUCKETS; i++) {
		json_object *bucket;

		if (!buckets[i])
			continue;
		bucket = json_object_new_object();
		json_object_object_add(
			bucket, "from",
			i ? json_object_new_uint64(i > 1 ? 1ULL << (i - 2) :
							   0) :
			    NULL);
		tm_object_set_number(bucket, "count", buckets[i]);
		json_object_array_add(list, bucket);
	}
	return list;
}

static json_object *row_json(const struct tm_totals *totals,
			     const struct total *total)
{
	const struct tm_table_spec *spec = &totals->spec;
	const char *at = g_bytes_get_data(total->key, NULL);
	json_object *row = json_object_new_object();
	json_object *key = json_object_new_object();

	for (const struct tm_column *column = spec->keys;
	     column < spec->keys + spec->nr_keys;
	     at = next_column(column++, at)) {
		char name[TM_TEXT_ROOM(TM_NAME_SIZE)];

		tm_object_set(key,
			      tm_text_utf8(name, sizeof(name), column->name),
			      key_json(totals, column, at));
	}
	tm_object_set(row, "key", key);
	tm_object_set_number(row, "count", total->count);
	json_object_object_add(
		row, "sum",
		spec->sum.kind ? number_json(&spec->sum, total->sum) : NULL);
	json_object_object_add(row, "histogram",
			       total->buckets ? histogram_json(total->buckets) :
						NULL);
	return row;
}

static const char *type_of(const struct tm_column *column)
{
	if (is_text(column))
		return "text";
	if (is_code(column))
		return column->kind == TM_COLUMN_STACK ? "stack" : "symbol";
	if (column->kind == TM_COLUMN_DURATION)
		return "duration";
	if (column->of_task &&
	    !strncmp(column->field, "cgroup", sizeof(column->field)))
		return "cgroup";
	if (column->flags & (TM_FIELD_HEX | TM_FIELD_OCTAL))
		return column->flags & TM_FIELD_HEX ? "hex" : "octal";
	return "number";
}

static json_object *column_json(const struct tm_column *column)
{
	json_object *object = column->kind ? json_object_new_object() : NULL;

	if (object) {
		tm_object_set(object, "name", tm_text_json(column->name));
		tm_object_set_text(object, "type", type_of(column));
	}
	return object;
}

/* The largest sum first, and then the largest count */
static int compare_totals(const void *first, const void *second, void *data)
{
	const struct total *a = *(void *const *)first;
	const struct total *b = *(void *const *)second;
	const struct tm_column *sum = data;
	uint64_t sign = sum->flags & TM_FIELD_SIGNED ? 1ULL << 63 : 0;

	if (sum->kind && a->sum != b->sum)
		return (a->sum ^ sign) > (b->sum ^ sign) ? -1 : 1;
	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return g_bytes_compare(a->key, b->key);
}

static void add_rows_json(json_object *table, const struct tm_totals *totals,
			  size_t most_rows)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	json_object *rows = tm_object_list(table, "rows");
	GHashTableIter iter;
	void *total;

	g_hash_table_iter_init(&iter, totals->rows);
	while (g_hash_table_iter_next(&iter, NULL, &total))
		g_ptr_array_add(sorted, total);
	g_ptr_array_sort_with_data(sorted, compare_totals,
				   (void *)&totals->spec.sum);
	for (guint i = 0; i < MIN(sorted->len, most_rows); i++)
		json_object_array_add(rows, row_json(totals, sorted->pdata[i]));
	tm_object_set_number(table, "omitted_rows",
			     sorted->len - tm_list_length(rows));
}

json_object *tm_totals_json(const struct tm_totals *totals, size_t most_rows)
{
	const struct tm_table_spec *spec = &totals->spec;
	json_object *table = json_object_new_object();

	tm_object_set(table, "name", tm_text_json(spec->name));
	tm_object_set(table, "title", tm_text_json(spec->title));
	tm_object_set_number(table, "created_ns", totals->created_wall);
	tm_object_list(table, "by");
	for (unsigned int i = 0; i < spec->nr_keys; i++)
		tm_object_append(table, "by", column_json(&spec->keys[i]));
	json_object_object_add(table, "sum_of", column_json(&spec->sum));
	json_object_object_add(table, "histogram_of",
			       column_json(&spec->histogram));
	tm_object_set_number(table, "capacity", spec->rows);
	tm_object_set_number(table, "dropped", totals->dropped);
	tm_object_set_number(table, "unpaired", totals->unpaired);
	tm_object_set_number(table, "missed", totals->missed);
	add_rows_json(table, totals, most_rows);
	return table;
}

char *tm_tables_text(json_object *tables)
{
	json_object *file = json_object_new_object();
	char *text;

	tm_object_set_number(file, "version", TM_TABLES_FILE_VERSION);
	tm_object_set(file, "tables", json_object_get(tables));
	text = g_strconcat(tm_object_format(file), "\n", NULL);
	json_object_put(file);
	return text;
}
