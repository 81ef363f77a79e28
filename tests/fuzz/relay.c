// SPDX-License-Identifier: GPL-2.0-only
/* Takes its input as a relay's URL, and as all that the relay replies. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/output/relay.h"

/* More could only repeat "still pending", and each of those is a pause. */
#define MAX_REPLIES 112

static void parse_url(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct relay_url url;

	assert(text);
	if (!relay_url_parse(text, &url, NULL))
		assert(*url.host && strstr(text, url.host) &&
		       url.control_port && url.data_port);
	free(text);
}

static bool write_trace(struct output *output, struct tm_error *error)
{
	const struct output_ops *ops = output->ops;
	struct packet packet = { .size = sizeof(packet.header) };

	packet.data = &packet.header;
	return !ops->set_metadata(output, "text", 4, error) &&
	       !ops->add_stream(output, "default_0", error) &&
	       !ops->write_packet(output, 0, &packet, error) &&
	       !ops->beacon(output, 0, 0, 1, error) &&
	       !ops->flush(output, error);
}

static void converse(const uint8_t *replies, size_t size)
{
	const struct output_target target = { .hostname = "host",
					      .session = "session",
					      .name = "trace" };
	struct tm_error error = { 0 };
	struct relay_link link = { 0 };
	struct output *output;
	int control[2], data[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, control) ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, data) ||
	    write(control[1], replies, size) != (ssize_t)size ||
	    shutdown(control[1], SHUT_WR))
		abort();
	link.control = control[0];
	link.data = data[0];

	output = relay_start(&link, &target, &error);
	if (!output || !write_trace(output, &error))
		assert(error.code > 0 && strstr(error.message, "; "));
	if (output)
		output->ops->close(output);
	close(control[1]);
	close(data[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	parse_url(data, size);
	converse(data, size < MAX_REPLIES ? size : MAX_REPLIES);
	return 0;
}
