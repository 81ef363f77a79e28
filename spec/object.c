// SPDX-License-Identifier: LGPL-2.1-or-later
/* Shorthands for json-c that tolerate missing values and wrong types. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "object.h"
#include "text.h"

struct json_object *tm_object_get(struct json_object *object, const char *key)
{
	struct json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);
	return value;
}

const char *tm_object_text(struct json_object *object, const char *key)
{
	const char *text = json_object_get_string(tm_object_get(object, key));

	return text ? text : "";
}

uint64_t tm_object_number(struct json_object *object, const char *key)
{
	return json_object_get_uint64(tm_object_get(object, key));
}

const char *tm_object_format(struct json_object *value)
{
	return json_object_to_json_string_ext(value,
					      JSON_C_TO_STRING_NOSLASHESCAPE);
}

const char *tm_list_text(struct json_object *list, size_t index)
{
	return json_object_get_string(tm_list_item(list, index)) ?: "";
}

size_t tm_list_length(struct json_object *list)
{
	return json_object_is_type(list, json_type_array) ?
		       json_object_array_length(list) :
		       0;
}

struct json_object *tm_list_item(struct json_object *list, size_t index)
{
	if (index >= tm_list_length(list))
		return NULL;
	return json_object_array_get_idx(list, index);
}

void tm_object_set(struct json_object *object, const char *key,
		   struct json_object *value)
{
	if (!object || json_object_object_add(object, key, value))
		json_object_put(value);
}

void tm_object_set_text(struct json_object *object, const char *key,
			const char *text)
{
	if (text)
		tm_object_set(object, key, json_object_new_string(text));
}

void tm_object_set_number(struct json_object *object, const char *key,
			  uint64_t number)
{
	tm_object_set(object, key, json_object_new_uint64(number));
}

void tm_object_set_flag(struct json_object *object, const char *key, bool flag)
{
	tm_object_set(object, key, json_object_new_boolean(flag));
}

void tm_object_merge(struct json_object *to, struct json_object *from)
{
	json_object_object_foreach(from, key, value)
		tm_object_set(to, key, json_object_get(value));
}

struct json_object *tm_object_list(struct json_object *object, const char *key)
{
	if (!tm_object_get(object, key))
		tm_object_set(object, key, json_object_new_array());
	return tm_object_get(object, key);
}

struct json_object *tm_object_append(struct json_object *object,
				     const char *key, struct json_object *value)
{
	struct json_object *list = tm_object_list(object, key);

	if (list && !json_object_array_add(list, value))
		return value;
	json_object_put(value);
	return NULL;
}

void tm_object_append_words(struct json_object *object, const char *key,
			    const char *text)
{
	while (text && *(text += strspn(text, TM_LIST_SEPARATORS))) {
		int length = (int)strcspn(text, TM_LIST_SEPARATORS);

		tm_object_append(object, key,
				 json_object_new_string_len(text, length));
		text += length;
	}
}

int tm_object_set_path(struct json_object *object, const char *key,
		       const char *path, struct tm_error *error)
{
	char folder[PATH_MAX] = "", whole[PATH_MAX];
	size_t length;

	if (!path)
		return 0;
	if (!*path)
		return tm_fail(error, EINVAL,
			       "the output's name is empty; name a folder");
	if (*path != '/' && !getcwd(folder, sizeof(folder)))
		return tm_fail_errno(error, "cannot find the working folder");

	while (!strncmp(path, "./", 2))
		path += 1 + strspn(path + 1, "/");
	if (!strcmp(path, "."))
		path = "";
	length = snprintf(whole, sizeof(whole), "%s%s%s", folder,
			  strlen(folder) > 1 ? "/" : "", path);
	if (length >= sizeof(whole))
		return tm_fail(error, ENAMETOOLONG,
			       "the path '%.40s...' is longer than %d bytes",
			       path, PATH_MAX - 1);
	while (length > 1 && whole[length - 1] == '/')
		whole[--length] = '\0';
	tm_object_set_text(object, key, whole);
	return 0;
}

const char *tm_object_path(struct json_object *object, const char *key)
{
	char hex_key[TM_HEX_KEY_SIZE], *path;
	struct json_object *holder;
	const char *hex;

	snprintf(hex_key, sizeof(hex_key), "%s_hex", key);
	holder = tm_object_get(object, hex_key);
	hex = tm_object_text(object, hex_key);
	if (*hex && json_object_get_userdata(holder))
		return json_object_get_userdata(holder);
	path = *hex ? calloc(1, strlen(hex) / 2 + 1) : NULL;
	if (!path)
		return tm_object_text(object, key);
	for (size_t i = 0; i < strlen(hex) / 2; i++)
		path[i] = (char)strtoul(
			(char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	json_object_set_userdata(holder, path, json_object_free_userdata);
	return path;
}
