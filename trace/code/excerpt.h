/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies what names and unwinds an ELF file's code, without the code or its data. */
#ifndef TRACE_CODE_EXCERPT_H
#define TRACE_CODE_EXCERPT_H

#include "code/elf.h"

/*
 * @elf is of the file @from, and @to is empty. The result is an ELF file with the
 * same segments and sections, most of them without content. Returns 0 or a
 * negative errno.
 */
int tm_excerpt_write(Elf *elf, int from, int to);

#endif
