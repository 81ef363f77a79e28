/* SPDX-License-Identifier: GPL-2.0-only */
/* The control socket. Each client has a thread, so none waits for another. */
#ifndef TRACECTLD_SERVER_H
#define TRACECTLD_SERVER_H

#include <stdbool.h>

#include "error.h"

#define RUN_FOLDER "/run/tracemark"
#define CONTROL_SOCKET RUN_FOLDER "/control"

/* Whether another daemon is serving it */
bool server_is_answering(void);
/* Returns the socket that systemd passed, or a new one. */
int server_listen(struct tm_error *error);
void server_accept(int listener);
/* Tells the clients that are waiting why the daemon cannot start. */
void server_turn_away(int listener, const struct tm_error *error);

#endif /* TRACECTLD_SERVER_H */
