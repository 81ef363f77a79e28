/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Session files: INI text to and from the control protocol's description. */
#ifndef TM_CONFIG_H
#define TM_CONFIG_H

#include <stddef.h>
#include <stdio.h>

#include "error.h"

#define TM_CONFIG_VERSION 1
#define TM_MAX_CONFIG_SIZE (64 << 10)

struct json_object;

/*
 * Each gives a description that the caller puts. A mistake is reported as
 * "PATH:LINE: ...". A session that names itself nowhere is named after the
 * file. A relative output folder is taken from the file's folder.
 */
int tm_config_load(const char *path, struct json_object **description,
		   struct tm_error *error);
int tm_config_parse(const char *path, const char *text, size_t size,
		    struct json_object **description, struct tm_error *error);

/* Gives up to one byte more than the limit allows, and a NUL; to free(). */
char *tm_config_read(const char *path, size_t *size, struct tm_error *error);

/*
 * For an error that the file's description met later: prepends the path, and
 * the lines that the message speaks of. Returns the error's -code.
 */
int tm_config_locate(const char *path, struct tm_error *error);

/* Writes what tm_config_parse() reads back as the same description. */
int tm_config_write(FILE *file, struct json_object *description,
		    struct tm_error *error);

#endif /* TM_CONFIG_H */
