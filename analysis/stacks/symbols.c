// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * An address has a name only if it lies within that symbol's size. The nearest
 * symbol before it will not do: in a stripped file that is some other function.
 */
#include "stacks/symbols.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

struct symbol {
	uint64_t start, size;
	const char *name;
	unsigned int rank; /* of those at one address, the highest is taken */
};

/* The beginning of .eh_frame_hdr as all linkers write it, and its rows */
struct frame_index {
	uint8_t version, frames_encoding, count_encoding, row_encoding;
	int32_t frames;
	uint32_t count;
	struct {
		int32_t start, entry;
	} rows[];
} __attribute__((packed));

struct symbols {
	GArray *list; /* by address */
	const struct frame_index *index; /* or NULL */
	uint64_t index_address;
};

static int compare_symbols(const void *first, const void *second)
{
	const struct symbol *a = first, *b = second;

	if (a->start != b->start)
		return a->start > b->start ? 1 : -1;
	return (a->rank > b->rank) - (a->rank < b->rank);
}

static struct symbols *new_symbols(void)
{
	struct symbols *symbols = g_new0(struct symbols, 1);

	symbols->list = g_array_new(FALSE, FALSE, sizeof(struct symbol));
	return symbols;
}

/* People know write, and not __write or __GI___libc_write. */
static unsigned int rank_of(const GElf_Sym *symbol, const char *name)
{
	unsigned int faults = MIN(strspn(name, "_"), 15) << 12 |
			      (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
				      << 11 |
			      MIN(strcspn(name, "@"), 2047);

	return ~faults;
}

static void add_table(GArray *list, Elf *elf, const char *table)
{
	Elf_Scn *section = tm_elf_section(elf, table);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym entry;

	if (!data || !gelf_getshdr(section, &header))
		return;
	for (int i = 0; gelf_getsym(data, i, &entry); i++) {
		struct symbol symbol = {
			entry.st_value, entry.st_size,
			elf_strptr(elf, header.sh_link, entry.st_name), 0
		};

		if ((GELF_ST_TYPE(entry.st_info) != STT_FUNC &&
		     GELF_ST_TYPE(entry.st_info) != STT_GNU_IFUNC) ||
		    entry.st_shndx == SHN_UNDEF || !symbol.size ||
		    !symbol.name || !*symbol.name)
			continue;
		symbol.rank = rank_of(&entry, symbol.name);
		g_array_append_val(list, symbol);
	}
}

static void find_index(struct symbols *symbols, Elf *elf)
{
	Elf_Scn *section = tm_elf_section(elf, ".eh_frame_hdr");
	Elf_Data *data = elf_rawdata(section, NULL);
	const struct frame_index *index = data ? data->d_buf : NULL;
	GElf_Shdr header;

	if (!index || data->d_size < sizeof(*index) ||
	    !gelf_getshdr(section, &header) ||
	    index->frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    index->count_encoding != DW_EH_PE_udata4 ||
	    index->row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
	    index->count >
		    (data->d_size - sizeof(*index)) / sizeof(*index->rows))
		return;
	symbols->index = index;
	symbols->index_address = header.sh_addr;
}

struct symbols *tma_symbols_of_elf(Elf *elf, Elf *debug)
{
	struct symbols *symbols = new_symbols();

	add_table(symbols->list, debug, ".symtab");
	add_table(symbols->list, elf, ".symtab");
	add_table(symbols->list, elf, ".dynsym");
	g_array_sort(symbols->list, compare_symbols);
	find_index(symbols, elf);
	return symbols;
}

static bool overlap(const struct symbol *a, const struct symbol *b)
{
	return b->start - a->start < a->size;
}

/*
 * A compiler reuses its memory, and the map does not say when. So where it gives
 * one address two names, neither can be trusted.
 */
static void drop_doubtful(GArray *list)
{
	struct symbol *symbols = (struct symbol *)list->data;
	struct symbol *furthest =
		symbols; /* of those so far, the last to end */
	const char *name = list->len ? furthest->name : NULL;

	for (guint i = 1; i < list->len; i++) {
		struct symbol *symbol = &symbols[i];
		const char *own = symbol->name;

		if (overlap(furthest, symbol) &&
		    (!furthest->name || strcmp(name, own) != 0)) {
			furthest->name = NULL;
			symbol->name = NULL;
		}
		if (symbol->start + symbol->size >=
		    furthest->start + furthest->size) {
			furthest = symbol;
			name = own;
		}
	}
}

/* Each line is START SIZE NAME, with both numbers in hex. */
struct symbols *tma_symbols_of_perf_map(char *text)
{
	struct symbols *symbols = new_symbols();

	/* A last line without its end is still being written. */
	for (char *end; (end = strchr(text, '\n')); text = end + 1) {
		struct symbol symbol = {};

		*end = '\0';
		symbol.start = strtoull(text, &text, 16);
		symbol.size = strtoull(text, &text, 16);
		symbol.name = g_strstrip(text);
		if (symbol.size && *symbol.name)
			g_array_append_val(symbols->list, symbol);
	}
	g_array_sort(symbols->list, compare_symbols);
	drop_doubtful(symbols->list);
	return symbols;
}

void tma_symbols_free(struct symbols *symbols)
{
	if (symbols)
		g_array_unref(symbols->list);
	g_free(symbols);
}

const char *tma_symbols_name(const struct symbols *symbols, uint64_t address)
{
	const struct symbol *list = (const struct symbol *)symbols->list->data;
	guint low = 0, high = symbols->list->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (list[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address - list[low - 1].start >= list[low - 1].size)
		return NULL;
	return list[low - 1].name;
}

uint64_t tma_symbols_start(const struct symbols *symbols, uint64_t address)
{
	const struct frame_index *index = symbols->index;
	int64_t wanted = (int64_t)(address - symbols->index_address);
	uint32_t low = 0, high = index ? index->count : 0;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (index->rows[middle].start <= wanted)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? symbols->index_address + index->rows[low - 1].start :
		     address;
}
