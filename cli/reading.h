/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What view, report and export share: their input and their output file.
 */
#ifndef TRACECTL_READING_H
#define TRACECTL_READING_H

#include <stdio.h>

#include "reader.h"

/*
 * The folder that the user means by @given, which may also be a session's name
 * or NULL; to g_free(). Returns NULL after telling the user why there is none.
 */
char *reading_choose(const char *given, bool live);

/* Opens that. Tells the user of what it cannot read; NULL if that is all. */
struct tmr_reader *reading_open(const char *given);

/* "-" is stdout. Both tell the user of a failure. */
FILE *reading_create_file(const char *path);
/* Returns an exit status. A file that could not be written is removed. */
int reading_finish_file(FILE *file, const char *path);

#endif
