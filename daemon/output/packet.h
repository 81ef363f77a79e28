/* SPDX-License-Identifier: GPL-2.0-only */
/* Moves one packet from a ring, or from memory, to a file or a socket. */
#ifndef TRACECTLD_PACKET_H
#define TRACECTLD_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <tracemark/format.h>

enum drain_method {
	DRAIN_SPLICE,
	DRAIN_READ,
	DRAIN_MMAP,
};

/* The pipe and the buffer through which one session's packets pass */
struct conduit {
	enum drain_method method;
	int pipe[2];
	void *buffer;
	size_t buffer_size;
};

struct packet {
	struct tm_packet_header header; /* as it is to be stored */
	size_t size; /* in bytes, with the header */
	bool amended; /* header differs from the packet's own first bytes */
	const void *data; /* the packet's bytes; if NULL, ring_fd has them */
	int ring_fd;
	struct conduit *conduit;
};

void conduit_init(struct conduit *conduit, enum drain_method method);
void conduit_release(struct conduit *conduit);

/*
 * Writes all of the packet to fd, which must block, and returns 0 or a
 * negative errno. On a socket SO_SNDTIMEO bounds each wait, and its expiry
 * gives -EAGAIN. After a failure any part of the packet may have been written.
 */
int packet_send(const struct packet *packet, int fd);

#endif /* TRACECTLD_PACKET_H */
