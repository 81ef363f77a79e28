/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A file or folder that gets its name only once it is finished, so that neither
 * a failure nor a signal leaves a part of it under that name. A process has one
 * at a time. These functions tell the user of their failures.
 */
#ifndef TRACECTL_DRAFT_H
#define TRACECTL_DRAFT_H

#include <stdbool.h>
#include <stdio.h>

struct draft {
	FILE *file; /* NULL for a folder */
	char *path; /* its name meanwhile; NULL if it is written in place */
	int error; /* the writer's to set: the errno of a failure in a folder */

	/* The rest belongs to draft.c. */
	const char *given;
	char *final;
};

/* "-" is stdout, which like a pipe or a device is written in place. */
int draft_begin_file(struct draft *draft, const char *path);
/* Refuses to replace anything but an empty folder. */
int draft_begin_folder(struct draft *draft, const char *path);

/* False after a failure to write, or a signal to end */
bool draft_goes_on(const struct draft *draft);

/* Returns an exit status, or after a signal does not return. */
int draft_finish(struct draft *draft);

#endif
