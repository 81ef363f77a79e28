/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The address of an lttng-relayd: net://HOST[:CONTROL_PORT[:DATA_PORT]]. */
#ifndef TM_RELAY_URL_H
#define TM_RELAY_URL_H

#include <stdint.h>

#include "error.h"

struct relay_url {
	char host[256]; /* a name or an address, without brackets */
	uint16_t control_port;
	uint16_t data_port;
};

int relay_url_parse(const char *text, struct relay_url *url,
		    struct tm_error *error);

#endif /* TM_RELAY_URL_H */
