/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes the files of a new trace: compressed, or without a compressor plain.
 * Functions return 0 or an errno.
 */
#ifndef TRACECTL_EXPORT_TRACE_FILES_H
#define TRACECTL_EXPORT_TRACE_FILES_H

#include "ctf/compressed.h"

/* It is open only while a packet is added, as there may be thousands. */
struct stream_file {
	char *path;
	struct tm_compressor *compressor;
	uint64_t size; /* of its plain packets */
};

struct stream_file stream_file_begin(const char *dir, const char *name,
				     struct tm_compressor *compressor);
int stream_file_add(struct stream_file *file,
		    const struct tm_packet_header *packet);
/* Leaves no file if there was no packet. */
int stream_file_end(struct stream_file *file);

int write_metadata(const char *dir, const char *text,
		   struct tm_compressor *compressor);

/*
 * Copies a trace's folder extra/ over what @to has of it. Chunks share some of
 * those files, and so do their copies if they have the same @links.
 */
GHashTable *extra_links_new(void);
int copy_extras(const char *from, const char *to, GHashTable *links);

#endif
