/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives the enums that a tracefs format leaves as words their values. */
#ifndef TRACECTLD_ENUMS_H
#define TRACECTLD_ENUMS_H

#include "events/btf.h"

/* Returns new text, to g_free(). A word that BTF does not know stays. */
char *enums_resolve(struct btf_set *types, const char *format);

#endif /* TRACECTLD_ENUMS_H */
