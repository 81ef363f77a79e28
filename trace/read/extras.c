// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Loads the files under a trace's extra/ on demand, and keeps what is still
 * true from one chunk to the next.
 */
#include <event-parse.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "read/extras.h"

/* kallsyms has no sizes: past this, an address is in a gap between modules. */
#define MAX_SYMBOL_SIZE (256 << 10)

struct tmr_extras {
	char *dir;
	struct tep_handle *symbols;
	off_t symbols_size;
	bool symbols_checked;
	GHashTable *styles; /* GArray by type; NULL if dir has no format */
};

static void load_symbols(struct tmr_extras *extras)
{
	g_autofree char *path = g_build_filename(extras->dir, "kallsyms", NULL);
	g_autofree char *text = NULL;
	struct stat st;

	extras->symbols_checked = true;
	/* Within a session, symbols change only as modules come and go. */
	if (stat(path, &st) || !S_ISREG(st.st_mode) ||
	    st.st_size == extras->symbols_size ||
	    !g_file_get_contents(path, &text, NULL, NULL))
		return;
	tep_set_loglevel(TEP_LOG_NONE);
	tep_free(extras->symbols);
	extras->symbols = tep_alloc();
	extras->symbols_size = st.st_size;
	if (extras->symbols)
		tep_parse_kallsyms(extras->symbols, text);
}

bool tmr_extras_symbol(struct tmr_extras *extras, uint64_t address,
		       struct tmr_symbol *symbol)
{
	uint64_t start;

	if (!extras->symbols_checked)
		load_symbols(extras);
	if (!extras->symbols)
		return false;
	/* Under kptr_restrict every symbol is at 0, which this also rejects. */
	start = tep_find_function_address(extras->symbols, address);
	if (!start || address - start > MAX_SYMBOL_SIZE)
		return false;
	symbol->name = tep_find_function(extras->symbols, address);
	symbol->offset = address - start;
	return true;
}

static GArray *load_styles(const struct tmr_extras *extras,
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
	return tmr_styles_parse(text, &type->payload);
}

const struct tmr_style *tmr_extras_styles(struct tmr_extras *extras,
					  const struct tmr_event_type *type)
{
	void *styles;

	if (!g_hash_table_lookup_extended(extras->styles, type, NULL,
					  &styles)) {
		styles = load_styles(extras, type);
		g_hash_table_insert(extras->styles, (void *)type, styles);
	}
	return styles ? (const void *)((GArray *)styles)->data : NULL;
}

static void free_styles(void *styles)
{
	if (styles)
		g_array_unref(styles);
}

static gboolean is_missing(void *type G_GNUC_UNUSED, void *styles,
			   void *data G_GNUC_UNUSED)
{
	return !styles;
}

struct tmr_extras *tmr_extras_new(void)
{
	struct tmr_extras *extras = g_new0(struct tmr_extras, 1);

	extras->styles = g_hash_table_new_full(NULL, NULL, NULL, free_styles);
	return extras;
}

void tmr_extras_move(struct tmr_extras *extras, const char *trace_dir)
{
	g_free(extras->dir);
	extras->dir = g_build_filename(trace_dir, "extra", NULL);
	extras->symbols_checked = false;
	g_hash_table_foreach_remove(extras->styles, is_missing, NULL);
}

void tmr_extras_free(struct tmr_extras *extras)
{
	tep_free(extras->symbols);
	g_hash_table_destroy(extras->styles);
	g_free(extras->dir);
	g_free(extras);
}
