/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and builds the control protocol's JSON. Any object may be NULL. */
#ifndef TM_OBJECT_H
#define TM_OBJECT_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>

#include "error.h"

/* A missing key gives NULL, "" or 0. */
struct json_object *tm_object_get(struct json_object *object, const char *key);
const char *tm_object_text(struct json_object *object, const char *key);
uint64_t tm_object_number(struct json_object *object, const char *key);

/* One line, which lasts until the value changes */
const char *tm_object_format(struct json_object *value);

/* What is not a list is an empty one. Past the end comes NULL, or "". */
const char *tm_list_text(struct json_object *list, size_t index);
size_t tm_list_length(struct json_object *list);
struct json_object *tm_list_item(struct json_object *list, size_t index);

/* The first takes over value. A NULL text is left out. */
void tm_object_set(struct json_object *object, const char *key,
		   struct json_object *value);
void tm_object_set_text(struct json_object *object, const char *key,
			const char *text);
void tm_object_set_number(struct json_object *object, const char *key,
			  uint64_t number);
void tm_object_set_flag(struct json_object *object, const char *key, bool flag);
/* Sets in to each key of from, which is an object. */
void tm_object_merge(struct json_object *to, struct json_object *from);

/* The list under key, which it makes if need be */
struct json_object *tm_object_list(struct json_object *object, const char *key);
/* Adds to that list, and returns value. */
struct json_object *tm_object_append(struct json_object *object,
				     const char *key,
				     struct json_object *value);
/* Adds each word of text, which commas or spaces separate. */
void tm_object_append_words(struct json_object *object, const char *key,
			    const char *text);
/* Makes path absolute, since the daemon has another working folder. */
int tm_object_set_path(struct json_object *object, const char *key,
		       const char *path, struct tm_error *error);

#define TM_HEX_KEY_SIZE 64

/*
 * For replies, which are UTF-8 as a path need not be. Then @key has it escaped,
 * for people, and KEY_hex has its bytes. The result lasts as long as @object.
 */
void tm_object_put_path(struct json_object *object, const char *key,
			const char *path);
const char *tm_object_path(struct json_object *object, const char *key);

#endif /* TM_OBJECT_H */
