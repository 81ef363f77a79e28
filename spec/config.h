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

struct tm_config {
	const char *path;
	struct json_object *description;
	struct json_object *lines; /* by place, as in "/triggers/0/do": ":12" */
};

/*
 * These check each value, but leave it to tm_judge() how they go together. A
 * mistake is reported as "PATH:LINE: ...". A session that names itself nowhere is
 * named after the file, and a relative path begins at the file's folder. A NULL
 * path stands for text that is in no file.
 */
int tm_config_load(struct tm_config *config, const char *path,
		   struct tm_error *error);
int tm_config_parse(struct tm_config *config, const char *path,
		    const char *text, size_t size, struct tm_error *error);
/* Also after a failure */
void tm_config_release(struct tm_config *config);

/*
 * For an error that the description met later: prepends the path, and the lines
 * of the setting at fault. Returns the error's -code.
 */
int tm_config_locate(const struct tm_config *config, struct tm_error *error);

/* Writes what tm_config_parse() reads back as the same description. */
int tm_config_write(FILE *file, struct json_object *description,
		    struct tm_error *error);

#endif /* TM_CONFIG_H */
