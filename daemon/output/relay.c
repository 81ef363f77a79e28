// SPDX-License-Identifier: GPL-2.0-only
/*
 * The output that sends a trace to an lttng-relayd.
 *
 * What lies in a socket when the relay dies is gone, and nobody could count
 * its events. So writing a packet ends only when the relay says that it has
 * stored it; until then the ring keeps it for the next attempt.
 */
#include <ctype.h>
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "output/relay.h"

struct relay_stream {
	__be64 number; /* the relay's */
	uint64_t packets; /* stored so far */
};

struct relay {
	struct output output;
	struct relay_link link;
	char folder[512];
	bool indexed;
	bool published; /* viewers know of every stream */
	__be64 metadata; /* the relay's number for that stream */
	size_t metadata_sent;
	struct relay_stream *streams;
	int nr_streams;
};

static struct relay *to_relay(struct output *output)
{
	return (struct relay *)output;
}

static int check_status(struct relay *relay, __be32 status, const char *what,
			struct tm_error *error)
{
	if (be32toh(status) == RELAY_OK)
		return 0;
	return relay_link_fail(
		&relay->link, error, EREMOTEIO,
		"refused %s (error %u); see its log, and check that it can write to its output folder",
		what, be32toh(status));
}

static int receive_status(struct relay *relay, const char *what,
			  struct tm_error *error)
{
	__be32 status;

	return relay_link_receive(&relay->link, &status, sizeof(status), error) ?:
		       check_status(relay, status, what, error);
}

/* Runs a command whose reply is a status. */
static int call(struct relay *relay, enum relay_command command,
		const void *body, size_t size, const char *what,
		struct tm_error *error)
{
	return relay_link_request(&relay->link, command, body, size, error) ?:
		       receive_status(relay, what, error);
}

/* Runs a command whose reply is a struct relay_created. */
static int create(struct relay *relay, enum relay_command command,
		  const void *body, size_t size, __be64 *number,
		  struct tm_error *error)
{
	struct relay_link *link = &relay->link;
	struct relay_created reply;
	int err;

	err = relay_link_request(link, command, body, size, error);
	if (!err)
		err = relay_link_receive(link, &reply, sizeof(reply), error);
	if (err)
		return err;
	*number = reply.number;
	return check_status(relay, reply.status, "the trace", error);
}

/* Makes any text the name of one visible file, since the relay does not. */
static void copy_name(char *name, size_t size, const char *text)
{
	snprintf(name, size, "%s", *text ? text : "_");
	if (*name == '.')
		*name = '_';
	for (; *name; name++)
		if (*name == '/' || iscntrl((unsigned char)*name))
			*name = '_';
}

static int create_file(struct relay *relay, const char *name, __be64 *number,
		       struct tm_error *error)
{
	struct relay_add_stream request = { 0 };

	copy_name(request.name, sizeof(request.name), name);
	memcpy(request.folder, relay->folder, sizeof(relay->folder));
	relay->published = false;
	return create(relay, RELAY_ADD_STREAM, &request, sizeof(request),
		      number, error);
}

/* Viewers must learn of all streams at once, or they run ahead of some. */
static int relay_flush(struct output *output, struct tm_error *error)
{
	struct relay *relay = to_relay(output);

	if (relay->published)
		return 0;
	relay->published = true;
	return call(relay, RELAY_STREAMS_SENT, NULL, 0, "the streams", error);
}

static int relay_set_metadata(struct output *output, const char *text,
			      size_t size, struct tm_error *error)
{
	static const char signature[] = "/* CTF 1.8 */\n";
	struct relay *relay = to_relay(output);
	size_t added = size - relay->metadata_sent;
	/* babeltrace2 2.0 wants it again before each addition to a live trace. */
	size_t lead = relay->metadata_sent ? sizeof(signature) - 1 : 0;
	struct relay_metadata *body;
	int err;

	if (!added)
		return 0;
	/* The relay appends a request whole, so no declaration is ever cut. */
	body = calloc(1, sizeof(*body) + lead + added);
	if (!body)
		return tm_fail_memory(error);
	body->stream = relay->metadata;
	memcpy(mempcpy(body + 1, signature, lead), text + relay->metadata_sent,
	       added);
	err = relay_link_request(&relay->link, RELAY_METADATA, body,
				 sizeof(*body) + lead + added, error);
	free(body);
	if (err)
		return err;
	relay->metadata_sent = size;
	/* Packets would overtake it, but for a later request that has a reply. */
	return call(relay, RELAY_QUIESCENT, &relay->metadata,
		    sizeof(relay->metadata), "the metadata", error);
}

static int relay_add_stream(struct output *output, const char *name,
			    struct tm_error *error)
{
	struct relay *relay = to_relay(output);
	struct relay_stream *streams;
	int err;

	streams = reallocarray(relay->streams, relay->nr_streams + 1,
			       sizeof(*streams));
	if (!streams)
		return tm_fail_memory(error);
	relay->streams = streams;
	streams[relay->nr_streams].packets = 0;
	err = create_file(relay, name, &streams[relay->nr_streams].number,
			  error);
	return err ? err : relay->nr_streams++;
}

static int relay_write_packet(struct output *output, int stream,
			      const struct packet *packet,
			      struct tm_error *error)
{
	const struct tm_packet_header *header = &packet->header;
	struct relay *relay = to_relay(output);
	const struct relay_index index = {
		.position.stream = relay->streams[stream].number,
		.position.serial = htobe64(relay->streams[stream].packets),
		.packet_size = htobe64(header->packet_size),
		.content_size = htobe64(header->content_size),
		.timestamp_begin = htobe64(header->timestamp_begin),
		.timestamp_end = htobe64(header->timestamp_end),
		.events_discarded = htobe64(header->events_discarded),
		.stream_id = htobe64(header->stream_id),
		.stream_instance_id = htobe64(header->stream_instance_id),
		.packet_seq_num = htobe64(header->packet_seq_num),
	};
	int err;

	err = relay_flush(output, error);
	/* The reply travels while the packet does. */
	if (!err && relay->indexed)
		err = relay_link_request(&relay->link, RELAY_INDEX, &index,
					 sizeof(index), error);
	if (!err)
		err = relay_link_send_packet(&relay->link, &index.position,
					     packet, error);
	if (!err && relay->indexed)
		err = receive_status(relay, "a packet", error);
	if (!err)
		err = relay_link_await_packet(&relay->link, &index.position,
					      error);
	if (!err)
		relay->streams[stream].packets++;
	return err;
}

static int relay_beacon(struct output *output, int stream, uint32_t stream_id,
			uint64_t time, struct tm_error *error)
{
	struct relay *relay = to_relay(output);
	const struct relay_index index = {
		.position.stream = relay->streams[stream].number,
		.timestamp_end = htobe64(time),
		.stream_id = htobe64(stream_id),
	};

	return call(relay, RELAY_INDEX, &index, sizeof(index), "a beacon",
		    error);
}

static void close_file(struct relay *relay, __be64 number, uint64_t packets)
{
	const struct relay_position last = { number, htobe64(packets - 1) };

	if (!relay->link.broken)
		call(relay, RELAY_CLOSE_STREAM, &last, sizeof(last), "to close",
		     NULL);
}

static void relay_close(struct output *output)
{
	struct relay *relay = to_relay(output);

	for (int i = 0; i < relay->nr_streams; i++)
		close_file(relay, relay->streams[i].number,
			   relay->streams[i].packets);
	close_file(relay, relay->metadata, 0);
	relay_link_close(&relay->link);
	free(relay->streams);
	g_free(output->path);
	free(relay);
}

static int agree_on_version(struct relay_link *link, struct tm_error *error)
{
	struct relay_version version = { htobe32(RELAY_MAJOR),
					 htobe32(RELAY_MINOR) };
	uint32_t major, minor;
	int err;

	err = relay_link_request(link, RELAY_VERSION, &version, sizeof(version),
				 error);
	if (!err)
		err = relay_link_receive(link, &version, sizeof(version),
					 error);
	if (err)
		return err;

	major = be32toh(version.major);
	minor = be32toh(version.minor);
	if (major > UINT8_MAX || minor > UINT8_MAX)
		return relay_link_fail(
			link, error, EPROTO,
			"does not answer as lttng-relayd does; check that this is its control port");
	if (major != RELAY_MAJOR || minor < RELAY_MINOR)
		return relay_link_fail(
			link, error, EPROTONOSUPPORT,
			"speaks protocol %u.%u; run lttng-relayd %d.%d or a later %d.x",
			major, minor, RELAY_MAJOR, RELAY_MINOR, RELAY_MAJOR);
	return 0;
}

static int create_session(struct relay *relay,
			  const struct output_target *target,
			  struct tm_error *error)
{
	struct relay_create_session request = {
		.live_period_us = htobe32(target->live_period_us),
		.snapshot = htobe32(!relay->indexed),
	};
	char trace[128];
	uint32_t suffix;
	__be64 number;

	/*
	 * The relay truncates files that exist, and two machines can have one
	 * name and start at one moment.
	 */
	if (getrandom(&suffix, sizeof(suffix), 0) < 0)
		return tm_fail_errno(error, "cannot name the trace");
	copy_name(request.session, sizeof(request.session), target->session);
	copy_name(request.hostname, sizeof(request.hostname), target->hostname);
	copy_name(trace, sizeof(trace), target->name);
	snprintf(relay->folder, sizeof(relay->folder), "%s/%s/%s-%08x",
		 request.hostname, request.session, trace, suffix);

	return create(relay, RELAY_CREATE_SESSION, &request, sizeof(request),
		      &number, error);
}

struct output *relay_start(const struct relay_link *link,
			   const struct output_target *target,
			   struct tm_error *error)
{
	struct relay opened = {
		.output = { .ops = &relay_ops, .dir = -1 },
		.link = *link,
		/*
		 * Only live viewers need an index. With one, Trace Compass
		 * takes our packets' header for shorter than it is.
		 */
		.indexed = target->live_period_us,
	};
	struct relay *relay;

	if (agree_on_version(&opened.link, error) ||
	    create_session(&opened, target, error) ||
	    create_file(&opened, "metadata", &opened.metadata, error))
		goto close_link;
	relay = malloc(sizeof(*relay));
	if (!relay) {
		tm_fail_memory(error);
		goto close_link;
	}
	*relay = opened;
	relay->output.path = g_strdup(target->location);
	return &relay->output;

close_link:
	relay_link_close(&opened.link);
	return NULL;
}

static struct output *relay_open(const struct output_target *target,
				 struct tm_error *error)
{
	struct relay_link link;

	if (relay_link_connect(&link, target->location, error))
		return NULL;
	return relay_start(&link, target, error);
}

const struct output_ops relay_ops = {
	.remote = true,
	.open = relay_open,
	.set_metadata = relay_set_metadata,
	.add_stream = relay_add_stream,
	.write_packet = relay_write_packet,
	.beacon = relay_beacon,
	.flush = relay_flush,
	.close = relay_close,
};
