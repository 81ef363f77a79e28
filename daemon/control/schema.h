/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Checks all that can be known about a request without the kernel or the file
 * system: its syntax, and the type and range of each key.
 */
#ifndef TRACECTLD_SCHEMA_H
#define TRACECTLD_SCHEMA_H

#include "value.h"

#define PROTOCOL_VERSION 1
#define MAX_REQUEST_SIZE (256 << 10)

/* Returns NULL, with the error set, unless the line is a sound request. */
json_object *schema_parse_request(const char *line, size_t size,
				  struct tm_error *error);
int schema_check_description(json_object *description, struct tm_error *error);

#endif /* TRACECTLD_SCHEMA_H */
