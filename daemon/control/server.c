// SPDX-License-Identifier: GPL-2.0-only
/* The control socket, and a thread for each client. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "control/connection.h"
#include "control/request.h"
#include "control/server.h"
#include "output/files.h"

#define FIRST_PASSED_FD 3
#define MAX_USER_CONNECTIONS 32

static const struct sockaddr_un address = { AF_UNIX, CONTROL_SOCKET };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GList *users; /* the uid of each connection but root's */

bool server_is_answering(void)
{
	auto_fd fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	static const char hello[] = "{\"version\":1,\"request\":\"hello\"}\n";
	const struct timeval patience = { .tv_sec = 1 };
	char byte;

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	return !connect(fd, (const void *)&address, sizeof(address)) &&
	       send(fd, hello, strlen(hello), MSG_NOSIGNAL) > 0 &&
	       recv(fd, &byte, 1, 0) == 1;
}

static bool socket_was_passed(void)
{
	g_autofree char *pid = g_strdup_printf("%d", getpid());

	return !g_strcmp0(getenv("LISTEN_PID"), pid) &&
	       g_ascii_strtoull(getenv("LISTEN_FDS") ?: "", NULL, 10) >= 1;
}

int server_listen(struct tm_error *error)
{
	auto_fd fd = -1;

	if (socket_was_passed()) {
		fd = FIRST_PASSED_FD;
		if (fcntl(fd, F_SETFD, FD_CLOEXEC) ||
		    fcntl(fd, F_SETFL, O_NONBLOCK))
			return tm_fail_errno(
				error, "cannot use the socket in LISTEN_FDS");
		return g_steal_fd(&fd);
	}
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	unlink(CONTROL_SOCKET);
	/* Anyone may connect, to be told why they may not trace. */
	if (fd < 0 || bind(fd, (const void *)&address, sizeof(address)) ||
	    chmod(CONTROL_SOCKET, 0666) || listen(fd, SOMAXCONN))
		return tm_fail_errno(error, "cannot listen on " CONTROL_SOCKET);
	return g_steal_fd(&fd);
}

struct client {
	int fd;
	uid_t uid;
};

static bool admit(uid_t uid)
{
	unsigned int count = 0;

	if (!uid)
		return true;
	pthread_mutex_lock(&lock);
	for (GList *at = users; at; at = at->next)
		count += GPOINTER_TO_UINT(at->data) == uid;
	if (count < MAX_USER_CONNECTIONS)
		users = g_list_prepend(users, GUINT_TO_POINTER(uid));
	pthread_mutex_unlock(&lock);
	return count < MAX_USER_CONNECTIONS;
}

static void dismiss(struct client *client)
{
	close(client->fd);
	pthread_mutex_lock(&lock);
	users = g_list_remove(users, GUINT_TO_POINTER(client->uid));
	pthread_mutex_unlock(&lock);
	g_free(client);
}

static void refuse(int fd, const struct tm_error *error)
{
	g_autoptr(json_object) reply = request_refuse(error);
	g_autofree char *line =
		g_strconcat(tm_object_format(reply), "\n", NULL);

	send(fd, line, strlen(line), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void server_turn_away(int listener, const struct tm_error *error)
{
	for (int i = 0; i < SOMAXCONN; i++) {
		auto_fd fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (fd < 0)
			break;
		refuse(fd, error);
	}
}

static void *serve(void *data)
{
	struct client *client = data;
	struct connection connection;
	struct caller caller = {};
	struct tm_error error;
	/* Outsiders are told at once, so that they can hold no thread. */
	int size = identity_of_peer(client->fd, &caller.identity, &error);

	connection_init(&connection, client->fd);
	while (size >= 0 && (size = connection_read(&connection, &error)) > 0) {
		g_autoptr(json_object) reply =
			request_answer(&caller, connection.input->str, size);

		if (!connection_write(&connection, reply))
			break;
	}
	if (size < 0)
		refuse(client->fd, &error);
	connection_release(&connection);
	request_hang_up(&caller);
	dismiss(client);
	return NULL;
}

void server_accept(int listener)
{
	auto_fd fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	struct ucred peer;
	socklen_t size = sizeof(peer);
	struct tm_error error;
	struct client *client;
	GThread *thread;

	/* With no descriptor to spare the listener stays readable. */
	if (fd < 0 && errno != EAGAIN)
		g_usleep(G_TIME_SPAN_SECOND / 10);
	if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return;
	if (!admit(peer.uid)) {
		tm_fail(&error, EMFILE,
			"you have %d connections to tracectld, which is the limit; end some of those programs",
			MAX_USER_CONNECTIONS);
		refuse(fd, &error);
		return;
	}
	client = g_new(struct client, 1);
	*client = (struct client){ g_steal_fd(&fd), peer.uid };
	thread = g_thread_try_new("tracectld", serve, client, NULL);
	if (thread)
		g_thread_unref(thread);
	else
		dismiss(client);
}
