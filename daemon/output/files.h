/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Works on folders and files for a user, with that user's rights. Only the
 * path that the user gave may hold symbolic links: nothing below it is followed.
 *
 * Functions return a descriptor or 0, or else a negative errno.
 */
#ifndef TRACECTLD_FILES_H
#define TRACECTLD_FILES_H

#include <unistd.h>

#include "identity.h"

static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

#define auto_fd __attribute__((cleanup(close_fd))) int

int files_open_path(const struct identity *user, const char *path, bool create,
		    struct tm_error *error);
/* Opens a folder that is empty, or makes it; made counts the new folders. */
int files_claim_path(const struct identity *user, const char *path,
		     unsigned int *made, struct tm_error *error);
/* Leaves a claimed folder as it was found. With no dir, only if it is empty. */
void files_unclaim_path(const struct identity *user, const char *path, int dir,
			unsigned int made);

/* These take the name of an entry of dir. */
int files_open_folder(const struct identity *user, int dir, const char *name,
		      bool create);
/* A regular file, for reading and writing; made if need be */
int files_open_file(const struct identity *user, int dir, const char *name);
/* A regular file that exists, for reading; and a new one, for writing */
int files_open_old(const struct identity *user, int dir, const char *name);
int files_open_new(const struct identity *user, int dir, const char *name);
/* As much as fits, with a NUL */
int files_read_start(const struct identity *user, int dir, const char *name,
		     char *text, size_t size);
/* A reader sees the old content or the new. */
int files_replace(const struct identity *user, int dir, const char *name,
		  const void *data, size_t size);
int files_rename(const struct identity *user, int dir, const char *name,
		 int new_dir, const char *new_name);
/* With all that it holds */
void files_remove(const struct identity *user, int dir, const char *name);

/* The names in a folder; none if it cannot be read */
GPtrArray *files_list(const struct identity *user, int dir);
/* The room that an entry takes, with a share of each file that has other names */
uint64_t files_size(const struct identity *user, int dir, const char *name);
/* Puts a folder and all that it holds on the disk. */
int files_sync(const struct identity *user, int dir);

/* Explains a negative errno from writing under path, and returns it. */
int files_fail(struct tm_error *error, int err, const char *path);

#endif /* TRACECTLD_FILES_H */
