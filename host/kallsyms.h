/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the running kernel's functions by name or glob, in /proc/kallsyms. */
#ifndef TM_KALLSYMS_H
#define TM_KALLSYMS_H

#include <stdbool.h>
#include <stddef.h>
#include <tracemark/declare.h>

#include "error.h"

#define TM_KALLSYMS "/proc/kallsyms"

/* Large: keep it off the stack. */
struct tm_functions {
	size_t count;
	const struct tm_function *items[TM_MAX_FUNCTIONS]; /* within list */
	const char *modules[TM_MAX_FUNCTIONS]; /* "" if built in */
	size_t size;
	char list[TM_MAX_DATA]; /* as the kernel takes it */
};

/* Whether the last of the globs that matches the name is without a '!' */
bool tm_functions_select(const char *const *globs, const char *name);

/*
 * Lists what the globs select; NULL ends them. Of a function's names only one
 * is listed. Fails if a glob matches nothing, or they match too much.
 */
int tm_functions_find(const char *kallsyms, const char *const *globs,
		      struct tm_functions *functions, struct tm_error *error);

/*
 * Finds the one function of that name, in the module unless that is NULL, and
 * gives its module's name, or "" if it is built in.
 */
int tm_function_locate(const char *kallsyms, const char *module,
		       const char *name, char found[TM_NAME_SIZE],
		       struct tm_error *error);

#endif /* TM_KALLSYMS_H */
