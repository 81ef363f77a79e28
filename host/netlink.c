// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each exchange has a socket of its own, so that a slow command delays no other.
 * When descriptors run out, exchanges take turns on a spare: one that failed
 * could leave a session half made, or one that nobody can destroy.
 */
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <pthread.h>

#include "netlink.h"

/* Holds the longest note or descriptor */
#define RECEIVE_SIZE (96 << 10)

typedef struct mnl_socket mnl_socket;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mnl_socket, mnl_socket_close)

static struct mnl_socket *spare;
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;

static mnl_socket *open_socket(void)
{
	mnl_socket *socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	int on = 1;

	if (!socket)
		return NULL;
	if (mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof(on)))
		g_clear_pointer(&socket, mnl_socket_close);
	return socket;
}

int netlink_init(struct tm_error *error)
{
	spare = open_socket();
	return spare ? 0 : tm_fail_errno(error, "cannot open a netlink socket");
}

static bool holds_end(const struct nlmsghdr *message, int size)
{
	for (; mnl_nlmsg_ok(message, size);
	     message = mnl_nlmsg_next(message, &size))
		if (message->nlmsg_type == NLMSG_ERROR ||
		    message->nlmsg_type == NLMSG_DONE)
			return true;
	return false;
}

static int exchange_on(mnl_socket *socket, const struct nlmsghdr *request,
		       GByteArray *answer, struct tm_error *error)
{
	g_autofree void *buffer = g_malloc(RECEIVE_SIZE);
	int room = (int)request->nlmsg_len + RECEIVE_SIZE;

	if (request->nlmsg_len > RECEIVE_SIZE)
		setsockopt(mnl_socket_get_fd(socket), SOL_SOCKET,
			   SO_SNDBUFFORCE, &room, sizeof(room));
	if (mnl_socket_sendto(socket, request, request->nlmsg_len) < 0)
		return tm_fail_errno(error, "cannot reach the module");
	for (;;) {
		ssize_t size =
			mnl_socket_recvfrom(socket, buffer, RECEIVE_SIZE);

		if (size < 0 && errno == EINTR)
			continue;
		if (size < 0)
			return tm_fail_errno(error,
					     "cannot read the module's answer");
		g_byte_array_append(answer, buffer, size);
		if (holds_end(buffer, (int)size))
			return 0;
	}
}

int netlink_exchange(const struct nlmsghdr *request, GByteArray *answer,
		     struct tm_error *error)
{
	g_autoptr(mnl_socket) socket = open_socket();
	int err;

	if (socket)
		return exchange_on(socket, request, answer, error);

	pthread_mutex_lock(&spare_lock);
	err = exchange_on(spare, request, answer, error);
	if (err)
		netlink_clear(mnl_socket_get_fd(spare));
	pthread_mutex_unlock(&spare_lock);
	return err;
}

int netlink_listen(uint32_t group, struct tm_error *error)
{
	g_autoptr(mnl_socket) socket = open_socket();
	int fd = -1;

	if (socket && !mnl_socket_setsockopt(socket, NETLINK_ADD_MEMBERSHIP,
					     &group, sizeof(group)))
		fd = fcntl(mnl_socket_get_fd(socket), F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? tm_fail_errno(error, "cannot listen to the module") :
			fd;
}

void netlink_clear(int fd)
{
	char message[64];

	while (recv(fd, message, sizeof(message), MSG_DONTWAIT) > 0 ||
	       errno == ENOBUFS)
		;
}
