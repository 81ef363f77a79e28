/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the known names that are nearest to a mistyped one. */
#ifndef TM_SUGGEST_H
#define TM_SUGGEST_H

#include <stdbool.h>

#include "error.h"

#define TM_MAX_SUGGESTIONS 3

/* Set typed, zero the rest, offer every known name, then append. */
struct tm_suggestions {
	const char *typed;
	unsigned int count;
	unsigned int distance; /* of all those kept */
	char names[TM_MAX_SUGGESTIONS][256];
};

/* Keeps name if spelling, which is name or a part of it, is among the nearest. */
void tm_suggest(struct tm_suggestions *near, const char *spelling,
		const char *name);
/* Appends "; did you mean A or B?", unless nothing was near. */
bool tm_suggestions_append(const struct tm_suggestions *near,
			   struct tm_error *error);

#endif /* TM_SUGGEST_H */
