// SPDX-License-Identifier: GPL-2.0-only
/* Writes what a flight session's rings hold as a trace. */
#include <sys/ioctl.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "ctf/summary.h"
#include "output/archive.h"
#include "output/files.h"
#include "output/folder.h"
#include "session/counts.h"
#include "session/note.h"
#include "session/slow_pair.h"
#include "session/snapshot.h"
#include "session/tracking.h"

/*
 * Rings are copied to memory before any is written, so that they end at nearly
 * one moment; but no more at a time than this, or this part of all memory.
 */
#define BATCH_SIZE (256 << 20)
#define BATCH_SHARE 32
#define COPY_ATTEMPTS 8

struct job {
	struct session *session;
	struct writer *writer;
	struct tm_summary summary;
	uint64_t from;
	uint64_t to;
	uint64_t asked_at; /* a dump's moment, or 0 */
	struct slow_pair slow;
	int stream;
	struct tm_error *error;
};

/*
 * Adds packets, newest first, back to the one numbered oldest, or to the last that
 * ends before the window.
 */
static int copy_packets(struct job *job, struct ring *ring, GPtrArray *packets,
			uint64_t oldest)
{
	struct tm_range range;

	if (ioctl(ring->fd, TM_IOC_RANGE, &range))
		return -errno;
	for (uint64_t seq = range.end_seq;
	     seq-- > MAX(range.first_seq, oldest);) {
		g_autofree struct tm_packet_header *packet =
			g_try_malloc(ring->subbuf_size);
		struct tm_copy copy = { .seq = seq,
					.buffer = (uintptr_t)packet,
					.size = ring->subbuf_size };
		bool enough;

		if (!packet)
			return -ENOMEM;
		if (ioctl(ring->fd, TM_IOC_COPY, &copy))
			return errno == ESTALE && packets->len ? 0 : -errno;
		enough = packet->timestamp_end < job->from;
		g_ptr_array_add(packets, g_steal_pointer(&packet));
		if (enough)
			break;
	}
	return 0;
}

static int copy_ring(struct job *job, struct ring *ring, GPtrArray *packets)
{
	int err = -ESTALE;

	/* A flood can lap the whole ring while we are preempted. */
	for (int i = 0; err == -ESTALE && i < COPY_ATTEMPTS; i++)
		err = copy_packets(job, ring, packets, 0);
	if (err != -ESTALE)
		return err ? ring_fail(job->error, err, ring) : 0;
	tm_summary_missing(
		&job->summary,
		"CPU %u overwrote its buffer faster than it could be copied",
		ring->cpu);
	return 0;
}

static uint64_t number_of(const GPtrArray *packets, guint index)
{
	return ((struct tm_packet_header *)packets->pdata[index])
		->packet_seq_num;
}

/* Adds what a ring has got since it was copied, unless some of that is gone. */
static void extend_copy(struct job *job, struct ring *ring, GPtrArray *packets)
{
	g_autoptr(GPtrArray) newer = g_ptr_array_new_with_free_func(g_free);

	if (!packets->len ||
	    copy_packets(job, ring, newer, number_of(packets, 0)) ||
	    !newer->len ||
	    number_of(newer, newer->len - 1) != number_of(packets, 0))
		return;
	g_ptr_array_remove_index(packets, 0);
	while (newer->len)
		g_ptr_array_insert(
			packets, 0,
			g_ptr_array_steal_index(newer, newer->len - 1));
}

static int write_cut(void *context, const struct tm_packet_header *packet)
{
	struct job *job = context;
	int err = writer_bytes(job->writer, job->stream, packet, job->error);

	if (!err)
		job->session->bytes += tm_packet_size(packet);
	return err;
}

/*
 * A ring's newest packet is open, and is copied as if it ended now. An older end
 * is that of the copy which the kernel made when a flood was about to pass it.
 */
static bool ends_early(const struct job *job, const GPtrArray *packets)
{
	const struct tm_packet_header *newest =
		packets->len ? packets->pdata[0] : NULL;

	return newest && newest->packet_seq_num &&
	       newest->timestamp_end < job->session->kernel.time;
}

static int write_ring(struct job *job, const struct ring *ring,
		      GPtrArray *packets)
{
	struct tm_cut cut = { .log = job->session->log,
			      .from = job->from,
			      .to = job->to,
			      .write = write_cut,
			      .context = job };
	int err = 0;

	job->stream = writer_add_stream(job->writer, ring->channel, ring->cpu,
					job->error);
	if (job->stream < 0)
		return job->stream;
	for (guint i = packets->len; !err && i--;)
		err = tm_cut_packet(&cut, packets->pdata[i]);
	tm_summary_add(&job->summary, ring->channel, ring->cpu, &cut.coverage,
		       ends_early(job, packets));
	if (job->asked_at && !cut.coverage.whole &&
	    cut.coverage.begin > job->asked_at)
		tm_summary_missing(
			&job->summary,
			"CPU %u had overwritten the moment that asked for this dump; use a larger --buffer-size, or a trigger that stops",
			ring->cpu);
	return err;
}

static void free_packets(void *packets)
{
	g_ptr_array_unref(packets);
}

/* Copies and writes the rings from *next on that make one batch. */
static int write_batch(struct job *job, const struct snapshot *snapshot,
		       guint *next)
{
	g_autoptr(GPtrArray) copies =
		g_ptr_array_new_with_free_func(free_packets);
	GPtrArray *rings = job->session->rings;
	uint64_t memory = (uint64_t)get_phys_pages() * getpagesize();
	uint64_t limit = MIN(memory / BATCH_SHARE, BATCH_SIZE);
	guint first = *next;
	uint64_t size = 0;
	int err = 0;

	while (!err && *next < rings->len && size < limit) {
		GPtrArray *packets = g_ptr_array_new_with_free_func(g_free);
		struct ring *ring = rings->pdata[(*next)++];

		g_ptr_array_add(copies, packets);
		err = copy_ring(job, ring, packets);
		size += (uint64_t)packets->len * ring->subbuf_size;
	}
	/* The rings are safe first, and must then reach past the dump. */
	if (!err && !first && tracking_take(job->session))
		for (guint i = 0; i < copies->len; i++)
			extend_copy(job, rings->pdata[i], copies->pdata[i]);
	if (!err && *next == rings->len && snapshot->copied)
		err = snapshot->copied(job->session, job->error);
	err = err ?: session_read_log(job->session, job->error);
	for (guint i = 0; !err && i < copies->len; i++)
		err = write_ring(job, rings->pdata[first + i],
				 copies->pdata[i]);
	return err;
}

static int write_summary(struct job *job, struct snapshot *snapshot)
{
	g_autoptr(json_object) summary =
		tm_summary_json(&job->summary, snapshot->cause);
	struct writer *writer = job->writer;
	g_autofree char *text = NULL;
	int err;

	if (job->slow.trigger)
		tm_object_set(summary, "trigger",
			      slow_pair_json(&job->slow, &job->summary));
	text = g_strconcat(tm_object_format(summary), "\n", NULL);
	tm_summary_window(&job->summary, &snapshot->begin_ns,
			  &snapshot->end_ns);
	if (writer->output->dir < 0)
		return 0;
	if (snapshot->automatic) {
		auto_fd kept = -1;

		if (job->session->kernel.dump_cause == TM_ON_OOPS)
			kept = kernel_bind(TM_BIND_MESSAGE, job->session->id, 0,
					   0, NULL);
		extras_add_messages(&writer->extras, kept);
	}
	err = extras_add(&writer->extras, "snapshot.json", text, strlen(text));
	return err ? files_fail(job->error, err, writer->output->path) : 0;
}

/* Frees the writer. */
static int write_trace(struct session *session, struct snapshot *snapshot,
		       struct writer *writer, struct tm_error *error)
{
	const struct kernel_session *kernel = &session->kernel;
	const struct tm_anchor anchor = { kernel->time, kernel->wall };
	struct job job = { .session = session,
			   .writer = writer,
			   .to = UINT64_MAX,
			   .asked_at =
				   snapshot->automatic ? kernel->dump_time : 0,
			   .error = error };
	struct tm_anchor now;
	guint next = 0;
	int err;

	if (snapshot->last_ns) {
		uint64_t end = kernel->state == TM_STATE_RUNNING ?
				       kernel->time :
				       kernel->stop_time;
		uint64_t span = tm_clock_from_ns(
			snapshot->last_ns,
			tm_log_session(session->log)->clock_hz);

		job.from = end - MIN(span, end);
	}
	/* Before the copy, which must have it */
	job.slow = slow_pair_find(session, snapshot->trigger);
	tm_summary_init(&job.summary, session->log, &anchor);
	/* Open packets are copied as if they ended now. */
	if (kernel->stop_time)
		job.summary.common_end = kernel->stop_time;
	err = writer_begin(writer, session->log, &anchor, error);
	while (!err && next < session->rings->len)
		err = write_batch(&job, snapshot, &next);
	if (!err)
		err = counts_store(session, writer, error);
	if (!err)
		err = write_summary(&job, snapshot);
	if (!err)
		err = tracking_write(session, writer, error);
	if (!err)
		err = session_now(session, &now, error);
	if (!err)
		err = writer_state(writer, &now, error);
	extras_trim(&writer->extras);
	if (!err)
		err = writer_complete(writer, error);
	tm_summary_release(&job.summary);
	writer_free(writer);
	return err;
}

static int write_to(struct session *session, struct snapshot *snapshot,
		    const struct output_ops *ops,
		    const struct output_target *target, struct tm_error *error)
{
	struct writer *writer = writer_open(
		ops, target, snapshot->folder ? NULL : &session->extras, error);

	if (!writer)
		return -error->code;
	writer->code = session->code;
	snapshot->path = g_strdup(writer->output->path);
	return write_trace(session, snapshot, writer, error);
}

static int to_chosen_folder(struct session *session, struct snapshot *snapshot,
			    struct tm_error *error)
{
	const struct output_target target = { .user = snapshot->user,
					      .location = snapshot->folder,
					      .snapshot = true };
	unsigned int made;
	auto_fd dir =
		files_claim_path(target.user, target.location, &made, error);
	int err;

	if (dir < 0)
		return dir;
	err = write_to(session, snapshot, &folder_ops, &target, error);
	if (err)
		files_unclaim_path(target.user, target.location, dir, made);
	return err;
}

int snapshot_take(struct session *session, struct snapshot *snapshot,
		  struct tm_error *error)
{
	const struct output_ops *ops = session->output;
	struct output_target target = session_target(session);
	g_autofree char *name = NULL;
	int err;

	if (snapshot->folder)
		return to_chosen_folder(session, snapshot, error);
	name = archive_name(session->kernel.wall, snapshot->cause,
			    ++session->snapshots);
	note_save(session, NULL);
	target.name = name;
	target.draft = ".snapshot";
	target.snapshot = true;
	err = write_to(session, snapshot, ops, &target, error);
	if (!err && ops->commit)
		err = ops->commit(&target, snapshot->cause, snapshot->keep,
				  snapshot->automatic, error);
	if (err && ops->discard)
		ops->discard(&target);
	return err;
}
