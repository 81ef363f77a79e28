// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each ring becomes one stream file, whatever chunks it came in, and each set
 * of contexts one stream class. Every byte of a header is declared, and a file
 * is open only while a packet is added to it.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ctf/metadata.h"
#include "export/ctf.h"

#define PACKET_SIZE (64 << 10)

struct packet_header {
	uint32_t magic, stream_id;
	uint64_t stream_instance_id;
	uint64_t begin, end, content_bits, packet_bits, sequence, discarded;
	uint32_t cpu;
} __attribute__((packed));

static const char preamble[] =
	"/* CTF 1.8 */\n"
	"typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"
	"typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
	"typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
	"trace {\n"
	"\tmajor = 1;\n\tminor = 8;\n\tbyte_order = le;\n"
	"\tpacket.header := struct {\n"
	"\t\tuint32_t magic;\n"
	"\t\tuint32_t stream_id;\n"
	"\t\tuint64_t stream_instance_id;\n"
	"\t};\n"
	"};\n"
	"env {\n"
	"\tdomain = \"kernel\";\n\tsysname = \"Linux\";\n"
	"\ttracer_name = \"tracemark\";\n"
	"\thostname = \"%s\";\n\tkernel_release = \"%s\";\n"
	"};\n"
	"clock {\n"
	"\tname = \"tracemark\";\n\tuuid = \"%s\";\n"
	"\tfreq = 1000000000;\n\toffset = 0;\n\tabsolute = TRUE;\n"
	"};\n"
	"typealias integer { size = 64; align = 8; signed = false; map = clock.tracemark.value; } := uint64_clock_t;\n"
	"struct packet_context {\n"
	"\tuint64_clock_t timestamp_begin;\n"
	"\tuint64_clock_t timestamp_end;\n"
	"\tuint64_t content_size;\n"
	"\tuint64_t packet_size;\n"
	"\tuint64_t packet_seq_num;\n"
	"\tuint64_t events_discarded;\n"
	"\tuint32_t cpu_id;\n"
	"};\n"
	"struct event_header_large {\n"
	"\tuint16_t id;\n"
	"\tuint64_clock_t timestamp;\n"
	"};\n\n";

struct stream {
	char *path;
	GString *packet; /* its header is filled in last */
	struct packet_header header;
	bool has_class;
};

struct event_class {
	uint32_t stream_id;
	uint16_t id;
};

struct ctf_trace {
	char *dir;
	FILE *metadata;
	GHashTable *streams; /* by ring */
	GPtrArray *stream_classes; /* of struct tm_descriptor: the contexts */
	GHashTable *event_classes; /* by type */
	int error;
};

static void note_failure(struct ctf_trace *trace, bool failed)
{
	if (failed && !trace->error)
		trace->error = errno ? errno : EIO;
}

static uint32_t get_stream_class(struct ctf_trace *trace,
				 const struct tmr_fields *contexts)
{
	struct tm_descriptor *context = record_describe_contexts(contexts);
	GPtrArray *classes = trace->stream_classes;

	note_failure(trace, !context);
	if (!context)
		return 0;
	for (unsigned int id = 0; id < classes->len; id++) {
		const struct tm_descriptor *known = classes->pdata[id];

		if (known->size == context->size &&
		    !memcmp(known, context, context->size)) {
			free(context);
			return id;
		}
	}
	tm_metadata_stream(trace->metadata, classes->len, context);
	g_ptr_array_add(classes, context);
	return classes->len - 1;
}

static const struct event_class *get_event_class(
	struct ctf_trace *trace, const struct tmr_event_type *type,
	struct ctf_change change)
{
	struct event_class *class =
		g_hash_table_lookup(trace->event_classes, type);
	struct tm_descriptor *event;

	if (class)
		return class;
	class = g_new(struct event_class, 1);
	class->stream_id = get_stream_class(trace, &type->context);
	class->id = g_hash_table_size(trace->event_classes);
	g_hash_table_insert(trace->event_classes, (void *)type, class);

	event = record_describe(class->id, type, &change);
	note_failure(trace, !event);
	if (event)
		tm_metadata_event(trace->metadata, class->stream_id, event);
	free(event);
	return class;
}

/* Writes the packet, and begins the next where that ends. */
static void close_packet(struct ctf_trace *trace, struct stream *stream)
{
	struct packet_header *header = &stream->header;
	GString *packet = stream->packet;
	FILE *file = fopen(stream->path, "ae");

	header->content_bits = (uint64_t)packet->len * CHAR_BIT;
	header->packet_bits = header->content_bits;
	memcpy(packet->str, header, sizeof(*header));
	note_failure(trace,
		     !file || !fwrite(packet->str, packet->len, 1, file));
	note_failure(trace, file && fclose(file));
	g_string_truncate(packet, sizeof(*header));
	header->begin = header->end;
	header->sequence++;
}

static struct stream *get_stream(struct ctf_trace *trace,
				 const struct tmr_event *event, int64_t time_ns)
{
	struct stream *stream =
		g_hash_table_lookup(trace->streams, event->ring);

	if (stream)
		return stream;
	stream = g_new0(struct stream, 1);
	stream->path = g_strdup_printf("%s/%s-%u", trace->dir,
				       event->ring->name, event->ring->index);
	stream->packet = g_string_new(NULL);
	g_string_set_size(stream->packet, sizeof(stream->header));
	stream->header = (struct packet_header){
		.magic = TM_PACKET_MAGIC,
		.stream_instance_id = event->ring->index,
		.begin = time_ns,
		.end = time_ns,
		.cpu = event->cpu,
	};
	g_hash_table_insert(trace->streams, (void *)event->ring, stream);
	return stream;
}

/* A first packet counts no loss, so what came before its class waits for it. */
static void set_class(struct ctf_trace *trace, struct stream *stream,
		      uint32_t stream_id)
{
	struct packet_header after = stream->header;

	stream->has_class = true;
	stream->header.stream_id = stream_id;
	if (!after.discarded && !after.sequence)
		return;
	stream->header.discarded = 0;
	stream->header.sequence = 0;
	stream->header.end = after.begin;
	close_packet(trace, stream);
	stream->header.discarded = after.discarded;
	stream->header.sequence += after.sequence;
	stream->header.end = after.end;
	close_packet(trace, stream);
}

/* An empty packet that spans the gap shows readers where the loss is. */
static void add_loss(struct ctf_trace *trace, struct stream *stream,
		     const struct tmr_loss *loss)
{
	if (stream->has_class)
		close_packet(trace, stream);
	stream->header.discarded += loss->events;
	stream->header.sequence += loss->packets;
	stream->header.end = MAX(stream->header.end, (uint64_t)loss->until_ns);
	if (stream->has_class)
		close_packet(trace, stream);
}

void ctf_add(struct ctf_trace *trace, const struct tmr_event *event,
	     int64_t time_ns, const struct ctf_change *change)
{
	struct stream *stream = get_stream(trace, event, time_ns);
	const struct event_class *class;

	if (trace->error)
		return;
	stream->header.end = MAX(stream->header.end, (uint64_t)time_ns);
	if (event->type->kind == TMR_EVENT_LOST) {
		add_loss(trace, stream, &event->loss);
		return;
	}
	class = get_event_class(trace, event->type, *change);
	if (!stream->has_class)
		set_class(trace, stream, class->stream_id);
	record_put_number(stream->packet, class->id, sizeof(class->id));
	record_put_number(stream->packet, stream->header.end, sizeof(uint64_t));
	record_put_fields(stream->packet, event, change);
	if (stream->packet->len >= PACKET_SIZE)
		close_packet(trace, stream);
}

static char *plain(const char *text)
{
	return g_strcanon(g_strdup(text),
			  G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+-._~", '?');
}

/* Readers tell hosts apart by their clocks' uuids, as ours do by their names. */
static char *uuid_of(const char *name)
{
	g_autofree char *sum =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);

	return g_strdup_printf("%.8s-%.4s-8%.3s-8%.3s-%.12s", sum, sum + 8,
			       sum + 12, sum + 15, sum + 18);
}

struct ctf_trace *ctf_begin(const char *dir, const struct tmr_host *host)
{
	g_autofree char *path = g_build_filename(dir, "metadata", NULL);
	g_autofree char *name = plain(host->name);
	g_autofree char *release = plain(host->kernel_release);
	g_autofree char *uuid = uuid_of(host->name);
	struct ctf_trace *trace = g_new0(struct ctf_trace, 1);

	trace->dir = g_strdup(dir);
	trace->streams = g_hash_table_new(NULL, NULL);
	trace->stream_classes = g_ptr_array_new_with_free_func(free);
	trace->event_classes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	trace->metadata = fopen(path, "we");
	note_failure(trace, !trace->metadata);
	if (trace->metadata)
		fprintf(trace->metadata, preamble, name, release, uuid);
	return trace;
}

int ctf_error(const struct ctf_trace *trace)
{
	return trace->error;
}

static void finish_stream(void *ring G_GNUC_UNUSED, void *value, void *data)
{
	struct stream *stream = value;
	struct ctf_trace *trace = data;

	if (!trace->error && !stream->has_class)
		set_class(trace, stream,
			  get_stream_class(trace, &(struct tmr_fields){ 0 }));
	if (!trace->error && stream->packet->len > sizeof(stream->header))
		close_packet(trace, stream);
	g_string_free(stream->packet, TRUE);
	g_free(stream->path);
	g_free(stream);
}

int ctf_finish(struct ctf_trace *trace)
{
	int error;

	g_hash_table_foreach(trace->streams, finish_stream, trace);
	if (trace->metadata) {
		note_failure(trace, ferror(trace->metadata));
		note_failure(trace, fclose(trace->metadata));
	}
	error = trace->error;
	g_hash_table_destroy(trace->streams);
	g_hash_table_destroy(trace->event_classes);
	g_ptr_array_unref(trace->stream_classes);
	g_free(trace->dir);
	g_free(trace);
	return error;
}
