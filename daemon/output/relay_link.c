// SPDX-License-Identifier: GPL-2.0-only
/* The two connections to an lttng-relayd. */
#include <endian.h>
#include <linux/sockios.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "output/relay_link.h"

/* Often enough that a firewall does not forget a quiet session */
#define KEEPALIVE_S 60

#define FIRST_PAUSE_NS 200000
#define LONGEST_PAUSE_NS 20000000

int relay_link_fail(struct relay_link *link, struct tm_error *error, int code,
		    const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	tm_vfail(error, code, format, arguments);
	va_end(arguments);
	link->broken = true;
	tm_error_prepend(error, "the relay at %s port %u ", link->url.host,
			 link->url.control_port);
	return -code;
}

static int fail_transfer(struct relay_link *link, int fd, int code,
			 struct tm_error *error)
{
	const char *role = fd == link->data ? "data" : "control";
	unsigned int port =
		fd == link->data ? link->url.data_port : link->url.control_port;

	if (code == EAGAIN)
		return relay_link_fail(
			link, error, ETIMEDOUT,
			"has not responded for %d s; check that lttng-relayd is running there, with %u as its %s port",
			RELAY_PATIENCE_S, port, role);
	return relay_link_fail(
		link, error, code,
		"broke off (%s); check that lttng-relayd is running there, with %u as its %s port and room on its disk",
		strerror(code), port, role);
}

/* Returns a socket, or a negative errno. */
static int connect_to(const struct addrinfo *address, uint16_t port)
{
	const struct timeval patience = { .tv_sec = RELAY_PATIENCE_S };
	const int on = 1, idle = KEEPALIVE_S;
	int fd, err;

	if (address->ai_family == AF_INET6)
		((struct sockaddr_in6 *)address->ai_addr)->sin6_port =
			htons(port);
	else
		((struct sockaddr_in *)address->ai_addr)->sin_port =
			htons(port);

	fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	/* The time-out for sending bounds connect() too. */
	if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience,
		       sizeof(patience)) ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience,
		       sizeof(patience)) ||
	    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on)) ||
	    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &idle, sizeof(idle)) ||
	    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    connect(fd, address->ai_addr, address->ai_addrlen)) {
		err = errno == EINPROGRESS ? -ETIMEDOUT : -errno;
		close(fd);
		return err;
	}
	return fd;
}

static int connect_both(struct relay_link *link, const struct addrinfo *address,
			struct tm_error *error)
{
	const struct relay_url *url = &link->url;

	/* Both must reach one relay, though its name may stand for several. */
	for (; address; address = address->ai_next) {
		link->control = connect_to(address, url->control_port);
		if (link->control >= 0)
			break;
	}
	if (!address)
		return relay_link_fail(
			link, error, -link->control,
			"cannot be reached (%s); start lttng-relayd there, or correct the URL",
			strerror(-link->control));

	link->data = connect_to(address, url->data_port);
	if (link->data < 0)
		return relay_link_fail(
			link, error, -link->data,
			"cannot be reached on data port %u (%s); name both of its ports, as in net://HOST:CONTROL_PORT:DATA_PORT",
			url->data_port, strerror(-link->data));
	return 0;
}

int relay_link_connect(struct relay_link *link, const char *url,
		       struct tm_error *error)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *addresses;
	int err;

	*link = (struct relay_link){ .control = -1, .data = -1 };
	err = relay_url_parse(url, &link->url, error);
	if (err)
		return err;
	err = getaddrinfo(link->url.host, NULL, &hints, &addresses);
	if (err)
		return tm_fail(
			error, EHOSTUNREACH,
			"cannot find the relay's host %s (%s); correct the name, or give its address",
			link->url.host, gai_strerror(err));
	err = connect_both(link, addresses, error);
	freeaddrinfo(addresses);
	if (err)
		relay_link_close(link);
	return err;
}

void relay_link_close(struct relay_link *link)
{
	if (link->data >= 0)
		close(link->data);
	if (link->control >= 0)
		close(link->control);
	link->data = -1;
	link->control = -1;
}

static int send_all(struct relay_link *link, int fd, const void *data,
		    size_t size, bool more, struct tm_error *error)
{
	size_t sent = 0;

	while (sent < size) {
		ssize_t done = send(fd, (const char *)data + sent, size - sent,
				    MSG_NOSIGNAL | (more ? MSG_MORE : 0));

		if (done >= 0)
			sent += done;
		else if (errno != EINTR)
			return fail_transfer(link, fd, errno, error);
	}
	return 0;
}

int relay_link_request(struct relay_link *link, enum relay_command command,
		       const void *body, size_t size, struct tm_error *error)
{
	const struct relay_request request = {
		.size = htobe64(size),
		.command = htobe32(command),
	};
	int err;

	err = send_all(link, link->control, &request, sizeof(request), size > 0,
		       error);
	if (err)
		return err;
	return send_all(link, link->control, body, size, false, error);
}

int relay_link_receive(struct relay_link *link, void *reply, size_t size,
		       struct tm_error *error)
{
	size_t received = 0;

	while (received < size) {
		ssize_t done = recv(link->control, (char *)reply + received,
				    size - received, 0);

		if (done > 0)
			received += done;
		else if (!done || errno != EINTR)
			return fail_transfer(link, link->control,
					     done ? errno : ECONNRESET, error);
	}
	return 0;
}

int relay_link_send_packet(struct relay_link *link,
			   const struct relay_position *position,
			   const struct packet *packet, struct tm_error *error)
{
	const struct relay_data header = {
		.position = *position,
		.size = htobe32(packet->size),
	};
	int err;

	err = send_all(link, link->data, &header, sizeof(header), true, error);
	if (err)
		return err;
	err = packet_send(packet, link->data);
	return err ? fail_transfer(link, link->data, -err, error) : 0;
}

static time_t seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

/* Returns 1 while the packet is pending, 0 once it is stored, or an error. */
static int ask_pending(struct relay_link *link,
		       const struct relay_position *position,
		       struct tm_error *error)
{
	__be32 reply;
	int err;

	err = relay_link_request(link, RELAY_PENDING, position,
				 sizeof(*position), error);
	if (!err)
		err = relay_link_receive(link, &reply, sizeof(reply), error);
	if (err)
		return err;
	if (be32toh(reply) > 1)
		return relay_link_fail(
			link, error, EPROTO,
			"has dropped the trace; see its log, and check for room on its disk");
	return (int)be32toh(reply);
}

int relay_link_await_packet(struct relay_link *link,
			    const struct relay_position *position,
			    struct tm_error *error)
{
	struct pollfd data = { .fd = link->data, .events = POLLIN };
	struct timespec pause = { .tv_nsec = FIRST_PAUSE_NS };
	time_t progressed = seconds_now();
	int pending, queued, last_queued = 0;

	/* The relay tells only when asked. */
	while ((pending = ask_pending(link, position, error)) > 0) {
		/* It sends nothing on this connection, except by closing it. */
		if (ppoll(&data, 1, &pause, NULL) > 0)
			return fail_transfer(link, data.fd, ECONNRESET, error);
		if (pause.tv_nsec < LONGEST_PAUSE_NS)
			pause.tv_nsec *= 2;

		if (!ioctl(data.fd, SIOCOUTQ, &queued) &&
		    queued != last_queued) {
			last_queued = queued;
			progressed = seconds_now();
		}
		if (seconds_now() - progressed > RELAY_PATIENCE_S)
			return fail_transfer(link, data.fd, EAGAIN, error);
	}
	return pending;
}
