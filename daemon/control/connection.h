/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads and writes the lines of one control connection, within limits. */
#ifndef TRACECTLD_CONNECTION_H
#define TRACECTLD_CONNECTION_H

#include "settings.h"

struct connection {
	int fd;
	GString *input;
	size_t taken; /* the last line, which is still at the start of input */
};

/* It borrows the socket. */
void connection_init(struct connection *connection, int fd);
void connection_release(struct connection *connection);

/*
 * Waits for a line. Returns its length with the newline, and leaves it at the
 * start of input; or 0 when the peer has hung up; or a negative errno, after
 * which the connection is only good for saying so.
 */
int connection_read(struct connection *connection, struct tm_error *error);
/* Returns whether the peer took it in time. */
bool connection_write(struct connection *connection, json_object *reply);

#endif /* TRACECTLD_CONNECTION_H */
