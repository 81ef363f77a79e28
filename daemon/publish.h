/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hands data to threads that only read it, with liburcu. Published data never
 * changes: its one writer makes a new version, and frees the old one when no
 * reader can have it. Readers take no lock, so they never wait for a writer
 * whose output blocks. They must not block either.
 *
 *	published_begin();
 *	copy = *(struct thing *)published(&slot);
 *	published_end();
 *
 *	free(publish(&slot, fresh));
 */
#ifndef TRACECTLD_PUBLISH_H
#define TRACECTLD_PUBLISH_H

void published_begin(void);
/* What the pointer at slot holds, which lasts until published_end() */
const void *published(const void *slot);
void published_end(void);

/* Returns the version that it replaces, once the last reader has left that. */
void *publish(void *slot, const void *fresh);

#endif /* TRACECTLD_PUBLISH_H */
