// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds each piece of code when a stack first needs it: beside the trace, in the
 * folder where its session saves symbols, or at its path on this machine. A file
 * must prove to be the one that was mapped, by its build id or its size and time.
 */
#include "stacks/objects.h"

#include <inttypes.h>
#include <unistd.h>

#include "ctf/code.h"
#include "read/extras.h"
#include "stacks/lines.h"
#include "stacks/symbols.h"

struct object {
	struct tm_log_code *code;
	bool loaded;
	char *path;
	Elf *elf, *debug, *shared_debug;
	Dwarf *dwarf, *shared_dwarf;
	Dwarf_CFI *eh_frame, *debug_frame;
	char *perf_map;
	struct symbols *symbols;
	struct lines *lines;
	GHashTable *sites; /* by offset in the file */
};

struct objects {
	struct tmr_extras *extras;
	struct names *names;
	GPtrArray *missing;
	GHashTable *by_number;
	struct object *unknown; /* stands for all that the metadata lacks */
	const char *store; /* or NULL */
	struct stat metadata; /* as it was read */
	GHashTable *kernel_sites; /* by address */
};

static void free_site(void *data)
{
	struct site *site = data;

	g_ptr_array_unref(site->locations);
	free(site->rules);
	g_free(site);
}

static GHashTable *new_sites(void)
{
	return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
				     free_site);
}

static struct site *add_site(GHashTable *sites, uint64_t key)
{
	struct site *site = g_new(struct site, 1);

	*site = (struct site){ key, g_ptr_array_new(), NULL };
	g_hash_table_insert(sites, &site->key, site);
	return site;
}

static struct object *new_object(struct tm_log_code *code)
{
	struct object *object = g_new0(struct object, 1);

	object->code = code;
	object->path = code ? tm_code_plain_path(code) : g_strdup("");
	object->sites = new_sites();
	return object;
}

static void free_object(void *data)
{
	struct object *object = data;

	g_hash_table_destroy(object->sites);
	tma_lines_free(object->lines);
	tma_symbols_free(object->symbols);
	dwarf_cfi_end(object->eh_frame);
	dwarf_end(object->dwarf);
	dwarf_end(object->shared_dwarf);
	elf_end(object->shared_debug);
	elf_end(object->debug);
	elf_end(object->elf);
	g_free(object->perf_map);
	g_free(object->path);
	g_free(object->code);
	g_free(object);
}

/* A later chunk's has more, and so may that of a trace that is being written. */
static void read_metadata(struct objects *objects)
{
	g_autofree char *trace =
		g_path_get_dirname(tmr_extras_dir(objects->extras));
	g_autofree char *path = g_build_filename(trace, "metadata", NULL);
	g_autoptr(GPtrArray) codes = NULL;
	struct stat st;

	if (stat(path, &st) || (st.st_ino == objects->metadata.st_ino &&
				st.st_size == objects->metadata.st_size))
		return;
	objects->metadata = st;
	codes = tm_code_from_trace(trace);
	for (guint i = 0; i < codes->len; i++) {
		struct tm_log_code *code = codes->pdata[i];
		void *number = GUINT_TO_POINTER(code->number);

		if (g_hash_table_contains(objects->by_number, number))
			continue;
		g_hash_table_insert(
			objects->by_number, number,
			new_object(g_steal_pointer(&codes->pdata[i])));
		if (code->kind == TM_CODE_STORE)
			objects->store = tm_code_path(code);
	}
}

static struct object *find_object(struct objects *objects,
				  const struct mapping *mapping)
{
	void *number = mapping ? GUINT_TO_POINTER(mapping->number) : NULL;

	if (!mapping)
		return objects->unknown;
	if (!g_hash_table_contains(objects->by_number, number))
		read_metadata(objects);
	return g_hash_table_lookup(objects->by_number, number) ?:
								 objects->unknown;
}

static char *saved_path(const struct objects *objects,
			const struct object *object, const char *ending)
{
	uint32_t number = object->code->number;
	char *path = g_strdup_printf("%s/" TM_CODE_FOLDER "/%u%s",
				     tmr_extras_dir(objects->extras), number,
				     ending);

	if (!objects->store || !access(path, F_OK))
		return path;
	g_free(path);
	return g_strdup_printf("%s/%u%s", objects->store, number, ending);
}

static Elf *map_saved(const struct objects *objects,
		      const struct object *object, const char *ending)
{
	g_autofree char *path = saved_path(objects, object, ending);

	return tm_elf_map(tm_open_regular(path, NULL));
}

/* Takes over @elf. */
static Elf *if_built_as(const struct tm_log_code *code, Elf *elf)
{
	if (!code->build_id_size ||
	    tm_elf_has_build_id(elf, code->build_id, code->build_id_size))
		return elf;
	elf_end(elf);
	return NULL;
}

static Elf *map_local(const struct object *object)
{
	const struct tm_log_code *code = object->code;
	struct stat st;

	if (code->kind != TM_CODE_FILE || stat(object->path, &st) ||
	    (!code->build_id_size && !tm_code_is_unchanged(code, &st)))
		return NULL;
	return if_built_as(code,
			   tm_elf_map(tm_open_regular(object->path, NULL)));
}

static Dwarf *begin_dwarf(Elf *elf)
{
	return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}

static void load_debug(const struct objects *objects, struct object *object)
{
	Elf *elf = object->elf;

	object->debug = if_built_as(object->code,
				    map_saved(objects, object, TM_CODE_DEBUG));
	if (!object->debug && !tm_elf_section(elf, ".debug_info"))
		object->debug = tm_elf_map(tm_elf_find_debug(
			elf, object->path, tm_open_regular, NULL));
	object->dwarf = begin_dwarf(object->debug ?: elf);
	if (!object->dwarf)
		return;
	object->shared_debug =
		map_saved(objects, object, TM_CODE_SHARED_DEBUG) ?:
			tm_elf_map(tm_elf_find_shared_debug(
				object->debug ?: elf, tm_open_regular, NULL));
	object->shared_dwarf = begin_dwarf(object->shared_debug);
	if (object->shared_dwarf)
		dwarf_setalt(object->dwarf, object->shared_dwarf);
}

static void load_elf(struct objects *objects, struct object *object)
{
	object->elf =
		if_built_as(object->code, map_saved(objects, object, TM_CODE_ELF)) ?:
			map_local(object);
	if (!object->elf) {
		g_ptr_array_add(objects->missing, g_strdup(object->path));
		return;
	}
	load_debug(objects, object);
	object->symbols = tma_symbols_of_elf(object->elf, object->debug);
	object->lines = tma_lines_new(object->dwarf);
	object->eh_frame = dwarf_getcfi_elf(object->elf);
	/* Go keeps frame pointers, and its tables do not say so. */
	if (!tm_elf_section(object->elf, ".go.buildinfo"))
		object->debug_frame = dwarf_getcfi(object->dwarf);
}

static void load_perf_map(struct objects *objects, struct object *object)
{
	g_autofree char *path = saved_path(objects, object, TM_CODE_PERF_MAP);

	if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
	    g_file_get_contents(path, &object->perf_map, NULL, NULL) &&
	    *object->perf_map)
		object->symbols = tma_symbols_of_perf_map(object->perf_map);
}

static bool is_jit(const struct object *object)
{
	return object->code && object->code->kind == TM_CODE_JIT;
}

static void load(struct objects *objects, struct object *object)
{
	object->loaded = true;
	if (is_jit(object))
		load_perf_map(objects, object);
	else if (object->code)
		load_elf(objects, object);
}

/* From an offset in the file to the address that its tables use */
static bool link_address(Elf *elf, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD ||
		    offset - segment.p_offset >= segment.p_filesz)
			continue;
		*address = offset - segment.p_offset + segment.p_vaddr;
		return true;
	}
	return false;
}

static char *address_label(const struct object *object, uint64_t address)
{
	const char *slash = strrchr(object->path, '/');

	if (!object->code || is_jit(object))
		return g_strdup_printf("%#" PRIx64, address);
	return g_strdup_printf("%s+%#" PRIx64, slash ? slash + 1 : object->path,
			       address);
}

static void describe_bare(struct objects *objects, const struct object *object,
			  struct site *site)
{
	struct tma_location place = { .object = is_jit(object) ? "[jit]" :
								 object->path };
	g_autofree char *label = address_label(object, site->key);

	if (is_jit(object) && object->symbols)
		place.function = tma_symbols_name(object->symbols, site->key);
	place.label = place.function ?: label;
	g_ptr_array_add(site->locations,
			(void *)tma_names_locate(objects->names, place));
}

static void describe(struct objects *objects, const struct object *object,
		     struct site *site, uint64_t address)
{
	const char *symbol = tma_symbols_name(object->symbols, address);
	g_autofree char *unversioned =
		symbol ? g_strndup(symbol, strcspn(symbol, "@")) : NULL;
	g_autofree char *function = symbol ? tm_demangle(unversioned) : NULL;
	g_autofree char *label = NULL;
	uint64_t start = address;
	bool is_signal = false;

	if (dwarf_cfi_addrframe(object->eh_frame, address, &site->rules))
		dwarf_cfi_addrframe(object->debug_frame, address, &site->rules);
	else
		start = tma_symbols_start(object->symbols, address);
	if (site->rules)
		dwarf_frame_info(site->rules, NULL, NULL, &is_signal);
	/* By its start, so that a nameless function's samples are counted together */
	if (!function)
		label = is_signal ? g_strdup("[signal]") :
				    address_label(object, start);
	tma_lines_locate(object->lines, address,
			 (struct tma_location){ label, function,
						.object = object->path },
			 objects->names, site->locations);
}

bool tma_objects_is_jit(struct objects *objects, const struct mapping *mapping)
{
	return is_jit(find_object(objects, mapping));
}

const struct site *tma_objects_site(struct objects *objects,
				    const struct mapping *mapping,
				    uint64_t address)
{
	struct object *object = find_object(objects, mapping);
	struct site *site;

	if (object->code && !is_jit(object))
		address += mapping->offset - mapping->start;
	site = g_hash_table_lookup(object->sites, &address);
	if (site)
		return site;
	if (!object->loaded)
		load(objects, object);
	site = add_site(object->sites, address);
	if (link_address(object->elf, site->key, &address))
		describe(objects, object, site, address);
	else
		describe_bare(objects, object, site);
	return site;
}

const struct tma_location *tma_objects_kernel(struct objects *objects,
					      uint64_t address,
					      bool returned_to)
{
	struct tma_location place = { .object = "[kernel]", .kernel = true };
	uint64_t within = address - returned_to;
	struct site *site = g_hash_table_lookup(objects->kernel_sites, &within);
	g_autofree char *text = NULL;
	struct tmr_symbol symbol;

	if (site)
		return site->locations->pdata[0];
	/* Not kept, since a later chunk may have the symbol */
	if (!tmr_extras_symbol(objects->extras, within, &symbol)) {
		text = g_strdup_printf("%#" PRIx64, address);
		place.label = text;
		return tma_names_locate(objects->names, place);
	}
	place.function = symbol.name;
	if (symbol.module) {
		text = g_strconcat("[", symbol.module, "]", NULL);
		place.object = text;
		/* Another module may have its place later. */
		return tma_names_locate(objects->names, place);
	}
	site = add_site(objects->kernel_sites, within);
	g_ptr_array_add(site->locations,
			(void *)tma_names_locate(objects->names, place));
	return site->locations->pdata[0];
}

struct objects *tma_objects_new(struct tmr_extras *extras, struct names *names,
				GPtrArray *missing)
{
	struct objects *objects = g_new0(struct objects, 1);

	objects->extras = extras;
	objects->names = names;
	objects->missing = missing;
	objects->by_number =
		g_hash_table_new_full(NULL, NULL, NULL, free_object);
	objects->unknown = new_object(NULL);
	objects->kernel_sites = new_sites();
	return objects;
}

void tma_objects_free(struct objects *objects)
{
	g_hash_table_destroy(objects->kernel_sites);
	g_hash_table_destroy(objects->by_number);
	free_object(objects->unknown);
	g_free(objects);
}
