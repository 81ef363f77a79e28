// SPDX-License-Identifier: GPL-2.0-only
/* Names and types a function's arguments and result, for kprobes and hooks. */
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "events/btf.h"

/* Where the next argument goes */
struct convention {
	unsigned int word_size;
	unsigned int nr_registers;
	unsigned int word;
};

static struct convention convention_for(size_t word_size)
{
	return (struct convention){ .word_size = word_size,
				    .nr_registers = word_size == 8 ? 6 : 3 };
}

static const struct btf_type *underlying(const struct btf *btf, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (btf_is_mod(type) || btf_is_typedef(type))
		type = btf__type_by_id(btf, type->type);
	return type;
}

/* Other pointers to characters are often buffers, which end in no NUL. */
static bool is_string(const struct btf *btf, const struct btf_type *pointer,
		      const char *name)
{
	static const char *const hints[] = { "name", "path", "fmt", "str" };
	const struct btf_type *target = underlying(btf, pointer->type);

	if (!btf_is_const(btf__type_by_id(btf, pointer->type)) ||
	    strcmp(btf__name_by_offset(btf, target->name_off), "char") != 0)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
		if (strstr(name, hints[i]))
			return true;
	return false;
}

/* How the kernel's own messages show an integer of this type; 0 for decimal */
static __u16 base_of(const struct btf *btf, __u32 id)
{
	static const char *const hex[] = { "gfp_t",	  "fmode_t",
					   "phys_addr_t", "dma_addr_t",
					   "vm_flags_t",  "blk_opf_t",
					   NULL };
	const struct btf_type *type = btf__type_by_id(btf, id);

	for (; btf_is_mod(type) || btf_is_typedef(type);
	     type = btf__type_by_id(btf, type->type)) {
		const char *name = btf__name_by_offset(btf, type->name_off);

		if (!strcmp(name, "umode_t"))
			return TM_FIELD_OCTAL;
		if (g_strv_contains(hex, name))
			return TM_FIELD_HEX;
	}
	return 0;
}

/* Fails for what is no integer, and for a structure larger than a word. */
static bool describe(const struct btf *btf, __u32 id, unsigned int word_size,
		     struct tm_argument *argument)
{
	const struct btf_type *type = underlying(btf, id);
	__s64 size = btf_is_ptr(type) ? word_size : btf__resolve_size(btf, id);

	if (size <= 0 || size > 8 || size & (size - 1))
		return false;
	argument->kind = TM_FIELD_INT;
	argument->size = size;
	if (btf_is_int(type)) {
		if (btf_int_encoding(type) & BTF_INT_SIGNED)
			argument->flags = TM_FIELD_SIGNED;
		argument->flags |= base_of(btf, id);
	} else if (btf_is_any_enum(type)) {
		argument->flags = btf_kflag(type) ? TM_FIELD_SIGNED : 0;
	} else if (!btf_is_ptr(type)) {
		argument->flags = TM_FIELD_HEX;
		return btf_is_composite(type) && size <= word_size;
	} else if (is_string(btf, type, argument->name)) {
		argument->kind = TM_FIELD_STRING;
	} else if (btf_is_func_proto(underlying(btf, type->type))) {
		argument->flags = TM_FIELD_HEX | TM_FIELD_SYMBOL;
	} else {
		argument->flags = TM_FIELD_HEX;
	}
	return true;
}

/* On i386, two words that do not both fit in registers go on the stack. */
static void place(struct convention *convention, struct tm_argument *argument)
{
	unsigned int words = argument->size > convention->word_size ? 2 : 1;

	if (words == 2 && convention->word + 1 == convention->nr_registers)
		convention->word++;
	argument->word = convention->word;
	convention->word += words;
}

/* The list ends before the first argument whose place is in doubt. */
static size_t describe_parameters(const struct btf *btf,
				  const struct btf_type *prototype,
				  struct tm_argument *arguments)
{
	struct convention convention = convention_for(btf__pointer_size(btf));
	const struct btf_type *result = underlying(btf, prototype->type);
	const struct btf_param *parameters = btf_params(prototype);
	size_t total = btf_vlen(prototype), count;

	/* i386 passes all the arguments of a variadic function on the stack. */
	if (convention.word_size == 4 && total && !parameters[total - 1].type)
		convention.word = convention.nr_registers;
	/* A large result is written through a hidden first argument. */
	if (btf_is_composite(result) && result->size > 2 * convention.word_size)
		convention.word++;

	for (count = 0; count < MIN(total, TM_MAX_ARGUMENTS); count++) {
		struct tm_argument *argument = &arguments[count];
		const char *name =
			btf__name_by_offset(btf, parameters[count].name_off);

		if (*name)
			g_strlcpy(argument->name, name, sizeof(argument->name));
		else
			snprintf(argument->name, sizeof(argument->name),
				 "arg%zu", count);
		if (!parameters[count].type ||
		    !describe(btf, parameters[count].type, convention.word_size,
			      argument))
			break;
		place(&convention, argument);
	}
	return count;
}

static size_t describe_words(bool result, struct tm_argument *arguments)
{
	struct convention convention;
	struct utsname system;
	size_t count;

	uname(&system);
	convention = convention_for(strstr(system.machine, "64") ? 8 : 4);
	count = result ? 1 : convention.nr_registers;
	for (size_t i = 0; i < count; i++) {
		if (!result)
			snprintf(arguments[i].name, sizeof(arguments[i].name),
				 "arg%zu", i);
		arguments[i].kind = TM_FIELD_INT;
		arguments[i].size = convention.word_size;
		arguments[i].flags = TM_FIELD_HEX;
		arguments[i].word = i;
	}
	return count;
}

static void free_btf(void *btf)
{
	btf__free(btf);
}

const struct btf *btf_set_get(struct btf_set *types, const char *module)
{
	g_autofree char *path = g_strconcat(BTF_FOLDER, module, NULL);
	void *btf;

	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return NULL;
	if (!types->modules) {
		libbpf_set_print(NULL);
		types->kernel = btf__parse_raw(BTF_FOLDER "vmlinux");
		types->modules = g_hash_table_new_full(g_str_hash, g_str_equal,
						       g_free, free_btf);
	}
	if (!*module || !types->kernel)
		return types->kernel;
	if (!g_hash_table_lookup_extended(types->modules, module, NULL, &btf)) {
		btf = btf__parse_raw_split(path, types->kernel);
		g_hash_table_insert(types->modules, g_strdup(module), btf);
	}
	return btf;
}

void btf_set_release(struct btf_set *types)
{
	g_clear_pointer(&types->modules, g_hash_table_destroy);
	g_clear_pointer(&types->kernel, btf__free);
}

__u32 btf_first_own(const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);

	return base ? btf__type_cnt(base) : 1;
}

static const struct btf_type *find_prototype(const struct btf *btf,
					     const char *function)
{
	for (__u32 id = btf_first_own(btf); id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_func(type) &&
		    !strcmp(btf__name_by_offset(btf, type->name_off), function))
			return btf__type_by_id(btf, type->type);
	}
	return NULL;
}

size_t btf_describe(const char *module, const char *function, bool result,
		    struct tm_argument arguments[TM_MAX_ARGUMENTS])
{
	struct btf_set types = { 0 };
	const struct btf *btf = btf_set_get(&types, module);
	const struct btf_type *prototype =
		btf ? find_prototype(btf, function) : NULL;
	size_t count;

	memset(arguments, 0, TM_MAX_ARGUMENTS * sizeof(*arguments));
	if (result)
		g_strlcpy(arguments->name, "ret", sizeof(arguments->name));
	if (!prototype)
		count = describe_words(result, arguments);
	else if (result)
		count = describe(btf, prototype->type, btf__pointer_size(btf),
				 arguments);
	else
		count = describe_parameters(btf, prototype, arguments);
	btf_set_release(&types);
	return count;
}

static __u8 result_of(const struct btf *btf, const struct btf_type *function)
{
	__u32 id = btf__type_by_id(btf, function->type)->type;
	unsigned int word_size = btf__pointer_size(btf);
	struct tm_argument result = { 0 };

	if (!id)
		return TM_RESULT_VOID;
	if (!describe(btf, id, word_size, &result) || result.size > word_size ||
	    result.flags & ~TM_FIELD_SIGNED)
		return TM_RESULT_WORD;
	return result.size | (result.flags ? TM_RESULT_SIGNED : 0);
}

/* One pass over a module's types serves all of its functions. */
static void describe_module(const struct btf *btf, GHashTable *by_name)
{
	for (__u32 id = btf_first_own(btf); id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		__u8 *result = NULL;

		if (btf_is_func(type))
			result = g_hash_table_lookup(
				by_name,
				btf__name_by_offset(btf, type->name_off));
		if (result)
			*result = result_of(btf, type);
	}
}

void btf_describe_results(const char *const *modules, const char *const *names,
			  size_t count, __u8 *results)
{
	g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
	struct btf_set types = { 0 };

	memset(results, TM_RESULT_WORD, count);
	for (size_t first = 0; first < count; first++) {
		g_autoptr(GHashTable) by_name = NULL;
		const struct btf *btf;

		if (!g_hash_table_add(done, (void *)modules[first]))
			continue;
		by_name = g_hash_table_new(g_str_hash, g_str_equal);
		/* Of two functions with one name, it is unknown which is which. */
		for (size_t i = first; i < count; i++)
			if (!strcmp(modules[i], modules[first]))
				g_hash_table_insert(by_name, (void *)names[i],
						    g_hash_table_contains(
							    by_name, names[i]) ?
							    NULL :
							    &results[i]);
		btf = btf_set_get(&types, modules[first]);
		if (btf)
			describe_module(btf, by_name);
	}
	btf_set_release(&types);
}
