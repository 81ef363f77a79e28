// SPDX-License-Identifier: LGPL-2.1-or-later
/* Looks for debug files where gdb does, and never takes one on its name alone. */
#include "code/elf.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libiberty/demangle.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"

/*
 * Anyone can run a file that is made to exhaust its reader: a sparse one of any size
 * costs nothing, and libelf takes into memory each section that it is asked about.
 */
#define MAX_FILE_SIZE (4LL << 30)
#define SPARSE_ALLOWANCE (16 << 20)
#define MAX_COMPRESSION 16 /* by a file system */
#define MAX_REMARKS_SIZE (1 << 20)

static Elf *begin(int fd, Elf_Cmd how)
{
	g_autoptr(Elf) elf = NULL;

	elf_version(EV_CURRENT);
	elf = fd < 0 ? NULL : elf_begin(fd, how, NULL);
	return elf_kind(elf) == ELF_K_ELF ? g_steal_pointer(&elf) : NULL;
}

/* 0 stands for none, or for more than 16 bits can count. */
static bool has_few_sections(int fd)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       (header.wide.e_ident[EI_CLASS] == ELFCLASS64 ?
			header.wide.e_shnum :
			header.narrow.e_shnum);
}

/* Those are the sections that this file reads: names, notes and links. */
static bool has_short_remarks(Elf *elf)
{
	uint64_t size = 0;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) ||
	    !gelf_getshdr(elf_getscn(elf, names), &header) ||
	    header.sh_size > MAX_REMARKS_SIZE ||
	    header.sh_flags & SHF_COMPRESSED)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			return false;
		if (header.sh_type == SHT_NOTE ||
		    g_str_has_suffix(elf_strptr(elf, names, header.sh_name) ?:
									      "",
				     "link"))
			size += MIN(header.sh_size, MAX_REMARKS_SIZE);
	}
	return size < MAX_REMARKS_SIZE;
}

Elf *tm_elf_read(int fd)
{
	g_autoptr(Elf) elf =
		has_few_sections(fd) ? begin(fd, ELF_C_READ) : NULL;

	return elf && has_short_remarks(elf) ? g_steal_pointer(&elf) : NULL;
}

Elf *tm_elf_map(int fd)
{
	Elf *elf = begin(fd, ELF_C_READ_MMAP);

	elf_cntl(elf, ELF_C_FDREAD);
	if (fd >= 0)
		close(fd);
	return elf;
}

bool tm_elf_has_build_id(Elf *elf, const void *id, size_t size)
{
	const void *found;

	return elf && size &&
	       dwelf_elf_gnu_build_id(elf, &found) == (ssize_t)size &&
	       !memcmp(found, id, size);
}

Elf_Scn *tm_elf_section(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) &&
		    header.sh_type != SHT_NOBITS &&
		    !g_strcmp0(elf_strptr(elf, names, header.sh_name), name))
			break;
	return section;
}

int tm_open_regular(const char *path, void *unused G_GNUC_UNUSED)
{
	struct stat st;

	/* The kernel's own files, whose reading may have effects, are empty. */
	if (stat(path, &st) || !S_ISREG(st.st_mode) || !st.st_size ||
	    st.st_size > MAX_FILE_SIZE ||
	    st.st_size > SPARSE_ALLOWANCE +
				 st.st_blocks * S_BLKSIZE * MAX_COMPRESSION)
		return -1;
	return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

struct wanted {
	const uint8_t *id;
	ssize_t id_size; /* without one, the checksum decides */
	GElf_Word checksum;
	tm_open_fn *open_file;
	void *data;
};

static GElf_Word checksum_of(int fd)
{
	unsigned char bytes[16 << 10];
	struct stat st = {};
	GElf_Word sum = 0;
	ssize_t got;

	fstat(fd, &st);
	for (off_t at = 0; at < MIN(st.st_size, MAX_FILE_SIZE) &&
			   (got = pread(fd, bytes, sizeof(bytes), at)) > 0;
	     at += got)
		sum = crc32(sum, bytes, got);
	return sum;
}

/* Frees the path. */
static int try_path(const struct wanted *wanted, char *path)
{
	int fd = wanted->open_file(path, wanted->data);
	Elf *elf = tm_elf_read(fd);
	bool right = elf && (tm_elf_section(elf, ".symtab") ||
			     tm_elf_section(elf, ".debug_str"));

	if (right && wanted->id_size > 0)
		right = tm_elf_has_build_id(elf, wanted->id, wanted->id_size);
	else if (right)
		right = checksum_of(fd) == wanted->checksum;
	elf_end(elf);
	g_free(path);
	if (!right && fd >= 0)
		close(fd);
	return right ? fd : -1;
}

static int try_build_id(const struct wanted *wanted)
{
	GString *path;

	if (wanted->id_size <= 0)
		return -1;
	path = g_string_new(DEBUG_FOLDER "/.build-id/");
	for (ssize_t i = 0; i < wanted->id_size; i++)
		g_string_append_printf(path, "%02x%s", wanted->id[i],
				       i ? "" : "/");
	g_string_append(path, ".debug");
	return try_path(wanted, g_string_free(path, FALSE));
}

int tm_elf_find_debug(Elf *elf, const char *path, tm_open_fn *open_file,
		      void *data)
{
	static const char *const places[][2] = { { "/", "" },
						 { "/", ".debug" },
						 { DEBUG_FOLDER, "" } };
	struct wanted wanted = { .open_file = open_file, .data = data };
	const char *link = dwelf_elf_gnu_debuglink(elf, &wanted.checksum);
	g_autofree char *dir = g_path_get_dirname(path);
	int fd;

	wanted.id_size = dwelf_elf_gnu_build_id(elf, (const void **)&wanted.id);
	fd = try_build_id(&wanted);
	for (size_t i = 0; fd < 0 && link && i < G_N_ELEMENTS(places); i++)
		fd = try_path(&wanted,
			      g_build_filename(places[i][0], dir, places[i][1],
					       link, NULL));
	return fd;
}

int tm_elf_find_shared_debug(Elf *elf, tm_open_fn *open_file, void *data)
{
	Elf_Data *link =
		elf_rawdata(tm_elf_section(elf, ".gnu_debugaltlink"), NULL);
	struct wanted wanted = { .open_file = open_file, .data = data };
	size_t length = link ? strnlen(link->d_buf, link->d_size) : 0;
	int fd;

	/* It is a path, a NUL and a build id. */
	if (!link || length + 1 >= link->d_size)
		return -1;
	wanted.id = (const uint8_t *)link->d_buf + length + 1;
	wanted.id_size = (ssize_t)(link->d_size - length - 1);
	fd = try_build_id(&wanted);
	return fd >= 0 ? fd : try_path(&wanted, g_strdup(link->d_buf));
}

char *tm_demangle(const char *name)
{
	return cplus_demangle(name, DMGL_AUTO) ?: g_strdup(name);
}
