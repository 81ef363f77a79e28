// SPDX-License-Identifier: GPL-2.0-only
/*
 * A raw client: copies stdin to tracectld's socket, and the replies to stdout.
 * With arguments, it listens as systemd does, and runs them for the first client.
 */
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/control/server.h"

#define PASSED_FD 3

static const struct sockaddr_un address = { AF_UNIX, CONTROL_SOCKET };

static void activate(int fd, char **command)
{
	struct pollfd client = { .fd = fd, .events = POLLIN };
	char pid[16];

	mkdir(RUN_FOLDER, 0755);
	unlink(CONTROL_SOCKET);
	if (bind(fd, (const void *)&address, sizeof(address)) ||
	    chmod(CONTROL_SOCKET, 0666) || listen(fd, SOMAXCONN))
		err(EXIT_FAILURE, "listen");
	dprintf(STDOUT_FILENO, "listening\n");
	poll(&client, 1, -1);
	dup2(fd, PASSED_FD);
	snprintf(pid, sizeof(pid), "%d", getpid());
	setenv("LISTEN_PID", pid, 1);
	setenv("LISTEN_FDS", "1", 1);
	execvp(*command, command);
	err(EXIT_FAILURE, "%s", *command);
}

static void copy(int from, int to)
{
	char piece[4096];
	ssize_t got;

	while ((got = read(from, piece, sizeof(piece))) > 0)
		if (write(to, piece, got) != got)
			break;
}

int main(int argc, char **argv)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	if (argc > 1)
		activate(fd, argv + 1);
	if (connect(fd, (const void *)&address, sizeof(address)))
		err(EXIT_FAILURE, "connect");
	dprintf(STDERR_FILENO, "connected\n");
	if (fork()) {
		copy(fd, STDOUT_FILENO);
	} else {
		copy(STDIN_FILENO, fd);
		shutdown(fd, SHUT_WR);
	}
	return EXIT_SUCCESS;
}
