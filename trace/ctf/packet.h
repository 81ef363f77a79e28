/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Checks packets, walks their records and adjusts their headers. A packet in
 * memory is its header, aligned as that struct is, and then its records.
 */
#ifndef TRACE_CTF_PACKET_H
#define TRACE_CTF_PACKET_H

#include <stdbool.h>

#include "ctf/log.h"

/* In bytes, with the header */
static inline size_t tm_packet_size(const struct tm_packet_header *packet)
{
	return packet->content_size / 8;
}

static inline void tm_packet_resize(struct tm_packet_header *packet,
				    size_t size)
{
	packet->content_size = (uint64_t)size * 8;
	packet->packet_size = packet->content_size;
}

/*
 * Checks the header alone, of a closed packet of the log's session that takes
 * at most @room bytes. Returns NULL, or a phrase that says what is wrong.
 */
const char *tm_packet_check(const struct tm_log *log,
			    const struct tm_packet_header *packet, size_t room);

/* A place in a packet of one of the log's channels, and the record there */
struct tm_walk {
	const struct tm_log *log;
	const struct tm_packet_header *packet;
	size_t start; /* of the record, in the packet */
	size_t end;
	uint64_t time;
	const struct tm_descriptor *event;
	const void *context;
	const void *payload;
	const char *flaw; /* why the walk ended early, or NULL */
};

/* @packet has passed tm_packet_check(), or comes from the running kernel. */
void tm_walk_begin(struct tm_walk *walk, const struct tm_log *log,
		   const struct tm_packet_header *packet);

/*
 * Moves to the next record. At the packet's end, or at an unsound record, it
 * returns false and stays on the last sound one.
 */
bool tm_walk_next(struct tm_walk *walk);

/*
 * Removes the records before @from and after @to, and narrows the packet's
 * times to match. The window must overlap the packet. An unsound record ends
 * the packet. Returns the number of records left.
 */
size_t tm_packet_trim(const struct tm_log *log, struct tm_packet_header *packet,
		      uint64_t from, uint64_t to);

/*
 * babeltrace2 reports only the differences between the loss counts of packets.
 * So a file that begins in the middle of a stream begins with an empty packet
 * that counts no loss, and all its packets count from there.
 *
 * tm_packet_lead() makes that packet, to go before @first, and returns false
 * if none is needed. For tm_packet_rebase(), @base is the count that the
 * kernel gave to the last packet before the file.
 */
bool tm_packet_lead(struct tm_packet_header *lead,
		    const struct tm_packet_header *first);
void tm_packet_rebase(struct tm_packet_header *packet, uint64_t base);

#endif
