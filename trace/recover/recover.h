/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Recovers traces from the memory of a kernel that has died. It needs no
 * debug information, and trusts nothing in the image.
 */
#ifndef TRACE_RECOVER_RECOVER_H
#define TRACE_RECOVER_RECOVER_H

#include "ctf/summary.h"
#include "recover/image.h"

struct tm_recovery {
	/* New or empty. Of several sessions, each gets a folder in it. */
	const char *folder;
	uint64_t base; /* the address of a raw image's first byte */
	bool all_boots; /* take what earlier boots left behind too */
	/* Both are optional. */
	void (*progress)(uint64_t done, uint64_t total);
	void (*report)(const char *folder, const struct tm_summary *summary,
		       bool has_message);

	/* Out: the sessions that were found and left out */
	unsigned int earlier; /* of earlier boots */
	unsigned int ruined; /* with too little left to decode them */
};

/*
 * Each returns the number of sessions, which is not 0, once their traces are
 * synced; or a negative errno, with the folder as it was.
 */
int tm_recover_file(const char *path, struct tm_recovery *recovery,
		    struct tm_error *error);
int tm_recover_image(struct tm_image *image, const char *name,
		     struct tm_recovery *recovery, struct tm_error *error);

#endif
