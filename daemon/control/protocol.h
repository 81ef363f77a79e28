/* SPDX-License-Identifier: GPL-2.0-only */
/* The daemon's door: a request's line becomes a struct here, and an error JSON. */
#ifndef TRACECTLD_PROTOCOL_H
#define TRACECTLD_PROTOCOL_H

#include "settings.h"

#define PROTOCOL_VERSION 1
#define MAX_REQUEST_SIZE (256 << 10)

/* Returns NULL, with the error set, unless the line is a sound request. */
struct tm_settings *protocol_parse_request(const char *line, size_t size,
					   struct tm_error *error);

void protocol_set_error(json_object *object, const char *key,
			const struct tm_error *error);

#endif /* TRACECTLD_PROTOCOL_H */
