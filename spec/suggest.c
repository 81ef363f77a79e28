// SPDX-License-Identifier: LGPL-2.1-or-later
/* Ranks names by their edit distance from what was typed. */
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "suggest.h"

#define MAX_LENGTH 128
#define MAX_EDITS 3

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Counts insertions, deletions, changes and swaps of neighbours. */
static unsigned int edits(const char *a, size_t a_length, const char *b,
			  size_t b_length)
{
	unsigned int rows[3][MAX_LENGTH + 1] = { 0 };

	for (size_t i = 0; i <= a_length; i++) {
		unsigned int *row = rows[i % 3], *above = rows[(i + 2) % 3];

		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + !same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) &&
			    same(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j],
					     rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

static unsigned int distance(const char *typed, const char *known)
{
	size_t typed_length = strlen(typed), known_length = strlen(known);
	size_t allowed = MIN(MAX_EDITS, (typed_length + 3) / 4);

	if (typed_length > MAX_LENGTH || known_length > MAX_LENGTH)
		return UINT_MAX;
	if (typed_length <= known_length + allowed &&
	    known_length <= typed_length + allowed) {
		unsigned int count =
			edits(typed, typed_length, known, known_length);

		if (count <= allowed && count < typed_length)
			return count;
	}
	/* A part of a name is a worse guess than any slip of the fingers. */
	if (typed_length >= 3 && strcasestr(known, typed))
		return MAX_EDITS + 1;
	return UINT_MAX;
}

void tm_suggest(struct tm_suggestions *near, const char *spelling,
		const char *name)
{
	unsigned int found = distance(near->typed, spelling);

	if (found == UINT_MAX || (near->count && found > near->distance))
		return;
	if (found < near->distance)
		near->count = 0;
	near->distance = found;

	for (unsigned int i = 0; i < near->count; i++) {
		if (!strcmp(near->names[i], name))
			return;
	}
	if (near->count < TM_MAX_SUGGESTIONS)
		snprintf(near->names[near->count++], sizeof(near->names[0]),
			 "%s", name);
}

bool tm_suggestions_append(const struct tm_suggestions *near,
			   struct tm_error *error)
{
	if (!near->count)
		return false;
	tm_error_append(error, "; did you mean %s", near->names[0]);
	for (unsigned int i = 1; i < near->count; i++)
		tm_error_append(error, "%s%s",
				i + 1 < near->count ? ", " : " or ",
				near->names[i]);
	tm_error_append(error, "?");
	return true;
}
