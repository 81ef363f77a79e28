// SPDX-License-Identifier: GPL-2.0-only
/* Finds the functions of a file that a word names, and whether each can be probed. */
#include <fnmatch.h>
#include <string.h>

#include "prototype.h"
#include "search.h"

#define USUAL_ARGUMENTS 6

struct walk {
	struct search *search;
	struct prototypes *prototypes; /* or NULL, until they are needed */
	bool at_return;
	bool is_go;
};

/* Go passes arguments in these, on x86_64. */
static const __u8 go_registers[] = { REGISTER_AX, REGISTER_BX, REGISTER_CX,
				     REGISTER_DI, REGISTER_SI, 8,
				     9,		  10,	       11 };

/* Without a prototype, there are as many as the word gives types for. */
static void add_words(const struct walk *walk, struct tm_uprobe *spec)
{
	const struct tm_typings *typings = &walk->search->word->typings;
	unsigned int word_size = walk->search->file->word_size;
	unsigned int count = typings->count ?: USUAL_ARGUMENTS, word = 0;

	if (walk->at_return) {
		values_add(spec, "ret",
			   result_place(word_size,
					MAX(word_size,
					    typings->items[0].field.size)),
			   TM_FIELD_HEX);
		return;
	}
	for (unsigned int i = 0; i < count; i++) {
		unsigned int size =
			MAX(word_size, typings->items[i].field.size);
		struct tm_operand operand =
			argument_place(word_size, word, size);

		if (walk->is_go && word_size == 8) {
			if (i == G_N_ELEMENTS(go_registers))
				break;
			operand =
				(struct tm_operand){ .base = go_registers[i],
						     .index = TM_REGISTER_NONE,
						     .size = size };
		}
		values_add(spec, NULL, operand, TM_FIELD_HEX);
		word += size / word_size;
	}
}

/* They return twice, or look at their return address, which a uretprobe changes. */
static bool needs_its_return(const char *name)
{
	static const char *const names[] = {
		"setjmp", "sigsetjmp", "vfork",	 "getcontext", "swapcontext",
		"dlsym",  "dlvsym",    "dlopen", "dlmopen",    NULL,
	};

	return g_strv_contains(names, name + strspn(name, "_"));
}

/* Returns NULL, or why it cannot be probed. */
static const char *find_obstacle(const struct walk *walk,
				 const struct program_symbol *symbol,
				 uint64_t offset)
{
	/* The kernel cannot step over these, and would tell nobody at an exec. */
	static const uint8_t unsteppable[] = { 0xcc, 0xf4, 0xf0, 0x26,
					       0x2e, 0x36, 0x3e };
	const struct program_file *file = walk->search->file;
	uint8_t first;

	if (symbol->type == STT_GNU_IFUNC)
		return "the loader replaces it by a version for this CPU; with debug symbols, probe those versions, or else its caller";
	if (!offset)
		return "it lies outside the file's code; install or build the file again";
	program_file_read(file, offset, &first, 1);
	if (memchr(unsteppable, first, sizeof(unsteppable)))
		return "the kernel cannot step over its first instruction; try its caller";
	if (walk->at_return && walk->is_go)
		return "Go moves its stacks, and would crash at a changed return address; use uprobe:";
	if (walk->at_return &&
	    (symbol->address == file->entry || needs_its_return(symbol->name)))
		return "changing its return address would break the program; use uprobe:";
	return NULL;
}

static int offer(struct walk *walk, const struct program_symbol *symbol,
		 const char *target, struct tm_error *error)
{
	struct search *search = walk->search;
	struct program_site site;
	const char *obstacle;

	search_begin_site(search, &site);
	site.spec.flags = walk->at_return ? TM_UPROBE_RETURN : 0;
	site.spec.offset =
		program_file_offset(search->file, symbol->address, PF_X);
	obstacle = find_obstacle(walk, symbol, site.spec.offset);
	if (obstacle) {
		search_refuse(search, target, "%s", obstacle);
		return 0;
	}
	if (!walk->prototypes)
		walk->prototypes = prototypes_new(search->file);
	/* A compiler's copy, such as f.isra.0, has parameters of its own. */
	if (strchr(symbol->name, '.') ||
	    !prototypes_describe(walk->prototypes, symbol->address, &site.spec))
		add_words(walk, &site.spec);
	return search_offer(search, &site, target, error);
}

/* The name under which the word selects it, for the caller to free; or NULL */
static char *match(struct search *search, const struct program_symbol *symbol)
{
	const char *wanted = search->word->target;
	g_autofree char *plain = NULL;

	/* The unlikely part of a function is jumped to, and never called. */
	if (symbol->type == STT_OBJECT || strstr(symbol->name, ".cold"))
		return NULL;
	plain = tm_demangle(symbol->name);
	if (!fnmatch(wanted, plain, 0))
		return g_steal_pointer(&plain);
	if (!fnmatch(wanted, symbol->name, 0))
		return g_strdup(symbol->name);
	if (!search->found)
		tm_suggest(&search->near, plain, plain);
	return NULL;
}

int functions_search(struct search *search, struct tm_error *error)
{
	const GArray *symbols = program_file_symbols(search->file);
	struct walk walk = {
		.search = search,
		.at_return = search->word->kind == TM_PROGRAM_URETPROBE,
		.is_go = tm_elf_section(search->file->elf, ".go.buildinfo"),
	};
	const struct program_symbol *last = NULL;
	int ret = 0;

	search->near.typed = search->word->target;
	for (guint i = 0; !ret && i < symbols->len; i++) {
		const struct program_symbol *symbol =
			&g_array_index(symbols, struct program_symbol, i);
		g_autofree char *target = NULL;

		/* A function with several names is probed once. */
		if (last && last->address == symbol->address)
			continue;
		target = match(search, symbol);
		if (!target)
			continue;
		last = symbol;
		ret = offer(&walk, symbol, target, error);
	}
	g_clear_pointer(&walk.prototypes, prototypes_free);
	return ret;
}
