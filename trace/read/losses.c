// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A packet tells only how many events were lost by the time it closed. How the
 * ring drops events tells where:
 *
 * - A full ring drops the event that would open the next packet, so the loss
 *   follows the last event of a full packet. A few small records may still have
 *   fitted after a larger one was dropped, so the gap begins before those.
 * - A flush leaves no packet open, and a full ring then drops events before the
 *   next packet begins.
 * - A frozen session drops events in the middle of a packet, which leaves a
 *   silence there.
 */
#include <limits.h>

#include "read/losses.h"

#define MIN_SUBBUF_SIZE 4096
/* The record of a context switch, with the longer header and no context */
#define SWITCH_SIZE 64

/* A block that holds only events, and the time in which some were lost */
struct scene {
	const struct tmr_block *block;
	int64_t from_ns, until_ns;
};

/* A sub-buffer's size is a power of two, and a packet has no padding. */
static bool is_full(uint64_t size)
{
	uint64_t room = MIN_SUBBUF_SIZE;

	while (room < size)
		room *= 2;
	return room - size <= MAX(room / 32, MIN_SUBBUF_SIZE / 16);
}

/* When the silence begins that ends with the event at @index */
static int64_t silence_begin(const struct scene *scene, size_t index)
{
	return index ? scene->block->records[index - 1].time_ns :
		       scene->from_ns;
}

static int64_t silence_end(const struct scene *scene, size_t index)
{
	return index < scene->block->count ?
		       scene->block->records[index].time_ns :
		       scene->until_ns;
}

static size_t longest_silence(const struct scene *scene)
{
	size_t best = 0;

	for (size_t i = 1; i <= scene->block->count; i++)
		if (silence_end(scene, i) - silence_begin(scene, i) >
		    silence_end(scene, best) - silence_begin(scene, best))
			best = i;
	return best;
}

static size_t least_size(const struct tmr_event_type *type)
{
	size_t size = sizeof(struct tm_record_compact);

	for (unsigned int i = 0; i < type->payload.count; i++)
		size += type->payload.at[i].kind == TMR_VALUE_ARRAY ?
				0 :
				type->payload.at[i].bits / CHAR_BIT;
	return size;
}

/* The first of the last records, which would fit where a switch did not */
static size_t tail_begin(const struct tmr_block *block)
{
	size_t index = block->count, size = 0;

	for (; index; index--) {
		const struct tmr_event_type *type =
			block->records[index - 1].type;

		size += least_size(type);
		if (size >= SWITCH_SIZE || type->kind == TMR_EVENT_SWITCH)
			break;
	}
	return index;
}

static void insert_gap(struct tmr_job *job, const struct tmr_types *types,
		       size_t index, int64_t from_ns, int64_t until_ns)
{
	struct tmr_record gap = { .type = tmr_types_gap(types),
				  .time_ns = from_ns,
				  .cycles = job->packet.header.timestamp_end };

	if (from_ns < until_ns)
		tmr_block_insert(&job->block, index, gap,
				 (struct tmr_loss){ .until_ns = until_ns });
}

static void place_events(struct tmr_job *job, const struct tmr_past *past,
			 const struct tmr_types *types, uint64_t events)
{
	const struct tm_packet_header *packet = &job->packet.header;
	int64_t begin_ns =
		tmr_preface_wall(job->preface, packet->timestamp_begin);
	/* Before its first event, a stream is silent for want of events. */
	const struct scene scene = {
		&job->block,
		past->has_events ?
			tmr_preface_wall(job->preface,
					 past->packet.timestamp_end) :
			begin_ns,
		tmr_preface_wall(job->preface, packet->timestamp_end),
	};
	bool at_end = is_full(tm_packet_size(packet));
	size_t index = at_end ? job->block.count : longest_silence(&scene);
	size_t tail = at_end ? tail_begin(&job->block) : index;
	int64_t tail_ns = silence_begin(&scene, tail);
	struct tmr_loss loss = { .until_ns = silence_end(&scene, index),
				 .events = events };

	tmr_block_insert(
		&job->block, index,
		(struct tmr_record){ .type = tmr_types_lost(types),
				     .time_ns = silence_begin(&scene, index),
				     .cycles = packet->timestamp_end },
		loss);
	if (tail < index)
		insert_gap(job, types, tail, tail_ns, loss.until_ns);
	insert_gap(job, types, 0, scene.from_ns, begin_ns);
}

static void place_packets(struct tmr_job *job, const struct tmr_types *types,
			  uint64_t packets, uint64_t from, uint64_t until)
{
	tmr_block_insert(&job->block, 0,
			 (struct tmr_record){ .type = tmr_types_lost(types),
					      .time_ns = tmr_preface_wall(
						      job->preface, from),
					      .cycles = until },
			 (struct tmr_loss){ .until_ns = tmr_preface_wall(
						    job->preface, until),
					    .packets = packets });
}

/* A cut keeps the gaps of its original in packets of their own. */
static void place_cut_gap(struct tmr_job *job, const struct tmr_types *types)
{
	const struct tm_packet_header *packet = &job->packet.header;

	insert_gap(job, types, job->block.count,
		   tmr_preface_wall(job->preface, packet->timestamp_begin),
		   (int64_t)MIN(packet->wall_begin, INT64_MAX));
}

static uint64_t growth(uint64_t from, uint64_t to)
{
	return to - MIN(from, to);
}

void tmr_losses_place(struct tmr_job *job, struct tmr_past *past,
		      const struct tmr_types *types)
{
	const struct tm_packet_header *packet = &job->packet.header;
	const struct tm_packet_header *before = &past->packet;
	bool has_events = job->block.count || job->unsound;
	uint64_t events = past->first_lost, packets = 0;

	if (past->has_packet) {
		events = growth(before->events_discarded,
				packet->events_discarded);
		packets = growth(before->packet_seq_num + 1,
				 packet->packet_seq_num);
	}
	if (events && !job->failure)
		place_events(job, past, types, events);
	if (job->unsound)
		place_packets(job, types, packets + 1,
			      past->has_events ? before->timestamp_end :
						 packet->timestamp_begin,
			      packet->timestamp_end);
	else if (packets)
		place_packets(job, types, packets, before->timestamp_end,
			      packet->timestamp_begin);
	if (job->preface->cut && tmr_packet_is_empty(&job->packet))
		place_cut_gap(job, types);
	past->has_packet = true;
	past->has_events |= has_events;
	past->packet = *packet;
}
