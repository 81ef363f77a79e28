/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the tracer's blocks in a memory image. */
#ifndef TRACE_RECOVER_SCAN_H
#define TRACE_RECOVER_SCAN_H

#include <glib.h>
#include <tracemark/format.h>

#include "recover/image.h"

/*
 * Stands for packets that were seen, with the owner and index of their ring.
 * It shows that a ring existed, even if its block is gone.
 */
#define TM_BLOCK_PACKETS 0xffff

/* Told now and then how many of the image's bytes have been searched */
typedef void tm_progress_fn(uint64_t done, uint64_t total);

struct tm_scan {
	struct tm_image *image;
	GTree *blocks; /* struct tm_block, by type, owner and index */
	uint64_t unreadable; /* pages that the image should have had */
	uint64_t damaged; /* blocks with a wrong checksum */
	unsigned int unknown_version; /* of some block, or 0 */
	uint64_t base_hint; /* would put a misplaced block at its address */
};

void tm_scan_image(struct tm_scan *scan, struct tm_image *image,
		   tm_progress_fn *progress);
void tm_scan_release(struct tm_scan *scan);

/* The lookups return NULL if there is no such block. */
const struct tm_block *tm_scan_find(const struct tm_scan *scan, uint16_t type,
				    const uint8_t *owner, uint64_t index);

/* Walks the blocks of a type, and of an @owner unless that is NULL. */
const struct tm_block *tm_scan_next(const struct tm_scan *scan, uint16_t type,
				    const uint8_t *owner,
				    const struct tm_block *previous);

#endif
