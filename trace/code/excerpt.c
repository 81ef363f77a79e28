// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Sections go from file to file in the kernel, since debug information can be
 * larger than the memory that a daemon should take.
 */
#include "code/excerpt.h"

#include <errno.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* Debug information of more than this is left out. Other sections count too. */
#define MAX_SIZE (1 << 30)
#define MAX_HEADERS_SIZE (64 << 10)
#define ALIGNMENT 8

enum need {
	NEEDLESS,
	FOR_LINES,
	FOR_NAMES,
};

static enum need need_of(Elf *elf, const GElf_Shdr *header)
{
	static const char *const for_names[] = { ".eh_frame",
						 ".eh_frame_hdr",
						 ".debug_frame",
						 ".gnu_debuglink",
						 ".gnu_debugaltlink",
						 ".go.buildinfo",
						 NULL };
	static const char *const for_lines[] = {
		".debug_abbrev",      ".debug_addr",
		".debug_info",	      ".debug_line",
		".debug_line_str",    ".debug_ranges",
		".debug_rnglists",    ".debug_str",
		".debug_str_offsets", NULL
	};
	const char *name = NULL;
	size_t names;

	if (header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM ||
	    header->sh_type == SHT_STRTAB || header->sh_type == SHT_NOTE)
		return FOR_NAMES;
	if (!elf_getshdrstrndx(elf, &names))
		name = elf_strptr(elf, names, header->sh_name);
	if (!name || header->sh_type == SHT_NOBITS)
		return NEEDLESS;
	if (g_strv_contains(for_names, name))
		return FOR_NAMES;
	return g_strv_contains(for_lines, name) ? FOR_LINES : NEEDLESS;
}

/* Sections may overlap, and so be more than their file. */
static bool fits(Elf *elf, int fd, enum need least)
{
	struct stat st;
	uint64_t size = 0;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    need_of(elf, &header) >= least)
			size += MIN(header.sh_size, MAX_SIZE);
	return size < MAX_SIZE && !fstat(fd, &st) &&
	       size <= (uint64_t)st.st_size;
}

static off_t aligned_end(int fd)
{
	return lseek(fd, (lseek(fd, 0, SEEK_END) + ALIGNMENT - 1) & -ALIGNMENT,
		     SEEK_SET);
}

static int copy_bytes(int from, off_t at, size_t size, int to)
{
	while (size) {
		ssize_t done = sendfile(to, from, &at, size);

		if (done <= 0)
			return done ? -errno : -ENOEXEC;
		size -= done;
	}
	return 0;
}

static void add_header(GByteArray *table, bool wide, const GElf_Shdr *from)
{
	const Elf32_Shdr narrow = { from->sh_name,	from->sh_type,
				    from->sh_flags,	from->sh_addr,
				    from->sh_offset,	from->sh_size,
				    from->sh_link,	from->sh_info,
				    from->sh_addralign, from->sh_entsize };

	if (wide)
		g_byte_array_append(table, (const void *)from, sizeof(*from));
	else
		g_byte_array_append(table, (const void *)&narrow,
				    sizeof(narrow));
}

static int write_table(int to, bool wide, const GByteArray *table)
{
	uint64_t at = aligned_end(to);

	errno = ENOSPC;
	if (write(to, table->data, table->len) != (ssize_t)table->len ||
	    pwrite(to, &at, wide ? sizeof(Elf64_Off) : sizeof(Elf32_Off),
		   wide ? offsetof(Elf64_Ehdr, e_shoff) :
			  offsetof(Elf32_Ehdr, e_shoff)) < 0)
		return -errno;
	return 0;
}

int tm_excerpt_write(Elf *elf, int from, int to)
{
	enum need least = fits(elf, from, FOR_LINES) ? FOR_LINES : FOR_NAMES;
	g_autoptr(GByteArray) table = g_byte_array_new();
	bool wide = gelf_getclass(elf) == ELFCLASS64;
	uint64_t headers_size;
	GElf_Shdr header;
	GElf_Ehdr file;
	size_t count;
	int err;

	if (!gelf_getehdr(elf, &file) || elf_getshdrnum(elf, &count) ||
	    !count || !fits(elf, from, least) ||
	    file.e_phoff > MAX_HEADERS_SIZE)
		return -ENOEXEC;
	headers_size = file.e_phoff + (uint64_t)file.e_phnum * file.e_phentsize;
	err = copy_bytes(from, 0,
			 CLAMP(headers_size, sizeof(file), MAX_HEADERS_SIZE),
			 to);
	for (size_t i = 0; !err && i < count; i++) {
		off_t at;

		if (!gelf_getshdr(elf_getscn(elf, i), &header))
			return -ENOEXEC;
		if (i && need_of(elf, &header) >= least) {
			at = aligned_end(to);
			err = copy_bytes(from, (off_t)header.sh_offset,
					 header.sh_size, to);
			header.sh_offset = at;
		} else if (i) {
			header.sh_type = SHT_NOBITS;
			header.sh_offset = 0;
		}
		add_header(table, wide, &header);
	}
	return err ?: write_table(to, wide, table);
}
