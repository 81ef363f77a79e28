/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The two connections to an lttng-relayd. Every wait on them ends once the
 * relay has made no progress for RELAY_PATIENCE_S.
 */
#ifndef TRACECTLD_RELAY_LINK_H
#define TRACECTLD_RELAY_LINK_H

#include <stdbool.h>
#include <stddef.h>

#include "output/packet.h"
#include "output/relay_protocol.h"
#include "relay_url.h"

#define RELAY_PATIENCE_S 15

struct relay_link {
	struct relay_url url;
	int control;
	int data;
	bool broken; /* a message may be half sent, or a reply unread */
};

int relay_link_connect(struct relay_link *link, const char *url,
		       struct tm_error *error);
void relay_link_close(struct relay_link *link);

/* Sends a request. Several may be sent before their replies are received. */
int relay_link_request(struct relay_link *link, enum relay_command command,
		       const void *body, size_t size, struct tm_error *error);
int relay_link_receive(struct relay_link *link, void *reply, size_t size,
		       struct tm_error *error);

int relay_link_send_packet(struct relay_link *link,
			   const struct relay_position *position,
			   const struct packet *packet, struct tm_error *error);
/* Returns once the relay has written that packet to its file. */
int relay_link_await_packet(struct relay_link *link,
			    const struct relay_position *position,
			    struct tm_error *error);

/* Breaks the link, with the message "the relay at HOST port PORT " and this. */
__printf(4, 5) int relay_link_fail(struct relay_link *link,
				   struct tm_error *error, int code,
				   const char *format, ...);

#endif /* TRACECTLD_RELAY_LINK_H */
