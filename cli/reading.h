/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What view, report and export share: their input.
 */
#ifndef TRACECTL_READING_H
#define TRACECTL_READING_H

#include "selection.h"

/*
 * The folder that the user means by @given, which may also be a session's name
 * or NULL; to g_free(). Returns NULL after telling the user why there is none.
 */
char *reading_choose(const char *given, bool live);

/*
 * Opens that, and binds @selection to it. Tells the user of what it cannot
 * read; NULL if that is all.
 */
struct tmr_reader *reading_open(const char *given, struct selection *selection);

#endif
