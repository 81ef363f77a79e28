/* SPDX-License-Identifier: GPL-2.0-only */
/* Names and types a function's arguments, or its result, for a kprobe. */
#ifndef TM_BTF_H
#define TM_BTF_H

#include <stdbool.h>
#include <stddef.h>
#include <tracemark/declare.h>

/*
 * Returns how many it has filled in. Without BTF for the function they are
 * plain words. The module is "" for a function that is built in.
 */
size_t btf_describe(const char *module, const char *function, bool result,
		    struct tm_argument arguments[TM_MAX_ARGUMENTS]);

#endif /* TM_BTF_H */
