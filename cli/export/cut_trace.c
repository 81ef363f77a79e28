// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each ring becomes one stream file, whatever chunks it came in, and the metadata
 * describes only the events that occur. What is left out before a ring's first
 * event looks like the overwritten part of a flight recorder's ring, so readers
 * take that time for unknown.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ctf/code.h"
#include "ctf/metadata.h"
#include "ctf/packet.h"
#include "export/cut_trace.h"
#include "export/record.h"
#include "export/trace_files.h"

#define PACKET_SIZE (256 << 10)

struct channel {
	uint32_t id;
	bool described;
	unsigned int original_kinds, described_kinds; /* of TMR_KIND_BIT() */
	GHashTable *ids; /* by type; 1 more than the event's */
};

struct stream {
	struct channel *channel;
	struct stream_file file;
	struct tm_packet_header header;
	/* NULL until it begins; its header is filled in last */
	GString *packet;
	int64_t lacks_ns;
};

struct cut_trace {
	char *dir;
	const char *shortfalls;
	uint8_t session[TM_UUID_SIZE];
	struct tm_compressor *compressor;
	FILE *metadata;
	char *text;
	size_t text_size;
	GHashTable *channels; /* by name */
	GHashTable *streams; /* by ring */
	uint32_t next_channel;
	int64_t end_ns;
	int error;
};

static void note(struct cut_trace *trace, int code)
{
	trace->error = trace->error ?: code;
}

static void free_channel(void *channel)
{
	g_hash_table_destroy(((struct channel *)channel)->ids);
	g_free(channel);
}

/* A ring's name is its channel's, "_" and its CPU's number. */
static struct channel *get_channel(struct cut_trace *trace, const char *ring)
{
	g_autofree char *name =
		g_strndup(ring, (strrchr(ring, '_') ?: strchr(ring, 0)) - ring);
	struct channel *channel = g_hash_table_lookup(trace->channels, name);

	if (channel)
		return channel;
	channel = g_new0(struct channel, 1);
	channel->id = strcmp(ring, TM_STATE_STREAM_NAME) ?
			      trace->next_channel++ :
			      TM_STATE_STREAM_ID;
	channel->ids = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(trace->channels, g_steal_pointer(&name), channel);
	return channel;
}

static void describe_channel(struct cut_trace *trace, struct channel *channel,
			     const struct tmr_fields *contexts)
{
	struct tm_descriptor *context;

	if (channel->described)
		return;
	channel->described = true;
	context = record_describe_contexts(contexts);
	note(trace, context ? 0 : errno);
	tm_metadata_stream(trace->metadata, channel->id, context);
	free(context);
}

static uint16_t get_id(struct cut_trace *trace, struct channel *channel,
		       const struct tmr_event_type *type)
{
	guint id = GPOINTER_TO_UINT(g_hash_table_lookup(channel->ids, type));
	struct tm_descriptor *event;

	if (id)
		return id - 1;
	id = g_hash_table_size(channel->ids);
	g_hash_table_insert(channel->ids, (void *)type,
			    GUINT_TO_POINTER(id + 1));
	describe_channel(trace, channel, &type->context);
	channel->described_kinds |= TMR_KIND_BIT(type->kind);
	event = record_describe(id, type, &(struct ctf_change){ 0 });
	note(trace, !event ? errno : id >= TM_RECORD_EXTENDED ? E2BIG : 0);
	if (event)
		tm_metadata_event(trace->metadata, channel->id, event);
	free(event);
	return id;
}

static struct stream *get_stream(struct cut_trace *trace,
				 const struct tmr_event *event)
{
	struct stream *stream =
		g_hash_table_lookup(trace->streams, event->ring);

	if (stream)
		return stream;
	stream = g_new0(struct stream, 1);
	stream->channel = get_channel(trace, event->ring->name);
	stream->channel->original_kinds |= event->ring->kinds;
	stream->file = stream_file_begin(trace->dir, event->ring->name,
					 trace->compressor);
	stream->header = (struct tm_packet_header){
		.magic = TM_PACKET_MAGIC,
		.format_version = TM_FORMAT_VERSION,
		.stream_instance_id = event->cpu,
		.stream_id = stream->channel->id,
		.cpu_id = event->cpu,
	};
	memcpy(stream->header.uuid, trace->session, TM_UUID_SIZE);
	g_hash_table_insert(trace->streams, (void *)event->ring, stream);
	return stream;
}

/* Writes the packet, and begins the next where that ends. */
static void close_packet(struct cut_trace *trace, struct stream *stream)
{
	struct tm_packet_header *header = &stream->header;

	header->wall_begin = MAX(header->wall_begin, header->timestamp_begin);
	tm_packet_resize(header, stream->packet->len);
	memcpy(stream->packet->str, header, sizeof(*header));
	if (!trace->error)
		note(trace, stream_file_add(&stream->file,
					    (const void *)stream->packet->str));
	g_string_truncate(stream->packet, sizeof(*header));
	header->timestamp_begin = header->timestamp_end;
	header->wall_begin = 0;
	header->packet_seq_num++;
}

/* With an empty packet, whose number tells whether any came before */
static void begin_stream(struct cut_trace *trace, struct stream *stream,
			 int64_t time_ns)
{
	stream->packet = g_string_new(NULL);
	g_string_set_size(stream->packet, sizeof(stream->header));
	stream->header.packet_seq_num = stream->lacks_ns != 0;
	stream->header.timestamp_end =
		stream->lacks_ns ? MIN(stream->lacks_ns, time_ns) : time_ns;
	stream->header.timestamp_begin = stream->header.timestamp_end;
	close_packet(trace, stream);
}

/* Leaves the stream with a packet that is empty, and begins at @time. */
static void close_at(struct cut_trace *trace, struct stream *stream,
		     uint64_t time)
{
	stream->header.timestamp_end = time;
	if (stream->packet->len > sizeof(stream->header) ||
	    time > stream->header.timestamp_begin)
		close_packet(trace, stream);
}

/* An empty packet shows readers where the loss is: within it, or before it. */
static void add_loss(struct cut_trace *trace, struct stream *stream,
		     const struct tmr_loss *loss)
{
	struct tm_packet_header *header = &stream->header;

	header->events_discarded += loss->events;
	header->packet_seq_num += loss->packets;
	header->timestamp_end =
		MAX(header->timestamp_end, (uint64_t)loss->until_ns);
	if (loss->packets)
		header->timestamp_begin = header->timestamp_end;
	close_packet(trace, stream);
}

static void add_record(struct cut_trace *trace, struct stream *stream,
		       const struct tmr_event *event, uint64_t time)
{
	uint16_t id = get_id(trace, stream->channel, event->type);
	struct tm_record_extended extended = { TM_RECORD_EXTENDED, id, time };
	struct tm_record_compact compact = { id, (uint32_t)time };

	if (time >> 32 == stream->header.timestamp_end >> 32)
		g_string_append_len(stream->packet, (const char *)&compact,
				    sizeof(compact));
	else
		g_string_append_len(stream->packet, (const char *)&extended,
				    sizeof(extended));
	record_put_fields(stream->packet, event, &(struct ctf_change){ 0 });
	stream->header.timestamp_end = time;
	if (stream->packet->len >= PACKET_SIZE)
		close_packet(trace, stream);
}

void cut_trace_lack(struct cut_trace *trace, const struct tmr_event *event,
		    int64_t until_ns)
{
	struct stream *stream = get_stream(trace, event);

	if (!stream->packet)
		stream->lacks_ns = MAX(stream->lacks_ns, until_ns);
}

/* CTF has no word for it, and events may follow within it. */
static void add_gap(struct cut_trace *trace, struct stream *stream,
		    int64_t from_ns, int64_t until_ns)
{
	if (!stream->packet)
		begin_stream(trace, stream, from_ns);
	close_at(trace, stream,
		 MAX((uint64_t)from_ns, stream->header.timestamp_end));
	stream->header.wall_begin = until_ns;
	close_packet(trace, stream);
}

void cut_trace_gap(struct cut_trace *trace, const struct tmr_event *gap)
{
	add_gap(trace, get_stream(trace, gap), gap->time_ns,
		gap->loss.until_ns);
}

void cut_trace_break_off(struct cut_trace *trace, int64_t time_ns)
{
	GHashTableIter streams;
	void *value;

	g_hash_table_iter_init(&streams, trace->streams);
	while (g_hash_table_iter_next(&streams, NULL, &value)) {
		struct stream *stream = value;

		if (stream->channel->id != TM_STATE_STREAM_ID)
			add_gap(trace, stream, time_ns, INT64_MAX);
	}
}

void cut_trace_add(struct cut_trace *trace, const struct tmr_event *event)
{
	struct stream *stream = get_stream(trace, event);
	uint64_t time;

	if (!stream->packet)
		begin_stream(trace, stream, event->time_ns);
	time = MAX((uint64_t)event->time_ns, stream->header.timestamp_end);
	trace->end_ns = MAX(trace->end_ns, event->time_ns);
	if (event->type->recorded) {
		add_record(trace, stream, event, time);
		return;
	}
	close_at(trace, stream, time);
	add_loss(trace, stream, &event->loss);
}

struct cut_trace *cut_trace_begin(const char *dir, const struct tmr_trace *of,
				  const char *followed, int64_t begin_ns,
				  bool compress)
{
	g_autofree char *before = g_strdup_printf("%" PRId64, begin_ns);
	const char *const env[] = { "hostname",
				    of->host->name,
				    "kernel_release",
				    of->host->kernel_release,
				    "cut_before_ns",
				    before,
				    *followed ? "followed_pids" : NULL,
				    followed,
				    NULL };
	struct cut_trace *trace = g_new0(struct cut_trace, 1);
	gsize size;
	g_autofree guchar *session = g_base64_decode(of->session, &size);

	trace->dir = g_strdup(dir);
	trace->shortfalls = of->shortfalls;
	memcpy(trace->session, session, TM_UUID_SIZE);
	trace->compressor = compress ? tm_compressor_new() : NULL;
	trace->channels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						free_channel);
	trace->streams = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	trace->metadata = open_memstream(&trace->text, &trace->text_size);
	if (!trace->metadata)
		g_error("out of memory");
	tm_metadata_begin_cut(trace->metadata, trace->session, env);
	return trace;
}

void cut_trace_add_code(struct cut_trace *trace, const char *dir)
{
	g_autoptr(GPtrArray) codes = tm_code_from_trace(dir);

	for (unsigned int i = 0; i < codes->len; i++)
		tm_code_put(trace->metadata, codes->pdata[i]);
}

int cut_trace_error(const struct cut_trace *trace)
{
	return trace->error;
}

/* A gap ends descriptors' names only in a channel that records their changes. */
static void describe_changes(struct cut_trace *trace, struct channel *channel)
{
	static const struct tmr_event_type unused = {
		.name = "tracemark:fd_close",
		.full_name = "tracemark:fd_close",
		.kind = TMR_EVENT_FD,
	};

	if (channel->original_kinds & ~channel->described_kinds &
	    TMR_KIND_BIT(TMR_EVENT_FD))
		get_id(trace, channel, &unused);
}

static void finish_stream(void *ring G_GNUC_UNUSED, void *value, void *data)
{
	struct stream *stream = value;
	struct cut_trace *trace = data;

	if (!stream->packet && stream->lacks_ns && trace->end_ns)
		begin_stream(trace, stream, trace->end_ns);
	if (stream->packet && stream->packet->len > sizeof(stream->header))
		close_packet(trace, stream);
	if (stream->packet)
		g_string_free(stream->packet, TRUE);
	describe_channel(trace, stream->channel, &(struct tmr_fields){ 0 });
	describe_changes(trace, stream->channel);
	note(trace, stream_file_end(&stream->file));
}

int cut_trace_finish(struct cut_trace *trace)
{
	g_auto(GStrv) shortfalls = g_strsplit(trace->shortfalls, "\n", -1);
	int error;

	g_hash_table_foreach(trace->streams, finish_stream, trace);
	for (size_t i = 0; shortfalls[i] && trace->next_channel; i++)
		tm_metadata_shortfall(trace->metadata, i, shortfalls[i]);
	note(trace, fclose(trace->metadata) ? ENOMEM : 0);
	if (!trace->error)
		note(trace, write_metadata(trace->dir, trace->text,
					   trace->compressor));
	error = trace->error;
	tm_compressor_free(trace->compressor);
	g_hash_table_destroy(trace->streams);
	g_hash_table_destroy(trace->channels);
	free(trace->text);
	g_free(trace->dir);
	g_free(trace);
	return error;
}
