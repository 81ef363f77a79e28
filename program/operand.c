// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads an argument of an SDT note: SIZE@OPERAND, with a negative size for a
 * signed value, and the operand as the compiler gave it to the assembler.
 *
 *	-4@$1   8@%rax   4@-8(%rbp)   2@(%rdi,%rsi,2)   -4@40+Stats(%rip)
 */
#include <string.h>

#include "search.h"

#define SYMBOL_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$"

static bool skip(const char **at, char wanted)
{
	if (**at != wanted)
		return false;
	++*at;
	return true;
}

static int find_register(const char *name, unsigned int word_size)
{
	static const char *const spellings[][5] = {
		{ "rax", "eax", "ax", "al", "ah" },
		{ "rcx", "ecx", "cx", "cl", "ch" },
		{ "rdx", "edx", "dx", "dl", "dh" },
		{ "rbx", "ebx", "bx", "bl", "bh" },
		{ "rsp", "esp", "sp", "spl" },
		{ "rbp", "ebp", "bp", "bpl" },
		{ "rsi", "esi", "si", "sil" },
		{ "rdi", "edi", "di", "dil" },
	};
	unsigned long number;
	char *end;

	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
		for (size_t j = 0; j < G_N_ELEMENTS(*spellings); j++)
			if (!g_strcmp0(name, spellings[i][j]))
				return (int)i;
	if (word_size == 4 || *name != 'r')
		return -1;
	if (!strcmp(name, "rip"))
		return TM_REGISTER_IP;
	number = strtoul(name + 1, &end, 10);
	return number >= 8 && number < 16 &&
			       (!*end || (strchr("dwb", *end) && !end[1])) ?
		       (int)number :
		       -1;
}

static bool parse_register(const struct program_file *file, const char **at,
			   __u8 *number)
{
	g_autofree char *name = NULL;
	int found;

	if (!skip(at, '%'))
		return false;
	name = g_strndup(*at, strspn(*at, G_CSET_a_2_z G_CSET_DIGITS));
	found = find_register(name, file->word_size);
	*at += strlen(name);
	*number = found;
	return found >= 0;
}

/* Static variables of several files may share a name, and then none will do. */
static bool find_symbol(struct program_file *file, const char *name,
			uint64_t *address)
{
	const GArray *symbols = program_file_symbols(file);
	bool found = false;

	for (guint i = 0; i < symbols->len; i++) {
		const struct program_symbol *symbol =
			&g_array_index(symbols, struct program_symbol, i);

		if (strcmp(symbol->name, name) != 0)
			continue;
		if (found && *address != symbol->address)
			return false;
		*address = symbol->address;
		found = true;
	}
	return found;
}

/* A sum of numbers and at most one symbol, which may be empty */
static bool parse_sum(struct program_file *file, const char **at, uint64_t *sum,
		      bool *has_symbol)
{
	while (**at && **at != '(') {
		bool minus = !skip(at, '+') && skip(at, '-');
		g_autofree char *term =
			g_strndup(*at, strspn(*at, SYMBOL_CHARACTERS));
		uint64_t number = 0;
		char *end;

		*at += strlen(term);
		if (g_ascii_isdigit(*term)) {
			number = g_ascii_strtoull(term, &end, 0);
			if (*end)
				return false;
		} else {
			if (!*term || minus || *has_symbol ||
			    !find_symbol(file, term, &number))
				return false;
			*has_symbol = true;
		}
		*sum += minus ? -number : number;
	}
	return true;
}

/* (BASE), (BASE,INDEX), (BASE,INDEX,SCALE) or (,INDEX,SCALE) */
static bool parse_registers(const struct program_file *file, const char **at,
			    struct tm_operand *operand)
{
	static const char scales[] = "1248";

	if (**at != ',' && !parse_register(file, at, &operand->base))
		return false;
	if (skip(at, ',') && !parse_register(file, at, &operand->index))
		return false;
	if (skip(at, ',')) {
		if (!**at || !strchr(scales, **at))
			return false;
		operand->shift = strchr(scales, *(*at)++) - scales;
	}
	return skip(at, ')') && operand->index != TM_REGISTER_IP;
}

static bool parse_place(struct program_file *file, uint64_t address,
			const char *at, struct tm_operand *operand)
{
	bool has_symbol = false;
	uint64_t sum = 0;

	if (*at == '%') {
		if (strlen(at) == 3 && at[2] == 'h')
			operand->flags |= TM_OPERAND_HIGH_BYTE;
		/* On i386, a note names only one of a wide value's registers. */
		return parse_register(file, &at, &operand->base) && !*at &&
		       operand->size <= file->word_size;
	}
	if (!skip(&at, '$'))
		operand->flags |= TM_OPERAND_MEMORY;
	if (!*at || !parse_sum(file, &at, &sum, &has_symbol) ||
	    (skip(&at, '(') && !parse_registers(file, &at, operand)) || *at)
		return false;
	operand->number = sum;
	/* A symbol keeps its distance from the probe, wherever they are loaded. */
	if (has_symbol && (operand->base == TM_REGISTER_IP ||
			   operand->base == TM_REGISTER_NONE)) {
		operand->base = TM_REGISTER_IP;
		operand->number -= address;
	}
	return has_symbol || operand->base != TM_REGISTER_IP;
}

bool operand_parse(struct program_file *file, uint64_t address,
		   const char *text, struct tm_operand *operand)
{
	char *end;
	long size = strtol(text, &end, 10);

	*operand = (struct tm_operand){ .base = TM_REGISTER_NONE,
					.index = TM_REGISTER_NONE,
					.size = file->word_size };
	/* The oldest notes give no size. Floating point has an f after it. */
	if (!strchr(text, '@'))
		return parse_place(file, address, text, operand);
	if (*end != '@' || size < -8 || size > 8 ||
	    __builtin_popcountl(labs(size)) != 1)
		return false;
	operand->size = labs(size);
	operand->flags = size < 0 ? TM_OPERAND_SIGNED : 0;
	return parse_place(file, address, end + 1, operand);
}
