// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the SDT probes of a file. A note gives each argument's place, size and
 * sign. Names and strings come from a MARK's format, or from known.c.
 */
#include <fnmatch.h>
#include <string.h>
#include <tracemark/program_marker.h>

#include "../kmod/marker_format.h"
#include "search.h"

#define SDT_SECTION ".note.stapsdt"
#define SDT_OWNER "stapsdt"
#define SDT_TYPE 3

/* A note's content, of which the first part has been read */
struct cursor {
	const char *at, *end; /* at is NULL after reading past the end */
};

struct probe {
	uint64_t address, base, semaphore;
	const char *provider, *name, *arguments;
	const char *format; /* or NULL */
};

struct notes {
	struct search *search;
	GHashTable *formats; /* by key; NULL where two differ */
	GHashTable *keys; /* by address */
	GArray *probes;
};

static uint64_t take_address(const struct notes *notes, struct cursor *cursor)
{
	unsigned int size = notes->search->file->word_size;
	uint64_t address = 0;

	if (cursor->at && cursor->end - cursor->at >= (ptrdiff_t)size) {
		memcpy(&address, cursor->at, size);
		cursor->at += size;
	} else {
		cursor->at = NULL;
	}
	return address;
}

static const char *take_text(struct cursor *cursor)
{
	const char *text = cursor->at;
	const char *nul = text ? memchr(text, 0, cursor->end - text) : NULL;

	cursor->at = nul ? nul + 1 : NULL;
	return nul ? text : "";
}

static void take_probe(struct notes *notes, unsigned int type,
		       struct cursor *cursor)
{
	struct probe probe = { 0 };

	if (type != SDT_TYPE)
		return;
	probe.address = take_address(notes, cursor);
	probe.base = take_address(notes, cursor);
	probe.semaphore = take_address(notes, cursor);
	probe.provider = take_text(cursor);
	probe.name = take_text(cursor);
	probe.arguments = take_text(cursor);
	probe.format = g_hash_table_lookup(
		notes->formats,
		g_hash_table_lookup(notes->keys, &probe.address) ?: "");
	/* The linker leaves no address for code that it has dropped. */
	if (probe.address)
		g_array_append_val(notes->probes, probe);
}

static void take_mark(struct notes *notes, unsigned int type,
		      struct cursor *cursor)
{
	const char *key, *format;
	uint64_t address;
	void *other;

	if (type == TRACEMARK_NOTE_SITE) {
		address = take_address(notes, cursor);
		g_hash_table_insert(notes->keys,
				    g_memdup2(&address, sizeof(address)),
				    (char *)take_text(cursor));
	} else if (type == TRACEMARK_NOTE_FORMAT) {
		key = take_text(cursor);
		format = take_text(cursor);
		if (g_hash_table_lookup_extended(notes->formats, key, NULL,
						 &other) &&
		    g_strcmp0(other, format))
			format = NULL;
		g_hash_table_insert(notes->formats, (char *)key,
				    (char *)format);
	}
}

/* Returns false if the section is damaged. */
static bool read_notes(struct notes *notes, const char *name, const char *owner,
		       void (*take)(struct notes *notes, unsigned int type,
				    struct cursor *cursor))
{
	Elf_Scn *section = tm_elf_section(notes->search->file->elf, name);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	size_t at = 0, owner_at, content_at;
	GElf_Nhdr note;

	while (data && at < data->d_size) {
		const char *bytes = data->d_buf;
		struct cursor cursor;

		at = gelf_getnote(data, at, &note, &owner_at, &content_at);
		if (!at)
			return false;
		if (note.n_namesz != strlen(owner) + 1 ||
		    memcmp(bytes + owner_at, owner, note.n_namesz) != 0)
			continue;
		cursor.at = bytes + content_at;
		cursor.end = cursor.at + note.n_descsz;
		take(notes, note.n_type, &cursor);
		if (!cursor.at)
			return false;
	}
	return data || !section;
}

/* "srv" for /opt/srv, and "libsrv" for /lib/libsrv.so.1 */
static char *program_name(const struct program_file *file)
{
	g_autofree char *target = g_str_has_prefix(file->path, "/proc/") ?
					  g_file_read_link(file->path, NULL) :
					  NULL;
	char *name = g_path_get_basename(target ?: file->path);
	char *suffix = strstr(name, ".so.") ?: strstr(name, " (deleted)");

	if (!suffix && g_str_has_suffix(name, ".so"))
		suffix = strrchr(name, '.');
	if (suffix && suffix > name)
		*suffix = '\0';
	return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.",
			  '_');
}

static void take_conversion(struct tm_uprobe_value *value,
			    const struct tm_marker_arg *arg)
{
	memcpy(value->name, arg->name, sizeof(value->name));
	if (arg->use == TM_ARG_AMOUNT) {
		value->kind = TM_VALUE_LENGTH;
	} else if (*arg->extension) {
		/* Outside the kernel, letters after %p are plain text. */
		value->flags = TM_FIELD_HEX;
	} else if (arg->field.kind == TM_FIELD_STRING) {
		value_make_string(value);
		value->max_length = arg->precision;
	} else {
		value->kind = arg->field.kind;
		value->size = arg->field.size;
		value->flags = arg->field.flags;
	}
}

/* Returns NULL, or what is wrong with the format. */
static const char *apply_format(struct tm_uprobe *spec, const char *format,
				bool *unused)
{
	__u8 types[TRACEMARK_MAX_ARGS] = { 0 };
	struct tm_marker_format parsed;
	bool extended = false;
	const char *fault;

	if (strlen(format) >= TM_MAX_TEXT)
		return "it is too long";
	for (unsigned int i = 0; i < spec->nr_values; i++)
		types[i] = spec->values[i].size;
	fault = tm_marker_parse(&parsed, format, types);
	if (fault)
		return fault;
	for (unsigned int i = 0; i < parsed.nr_args; i++) {
		take_conversion(&spec->values[i], &parsed.args[i]);
		extended |= *parsed.args[i].extension;
		unused[i] |= parsed.args[i].use == TM_ARG_UNUSED ||
			     (parsed.args[i].use == TM_ARG_AMOUNT &&
			      i + 1 < parsed.nr_args &&
			      *parsed.args[i + 1].extension);
	}
	if (parsed.says_more && !extended)
		g_strlcpy(spec->format, format, sizeof(spec->format));
	return NULL;
}

/* Another version of the program may have changed the probe. */
static void apply_known(struct tm_uprobe *spec, const struct probe *probe,
			unsigned int word_size)
{
	const char *text = known_typings(probe->provider, probe->name);
	struct tm_typings typings;

	if (!text || tm_typings_parse(&typings, text, NULL) ||
	    typings.count != spec->nr_values)
		return;
	for (unsigned int i = 0; i < typings.count; i++)
		if (typings.items[i].field.kind == TM_FIELD_STRING &&
		    spec->values[i].size != word_size)
			return;
	values_retype(spec, &typings);
}

static void describe(struct search *search, const struct probe *probe,
		     const char *target, struct tm_uprobe *spec)
{
	g_auto(GStrv) texts = g_strsplit(probe->arguments, " ", -1);
	bool unused[TM_MAX_ARGUMENTS] = { false };
	unsigned int kept = 0;
	const char *fault = NULL;

	for (char **text = texts; *text && spec->nr_values < TM_MAX_ARGUMENTS;
	     text++) {
		struct tm_operand operand;

		if (!**text)
			continue;
		unused[spec->nr_values] = !operand_parse(
			search->file, probe->address, *text, &operand);
		if (unused[spec->nr_values])
			search_tell(
				search,
				"%s is recorded without its argument %u, since %.60s cannot be read",
				target, spec->nr_values, *text);
		values_add(spec, NULL, operand,
			   operand.flags & TM_OPERAND_SIGNED ? TM_FIELD_SIGNED :
							       0);
	}
	if (probe->format)
		fault = apply_format(spec, probe->format, unused);
	else
		apply_known(spec, probe, search->file->word_size);
	if (fault)
		search_tell(
			search,
			"%s is recorded as plain numbers, since of its format %s",
			target, fault);
	for (unsigned int i = 0; i < spec->nr_values; i++)
		if (!unused[i])
			spec->values[kept++] = spec->values[i];
	spec->nr_values = kept;
}

/* Returns false unless the probe is at a NOP, as all are. */
static bool place(const struct program_file *file, const struct probe *probe,
		  struct program_site *site)
{
	static const uint8_t two_nops[] = { 0x90, 0x66, 0x2e, 0x0f, 0x1f, 0x84,
					    0,	  0,	0,    0,    0 };
	struct tm_uprobe *spec = &site->spec;
	uint8_t code[sizeof(two_nops)];

	spec->offset = program_file_offset(file, probe->address, PF_X);
	if (probe->semaphore)
		spec->semaphore =
			program_file_offset(file, probe->semaphore, PF_W);
	program_file_read(file, spec->offset, code, sizeof(code));
	if (file->word_size == 8 && !memcmp(code, two_nops, sizeof(code)))
		site->long_nop = spec->offset + 1;
	return spec->offset && !spec->semaphore == !probe->semaphore &&
	       !(spec->semaphore & 1) &&
	       (code[0] == 0x90 || (code[0] == 0x0f && code[1] == 0x1f));
}

static int offer(struct search *search, struct probe *probe, const char *target,
		 struct tm_error *error)
{
	struct program_site site;
	GElf_Shdr base;

	/* A tool such as prelink may have moved the file since the note was made. */
	if (probe->base &&
	    gelf_getshdr(tm_elf_section(search->file->elf, ".stapsdt.base"),
			 &base)) {
		probe->address += base.sh_addr - probe->base;
		if (probe->semaphore)
			probe->semaphore += base.sh_addr - probe->base;
	}
	search_begin_site(search, &site);
	if (!place(search->file, probe, &site)) {
		search_refuse(
			search, target,
			"its note does not fit the file's code or data; install or build the file again");
		return 0;
	}
	describe(search, probe, target, &site.spec);
	for (unsigned int i = 0; i < site.spec.nr_values; i++)
		if (site.spec.values[i].operand.base == TM_REGISTER_IP)
			site.long_nop = 0;
	return search_offer(search, &site, target, error);
}

static int offer_all(struct search *search, GArray *probes,
		     struct tm_error *error)
{
	g_autofree char *own_name = program_name(search->file);
	const char *wanted = search->word->target;
	int ret = 0;

	search->near.typed = strrchr(wanted, ':') + 1;
	for (guint i = 0; !ret && i < probes->len; i++) {
		struct probe *probe = &g_array_index(probes, struct probe, i);
		bool own = !strcmp(probe->provider, TRACEMARK_DEFAULT_PROVIDER);
		g_autofree char *target =
			g_strconcat(own ? own_name : probe->provider, ":",
				    probe->name, NULL);

		if (fnmatch(wanted, target, 0))
			tm_suggest(&search->near, probe->name, target);
		else
			ret = offer(search, probe, target, error);
	}
	return ret;
}

int sdt_search(struct search *search, struct tm_error *error)
{
	g_autoptr(GHashTable) formats =
		g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) keys = g_hash_table_new_full(
		g_int64_hash, g_int64_equal, g_free, NULL);
	g_autoptr(GArray) probes =
		g_array_new(FALSE, FALSE, sizeof(struct probe));
	struct notes notes = { search, formats, keys, probes };

	if (!read_notes(&notes, TRACEMARK_NOTE_SECTION, TRACEMARK_NOTE_OWNER,
			take_mark) ||
	    !read_notes(&notes, SDT_SECTION, SDT_OWNER, take_probe))
		return tm_fail(
			error, EBADMSG,
			"the probes of %s are damaged; install or build it again",
			search->file->path);
	return offer_all(search, probes, error);
}
