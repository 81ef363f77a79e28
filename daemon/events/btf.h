/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's types: those of a function's arguments and result. */
#ifndef TM_BTF_H
#define TM_BTF_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <tracemark/declare.h>

#define BTF_FOLDER "/sys/kernel/btf/"

struct btf;

/* Reads the kernel's and each module's types when first asked. Start it zeroed. */
struct btf_set {
	struct btf *kernel;
	GHashTable *modules;
};

/* NULL if there are none. The module is "" for the kernel itself. */
const struct btf *btf_set_get(struct btf_set *types, const char *module);
void btf_set_release(struct btf_set *types);

/* A module's types follow the kernel's, which it includes. */
__u32 btf_first_own(const struct btf *btf);

/* A TM_RESULT_* for each of @count functions */
void btf_describe_results(const char *const *modules, const char *const *names,
			  size_t count, __u8 *results);

/*
 * Returns how many it has filled in. Without BTF for the function they are
 * plain words. The module is "" for a function that is built in.
 */
size_t btf_describe(const char *module, const char *function, bool result,
		    struct tm_argument arguments[TM_MAX_ARGUMENTS]);

#endif /* TM_BTF_H */
