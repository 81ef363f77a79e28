/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What descriptors refer to: files, pipes and sockets, and their names, which
 * follow renames and connections. Internal to analysis/.
 */
#ifndef TMA_OPEN_FILES_H
#define TMA_OPEN_FILES_H

#include <glib.h>

#include "read/event.h"

/* All the files that are open on a host */
struct open_files;

/* Its strings are GRefStrings, and are replaced, never changed. */
struct open_file {
	char *name; /* NULL if unknown */
	char *peer; /* of a connected socket; else NULL */
	const char *protocol; /* of a socket, interned; else NULL */

	struct open_files *all; /* NULL if its name follows nothing */
	GList link; /* among those with the same last component */
	uint32_t inode, peer_inode; /* of a socket */
	char *bound; /* a local socket's path */
};

struct open_files *tma_open_files_new(void);
/* After the last of its files */
void tma_open_files_free(struct open_files *all);

/* From an event that describes a file or a socket. @all may be NULL. */
struct open_file *tma_open_file_new(struct open_files *all,
				    const struct tmr_event *event);
/* Both take NULL. */
struct open_file *tma_open_file_ref(struct open_file *file);
void tma_open_file_unref(struct open_file *file);

/* A path as a call gave it, and made absolute; that is NULL if unknown. */
struct given_path {
	const char *given, *whole;
};

/* With no @to, the file was removed. */
void tma_open_files_rename(struct open_files *all, struct given_path from,
			   const struct given_path *to, bool exchange);

/* A GRefString without "." or empty components, or NULL. @folder may be NULL. */
char *tma_path_resolve(const char *folder, const char *path);

#endif
