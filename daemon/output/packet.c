// SPDX-License-Identifier: GPL-2.0-only
/* Moves one packet from a ring, or from memory, to a file or a socket. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "output/packet.h"

/* A whole default sub-buffer then moves in one pair of calls. */
#define PIPE_SIZE (1 << 20)

void conduit_init(struct conduit *conduit, enum drain_method method)
{
	*conduit = (struct conduit){ .method = method, .pipe = { -1, -1 } };
}

static void close_pipe(struct conduit *conduit)
{
	if (conduit->pipe[0] < 0)
		return;
	close(conduit->pipe[0]);
	close(conduit->pipe[1]);
	conduit->pipe[0] = -1;
	conduit->pipe[1] = -1;
}

void conduit_release(struct conduit *conduit)
{
	close_pipe(conduit);
	free(conduit->buffer);
	conduit_init(conduit, conduit->method);
}

static int write_all(int fd, const char *data, size_t size)
{
	while (size) {
		ssize_t done = write(fd, data, size);

		if (done < 0 && errno == EINTR)
			continue;
		if (done <= 0)
			return done ? -errno : -EIO;
		data += done;
		size -= done;
	}
	return 0;
}

static int send_by_read(const struct packet *packet, int fd, size_t sent)
{
	struct conduit *conduit = packet->conduit;

	if (conduit->buffer_size < packet->size) {
		void *buffer = realloc(conduit->buffer, packet->size);

		if (!buffer)
			return -ENOMEM;
		conduit->buffer = buffer;
		conduit->buffer_size = packet->size;
	}
	while (sent < packet->size) {
		ssize_t got = pread(packet->ring_fd, conduit->buffer,
				    packet->size - sent, (off_t)sent);
		int err;

		if (got <= 0)
			return got ? -errno : -EIO;
		err = write_all(fd, conduit->buffer, got);
		if (err)
			return err;
		sent += got;
	}
	return 0;
}

static int send_by_splice(const struct packet *packet, int fd, size_t *sent)
{
	int *ends = packet->conduit->pipe;
	loff_t taken = (loff_t)*sent;

	if (ends[0] < 0) {
		if (pipe2(ends, O_CLOEXEC))
			return -errno;
		/* A pipe that stays small only takes more calls. */
		fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
	}
	while (*sent < packet->size) {
		size_t queued = (size_t)taken - *sent;
		ssize_t moved;

		if (queued)
			moved = splice(ends[0], NULL, fd, NULL, queued, 0);
		else
			moved = splice(packet->ring_fd, &taken, ends[1], NULL,
				       packet->size - *sent, 0);
		if (moved < 0 && errno == EINTR)
			continue;
		if (moved <= 0)
			return moved ? -errno : -EIO;
		if (queued)
			*sent += moved;
	}
	return 0;
}

int packet_send(const struct packet *packet, int fd)
{
	size_t sent = 0;
	int err;

	if (packet->amended) {
		sent = sizeof(packet->header);
		err = write_all(fd, (const char *)&packet->header, sent);
		if (err)
			return err;
	}
	if (packet->data)
		return write_all(fd, (const char *)packet->data + sent,
				 packet->size - sent);
	if (packet->conduit->method == DRAIN_SPLICE) {
		err = send_by_splice(packet, fd, &sent);
		if (!err)
			return 0;
		/* What is left in the pipe must not reach the next packet. */
		close_pipe(packet->conduit);
		if (err != -EINVAL && err != -ENOSYS && err != -EOPNOTSUPP)
			return err;
		packet->conduit->method = DRAIN_READ;
	}
	return send_by_read(packet, fd, sent);
}
