/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the folders and files of recovered traces, so that they last. */
#ifndef TRACE_RECOVER_FOLDER_H
#define TRACE_RECOVER_FOLDER_H

#include <stdbool.h>
#include <stdio.h>

#include "error.h"

/* Makes the folder and its parents, unless it is there and empty. */
int tm_folder_claim(const char *path, bool *made, struct tm_error *error);

/* Undoes tm_folder_claim(), and all that has been written since. */
void tm_folder_abandon(const char *path, bool made);

/* Syncs all that is in the folder, and its own name. */
int tm_folder_sync(const char *path, struct tm_error *error);

/* Copies the files and folders in @from to @to, which is claimed. */
int tm_folder_copy(const char *from, const char *to, struct tm_error *error);

/* Creates a new file, and its folder if need be; or returns NULL. */
FILE *tm_file_create(const char *folder, const char *name,
		     struct tm_error *error);

/* Closes it, and reports any write that has failed. */
int tm_file_finish(FILE *file, const char *folder, struct tm_error *error);

#endif
