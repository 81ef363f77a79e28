/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where one trace goes: a folder of files, or an lttng-relayd.
 *
 * An output carries one trace: a session's, a rotation chunk or a snapshot.
 * One thread at a time calls it, and only its own session waits for it, so it
 * may block, but not for ever. Functions return 0, or a negative errno with
 * the error set.
 *
 * An output never retries. After a failure the caller keeps the packet in its
 * ring, where the kernel counts what no longer fits, and closes the output. It
 * opens another later, with back-off, and starts again with the metadata.
 */
#ifndef TRACECTLD_OUTPUT_H
#define TRACECTLD_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>

#include "error.h"
#include "output/packet.h"

struct output;

struct output_ops {
	/*
	 * Gives the whole metadata text, before any packet that needs it. Each
	 * call's text begins with that of the call before.
	 */
	int (*set_metadata)(struct output *output, const char *text,
			    size_t size, struct tm_error *error);
	/*
	 * Returns a number for the stream, from 0 up. The name is its file's,
	 * such as default_3. Streams of new CPUs and channels come at any time.
	 */
	int (*add_stream)(struct output *output, const char *name,
			  struct tm_error *error);
	/* Stores a whole packet, by packet_send(). */
	int (*write_packet)(struct output *output, int stream,
			    const struct packet *packet,
			    struct tm_error *error);
	/*
	 * Optional, and only called for a live output, once in each period:
	 * the stream, of CTF class stream_id, has nothing more before time.
	 */
	int (*beacon)(struct output *output, int stream, uint32_t stream_id,
		      uint64_t time, struct tm_error *error);
	/* Returns once a reader would find everything written so far. */
	int (*flush)(struct output *output, struct tm_error *error);
	/* Ends the trace and frees the output; quickly, if it has failed. */
	void (*close)(struct output *output);
};

struct output {
	const struct output_ops *ops;
	int damage; /* an errno, once it has lost something that it had taken */
};

struct relay_target {
	const char *url; /* net://HOST[:CONTROL_PORT[:DATA_PORT]] */
	const char *hostname;
	const char *session;
	/* Unique to this trace within the session: its time and cause */
	const char *trace;
	uint32_t live_period_us; /* 0 unless viewers may follow it */
	bool snapshot;
};

/* Connects, and returns NULL with the error set if that fails. */
struct output *relay_open(const struct relay_target *target,
			  struct tm_error *error);

#endif /* TRACECTLD_OUTPUT_H */
