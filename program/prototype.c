// SPDX-License-Identifier: GPL-2.0-only
/*
 * Types a function's arguments and result from DWARF.
 *
 * Where DWARF puts an argument in a register at the entry, that is where it is.
 * Unoptimised code tells only of the copy that its prologue will make, so there
 * the calling convention decides, for as long as it is sure to.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "prototype.h"
#include "search.h"

#define REGISTER_ARGUMENTS 6

struct range {
	Dwarf_Addr begin, end;
	Dwarf_Die unit;
};

struct prototypes {
	unsigned int word_size;
	Dwarf *dwarf; /* or NULL */
	GArray *ranges; /* of all units, by address */
	GHashTable *indexed; /* the units that are in functions */
	GHashTable *functions; /* Dwarf_Die, by address */
};

enum sort {
	SORT_VOID,
	SORT_INTEGER,
	SORT_STRING,
	SORT_CHARACTERS, /* a char *, which may be a buffer yet to be filled */
	SORT_FLOAT,
	SORT_OTHER,
};

struct type {
	enum sort sort;
	unsigned int size;
	unsigned int flags; /* TM_FIELD_* */
};

struct tm_operand argument_place(unsigned int word_size, unsigned int word,
				 unsigned int size)
{
	static const __u8 registers[REGISTER_ARGUMENTS] = {
		REGISTER_DI, REGISTER_SI, REGISTER_DX, REGISTER_CX, 8, 9
	};
	struct tm_operand operand = { .index = TM_REGISTER_NONE, .size = size };

	if (word_size == 8 && word < REGISTER_ARGUMENTS) {
		operand.base = registers[word];
		return operand;
	}
	if (word_size == 8)
		word -= REGISTER_ARGUMENTS;
	/* The return address comes first. */
	operand.number = (uint64_t)word_size * (word + 1);
	operand.base = REGISTER_SP;
	operand.flags = TM_OPERAND_MEMORY;
	return operand;
}

struct tm_operand result_place(unsigned int word_size, unsigned int size)
{
	return (struct tm_operand){
		.base = REGISTER_AX,
		.index = size > word_size ? REGISTER_DX : TM_REGISTER_NONE,
		.shift = size > word_size ? 32 : 0,
		.size = size,
	};
}

static int by_address(const void *a, const void *b)
{
	const struct range *x = a, *y = b;

	return (x->begin > y->begin) - (x->begin < y->begin);
}

static int find_range(const void *address, const void *item)
{
	const struct range *range = item;
	Dwarf_Addr wanted = *(const Dwarf_Addr *)address;

	return wanted < range->begin ? -1 : wanted >= range->end;
}

static bool is_c_family(Dwarf_Die *unit)
{
	static const int languages[] = {
		DW_LANG_C89,
		DW_LANG_C,
		DW_LANG_C99,
		DW_LANG_C11,
		DW_LANG_C_plus_plus,
		DW_LANG_C_plus_plus_03,
		DW_LANG_C_plus_plus_11,
		DW_LANG_C_plus_plus_14,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
		if (dwarf_srclang(unit) == languages[i])
			return true;
	return false;
}

/* Clang leaves out .debug_aranges, by which libdw would find a unit. */
static void list_ranges(struct prototypes *prototypes)
{
	Dwarf_CU *unit = NULL;
	struct range range;
	Dwarf_Addr base;

	while (!dwarf_get_units(prototypes->dwarf, unit, &unit, NULL, NULL,
				&range.unit, NULL)) {
		ptrdiff_t at = 0;

		if (!range.unit.addr || !is_c_family(&range.unit))
			continue;
		while ((at = dwarf_ranges(&range.unit, at, &base, &range.begin,
					  &range.end)) > 0)
			if (range.begin)
				g_array_append_val(prototypes->ranges, range);
	}
	g_array_sort(prototypes->ranges, by_address);
}

struct prototypes *prototypes_new(struct program_file *file)
{
	struct prototypes *prototypes = g_new0(struct prototypes, 1);

	prototypes->word_size = file->word_size;
	prototypes->dwarf =
		dwarf_begin_elf(program_file_debug(file), DWARF_C_READ, NULL);
	prototypes->ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
	prototypes->indexed = g_hash_table_new(NULL, NULL);
	prototypes->functions = g_hash_table_new_full(
		g_int64_hash, g_int64_equal, g_free, g_free);
	if (prototypes->dwarf)
		list_ranges(prototypes);
	return prototypes;
}

void prototypes_free(struct prototypes *prototypes)
{
	g_hash_table_destroy(prototypes->functions);
	g_hash_table_destroy(prototypes->indexed);
	g_array_unref(prototypes->ranges);
	dwarf_end(prototypes->dwarf);
	g_free(prototypes);
}

static int index_function(Dwarf_Die *function, void *functions)
{
	Dwarf_Addr base, begin, end;
	ptrdiff_t at = 0;

	while ((at = dwarf_ranges(function, at, &base, &begin, &end)) > 0)
		g_hash_table_insert(functions, g_memdup2(&begin, sizeof(begin)),
				    g_memdup2(function, sizeof(*function)));
	return DWARF_CB_OK;
}

static Dwarf_Die *find_function(struct prototypes *prototypes,
				Dwarf_Addr address)
{
	const GArray *ranges = prototypes->ranges;
	struct range *range =
		ranges->len ? bsearch(&address, ranges->data, ranges->len,
				      sizeof(*range), find_range) :
			      NULL;

	if (range && g_hash_table_add(prototypes->indexed, range->unit.addr))
		dwarf_getfuncs(&range->unit, index_function,
			       prototypes->functions, 0);
	return g_hash_table_lookup(prototypes->functions, &address);
}

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(
		dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
	return number;
}

static enum sort classify_pointer(Dwarf_Die *pointer)
{
	Dwarf_Die target, plain;

	if (!type_of(pointer, &target) || dwarf_peel_type(&target, &plain) ||
	    dwarf_tag(&plain) != DW_TAG_base_type ||
	    g_strcmp0(dwarf_diename(&plain), "char"))
		return SORT_INTEGER;
	return dwarf_tag(&target) == DW_TAG_const_type ? SORT_STRING :
							 SORT_CHARACTERS;
}

static struct type classify_number(Dwarf_Die *die, unsigned int size)
{
	Dwarf_Word encoding = number_of(die, DW_AT_encoding);
	Dwarf_Die under;

	if (dwarf_tag(die) == DW_TAG_enumeration_type && !encoding)
		encoding = type_of(die, &under) &&
					   !dwarf_peel_type(&under, &under) ?
				   number_of(&under, DW_AT_encoding) :
				   DW_ATE_signed;
	if (size > 8 || __builtin_popcount(size) != 1 ||
	    encoding == DW_ATE_complex_float)
		return (struct type){ SORT_OTHER, size, 0 };
	if (encoding == DW_ATE_float)
		return (struct type){ SORT_FLOAT, size, 0 };
	return (struct type){ SORT_INTEGER, size,
			      encoding == DW_ATE_signed ||
					      encoding == DW_ATE_signed_char ?
				      TM_FIELD_SIGNED :
				      0 };
}

/* Of a parameter, or of a function's result */
static struct type classify(Dwarf_Die *die, unsigned int word_size)
{
	Dwarf_Die type;
	int size;

	if (!dwarf_hasattr_integrate(die, DW_AT_type))
		return (struct type){ SORT_VOID, 0, 0 };
	if (!type_of(die, &type) || dwarf_peel_type(&type, &type))
		return (struct type){ SORT_OTHER, 0, 0 };
	size = MAX(dwarf_bytesize(&type), 0);
	switch (dwarf_tag(&type)) {
	case DW_TAG_pointer_type:
		return (struct type){ classify_pointer(&type), word_size,
				      TM_FIELD_HEX };
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return (struct type){ SORT_INTEGER, word_size, TM_FIELD_HEX };
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
		return classify_number(&type, size);
	default:
		return (struct type){ SORT_OTHER, size, 0 };
	}
}

/* The register that holds a parameter at @entry, or -1 */
static int register_of(Dwarf_Die *parameter, Dwarf_Addr entry,
		       unsigned int word_size)
{
	/* On x86_64, DWARF numbers the first eight in an order of its own. */
	static const __u8 renumbered[] = { REGISTER_AX, REGISTER_DX,
					   REGISTER_CX, REGISTER_BX,
					   REGISTER_SI, REGISTER_DI,
					   REGISTER_BP, REGISTER_SP };
	Dwarf_Attribute location;
	unsigned int number;
	Dwarf_Op *ops;
	size_t count;

	/* A "register" variable has its one location only after the prologue. */
	if (!dwarf_attr(parameter, DW_AT_location, &location) ||
	    (word_size == 8 && dwarf_whatform(&location) == DW_FORM_exprloc) ||
	    dwarf_getlocation_addr(&location, entry, &ops, &count, 1) != 1 ||
	    count != 1)
		return -1;
	number = ops->atom - DW_OP_reg0;
	if (word_size == 4)
		return number <= REGISTER_DX ? (int)number : -1;
	if (number < G_N_ELEMENTS(renumbered))
		return renumbered[number];
	return number < 16 ? (int)number : -1;
}

/* NULL unless it can name a field */
static const char *name_of(Dwarf_Die *parameter, const struct tm_uprobe *spec)
{
	const char *name = dwarf_diename(parameter);

	if (!name || !*name || g_ascii_isdigit(*name) ||
	    strlen(name) >= TM_FIELD_NAME_SIZE ||
	    name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")])
		return NULL;
	for (unsigned int i = 0; i < spec->nr_values; i++)
		if (!strcmp(spec->values[i].name, name))
			return NULL;
	return name;
}

/* Where the calling convention has got to */
struct passing {
	unsigned int word_size;
	unsigned int word, floats;
	bool sure;
};

static void add_argument(struct tm_uprobe *spec, Dwarf_Die *parameter,
			 Dwarf_Addr entry, struct passing *passing)
{
	unsigned int word_size = passing->word_size;
	struct type type = classify(parameter, word_size);
	struct tm_operand operand =
		argument_place(word_size, passing->word, type.size);
	int told = register_of(parameter, entry, word_size);
	struct tm_uprobe_value *value;

	if (type.sort != SORT_FLOAT || word_size == 4)
		passing->word += (type.size + word_size - 1) / word_size;
	if (type.sort == SORT_OTHER || type.sort == SORT_VOID ||
	    (type.sort == SORT_FLOAT && ++passing->floats > 8))
		passing->sure = false;
	if (type.sort == SORT_OTHER || type.sort == SORT_VOID ||
	    type.sort == SORT_FLOAT)
		return;
	if (told >= 0 && type.size <= word_size) {
		passing->sure &= told == operand.base;
		operand = (struct tm_operand){ .base = told,
					       .index = TM_REGISTER_NONE,
					       .size = type.size };
	} else if (!passing->sure) {
		return;
	}
	value = values_add(spec, name_of(parameter, spec), operand, type.flags);
	if (type.sort == SORT_STRING)
		value_make_string(value);
}

static void add_arguments(struct tm_uprobe *spec, Dwarf_Die *function,
			  Dwarf_Addr entry, unsigned int word_size)
{
	struct type result = classify(function, word_size);
	struct passing passing = {
		word_size,
		.sure = number_of(function, DW_AT_calling_convention) <=
			DW_CC_normal,
	};
	Dwarf_Die child;

	/* A large result goes through a hidden pointer, and a small class may. */
	if (result.sort == SORT_OTHER && result.size > 16)
		passing.word = 1;
	else if (result.sort == SORT_OTHER)
		passing.sure = false;
	for (int end = dwarf_child(function, &child);
	     !end && spec->nr_values < TM_MAX_ARGUMENTS;
	     end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			add_argument(spec, &child, entry, &passing);
		else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
			passing.sure = false;
	}
}

static void add_result(struct tm_uprobe *spec, Dwarf_Die *function,
		       unsigned int word_size)
{
	struct type type = classify(function, word_size);
	struct tm_uprobe_value *value;

	if (type.sort == SORT_VOID || type.sort == SORT_FLOAT ||
	    type.sort == SORT_OTHER)
		return;
	value = values_add(spec, "ret", result_place(word_size, type.size),
			   type.flags);
	if (type.sort != SORT_INTEGER)
		value_make_string(value);
}

bool prototypes_describe(struct prototypes *prototypes, uint64_t address,
			 struct tm_uprobe *spec)
{
	Dwarf_Die *function = find_function(prototypes, address);
	Dwarf_Die child;

	/* With -g1, every function looks like void f(). */
	if (!function ||
	    (!dwarf_hasattr_integrate(function, DW_AT_prototyped) &&
	     !dwarf_hasattr_integrate(function, DW_AT_type) &&
	     (dwarf_child(function, &child) ||
	      dwarf_tag(&child) != DW_TAG_formal_parameter)))
		return false;
	if (spec->flags & TM_UPROBE_RETURN)
		add_result(spec, function, prototypes->word_size);
	else
		add_arguments(spec, function, address, prototypes->word_size);
	return true;
}
