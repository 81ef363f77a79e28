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

#include "identity.h"
#include "output/packet.h"

/* One of a session's traces */
struct output_target {
	const struct identity *user;
	const char *location; /* the session's: a folder or a URL */
	const char *hostname;
	const char *session;
	const char *name; /* unique within the session: its time and cause */
	/* What it is called until commit(); NULL if location is for it alone */
	const char *draft;
	uint32_t live_period_us; /* 0 unless viewers may follow it */
	bool snapshot;
};

struct output {
	const struct output_ops *ops;
	char *path; /* where users find the trace */
	int dir; /* the folder that takes its extras, or -1 */
	int damage; /* an errno, once it has lost something that it had taken */
};

/* A kind of output */
struct output_ops {
	/*
	 * Opening a trace again goes on with it, and a failure other than ENOENT
	 * leaves it good. Otherwise each opening begins a new trace.
	 */
	bool resumes;
	/* Opening may wait long for another machine, which may come up later. */
	bool remote;

	/*
	 * Optional: takes a location for one session alone, and gives it back.
	 * See files_claim_path().
	 */
	int (*claim)(const struct identity *user, const char *location,
		     unsigned int *made, struct tm_error *error);
	void (*unclaim)(const struct identity *user, const char *location,
			int claimed, unsigned int made);
	/* Returns NULL on failure. */
	struct output *(*open)(const struct output_target *target,
			       struct tm_error *error);
	/*
	 * Optional, for a draft that is closed: gives it its name, and removes
	 * all but the newest keep of its cause, if keep is not 0; or drops it.
	 */
	int (*commit)(const struct output_target *target, const char *cause,
		      uint64_t keep, bool durably, struct tm_error *error);
	void (*discard)(const struct output_target *target);

	/*
	 * If it resumes: the bytes that a stream held when it was added and, if
	 * there were any, its last header.
	 */
	uint64_t (*found)(struct output *output, int stream,
			  struct tm_packet_header *last);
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

#endif /* TRACECTLD_OUTPUT_H */
