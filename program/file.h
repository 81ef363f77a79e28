/* SPDX-License-Identifier: GPL-2.0-only */
/* A program's ELF file, with its separate debug file if that is installed. */
#ifndef TM_PROGRAM_FILE_H
#define TM_PROGRAM_FILE_H

#include <tracemark/uprobe.h>

#include "code/elf.h"
#include "error.h"

struct program_symbol {
	const char *name; /* without a version */
	uint64_t address;
	unsigned char type; /* STT_* */
};

struct program_file {
	char *path;
	struct tm_file_version version;
	unsigned int word_size; /* 4 or 8 */
	uint64_t entry;
	Elf *elf;
	Elf *debug; /* or NULL */
	bool stripped; /* known once the symbols have been read */

	int fd, debug_fd;
	bool sought_debug;
	GArray *symbols;
	GStringChunk *names;
};

struct program_file *program_file_open(const char *path,
				       struct tm_error *error);
void program_file_close(struct program_file *file);

/* The file that has the debug information, which may be none: this, or another */
Elf *program_file_debug(struct program_file *file);

/* Its defined functions and variables, of struct program_symbol, by address */
const GArray *program_file_symbols(struct program_file *file);

/* Where @address is in the file, if its segment has PF_X or PF_W as asked; or 0 */
uint64_t program_file_offset(const struct program_file *file, uint64_t address,
			     unsigned int flag);

/* What lies past the end reads as zeros. */
void program_file_read(const struct program_file *file, uint64_t offset,
		       void *bytes, size_t size);

#endif /* TM_PROGRAM_FILE_H */
