/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens the files that name a piece of code, with a user's rights and no more. */
#ifndef TRACECTLD_CODE_FILES_H
#define TRACECTLD_CODE_FILES_H

#include <tracemark/format.h>

#include "identity.h"

/* Each is -1 if there is none, or the user may not read it. */
struct code_files {
	int elf;
	int debug;
	int shared_debug;
};

/* @held is the kernel's O_PATH descriptor of a TM_CODE_FILE, or -1. */
void code_files_open(struct code_files *files, const struct identity *user,
		     const struct tm_log_code *code, int held);
void code_files_close(struct code_files *files);

/* For a TM_CODE_JIT; or -1 */
int code_files_open_perf_map(const struct identity *user,
			     const struct tm_log_code *code);

#endif /* TRACECTLD_CODE_FILES_H */
