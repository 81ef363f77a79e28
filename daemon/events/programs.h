/* SPDX-License-Identifier: GPL-2.0-only */
/* Declares to the kernel the sites of a uprobe:, uretprobe: or usdt: pattern. */
#ifndef TRACECTLD_PROGRAMS_H
#define TRACECTLD_PROGRAMS_H

#include <glib.h>

#include "pattern.h"

/* For root, with the probe module loaded. @shortfalls may be NULL. */
int programs_declare(const struct tm_pattern *pattern, GPtrArray *shortfalls,
		     struct tm_error *error);

#endif /* TRACECTLD_PROGRAMS_H */
