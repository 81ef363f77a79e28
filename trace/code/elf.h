/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What tells an ELF file from others, and where its debug information is. */
#ifndef TRACE_CODE_ELF_H
#define TRACE_CODE_ELF_H

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* NULL unless @fd is of an ELF file that is cheap to examine. @fd must stay open. */
Elf *tm_elf_read(int fd);
/* For any ELF file; it closes @fd. The file must not shrink while it is in use. */
Elf *tm_elf_map(int fd);

bool tm_elf_has_build_id(Elf *elf, const void *id, size_t size);
/* The first of that name that has any content; or NULL */
Elf_Scn *tm_elf_section(Elf *elf, const char *name);

/* Opens a regular file that is not empty, huge or mostly holes; or returns -1. */
typedef int tm_open_fn(const char *path, void *data);
tm_open_fn tm_open_regular;

/*
 * Each returns a descriptor or -1, and takes only a file whose build id or
 * checksum is the right one. @path is where @elf was found. The first finds the
 * separate debug file, and the second the one that dwz has split off from that.
 */
int tm_elf_find_debug(Elf *elf, const char *path, tm_open_fn *open_file,
		      void *data);
int tm_elf_find_shared_debug(Elf *elf, tm_open_fn *open_file, void *data);

/* A C++ or Rust name as its source has it, less parameters, or a copy; to g_free() */
char *tm_demangle(const char *name);

#endif
