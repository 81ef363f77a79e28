/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's ring of one channel, as the daemon takes packets from it. */
#ifndef TRACECTLD_RING_H
#define TRACECTLD_RING_H

#include <stdbool.h>
#include <stdint.h>
#include <tracemark/abi.h>

#include "error.h"

/* How long to try again while the kernel says EBUSY */
#define BUSY_ATTEMPTS 500
#define BUSY_PAUSE_US 10000

struct ring {
	int fd;
	uint32_t channel;
	uint32_t cpu;
	uint32_t subbuf_size;
	uint32_t subbuf_count;
	void *map;
	uint64_t next_seq; /* after the last packet stored; 0 if unknown */
	uint64_t rested_seq; /* what that was when no packet last waited */
	uint64_t discarded; /* the kernel's loss count in that packet */
	uint64_t base; /* the count from which the open trace starts */
	int stream; /* in the open trace, or -1 */
	bool begun; /* that stream has a packet */
	struct tm_flush flush; /* the last */
};

static inline size_t ring_size(const struct ring *ring)
{
	return (size_t)ring->subbuf_size * ring->subbuf_count;
}

void ring_free(void *ring);

/* These return 0 or a negative errno; -EAGAIN if no packet is finished. */
int ring_get(struct ring *ring, struct tm_packet *packet);
int ring_put(struct ring *ring);
/* Fills ring->flush. */
int ring_flush(struct ring *ring, bool even_if_empty);
/* Explains such an errno, and returns it. */
int ring_fail(struct tm_error *error, int err, const struct ring *ring);

#endif /* TRACECTLD_RING_H */
