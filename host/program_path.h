/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds the FILE of uprobe:FILE:SYMBOL and its kin. Only a client can, since the
 * daemon has another working folder, PATH and LD_LIBRARY_PATH.
 */
#ifndef TM_PROGRAM_PATH_H
#define TM_PROGRAM_PATH_H

#include "object.h"

/*
 * The absolute path of a relative one, of a command on PATH, of a library such as
 * "libc", "c" or "libc.so.6", or else of a file in the working folder. NULL if
 * there is none. The caller frees it.
 */
char *tm_program_find(const char *name);

/* Makes every FILE in a request's patterns absolute, if it can be found. */
void tm_programs_anchor(struct json_object *request);

#endif /* TM_PROGRAM_PATH_H */
