// SPDX-License-Identifier: GPL-2.0-only
/* Moves a stream session's packets to its open trace. */
#include <inttypes.h>
#include <poll.h>

#include "ctf/metadata.h"
#include "ctf/packet.h"
#include "message.h"
#include "output/archive.h"
#include "session/drain.h"
#include "session/missed.h"
#include "session/note.h"
#include "session/tracking.h"

/* For a writer that a flush interrupted; it runs with preemption off. */
#define WRITER_PATIENCE_MS 10000

char *drain_chunk_folder(uint64_t number)
{
	return g_strdup_printf(".chunk-%" PRIu64, number);
}

static struct writer *open_writer(struct session *session,
				  struct tm_error *error)
{
	bool chunked = session->drain.chunked;
	g_autofree char *draft = drain_chunk_folder(session->chunks + 1);
	g_autofree char *name =
		archive_name(session->drain.anchor.wall,
			     chunked ? "chunk" : "trace", session->chunks + 1);
	struct output_target target = session_target(session);

	target.name = name;
	target.draft = chunked ? draft : NULL;
	target.live_period_us = session->settings->live ? LIVE_PERIOD_US : 0;
	return writer_open(session->output, &target, &session->extras, error);
}

/* Nothing can bring those packets back, so the session goes on, and says so. */
static void heed_damage(struct session *session)
{
	int damage = session->drain.writer->output->damage;

	if (!damage || session->damage)
		return;
	session->damage = damage;
	daemon_message("%s: the disk has lost part of %s: %s", session->name,
		       session->drain.writer->output->path, g_strerror(damage));
	note_save(session, NULL);
}

static int open_stream(struct session *session, struct ring *ring,
		       struct tm_error *error)
{
	struct drain *drain = &session->drain;
	struct tm_packet_header last;
	uint64_t found;
	int stream;

	if (ring->stream >= 0)
		return 0;
	stream = writer_add_stream(drain->writer, ring->channel, ring->cpu,
				   error);
	if (stream < 0)
		return stream;
	ring->stream = stream;
	found = writer_found(drain->writer, stream, &last);
	ring->begun = found;
	if (found) {
		ring->next_seq = last.packet_seq_num + 1;
		ring->discarded = ring->base + last.events_discarded;
		drain->trace_bytes += found;
		session->bytes += found;
	} else if (ring->base != ring->discarded) {
		ring->base = ring->discarded;
		return note_save(session, error);
	}
	return 0;
}

static void restart_chunk_timer(struct session *session)
{
	uint64_t period = session->settings->rotate_every_ns;

	if (period)
		session->drain.rotate_at =
			g_get_monotonic_time() + (gint64)(period / NS_PER_US);
}

/* Closes a trace that will be opened again, and its bytes counted again. */
static void suspend_trace(struct session *session)
{
	session->bytes -= session->drain.trace_bytes;
	drain_close(session);
}

void drain_drop_anchor(struct session *session)
{
	if (!session->output->resumes)
		return;
	suspend_trace(session);
	session->drain.anchor = (struct tm_anchor){};
}

static int open_trace(struct session *session, struct tm_error *error)
{
	bool live = session->settings->live;
	struct drain *drain = &session->drain;
	int err = 0;

	if (!drain->anchor.wall || !session->output->resumes)
		err = session_now(session, &drain->anchor, error) ?:
			      note_save(session, error);
	if (err)
		return err;
	drain->writer = open_writer(session, error);
	if (!drain->writer)
		return -error->code;
	err = writer_begin(drain->writer, session->log, &drain->anchor, error);
	/* All at once, to mend each file that a dead daemon was writing */
	for (guint i = 0; !err && i < session->rings->len; i++)
		err = open_stream(session, session->rings->pdata[i], error);
	if (err) {
		suspend_trace(session);
		return err;
	}
	/* Live viewers wait for a first packet in every stream. */
	if (!drain->writer->state_seq &&
	    (session->was_running || session->chunks || live))
		drain->state_due = true;
	if (live)
		drain->beacon_at = g_get_monotonic_time();
	restart_chunk_timer(session);
	return 0;
}

int drain_open(struct session *session, struct tm_error *error)
{
	struct drain *drain = &session->drain;
	struct tm_anchor now;
	int err = drain->writer ? 0 : open_trace(session, error);

	/* A channel with user stacks can join a trace that is open. */
	if (!err)
		drain->writer->code = session->code;
	if (err || !drain->state_due)
		return err;
	err = session_now(session, &now, error) ?:
		      writer_state(drain->writer, &now, error);
	drain->state_due = err;
	tracking_ask_dump(session);
	restart_chunk_timer(session);
	return err;
}

void drain_close(struct session *session)
{
	struct drain *drain = &session->drain;

	if (drain->writer)
		heed_damage(session);
	g_clear_pointer(&drain->writer, writer_free);
	drain->trace_bytes = 0;
	drain->rotate_at = 0;
	for (guint i = 0; i < session->rings->len; i++) {
		struct ring *ring = session->rings->pdata[i];

		ring->stream = -1;
		ring->begun = false;
	}
}

void drain_failed(struct session *session, const struct tm_error *error)
{
	if (!session->output->resumes || error->code == ENOENT)
		drain_close(session);
	session_output_failed(session, error);
}

static int store(struct session *session, struct ring *ring,
		 const struct tm_packet *taken, struct tm_error *error)
{
	struct drain *drain = &session->drain;
	struct packet packet = {
		.header = taken->header,
		.size = taken->size,
		.amended = ring->base,
		.data = ring->map ? ring->map + taken->map_offset : NULL,
		.ring_fd = ring->fd,
		.conduit = &drain->conduit,
	};
	uint64_t discarded = ring->discarded;
	struct tm_packet_header lead;
	int err = 0;

	if (taken->log_size > tm_log_size(session->log))
		err = session_read_log(session, error);
	tm_packet_rebase(&packet.header, ring->base);
	if (!err && !ring->begun && tm_packet_lead(&lead, &packet.header))
		err = writer_bytes(drain->writer, ring->stream, &lead, error);
	if (err)
		return err;
	ring->begun = true;
	err = writer_packet(drain->writer, ring->stream, &packet, error);
	heed_damage(session);
	if (err)
		return err;

	if (taken->header.events_discarded != discarded)
		tracking_note_loss(session);
	ring->next_seq = taken->header.packet_seq_num + 1;
	ring->discarded = taken->header.events_discarded;
	drain->trace_bytes += packet.size;
	session->bytes += packet.size;
	if (!session->output->resumes && ring->discarded != discarded)
		return note_save(session, error);
	return 0;
}

int drain_packet(struct session *session, struct ring *ring,
		 struct tm_error *error)
{
	struct tm_packet packet;
	int err = ring_get(ring, &packet);

	if (err)
		return err == -EAGAIN ? 0 : ring_fail(error, err, ring);
	err = drain_open(session, error) ?: open_stream(session, ring, error);
	/* A daemon may have died between storing a packet and giving it back. */
	if (!err && packet.header.packet_seq_num >= ring->next_seq)
		err = store(session, ring, &packet, error);
	if (err)
		return err;
	err = ring_put(ring);
	return err ? ring_fail(error, err, ring) : 1;
}

/*
 * A loss is told by the next packet to close, and its CPU may have gone quiet.
 * So if enough packets came in a row to have filled the ring, close one now.
 */
int drain_rest(struct ring *ring, struct tm_error *error)
{
	uint64_t first = MAX(ring->rested_seq, ring->flush.end_seq);
	int err = 0;

	ring->rested_seq = ring->next_seq;
	if (ring->next_seq >= first + ring->subbuf_count - 1)
		err = ring_flush(ring, false);
	return err && err != -ENOSPC ? ring_fail(error, err, ring) : 0;
}

/* Stores one packet, which is finished or soon will be. */
static int await_packet(struct session *session, struct ring *ring,
			struct tm_error *error)
{
	struct pollfd wait = { .fd = ring->fd, .events = POLLIN };
	int result;

	while (!(result = drain_packet(session, ring, error)))
		if (poll(&wait, 1, WRITER_PATIENCE_MS) <= 0 ||
		    !(wait.revents & POLLIN))
			return ring_fail(error, -ETIMEDOUT, ring);
	return MIN(result, 0);
}

static int close_packet(struct session *session, struct ring *ring,
			struct tm_error *error)
{
	/* A flood may keep the ring full, but it then closes packets itself. */
	for (uint32_t i = 0; i <= ring->subbuf_count; i++) {
		/* Each stream gets a packet, which also tells us its number. */
		int err = ring_flush(ring, !ring->begun);

		if (err != -ENOSPC)
			return err ? ring_fail(error, err, ring) : 0;
		err = await_packet(session, ring, error);
		if (err)
			return err;
	}
	return 0;
}

int drain_flush(struct session *session, bool only_idle, struct tm_error *error)
{
	int err = drain_open(session, error);
	struct tm_packet packet;

	/* All first, so that the streams end at nearly one moment */
	for (guint i = 0; !err && i < session->rings->len; i++) {
		struct ring *ring = session->rings->pdata[i];

		ring->flush = (struct tm_flush){};
		if (!only_idle || ring_get(ring, &packet))
			err = close_packet(session, ring, error);
	}
	for (guint i = 0; !err && i < session->rings->len; i++) {
		struct ring *ring = session->rings->pdata[i];

		while (!err && ring->next_seq < ring->flush.end_seq)
			err = await_packet(session, ring, error);
	}
	if (err)
		return err;
	err = session_read_log(session, error)				  ?:
		      missed_write(session, session->drain.writer, error) ?:
		      writer_flush(session->drain.writer, error);
	heed_damage(session);
	return err;
}

int drain_beacons(struct session *session, struct tm_error *error)
{
	struct writer *writer;
	struct output *output;
	struct tm_anchor now;
	int err;

	err = drain_flush(session, false, error) ?:
		      session_now(session, &now, error);
	if (err)
		return err;
	writer = session->drain.writer;
	output = writer->output;
	err = output->ops->beacon(output, writer->state_stream,
				  TM_STATE_STREAM_ID, now.time, error);
	for (guint i = 0; !err && i < session->rings->len; i++) {
		const struct ring *ring = session->rings->pdata[i];

		if (ring->begun && ring->flush.time)
			err = output->ops->beacon(output, ring->stream,
						  ring->channel,
						  ring->flush.time, error);
	}
	session->drain.beacon_at = g_get_monotonic_time() + LIVE_PERIOD_US;
	return err;
}
