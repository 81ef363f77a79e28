// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Loads the files under a trace's extra/ on demand, and keeps what is still
 * true from one chunk to the next.
 */
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "read/extras.h"

/* kallsyms has no sizes: past this, an address is in a gap between modules. */
#define MAX_SYMBOL_SIZE (256 << 10)
#define SYMBOL_TABLES 8

struct entry {
	uint64_t address;
	const char *text; /* NULL where symbols begin that were not saved */
	const char *module;
};

/* A file of which each line names an address */
struct table {
	char *text;
	GArray *entries; /* by address */
	struct stat file;
	bool checked;
};

struct tmr_extras {
	char *dir;
	/* Snapshots that overlap are read at once, and each has its own symbols. */
	struct table symbols[SYMBOL_TABLES]; /* the newest first */
	struct table strings;
	GHashTable *formats; /* by type; NULL if dir has none for it */
};

/* " T name\t[module]" */
static bool parse_symbol(char *rest, struct entry *entry)
{
	char *module = strstr(rest, "\t[");

	/* An absolute symbol is no address. */
	if (strlen(rest) < 4 || g_ascii_toupper(rest[1]) == 'A')
		return false;
	entry->text = rest[1] == '-' ? NULL : rest + 3;
	if (module) {
		*module = '\0';
		entry->module = g_strchomp(g_strdelimit(module + 2, "]", ' '));
	}
	return true;
}

/* " : \"text\"" */
static bool parse_string(char *rest, struct entry *entry)
{
	char *first = strchr(rest, '"'), *last = strrchr(rest, '"');

	if (first == last)
		return false;
	*last = '\0';
	entry->text = first + 1;
	return true;
}

static int compare_entries(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	return (x->address > y->address) - (x->address < y->address);
}

static void clear_table(struct table *table)
{
	g_clear_pointer(&table->entries, g_array_unref);
	g_clear_pointer(&table->text, g_free);
}

/* Loads the file as the first of @count tables, if it is not that already. */
static void load_table(struct table *table, size_t count, const char *dir,
		       const char *name,
		       bool (*parse)(char *rest, struct entry *entry))
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	char *text, *line;
	struct stat st;

	table->checked = true;
	/* Chunks share a file for as long as it does not change. */
	if (stat(path, &st) || !S_ISREG(st.st_mode) ||
	    (st.st_ino == table->file.st_ino &&
	     st.st_size == table->file.st_size) ||
	    !g_file_get_contents(path, &text, NULL, NULL))
		return;
	clear_table(&table[count - 1]);
	memmove(table + 1, table, (count - 1) * sizeof(*table));
	table->file = st;
	table->text = text;
	table->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	while ((line = strsep(&text, "\n"))) {
		struct entry entry = { .address = strtoull(line, &line, 16) };

		/* Under kptr_restrict every symbol is at 0. */
		if (entry.address && parse(line, &entry))
			g_array_append_val(table->entries, entry);
	}
	g_array_sort(table->entries, compare_entries);
}

/* The nearest at or before @address. Beyond the last, there is none. */
static const struct entry *look_up(const struct table *table, uint64_t address)
{
	const struct entry *entries;
	unsigned int low = 0, high;

	if (!table->entries)
		return NULL;
	entries = (const struct entry *)table->entries->data;
	for (high = table->entries->len; low < high;) {
		unsigned int middle = low + (high - low) / 2;

		if (entries[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low ||
	    (low == table->entries->len && entries[low - 1].address != address))
		return NULL;
	return &entries[low - 1];
}

bool tmr_extras_symbol(struct tmr_extras *extras, uint64_t address,
		       struct tmr_symbol *symbol)
{
	const struct entry *entry = NULL;

	if (!extras->symbols->checked)
		load_table(extras->symbols, SYMBOL_TABLES, extras->dir,
			   "kallsyms", parse_symbol);
	for (size_t i = 0; i < SYMBOL_TABLES && !(entry && entry->text); i++)
		entry = look_up(&extras->symbols[i], address);
	if (!entry || !entry->text ||
	    address - entry->address > MAX_SYMBOL_SIZE)
		return false;
	*symbol = (struct tmr_symbol){ entry->text, entry->module,
				       address - entry->address };
	return true;
}

const char *tmr_extras_string(struct tmr_extras *extras, uint64_t address)
{
	const struct entry *entry;

	if (!extras->strings.checked)
		load_table(&extras->strings, 1, extras->dir, "printk_formats",
			   parse_string);
	entry = look_up(&extras->strings, address);
	return entry && entry->address == address ? entry->text : NULL;
}

static struct tmr_format *load_format(const struct tmr_extras *extras,
				      const struct tmr_event_type *type)
{
	g_auto(GStrv) parts = g_strsplit(type->full_name, ":", 2);
	g_autofree char *path = NULL;
	g_autofree char *text = NULL;

	if (g_strv_length(parts) != 2 || strchr(type->full_name, '/'))
		return NULL;
	path = g_build_filename(extras->dir, "formats", parts[0], parts[1],
				NULL);
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    !g_file_get_contents(path, &text, NULL, NULL))
		return NULL;
	return tmr_format_parse(text, &type->payload);
}

const struct tmr_format *tmr_extras_format(struct tmr_extras *extras,
					   const struct tmr_event_type *type)
{
	void *format;

	if (!g_hash_table_lookup_extended(extras->formats, type, NULL,
					  &format)) {
		format = load_format(extras, type);
		g_hash_table_insert(extras->formats, (void *)type, format);
	}
	return format;
}

static void free_format(void *format)
{
	tmr_format_free(format);
}

static gboolean is_missing(void *type G_GNUC_UNUSED, void *format,
			   void *data G_GNUC_UNUSED)
{
	return !format;
}

const char *tmr_extras_dir(const struct tmr_extras *extras)
{
	return extras->dir;
}

struct tmr_extras *tmr_extras_new(void)
{
	struct tmr_extras *extras = g_new0(struct tmr_extras, 1);

	extras->formats = g_hash_table_new_full(NULL, NULL, NULL, free_format);
	return extras;
}

void tmr_extras_move(struct tmr_extras *extras, const char *trace_dir)
{
	g_free(extras->dir);
	extras->dir = g_build_filename(trace_dir, "extra", NULL);
	extras->symbols->checked = false;
	extras->strings.checked = false;
	g_hash_table_foreach_remove(extras->formats, is_missing, NULL);
}

void tmr_extras_free(struct tmr_extras *extras)
{
	for (size_t i = 0; i < SYMBOL_TABLES; i++)
		clear_table(&extras->symbols[i]);
	clear_table(&extras->strings);
	g_hash_table_destroy(extras->formats);
	g_free(extras->dir);
	g_free(extras);
}
