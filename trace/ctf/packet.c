// SPDX-License-Identifier: LGPL-2.1-or-later
/* Checks packets, walks their records and adjusts their headers. */
#include "ctf/packet.h"

#include <string.h>
#include <sys/param.h>

#include "ctf/clock.h"
#include "descriptor.h"

const char *tm_packet_check(const struct tm_log *log,
			    const struct tm_packet_header *packet, size_t room)
{
	if (room < sizeof(*packet) || packet->magic != TM_PACKET_MAGIC)
		return "it is no packet";
	if (memcmp(packet->uuid, tm_log_session(log)->uuid, TM_UUID_SIZE) != 0)
		return "it belongs to another session";
	if (packet->format_version != TM_FORMAT_VERSION)
		return "it is of an unknown version";
	if (packet->stream_instance_id != packet->cpu_id)
		return "it names two CPUs";
	if (packet->content_size != packet->packet_size ||
	    packet->content_size % 8 || packet->content_size / 8 > room ||
	    packet->content_size / 8 < sizeof(*packet))
		return "it has an impossible size";
	if (packet->timestamp_end < packet->timestamp_begin)
		return "it ends before it begins";
	return NULL;
}

void tm_walk_begin(struct tm_walk *walk, const struct tm_log *log,
		   const struct tm_packet_header *packet)
{
	*walk = (struct tm_walk){
		.log = log,
		.packet = packet,
		.start = sizeof(*packet),
		.end = sizeof(*packet),
		.time = packet->timestamp_begin,
	};
}

/* Returns the header's size, or 0 if it does not fit. */
static size_t read_header(const void *data, size_t size, uint32_t *id,
			  uint64_t *time)
{
	const struct tm_record_compact *compact = data;
	const struct tm_record_extended *extended = data;

	if (size < sizeof(*compact))
		return 0;
	if (compact->id != TM_RECORD_EXTENDED) {
		*id = compact->id;
		*time = (*time & ~(uint64_t)UINT32_MAX) | compact->time;
		return sizeof(*compact);
	}
	if (size < sizeof(*extended))
		return 0;
	*id = extended->id;
	*time = extended->time;
	return sizeof(*extended);
}

static const char *read_record(struct tm_walk *walk)
{
	const struct tm_packet_header *packet = walk->packet;
	const char *end = (const char *)packet + tm_packet_size(packet);
	const char *at = (const char *)packet + walk->end;
	uint64_t before = walk->time;
	ptrdiff_t size;
	uint32_t id;

	size = (ptrdiff_t)read_header(at, end - at, &id, &walk->time);
	if (!size)
		return "a record's header is cut short";
	if (walk->time < before || walk->time > packet->timestamp_end)
		return "a record's time is out of order";
	walk->event = tm_log_event(walk->log, packet->stream_id, id);
	if (!walk->event)
		return "a record is of an unknown event";

	at += size;
	walk->context = at;
	size = tm_descriptor_measure(
		tm_log_context(walk->log, packet->stream_id), at, end - at);
	if (size < 0)
		return "a record's context is cut short";

	at += size;
	walk->payload = at;
	size = tm_descriptor_measure(walk->event, at, end - at);
	if (size < 0)
		return "a record is cut short";

	walk->start = walk->end;
	walk->end = at + size - (const char *)packet;
	return NULL;
}

bool tm_walk_next(struct tm_walk *walk)
{
	struct tm_walk next = *walk;

	if (walk->end >= tm_packet_size(walk->packet))
		return false;
	walk->flaw = read_record(&next);
	if (walk->flaw)
		return false;
	*walk = next;
	return true;
}

size_t tm_packet_trim(const struct tm_log *log, struct tm_packet_header *packet,
		      uint64_t from, uint64_t to)
{
	uint64_t begin = MAX(from, packet->timestamp_begin);
	size_t start = 0, end = 0, count = 0;
	struct tm_walk walk;

	tm_walk_begin(&walk, log, packet);
	while (tm_walk_next(&walk) && walk.time <= to) {
		if (walk.time < from)
			continue;
		if (!count++)
			start = walk.start;
		end = walk.end;
	}

	memmove(packet + 1, (char *)packet + start, end - start);
	tm_packet_resize(packet, sizeof(*packet) + end - start);
	packet->wall_begin += tm_clock_to_ns(begin - packet->timestamp_begin,
					     tm_log_session(log)->clock_hz);
	packet->timestamp_begin = begin;
	packet->timestamp_end = MIN(to, packet->timestamp_end);
	return count;
}

bool tm_packet_lead(struct tm_packet_header *lead,
		    const struct tm_packet_header *first)
{
	if (!first->packet_seq_num)
		return false;
	*lead = *first;
	lead->timestamp_end = lead->timestamp_begin;
	lead->packet_seq_num--;
	lead->events_discarded = 0;
	tm_packet_resize(lead, sizeof(*lead));
	return true;
}

void tm_packet_rebase(struct tm_packet_header *packet, uint64_t base)
{
	packet->events_discarded -= MIN(base, packet->events_discarded);
}
