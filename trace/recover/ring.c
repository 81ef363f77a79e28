// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Takes the sound packets out of a ring that stopped at any instruction, by
 * the rules at struct tm_ring_block.
 *
 * Packets have no checksum, which would cost the writer. So each header is
 * held against its neighbours, and each record against the log and the clock.
 */
#include "recover/ring.h"

#include <glib.h>

/* Readers keep times as signed nanoseconds, and add the clock's offset. */
#define MAX_NS (1ULL << 62)

struct slot {
	uint64_t address;
	struct tm_packet_header header;
	bool absent; /* from the image */
	const char *flaw;
};

struct ring {
	struct tm_salvage *salvage;
	struct tm_image *image;
	const struct tm_log *log;
	struct tm_ring_block block;
	uint32_t open_size; /* of the newest packet, unless that is closed */
	struct slot *slots; /* the newest first */
	uint32_t nr_slots;
	uint32_t nr_flawed;
	const char *flaw; /* the newest packet's that has one */
};

static bool is_flight(const struct ring *ring)
{
	return tm_log_session(ring->log)->mode == TM_MODE_FLIGHT;
}

static const char *check_header(const struct ring *ring,
				const struct tm_packet_header *header)
{
	const struct tm_log_session *session = tm_log_session(ring->log);
	const char *flaw;

	flaw = tm_packet_check(ring->log, header, ring->block.subbuf_size);
	if (flaw)
		return flaw;
	if (header->stream_id != ring->salvage->channel ||
	    header->cpu_id != ring->salvage->cpu)
		return "it belongs to another ring";
	if (header->timestamp_end / session->clock_hz >=
		    MAX_NS / TM_NS_PER_SECOND ||
	    header->timestamp_end > INT64_MAX || header->wall_begin >= MAX_NS)
		return "its time is impossible";
	return NULL;
}

static void read_slot(struct ring *ring, struct slot *slot, uint64_t number)
{
	const struct tm_ring_block *block = &ring->block;
	uint64_t entry = block->block.address + block->directory +
			 number % block->subbuf_count * sizeof(slot->address);
	struct tm_packet_header *header = &slot->header;

	if (!tm_image_read(ring->image, entry, &slot->address,
			   sizeof(slot->address)) ||
	    !tm_image_read(ring->image, slot->address, header,
			   sizeof(*header))) {
		slot->absent = true;
		slot->flaw = "it is not in the image";
		return;
	}
	if (slot == ring->slots) {
		header->events_discarded = block->lost;
		if (ring->open_size) {
			header->timestamp_end = header->timestamp_begin;
			tm_packet_resize(header, ring->open_size);
		}
	}
	slot->flaw = check_header(ring, header);
}

/* Reads the header of each sub-buffer that can hold a packet. */
static const char *read_slots(struct ring *ring, uint64_t address)
{
	const struct tm_log_channel *channel =
		tm_log_channel(ring->log, ring->salvage->channel);
	uint64_t mask = tm_log_session(ring->log)->word_size == 4 ? UINT32_MAX :
								    UINT64_MAX;
	struct tm_ring_block *block = &ring->block;
	uint64_t size = channel->subbuf_size, reach, newest;

	if (!tm_image_read(ring->image, address, block, sizeof(*block)) ||
	    block->subbuf_size != size ||
	    block->subbuf_count != channel->subbuf_count)
		return "the ring's sizes are damaged";

	/* How far head has gone from the start of the sub-buffer of done */
	reach = (block->head - (block->done - block->done % size)) & mask;
	if (reach > size * block->subbuf_count || reach < block->done % size)
		return "the ring's positions are damaged";
	ring->salvage->in_flight = (block->head ^ block->done) & mask;
	ring->nr_slots = block->subbuf_count - (reach + size - 1) / size;

	newest = block->done / size - 1;
	if (block->done % size >= sizeof(struct tm_packet_header)) {
		ring->open_size = block->done % size;
		ring->nr_slots++;
		newest++;
	}
	ring->slots = g_new0(struct slot, ring->nr_slots);
	for (uint32_t age = 0; age < ring->nr_slots; age++)
		read_slot(ring, &ring->slots[age], newest - age);
	return NULL;
}

/*
 * The newest packet's number, on which most headers agree. In stream mode the
 * reader's swaps leave old packets about, so only the newest header counts.
 */
static bool find_newest_seq(const struct ring *ring, uint64_t *seq)
{
	unsigned int votes = 0;
	bool found = false;

	for (uint32_t age = 0; age < ring->nr_slots; age++) {
		const struct slot *slot = &ring->slots[age];
		uint64_t vote = slot->header.packet_seq_num + age;

		if (slot->flaw)
			continue;
		if (!votes)
			*seq = vote;
		votes += vote == *seq ? 1 : -1;
		found = true;
		if (!is_flight(ring))
			break;
	}
	return found;
}

/* Finds fault with each header that does not lead up to the later ones. */
static void check_order(struct ring *ring, uint64_t newest_seq)
{
	const struct tm_packet_header *later = NULL;

	if (newest_seq < ring->nr_slots)
		ring->nr_slots = newest_seq + 1;
	for (uint32_t age = 0; age < ring->nr_slots; age++) {
		struct slot *slot = &ring->slots[age];
		const struct tm_packet_header *header = &slot->header;

		if (!slot->flaw && header->packet_seq_num != newest_seq - age)
			slot->flaw = "its number is out of order";
		if (!slot->flaw && later &&
		    (header->timestamp_end > later->timestamp_begin ||
		     header->events_discarded > later->events_discarded))
			slot->flaw = "its time or loss count is out of order";

		/* In stream mode, this is where the reader had got to. */
		if (slot->flaw && !slot->absent && !is_flight(ring))
			ring->nr_slots = age;
		if (!slot->flaw)
			later = header;
	}
}

/* Ends the packet after its last record that ends by @limit. */
static void end_packet(const struct ring *ring, struct tm_packet_header *packet,
		       size_t limit)
{
	struct tm_walk walk;

	tm_packet_resize(packet, MAX(limit, sizeof(*packet)));
	tm_walk_begin(&walk, ring->log, packet);
	while (tm_walk_next(&walk))
		;
	packet->timestamp_end = walk.time;
	tm_packet_resize(packet, walk.end);
}

/* Reads a slot's sound records. Returns the flaw that ends them, or NULL. */
static const char *read_packet(const struct ring *ring, const struct slot *slot,
			       struct tm_packet_header *packet)
{
	uint64_t hz = tm_log_session(ring->log)->clock_hz;
	size_t size = tm_packet_size(&slot->header), got;
	bool open = slot == ring->slots && ring->open_size;
	struct tm_walk walk;

	got = ring->image->ops->read(ring->image, slot->address, packet, size);
	*packet = slot->header;
	if (open)
		packet->timestamp_end = tm_clock_from_ns(MAX_NS / 4, hz);
	if (got < size) {
		end_packet(ring, packet, got);
		size = tm_packet_size(packet);
		/* More than the absent page has ended it. */
		if (got - MIN(got, size) > TM_BLOCK_ALIGN)
			end_packet(ring, packet, size - size % TM_BLOCK_ALIGN);
		return "part of it is not in the image";
	}

	tm_walk_begin(&walk, ring->log, packet);
	while (tm_walk_next(&walk))
		;
	/* Damage shows late, so distrust the page of the last sound record. */
	if (walk.flaw)
		end_packet(ring, packet,
			   walk.start - walk.start % TM_BLOCK_ALIGN);
	else if (open)
		packet->timestamp_end = walk.time;
	return walk.flaw;
}

static int take_packets(struct ring *ring)
{
	g_autofree struct tm_packet_header *packet =
		g_malloc(ring->block.subbuf_size);
	struct tm_salvage *salvage = ring->salvage;

	for (uint32_t age = ring->nr_slots; age--;) {
		const struct slot *slot = &ring->slots[age];
		const char *flaw = slot->flaw;

		if (!flaw) {
			int status;

			flaw = read_packet(ring, slot, packet);
			salvage->newest.time = packet->timestamp_begin;
			salvage->newest.wall = packet->wall_begin;
			status = tm_cut_packet(&salvage->cut, packet);
			if (status)
				return status;
		}
		salvage->cut_short = flaw;
		if (flaw) {
			tm_cut_gap(&salvage->cut);
			ring->nr_flawed++;
			ring->flaw = flaw;
		}
	}
	return 0;
}

int tm_salvage_ring(struct tm_salvage *salvage, struct tm_image *image,
		    uint64_t address, struct tm_summary *summary)
{
	struct ring ring = {
		.salvage = salvage,
		.image = image,
		.log = salvage->cut.log,
	};
	const char *flaw = read_slots(&ring, address);
	char name[TM_STREAM_NAME_SIZE];
	uint64_t newest_seq = 0;
	int status = 0;

	if (!flaw && find_newest_seq(&ring, &newest_seq)) {
		check_order(&ring, newest_seq);
		status = take_packets(&ring);
	} else if (!flaw && ring.nr_slots &&
		   (is_flight(&ring) || ring.slots[0].absent)) {
		flaw = "no packet is sound";
	}
	g_free(ring.slots);
	if (flaw)
		salvage->cut_short = true;

	tm_log_stream_name(ring.log, salvage->channel, salvage->cpu, name);
	if (flaw)
		tm_summary_missing(summary, "all of %s: %s", name, flaw);
	if (ring.nr_flawed)
		tm_summary_missing(
			summary,
			"all or part of %u of the %u packets of %s; of the newest of them: %s",
			ring.nr_flawed, ring.nr_slots, name, ring.flaw);
	return status;
}
