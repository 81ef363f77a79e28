/* SPDX-License-Identifier: GPL-2.0-only */
/* The answer to "list": events, with the tier that serves each and its fields. */
#ifndef TRACECTLD_LISTING_H
#define TRACECTLD_LISTING_H

#include <sys/types.h>

#include "settings.h"

/* Appends to events. */
int listing_add(json_object *events, const char *pattern, uid_t caller,
		GPtrArray *notices, struct tm_error *error);

/* The answer to "sources": a sentence for each that is missing, or slow */
void listing_add_shortfalls(GPtrArray *sentences, GPtrArray *notices);

#endif /* TRACECTLD_LISTING_H */
