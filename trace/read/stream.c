// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Turns a stream's messages into a queue of events, and finds each loss its
 * place. A packet tells only how many events were lost by the time it closed,
 * and babeltrace2 reports that ahead of the packet. How the ring drops events
 * tells more:
 *
 * - A full ring drops the event that would open the next packet, so the loss
 *   follows the last event of a full packet. A few small records may still have
 *   fitted after a larger one was dropped, so the gap begins before those.
 * - A flush leaves no packet open, and a full ring then drops events before the
 *   next packet begins.
 * - A frozen session drops events in the middle of a packet, which leaves a
 *   silence there.
 */
#include "read/source.h"

/* So many events may wait in each stream, and so many more in a whole trace. */
#define STREAM_QUEUE 1024
#define SOURCE_QUEUE 65536

/* The record of a context switch, with the longer header and no context */
#define SWITCH_SIZE 64
#define MAX_TAIL (SWITCH_SIZE / sizeof(struct tm_record_compact))

static struct tmr_entry *entry_at(const struct tmr_stream *stream,
				  unsigned int index)
{
	return &g_array_index(stream->queue, struct tmr_entry, index);
}

static void drop_front(struct tmr_stream *stream, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		bt_message_put_ref(entry_at(stream, i)->message);
	g_array_remove_range(stream->queue, 0, count);
	stream->source->queued -= count;
	stream->given = 0;
}

static void insert(struct tmr_stream *stream, unsigned int index,
		   const struct tmr_entry *entry)
{
	g_array_insert_vals(stream->queue, index, entry, 1);
	stream->source->queued++;
}

static bool has_room(const struct tmr_stream *stream)
{
	return stream->queue->len - stream->given < STREAM_QUEUE ||
	       stream->source->queued < SOURCE_QUEUE;
}

static int read_time(struct tmr_stream *stream, const bt_clock_snapshot *time,
		     int64_t *ns, struct tm_error *error)
{
	return tmr_source_wall(stream->source,
			       bt_clock_snapshot_borrow_clock_class_const(time),
			       bt_clock_snapshot_get_value(time), ns, error);
}

static const struct tmr_event_type *type_of(struct tmr_stream *stream,
					    struct tmr_types *types,
					    const bt_event_class *class)
{
	uint64_t id = bt_event_class_get_id(class);

	if (id > UINT16_MAX)
		return tmr_types_get(types, class);
	if (id >= stream->types->len)
		g_ptr_array_set_size(stream->types, (int)id + 1);
	if (!stream->types->pdata[id])
		stream->types->pdata[id] = (void *)tmr_types_get(types, class);
	return stream->types->pdata[id];
}

/* Takes over the batch's reference to the message. */
static int take_event(struct tmr_stream *stream, struct tmr_types *types,
		      void **message, struct tm_error *error)
{
	const bt_event *event = bt_message_event_borrow_event_const(*message);
	const bt_clock_snapshot *time =
		bt_message_event_borrow_default_clock_snapshot_const(*message);
	struct tmr_entry entry = {
		.type = type_of(stream, types,
				bt_event_borrow_class_const(event)),
		.cycles = bt_clock_snapshot_get_value(time),
		.message = *message,
		.payload = bt_event_borrow_payload_field_const(event),
		.context = bt_event_borrow_common_context_field_const(event),
	};

	if (read_time(stream, time, &entry.time_ns, error))
		return -1;
	*message = NULL;
	g_array_append_val(stream->queue, entry);
	stream->source->queued++;
	stream->last_ns = entry.time_ns;
	stream->unplaced.events++;
	return 0;
}

static int set_range(struct tmr_stream *stream, struct tmr_entry *entry,
		     const bt_clock_snapshot *begin,
		     const bt_clock_snapshot *end, struct tm_error *error)
{
	entry->cycles = bt_clock_snapshot_get_value(end);
	return read_time(stream, begin, &entry->time_ns, error) ?:
		       read_time(stream, end, &entry->loss.until_ns, error);
}

static int take_lost_packets(struct tmr_stream *stream, struct tmr_types *types,
			     const bt_message *message, struct tm_error *error)
{
	struct tmr_entry entry = { .type = tmr_types_lost(types) };

	bt_message_discarded_packets_get_count(message, &entry.loss.packets);
	if (set_range(
		    stream, &entry,
		    bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(
			    message),
		    bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(
			    message),
		    error))
		return -1;
	insert(stream, stream->queue->len, &entry);
	return 0;
}

static int take_lost_events(struct tmr_stream *stream, struct tmr_types *types,
			    const bt_message *message, struct tm_error *error)
{
	struct tmr_entry *entry = &stream->unplaced.entry;

	*entry = (struct tmr_entry){ .type = tmr_types_lost(types) };
	/* Without a count it is about the first packet: see take_first_loss(). */
	if (!bt_message_discarded_events_get_count(message,
						   &entry->loss.events))
		return 0;
	if (set_range(
		    stream, entry,
		    bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(
			    message),
		    bt_message_discarded_events_borrow_end_default_clock_snapshot_const(
			    message),
		    error))
		return -1;
	stream->unplaced.waits = entry->loss.events;
	stream->unplaced.events = 0;
	return 0;
}

/* Babeltrace 2.0 cannot count this loss, and 2.1 does not mention it. */
static int take_first_loss(struct tmr_stream *stream, struct tmr_types *types,
			   const bt_message *message, struct tm_error *error)
{
	const bt_clock_snapshot *begin =
		bt_message_packet_beginning_borrow_default_clock_snapshot_const(
			message);
	struct tmr_entry *entry = &stream->unplaced.entry;

	stream->begun = true;
	if (!stream->span->first.discarded)
		return 0;
	*entry = (struct tmr_entry){ .type = tmr_types_lost(types),
				     .cycles = stream->span->first_end,
				     .loss.events = stream->first_lost };
	stream->unplaced.waits = entry->loss.events;
	stream->unplaced.events = 0;
	return read_time(stream, begin, &entry->time_ns, error) ?:
								  tmr_source_wall(
									  stream->source,
									  bt_clock_snapshot_borrow_clock_class_const(
										  begin),
									  entry->cycles, &entry->loss.until_ns, error);
}

static void insert_gap(struct tmr_stream *stream, struct tmr_types *types,
		       unsigned int index, int64_t from_ns, int64_t until_ns)
{
	struct tmr_entry gap = {
		.type = tmr_types_gap(types),
		.time_ns = from_ns,
		.cycles = stream->unplaced.entry.cycles,
		.loss.until_ns = until_ns,
	};

	if (from_ns < until_ns)
		insert(stream, index, &gap);
}

static int begin_lossy_packet(struct tmr_stream *stream,
			      struct tmr_types *types,
			      const bt_message *message, struct tm_error *error)
{
	struct tmr_unplaced *unplaced = &stream->unplaced;

	if (read_time(
		    stream,
		    bt_message_packet_beginning_borrow_default_clock_snapshot_const(
			    message),
		    &unplaced->begin_ns, error))
		return -1;
	unplaced->at_end = tmr_span_fills(stream->span, unplaced->entry.cycles);
	/* Before its first event, a stream is silent for want of events. */
	if (!stream->last_ns)
		unplaced->entry.time_ns = unplaced->begin_ns;
	insert_gap(stream, types, stream->queue->len, unplaced->entry.time_ns,
		   unplaced->begin_ns);
	return 0;
}

/* When the silence begins that ends with the entry at @index */
static int64_t silence_begin(const struct tmr_stream *stream,
			     unsigned int index)
{
	const struct tmr_unplaced *unplaced = &stream->unplaced;

	return index > stream->queue->len - unplaced->events ?
		       entry_at(stream, index - 1)->time_ns :
		       unplaced->entry.time_ns;
}

static int64_t silence_end(const struct tmr_stream *stream, unsigned int index)
{
	return index < stream->queue->len ?
		       entry_at(stream, index)->time_ns :
		       stream->unplaced.entry.loss.until_ns;
}

static unsigned int longest_silence(const struct tmr_stream *stream)
{
	unsigned int best = stream->queue->len - stream->unplaced.events;

	for (unsigned int i = best + 1; i <= stream->queue->len; i++)
		if (silence_end(stream, i) - silence_begin(stream, i) >
		    silence_end(stream, best) - silence_begin(stream, best))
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
static unsigned int tail_begin(const struct tmr_stream *stream)
{
	unsigned int first = stream->queue->len - stream->unplaced.events;
	unsigned int index = stream->queue->len;
	size_t size = 0;

	for (; index > first; index--) {
		const struct tmr_event_type *type =
			entry_at(stream, index - 1)->type;

		size += least_size(type);
		if (size >= SWITCH_SIZE || type->kind == TMR_EVENT_SWITCH)
			break;
	}
	return index;
}

static void place_loss(struct tmr_stream *stream, struct tmr_types *types)
{
	struct tmr_unplaced *unplaced = &stream->unplaced;
	struct tmr_entry loss = unplaced->entry;
	unsigned int index =
		unplaced->at_end ? stream->queue->len : longest_silence(stream);
	unsigned int tail = unplaced->at_end ? tail_begin(stream) : index;
	int64_t tail_ns = silence_begin(stream, tail);

	loss.time_ns = silence_begin(stream, index);
	loss.loss.until_ns = silence_end(stream, index);
	insert(stream, index, &loss);
	if (tail < index)
		insert_gap(stream, types, tail, tail_ns, loss.loss.until_ns);
	unplaced->waits = false;
}

static int take_message(struct tmr_stream *stream, struct tmr_types *types,
			struct tm_error *error)
{
	void **message = &stream->batch->pdata[stream->position++];

	switch (bt_message_get_type(*message)) {
	case BT_MESSAGE_TYPE_EVENT:
		return take_event(stream, types, message, error);
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		return take_lost_packets(stream, types, *message, error);
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		return take_lost_events(stream, types, *message, error);
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		if (!stream->begun &&
		    take_first_loss(stream, types, *message, error))
			return -1;
		return stream->unplaced.waits ?
			       begin_lossy_packet(stream, types, *message,
						  error) :
			       0;
	case BT_MESSAGE_TYPE_PACKET_END:
		if (stream->unplaced.waits)
			place_loss(stream, types);
		return 0;
	default:
		return 0;
	}
}

/* How many entries there are that no loss can get ahead of any more */
static unsigned int settled(struct tmr_stream *stream)
{
	struct tmr_unplaced *unplaced = &stream->unplaced;

	if (!unplaced->waits || stream->damage)
		return stream->queue->len;
	unplaced->at_end |= !has_room(stream);
	if (unplaced->at_end && unplaced->events > MAX_TAIL + 1)
		unplaced->events = MAX_TAIL + 1;
	return stream->queue->len - unplaced->events;
}

/* Decodes until the entry at @index is settled; false if there is none. */
static bool reach(struct tmr_stream *stream, struct tmr_types *types,
		  unsigned int index)
{
	struct tm_error error;

	while (index >= settled(stream)) {
		bool pull = stream->position == stream->batch->len;

		if (stream->damage || (pull && stream->ended))
			return false;
		if (pull ? tmr_source_pull(stream, false, &error) :
			   take_message(stream, types, &error))
			stream->damage = g_memdup2(&error, sizeof(error));
	}
	return true;
}

int tmr_stream_next(struct tmr_stream *stream, struct tmr_types *types,
		    const struct tmr_entry **entry, struct tm_error *error)
{
	if (stream->given >= 8 && 2 * stream->given >= stream->queue->len)
		drop_front(stream, stream->given);
	if (reach(stream, types, stream->given)) {
		*entry = entry_at(stream, stream->given++);
		return 1;
	}
	if (stream->damage && error)
		*error = *stream->damage;
	return stream->damage ? -1 : 0;
}

int tmr_stream_peek(struct tmr_stream *stream, struct tmr_types *types,
		    unsigned int skip, const struct tmr_entry **entry)
{
	unsigned int index = stream->given + skip;

	if ((index >= stream->queue->len && !has_room(stream)) ||
	    !reach(stream, types, index))
		return 0;
	*entry = entry_at(stream, index);
	return 1;
}

void tmr_stream_rewind(struct tmr_stream *stream)
{
	struct tm_error error;

	drop_front(stream, stream->queue->len);
	stream->unplaced.waits = false;
	stream->begun = false;
	stream->last_ns = 0;
	g_clear_pointer(&stream->damage, g_free);
	if (tmr_source_pull(stream, true, &error))
		stream->damage = g_memdup2(&error, sizeof(error));
}
