/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The files of a compressed trace, which docs/trace-format.md describes.
 *
 * Each packet is a zstd frame of its own, behind a label that repeats its
 * header. So a reader finds a time without decompressing anything, and damage
 * costs only the packets that it touches. To zstd a label is a skippable frame,
 * and `zstd -d` gives back the plain file.
 */
#ifndef TRACE_CTF_COMPRESSED_H
#define TRACE_CTF_COMPRESSED_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <tracemark/format.h>

#include "error.h"

#define TM_COMPRESSED_VERSION 1
#define TM_COMPRESSED_SUFFIX ".zst"
#define TM_COMPRESSED_METADATA "metadata" TM_COMPRESSED_SUFFIX
#define TM_LABEL_MAGIC 0x184d2a5aU

/* The label that ends a file has no frame, and its packet is all zeros. */
struct tm_label {
	uint32_t magic;
	uint32_t size; /* of the rest of the label */
	uint32_t version;
	uint32_t checksum; /* CRC-32 of all that follows */
	uint64_t offset; /* of the packet, in the plain file */
	uint64_t frame_size;
	struct tm_packet_header packet;
};

bool tm_label_is_sound(const struct tm_label *label);

/* False unless @frame is sound, and holds just the @size bytes of a packet. */
bool tm_frame_expand(const void *frame, size_t frame_size, void *packet,
		     size_t size);

/* For one thread at a time */
struct tm_compressor;

struct tm_compressor *tm_compressor_new(void);
void tm_compressor_free(struct tm_compressor *compressor);

/*
 * These append to @fd, and return 0 or a negative errno. @offset is the size of
 * the stream's plain packets so far. Without a @compressor, it stays plain.
 */
int tm_compress_packet(struct tm_compressor *compressor, int fd,
		       const struct tm_packet_header *packet, uint64_t offset);
int tm_compress_end(struct tm_compressor *compressor, int fd, uint64_t offset);
int tm_compress_metadata(struct tm_compressor *compressor, int fd,
			 const char *text, size_t size);

/*
 * What the file "metadata" holds once its text is in TM_COMPRESSED_METADATA.
 * Other readers fail on it, where they would pass over a folder without one.
 */
extern const char tm_metadata_stub[];

bool tm_metadata_is_stub(const char *text);

/* The metadata of a plain or a compressed trace, with a NUL; NULL on failure */
char *tm_metadata_load(const char *dir, struct tm_error *error);

#endif /* TRACE_CTF_COMPRESSED_H */
