/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The output that is a folder of files. It appends to streams that are there
 * already, and keeps only whole packets in them. Unlike other outputs it stays
 * good after a failure, unless that is ENOENT: the files have been removed.
 */
#ifndef TRACECTLD_FOLDER_H
#define TRACECTLD_FOLDER_H

#include "identity.h"
#include "output/output.h"

/* It borrows user and dir. The path is for messages. */
struct output *folder_open(const struct identity *user, int dir,
			   const char *path);

/* The bytes that a stream held when it was added and, if any, its last header */
uint64_t folder_found(struct output *output, int stream,
		      struct tm_packet_header *last);

#endif /* TRACECTLD_FOLDER_H */
