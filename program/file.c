// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opens a program, and reads its symbols and segments. The file is read and never
 * mapped, so that one which shrinks meanwhile gives an error and no SIGBUS.
 */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"

#define NS_PER_SECOND 1000000000

static int check_header(struct program_file *file, struct tm_error *error)
{
	GElf_Ehdr header;
	char start[SELFMAG];

	program_file_read(file, 0, start, sizeof(start));
	if (!memcmp(start, "#!", 2))
		return tm_fail(error, ENOEXEC,
			       "%s is a script; name the program that runs it",
			       file->path);
	if (!file->elf && !memcmp(start, ELFMAG, SELFMAG))
		return tm_fail(
			error, EBADMSG,
			"%s is damaged, or has no sections; install or build it again",
			file->path);
	if (!gelf_getehdr(file->elf, &header) ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN))
		return tm_fail(
			error, ENOEXEC,
			"%s is no program or shared library; name an ELF file that runs",
			file->path);
	file->word_size = gelf_getclass(file->elf) == ELFCLASS64 ? 8 : 4;
	file->entry = header.e_entry;
	if (header.e_machine != (file->word_size == 8 ? EM_X86_64 : EM_386))
		return tm_fail(
			error, ENOEXEC,
			"%s is for another kind of CPU; name one for x86",
			file->path);
	return 0;
}

/* tm_open_regular() does not say why it refuses a file. */
static void explain_refusal(const char *path, struct tm_error *error)
{
	struct stat status;

	if (stat(path, &status) || access(path, R_OK))
		tm_fail_errno(error, "cannot read %s", path);
	else if (!S_ISREG(status.st_mode))
		tm_fail(error, ENOEXEC,
			"%s is not a file; name a program or a library", path);
	else if (!status.st_size)
		tm_fail(error, ENOEXEC,
			"%s is no program, as it is empty; install or build it again",
			path);
	else
		tm_fail(error, ENOEXEC,
			"%s is too large or too sparse to read; move its debug information to a separate file",
			path);
}

struct program_file *program_file_open(const char *path, struct tm_error *error)
{
	struct program_file *file;
	struct stat status;
	int fd = tm_open_regular(path, NULL);

	if (fd < 0) {
		explain_refusal(path, error);
		return NULL;
	}
	fstat(fd, &status);
	file = g_new0(struct program_file, 1);
	file->path = g_strdup(path);
	file->fd = fd;
	file->debug_fd = -1;
	file->version =
		(struct tm_file_version){ status.st_ino, status.st_size,
					  (uint64_t)status.st_mtim.tv_sec *
							  NS_PER_SECOND +
						  status.st_mtim.tv_nsec };
	file->elf = tm_elf_read(fd);
	if (check_header(file, error))
		g_clear_pointer(&file, program_file_close);
	return file;
}

void program_file_close(struct program_file *file)
{
	elf_end(file->debug);
	if (file->debug_fd >= 0)
		close(file->debug_fd);
	elf_end(file->elf);
	close(file->fd);
	g_clear_pointer(&file->symbols, g_array_unref);
	g_clear_pointer(&file->names, g_string_chunk_free);
	g_free(file->path);
	g_free(file);
}

static void find_debug(struct program_file *file)
{
	g_autofree char *real = realpath(file->path, NULL);

	file->debug_fd = tm_elf_find_debug(file->elf, real ?: file->path,
					   tm_open_regular, NULL);
	file->debug = tm_elf_read(file->debug_fd);
}

Elf *program_file_debug(struct program_file *file)
{
	if (!file->sought_debug && !tm_elf_section(file->elf, ".debug_info"))
		find_debug(file);
	file->sought_debug = true;
	return file->debug ?: file->elf;
}

static void read_table(struct program_file *file, Elf *elf, Elf_Scn *section,
		       size_t names)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym entry;

	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, names, entry.st_name);
		struct program_symbol symbol = { NULL, entry.st_value,
						 GELF_ST_TYPE(entry.st_info) };

		if (!name || !*name || entry.st_shndx == SHN_UNDEF ||
		    (symbol.type != STT_FUNC && symbol.type != STT_OBJECT &&
		     symbol.type != STT_GNU_IFUNC))
			continue;
		symbol.name = g_string_chunk_insert_len(
			file->names, name, (gssize)strcspn(name, "@"));
		g_array_append_val(file->symbols, symbol);
	}
}

static void read_symbols(struct program_file *file, Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB &&
		     header.sh_type != SHT_DYNSYM))
			continue;
		file->stripped &= header.sh_type != SHT_SYMTAB;
		read_table(file, elf, section, header.sh_link);
	}
}

/* Of the names of one address, the plainest comes first: malloc, __libc_malloc. */
static int by_address(const void *a, const void *b)
{
	const struct program_symbol *x = a, *y = b;

	if (x->address != y->address)
		return x->address < y->address ? -1 : 1;
	if (strspn(x->name, "_") != strspn(y->name, "_"))
		return (int)strspn(x->name, "_") - (int)strspn(y->name, "_");
	return (int)strlen(x->name) - (int)strlen(y->name) ?:
		       strcmp(x->name, y->name);
}

const GArray *program_file_symbols(struct program_file *file)
{
	if (file->symbols)
		return file->symbols;
	file->symbols =
		g_array_new(FALSE, FALSE, sizeof(struct program_symbol));
	file->names = g_string_chunk_new(1 << 16);
	file->stripped = true;
	read_symbols(file, file->elf);
	if (program_file_debug(file) != file->elf)
		read_symbols(file, file->debug);
	g_array_sort(file->symbols, by_address);
	return file->symbols;
}

uint64_t program_file_offset(const struct program_file *file, uint64_t address,
			     unsigned int flag)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		uint64_t into = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && segment.p_flags & flag &&
		    address >= segment.p_vaddr && into < segment.p_filesz &&
		    segment.p_offset + into < file->version.size)
			return segment.p_offset + into;
	}
	return 0;
}

void program_file_read(const struct program_file *file, uint64_t offset,
		       void *bytes, size_t size)
{
	ssize_t got = pread(file->fd, bytes, size, (off_t)offset);

	got = MAX(got, 0);
	memset((char *)bytes + got, 0, size - got);
}
