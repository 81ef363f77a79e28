// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns each type of value into its JSON, so that mistakes show at their line. */
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config_value.h"
#include "filter.h"
#include "pattern.h"
#include "units.h"

int tm_check_name(const char *name, struct tm_error *error)
{
	size_t length = 0;

	while (isalnum((unsigned char)name[length]) ||
	       (name[length] && strchr("_-.", name[length])))
		length++;
	if (length && length < TM_NAME_SIZE && !name[length])
		return 0;
	return tm_fail(
		error, EINVAL,
		"'%.70s' is not a valid name; use up to %d letters, digits, '_', '-' and '.'",
		name, TM_NAME_SIZE - 1);
}

int tm_choose(const char *const *choices, const char *value,
	      const char **chosen, struct tm_error *error)
{
	for (size_t i = 0; choices[i]; i++) {
		if (!strcasecmp(choices[i], value)) {
			*chosen = choices[i];
			return 0;
		}
	}
	tm_fail(error, EINVAL, "'%.40s' is unknown; use %s", value, choices[0]);
	for (size_t i = 1; choices[i]; i++)
		tm_error_append(error, "%s%s", choices[i + 1] ? ", " : " or ",
				choices[i]);
	return -EINVAL;
}

static int set_flag(struct json_object *object, const char *member,
		    const char *value, struct tm_error *error)
{
	static const char *const words[] = { "no",  "yes", "false", "true",
					     "off", "on",  "0",	    "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(value, words[i])) {
			tm_object_set(object, member,
				      json_object_new_boolean(i % 2 == 1));
			return 0;
		}
	}
	return tm_fail(error, EINVAL, "'%.40s' is unknown; use yes or no",
		       value);
}

static int set_number(struct json_object *object,
		      const struct tm_config_key *key, const char *value,
		      struct tm_error *error)
{
	uint64_t number = 0;
	int ret;

	if (key->type == TM_KEY_SIZE)
		ret = tm_parse_size(value, &number, error);
	else if (key->type == TM_KEY_TIME)
		ret = tm_parse_time(value, &number, error);
	else
		ret = tm_parse_count(value, 0, UINT32_MAX, &number, error);
	tm_object_set_number(object, key->member, number);
	return ret;
}

static int set_path(struct json_object *object, const char *member,
		    const char *value, const char *file, struct tm_error *error)
{
	const char *slash = *value == '/' ? NULL : strrchr(file, '/');
	char *path;
	int ret;

	if (*value == '~' || *value == '$')
		return tm_fail(
			error, EINVAL,
			"no shell expands '%.60s' here; write the whole path",
			value);
	if (!strncmp(value, "\u201c", 3) || !strncmp(value, "\u2018", 3))
		return tm_fail(
			error, EINVAL,
			"the curly quotes of %.60s would be part of the path; use straight ones, or none",
			value);
	if (asprintf(&path, "%.*s%s", slash ? (int)(slash - file) + 1 : 0, file,
		     value) < 0)
		return tm_fail_memory(error);
	ret = tm_object_set_path(object, member, path, error);
	free(path);
	return ret;
}

static int check_events(const char *value, struct tm_error *error)
{
	struct tm_patterns patterns = { 0 };
	int ret = tm_patterns_parse(&patterns, value, false, error);

	tm_patterns_free(&patterns);
	return ret;
}

static int add_contexts(struct json_object *object, const char *member,
			const char *value, struct tm_error *error)
{
	char *lower = strdup(value);

	if (!lower)
		return tm_fail_memory(error);
	for (char *c = lower; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	tm_object_append_words(object, member, lower);
	free(lower);
	return 0;
}

int tm_config_set(struct json_object *object, const struct tm_config_key *key,
		  const char *value, const char *file, struct tm_error *error)
{
	struct tm_filter filter;
	int ret = 0;

	switch (key->type) {
	case TM_KEY_FLAG:
		return set_flag(object, key->member, value, error);
	case TM_KEY_SIZE:
	case TM_KEY_TIME:
	case TM_KEY_COUNT:
		return set_number(object, key, value, error);
	case TM_KEY_PATH:
		return set_path(object, key->member, value, file, error);
	case TM_KEY_CONTEXTS:
		return add_contexts(object, key->member, value, error);
	case TM_KEY_EVENTS:
		tm_object_append_words(object, key->member, value);
		return check_events(value, error);
	case TM_KEY_NAME:
		ret = tm_check_name(value, error);
		break;
	case TM_KEY_CHOICE:
		ret = tm_choose(key->choices, value, &value, error);
		break;
	case TM_KEY_CAUSE:
		if (tm_choose(key->choices, value, &value, error))
			ret = check_events(value, error);
		break;
	case TM_KEY_FILTER:
		ret = tm_filter_parse(&filter, value, error);
		break;
	case TM_KEY_TEXT:
		break;
	}
	tm_object_set_text(object, key->member, value);
	return ret;
}
