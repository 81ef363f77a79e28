// SPDX-License-Identifier: GPL-2.0-only
/* Reads and writes the lines of one control connection, within limits. */
#include <poll.h>
#include <sys/socket.h>

#include "control/connection.h"
#include "control/protocol.h"

#define REQUEST_SECONDS 30
#define REPLY_SECONDS 30

void connection_init(struct connection *connection, int fd)
{
	const struct timeval patience = { .tv_sec = REPLY_SECONDS };

	*connection = (struct connection){ fd, g_string_new(NULL), 0 };
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
}

void connection_release(struct connection *connection)
{
	g_string_free(connection->input, TRUE);
}

static bool readable_by(int fd, gint64 deadline)
{
	struct pollfd wait = { .fd = fd, .events = POLLIN };
	gint64 left = deadline - g_get_monotonic_time();

	return poll(&wait, 1, (int)(MAX(left, 0) / G_TIME_SPAN_MILLISECOND));
}

int connection_read(struct connection *connection, struct tm_error *error)
{
	GString *input = connection->input;
	gint64 deadline = 0;
	size_t searched = 0;
	const char *end;

	g_string_erase(input, 0, (gssize)connection->taken);
	connection->taken = 0;
	while (!(end = memchr(input->str + searched, '\n',
			      input->len - searched))) {
		char piece[4096];
		ssize_t got;

		searched = input->len;
		if (input->len >= MAX_REQUEST_SIZE)
			return tm_fail(
				error, EMSGSIZE,
				"the request is longer than %d KiB; send less at once",
				MAX_REQUEST_SIZE >> 10);
		if (input->len && !deadline)
			deadline = g_get_monotonic_time() +
				   REQUEST_SECONDS * G_TIME_SPAN_SECOND;
		if (deadline && !readable_by(connection->fd, deadline))
			return tm_fail(
				error, ETIMEDOUT,
				"the request was not whole within %d s; end it with a newline",
				REQUEST_SECONDS);
		got = recv(connection->fd, piece,
			   MIN(sizeof(piece), MAX_REQUEST_SIZE - input->len),
			   0);
		if (got > 0)
			g_string_append_len(input, piece, got);
		else if (!got || errno != EINTR)
			return 0;
	}
	connection->taken = end - input->str + 1;
	return (int)connection->taken;
}

bool connection_write(struct connection *connection, json_object *reply)
{
	g_autofree char *line =
		g_strconcat(tm_object_format(reply), "\n", NULL);
	const char *rest = line;

	for (size_t left = strlen(line); left;) {
		ssize_t sent = send(connection->fd, rest, left, MSG_NOSIGNAL);

		if (sent < 0 && errno == EINTR)
			continue;
		if (sent < 0)
			return false;
		rest += sent;
		left -= sent;
	}
	return true;
}
