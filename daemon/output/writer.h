/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes one trace to an output, and keeps its metadata ahead of its packets.
 * Functions return 0 or a stream's number, or else a negative errno.
 */
#ifndef TRACECTLD_WRITER_H
#define TRACECTLD_WRITER_H

#include <stdio.h>

#include "ctf/clock.h"
#include "output/code.h"
#include "output/extras.h"
#include "output/output.h"

struct writer {
	struct output *output;
	const struct identity *user;
	const struct tm_log *log;
	struct extras extras;
	struct code_store *code; /* the caller's to set; or NULL */

	FILE *metadata;
	char *text;
	size_t text_size;
	size_t text_stored;
	size_t log_offset;

	int state_stream;
	uint64_t state_seq;
	uint64_t missed; /* the total that the state stream has */
};

/* The kind of output that a folder's path or a URL means */
const struct output_ops *writer_choose_output(const char *location);

struct writer *writer_open(const struct output_ops *ops,
			   const struct output_target *target,
			   struct extras_source *source,
			   struct tm_error *error);
int writer_begin(struct writer *writer, const struct tm_log *log,
		 const struct tm_anchor *anchor, struct tm_error *error);
void writer_free(struct writer *writer);

int writer_add_stream(struct writer *writer, uint32_t channel, uint32_t cpu,
		      struct tm_error *error);
/* As found() of struct output_ops, for any output */
uint64_t writer_found(struct writer *writer, int stream,
		      struct tm_packet_header *last);
/* The log already has all that the packet needs. */
int writer_packet(struct writer *writer, int stream,
		  const struct packet *packet, struct tm_error *error);
int writer_bytes(struct writer *writer, int stream,
		 const struct tm_packet_header *packet, struct tm_error *error);
int writer_state(struct writer *writer, const struct tm_anchor *now,
		 struct tm_error *error);

/* Returns whether there was anything to do. */
bool writer_extras_step(struct writer *writer);
/* A reader then finds all that was written. */
int writer_flush(struct writer *writer, struct tm_error *error);
/* The same, with the extras */
int writer_complete(struct writer *writer, struct tm_error *error);

#endif /* TRACECTLD_WRITER_H */
