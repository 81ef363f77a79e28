/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A stream file, plain or compressed, as a row of packets that can be searched.
 * Any number of threads may read one file.
 */
#ifndef TMR_PACKETS_H
#define TMR_PACKETS_H

#include <stdbool.h>

#include "ctf/packet.h"
#include "error.h"

struct tmr_file {
	int fd; /* -1 while closed */
	int64_t size; /* when it was opened */
	bool compressed;
};

struct tmr_packet {
	struct tm_packet_header header;
	int64_t offset; /* where it begins, or would begin, in the plain file */
	int64_t at, end; /* its bytes in this file, a label included */
};

/* Where the next packet begins in the plain file */
static inline int64_t tmr_packet_beyond(const struct tmr_packet *packet)
{
	return packet->offset + (int64_t)tm_packet_size(&packet->header);
}

static inline bool tmr_packet_is_empty(const struct tmr_packet *packet)
{
	return tm_packet_size(&packet->header) == sizeof(packet->header);
}

/* Opens @name, or else its compressed file. Returns 0 or a negative errno. */
int tmr_file_open(struct tmr_file *file, const char *dir, const char *name);
void tmr_file_close(struct tmr_file *file);

/* Whether the file is whole from @last on; a compressed one says where it ends. */
bool tmr_file_ends_with(const struct tmr_file *file,
			const struct tmr_packet *last);

/* These return false if there is no such packet that is sound and whole. */
bool tmr_packet_at(const struct tmr_file *file, int64_t at,
		   struct tmr_packet *packet);
/* The first that begins at @offset of the plain file, or later */
bool tmr_packet_from(const struct tmr_file *file, int64_t offset,
		     struct tmr_packet *packet);
/* Passes over damage, which shows as a distance between the two packets. */
bool tmr_packet_next(const struct tmr_file *file, struct tmr_packet *packet);

/* True for the packets up to some point of a file, and false for the rest */
typedef bool tmr_packet_test(const struct tmr_packet *packet, const void *data);

/* Moves on to the last packet that passes, or with no @test to the very last. */
void tmr_packet_search(const struct tmr_file *file, struct tmr_packet *packet,
		       tmr_packet_test *test, const void *data);
/* A test, whose @data is an int64_t */
bool tmr_packet_is_before(const struct tmr_packet *packet, const void *offset);

/* Fills @to with the plain packet. False if it proves damaged or unreadable. */
bool tmr_packet_load(const struct tmr_file *file,
		     const struct tmr_packet *packet, void *to);

#endif
