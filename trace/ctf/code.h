/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The code that a session's user stacks point into, in its log and its metadata. */
#ifndef TRACE_CTF_CODE_H
#define TRACE_CTF_CODE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

#include "ctf/log.h"

/* Under a trace's extra/, with the files of the session's TM_CODE_STORE */
#define TM_CODE_FOLDER "code"

/* A saved file's name is the code's number and one of these. */
#define TM_CODE_ELF ".elf"
#define TM_CODE_DEBUG ".debug"
#define TM_CODE_SHARED_DEBUG ".dwz"
#define TM_CODE_PERF_MAP ".map"

static inline const char *tm_code_path(const struct tm_log_code *code)
{
	return (const char *)(code + 1);
}

/* Its path without the kernel's remark that it has been deleted; to g_free() */
char *tm_code_plain_path(const struct tm_log_code *code);
/* Whether a file has the size and the time that the code had */
bool tm_code_is_unchanged(const struct tm_log_code *code,
			  const struct stat *st);
/* The last part of the path of the session's TM_CODE_STORE; to g_free() */
char *tm_code_store_name(const struct tm_log *log);

void tm_code_put(FILE *out, const struct tm_log_code *code);
/* Of struct tm_log_code, each with its path, in the order of the metadata */
GPtrArray *tm_code_from_trace(const char *dir);

#endif
