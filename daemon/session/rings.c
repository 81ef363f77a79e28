// SPDX-License-Identifier: GPL-2.0-only
/* Keeps a session's rings open as the kernel gains them. */
#include <sys/mman.h>

#include "ctf/packet.h"
#include "message.h"
#include "output/files.h"
#include "session/counts.h"
#include "session/note.h"
#include "session/rings.h"
#include "session/stacks.h"
#include "session/table.h"

static void list_rings(const struct kernel_reply *reply, void *list)
{
	size_t size;
	const uint8_t *cpus = kernel_bytes(reply, TM_A_CPUS, &size);
	struct ring ring = {
		.channel = kernel_number(reply, TM_A_CHANNEL),
		.subbuf_size = kernel_number(reply, TM_A_SUBBUF_SIZE),
		.subbuf_count = kernel_number(reply, TM_A_SUBBUF_COUNT),
		.stream = -1,
	};

	for (; ring.cpu < size * 8; ring.cpu++)
		if (cpus[ring.cpu / 8] & 1 << ring.cpu % 8)
			g_array_append_val(list, ring);
}

static gboolean same_ring(const void *first, const void *second)
{
	const struct ring *a = first, *b = second;

	return a->channel == b->channel && a->cpu == b->cpu;
}

static int open_ring(struct session *session, struct ring *ring,
		     struct tm_error *error)
{
	/* A killed daemon's files close in no order: its lock may go first. */
	for (int i = 0; i < BUSY_ATTEMPTS; i++) {
		ring->fd = kernel_bind(TM_BIND_RING, session->id, ring->channel,
				       ring->cpu, error);
		if (ring->fd != -EBUSY)
			break;
		g_usleep(BUSY_PAUSE_US);
	}
	if (ring->fd < 0)
		return ring->fd;
	if (daemon_options.drain == DRAIN_MMAP &&
	    session->mode == TM_MODE_STREAM) {
		void *map = mmap(NULL, ring_size(ring), PROT_READ, MAP_SHARED,
				 ring->fd, 0);

		if (map == MAP_FAILED)
			daemon_message(
				"%s: reading CPU %u's buffer, which cannot be mapped: %s",
				session->name, ring->cpu, g_strerror(errno));
		else
			ring->map = map;
	}
	ring->base = note_base(session, ring);
	ring->discarded = ring->base;
	g_ptr_array_add(session->rings, g_memdup2(ring, sizeof(*ring)));
	return 0;
}

static int rings_open(struct session *session, struct tm_error *error)
{
	g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct ring));
	int err = kernel_dump(
		kernel_session_request(TM_CMD_CHANNEL_GET, session->id),
		list_rings, list, error);
	uint64_t memory = 0;

	if (err || list->len == session->rings->len)
		return err;
	for (guint i = 0; !err && i < list->len; i++) {
		struct ring *ring = &g_array_index(list, struct ring, i);

		memory += ring_size(ring);
		if (!g_ptr_array_find_with_equal_func(session->rings, ring,
						      same_ring, NULL))
			err = open_ring(session, ring, error);
	}
	session_count_memory(session, memory + counts_memory(session, NULL));
	return err;
}

int session_refresh(struct session *session, struct tm_error *error)
{
	int err = kernel_get_session(session->id, &session->kernel, error);

	err = err ?: session_read_log(session, error);
	if (!err)
		stacks_heed(session);
	return err ?: rings_open(session, error);
}

static uint64_t abandon_ring(const struct tm_log *log, struct ring *ring)
{
	g_autofree void *buffer = g_malloc(ring->subbuf_size);
	struct tm_packet packet;
	uint64_t events = 0;
	struct tm_walk walk;

	while (!ring_get(ring, &packet)) {
		if (packet.header.packet_seq_num >= ring->next_seq &&
		    pread(ring->fd, buffer, packet.size, 0) ==
			    (ssize_t)packet.size)
			for (tm_walk_begin(&walk, log, buffer);
			     tm_walk_next(&walk);)
				events++;
		if (ring_put(ring))
			break;
	}
	return events;
}

uint64_t rings_abandon(struct session *session)
{
	uint64_t events = 0;

	for (guint i = 0; i < session->rings->len; i++) {
		struct ring *ring = session->rings->pdata[i];

		events += abandon_ring(session->log, ring);
		ring_flush(ring, false);
		events += abandon_ring(session->log, ring);
	}
	return events;
}
