/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks up the addresses of other processes' sockets, by their inodes. */
#ifndef TRACECTLD_SOCKETS_H
#define TRACECTLD_SOCKETS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct socket_end {
	uint16_t port;
	uint16_t size;
	uint8_t address[108];
};

/* As the fields of tracemark:fd_socket */
struct socket_facts {
	uint32_t peer_inode;
	uint16_t family;
	struct socket_end local, peer;
};

/*
 * It reads each of the kernel's lists once, when it first needs it, and keeps at
 * most @limit sockets.
 */
struct sockets *sockets_new(unsigned int limit);
void sockets_free(struct sockets *sockets);

/*
 * @protocol is the kernel's name, such as "TCPv6". A socket that no list has, as
 * one that is not yet connected, gets no addresses.
 *
 * Return: false if the limit may have kept the socket or its peer out.
 */
bool sockets_find(struct sockets *sockets, int pid, const char *protocol,
		  uint32_t inode, struct socket_facts *facts);

#endif /* TRACECTLD_SOCKETS_H */
