// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's symbols take some 7 MB, and most traces refer to a few dozen.
 * No record is decoded to find those: any word, at any offset, that lies within
 * a symbol keeps it. That keeps a few too many, and never one too few.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "output/symbols.h"

/* Beside more than this the whole table matters little, and a search is slow. */
#define MAX_SEARCHED (32 << 20)
/* Lower symbols are offsets into per-CPU areas. */
#define LOWEST_ADDRESS 0x40000000

struct symbol {
	uint64_t address;
	const char *line;
	bool needed;
};

static int compare_symbols(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return (x->address > y->address) - (x->address < y->address);
}

static GArray *list_symbols(const char *line)
{
	GArray *symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));

	for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
		struct symbol symbol = { strtoull(line, NULL, 16), line,
					 false };

		if (symbol.address >= LOWEST_ADDRESS)
			g_array_append_val(symbols, symbol);
	}
	g_array_sort(symbols, compare_symbols);
	return symbols;
}

static void need(GArray *table, uint64_t address)
{
	struct symbol *symbols = (struct symbol *)table->data;
	unsigned int low = 0, high = table->len;

	if (address < symbols[0].address || address > symbols[high - 1].address)
		return;
	while (high - low > 1) {
		unsigned int middle = low + (high - low) / 2;

		if (symbols[middle].address <= address)
			low = middle;
		else
			high = middle;
	}
	symbols[low].needed = true;
}

static bool search_file(GArray *symbols, int fd, unsigned int word_size)
{
	unsigned int shift = 8 * (word_size - 1);
	uint8_t bytes[16 << 10];
	uint64_t word = 0;
	ssize_t got;

	while ((got = read(fd, bytes, sizeof(bytes))) > 0) {
		for (ssize_t i = 0; i < got; i++) {
			word = word >> 8 | (uint64_t)bytes[i] << shift;
			need(symbols, word);
		}
	}
	return !got;
}

/* The names of the streams; NULL if together they are too large */
static GPtrArray *list_streams(const struct identity *user, int dir)
{
	g_autoptr(GPtrArray) names = files_list(user, dir);
	off_t total = 0;

	for (guint i = names->len; i--;) {
		struct stat st;

		if (fstatat(dir, names->pdata[i], &st, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(st.st_mode))
			g_ptr_array_remove_index_fast(names, i);
		else
			total += st.st_size;
	}
	return names->len && total <= MAX_SEARCHED ? g_steal_pointer(&names) :
						     NULL;
}

static GString *print_needed(const GArray *table)
{
	const struct symbol *symbols = (const struct symbol *)table->data;
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < table->len; i++) {
		if (symbols[i].needed)
			g_string_append_len(
				text, symbols[i].line,
				(gssize)strcspn(symbols[i].line, "\n") + 1);
		else if (i && symbols[i - 1].needed)
			g_string_append_printf(text, "%" PRIx64 " - -\n",
					       symbols[i].address);
	}
	return text;
}

GString *symbols_select(const char *kallsyms, const struct identity *user,
			int trace_dir, unsigned int word_size)
{
	g_autoptr(GPtrArray) names = list_streams(user, trace_dir);
	g_autoptr(GArray) symbols = names ? list_symbols(kallsyms) : NULL;

	if (!symbols || !symbols->len)
		return NULL;
	for (guint i = 0; i < names->len; i++) {
		auto_fd fd = files_open_file(user, trace_dir, names->pdata[i]);

		if (fd < 0 || !search_file(symbols, fd, word_size))
			return NULL;
	}
	return print_needed(symbols);
}
