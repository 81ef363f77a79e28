// SPDX-License-Identifier: LGPL-2.1-or-later
/* Checks and converts one setting's value, by its row in the table. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "filter.h"
#include "pattern.h"
#include "relay_url.h"
#include "setting.h"
#include "text.h"
#include "units.h"

const struct tm_setting tm_setting_table[] = {
#define SETTING(name, typed, kind, in, ...) \
	{ .member = #name,                  \
	  .option = (typed),                \
	  .type = TM_TYPE_##kind,           \
	  .scopes = (in),                   \
	  __VA_ARGS__ },
#include "setting_rows.h"
};

int tm_check_name(const char *name, struct tm_error *error)
{
	size_t length = 0;

	while (isascii(name[length]) &&
	       (isalnum(name[length]) || name[length] == '_' ||
		(length && (name[length] == '-' || name[length] == '.'))))
		length++;
	if (length && length < TM_NAME_SIZE && !name[length])
		return 0;
	return tm_fail(
		error, strlen(name) < TM_NAME_SIZE ? EINVAL : ENAMETOOLONG,
		"'%.70s' is not a valid name; use up to %d letters, digits and '_', and after the first also '-' and '.'",
		name, TM_NAME_SIZE - 1);
}

int tm_choose(const char *const *choices, const char *text,
	      struct tm_error *error)
{
	for (int i = 0; choices[i]; i++) {
		if (!strcasecmp(choices[i], text))
			return i;
	}
	tm_fail(error, EINVAL, "'%.40s' is unknown; use ", text);
	for (int i = 0; choices[i]; i++)
		tm_error_append(error, "%s%s%s",
				i && !choices[i + 1] ? " or " : "", choices[i],
				choices[i + 1] && choices[i + 2] ? ", " : "");
	return -EINVAL;
}

static int check_patterns(const char *text, struct tm_error *error)
{
	struct tm_patterns patterns = { 0 };
	int ret = tm_patterns_parse(&patterns, text, false, error);

	tm_patterns_free(&patterns);
	return ret;
}

static int check_latency(const struct tm_setting *setting, const char *text,
			 struct tm_error *error)
{
	char *rest = strdupa(text);
	const char *begin = strsep(&rest, ","), *end = strsep(&rest, ",");

	if (tm_choose(setting->choices, text, NULL) >= 0)
		return 0;
	if (!end || (rest && (!*rest || strchr(rest, ','))))
		return tm_fail(
			error, EINVAL,
			"'%.100s' is not a latency; use wakeup, syscall or BEGIN,END[,KEY]",
			text);
	return check_patterns(begin, error) ?: check_patterns(end, error);
}

static int check_field(const char *text, struct tm_error *error)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	if (length && length < TM_FIELD_NAME_SIZE && !text[length])
		return 0;
	return tm_fail(
		error, EINVAL,
		"'%.70s' is not the name of one field; 'tracectl list EVENT' shows an event's",
		text);
}

/* An empty "$(...)" must not come to mean the whole machine. */
static int check_cgroups(const char *text, struct tm_error *error)
{
	if (text[strspn(text, TM_LIST_SEPARATORS)])
		return 0;
	return tm_fail(
		error, EINVAL,
		"no cgroup is named; give a path as in /proc/PID/cgroup");
}

static int wrong_type(const struct tm_setting *setting, const char *type,
		      struct tm_error *error)
{
	return tm_fail(error, EINVAL,
		       "'%s' has a value of the wrong kind; give %s",
		       tm_setting_key(setting), type);
}

static int check_text(const struct tm_setting *setting,
		      struct json_object *value, struct tm_error *error)
{
	const char *text = json_object_get_string(value);
	struct tm_filter filter;
	struct relay_url url;
	int choice;

	if (!json_object_is_type(value, json_type_string))
		return wrong_type(setting, "text", error);
	if (strlen(text) != (size_t)json_object_get_string_len(value))
		return wrong_type(setting, "text without a NUL", error);
	if (setting->max && strlen(text) > setting->max)
		return tm_fail(error, ENAMETOOLONG,
			       "'%s' is too long; the limit is %llu bytes",
			       tm_setting_key(setting),
			       (unsigned long long)setting->max);

	switch (setting->type) {
	case TM_TYPE_CHOICE:
		choice = tm_choose(setting->choices, text, error);
		return choice < 0 ? choice : 0;
	case TM_TYPE_NAME:
		return tm_check_name(text, error);
	case TM_TYPE_PATH:
		return *text == '/' ?
			       0 :
			       wrong_type(setting, "an absolute path", error);
	case TM_TYPE_URL:
		return relay_url_parse(text, &url, error);
	case TM_TYPE_FILTER:
		return tm_filter_parse(&filter, text, error);
	case TM_TYPE_CGROUPS:
		return check_cgroups(text, error);
	case TM_TYPE_LATENCY:
		return check_latency(setting, text, error);
	case TM_TYPE_FIELD:
	case TM_TYPE_FIELDS:
		return check_field(text, error);
	case TM_TYPE_PATTERNS:
	case TM_TYPE_EVENTS:
		return check_patterns(text, error);
	default:
		return 0;
	}
}

static struct tm_quantity show(const struct tm_setting *setting,
			       uint64_t number)
{
	if (setting->type == TM_TYPE_SIZE)
		return tm_format_size(number);
	return setting->type == TM_TYPE_TIME ? tm_format_time(number) :
					       tm_format_count(number);
}

static int check_number(const struct tm_setting *setting,
			struct json_object *value, struct tm_error *error)
{
	uint64_t number = json_object_get_uint64(value);
	uint64_t max = setting->max ?: INT64_MAX;

	if (!json_object_is_type(value, json_type_int) ||
	    json_object_get_int64(value) < 0)
		return wrong_type(setting, "a whole number from 0 up", error);
	if (number > max)
		return tm_fail(
			error, setting->type == TM_TYPE_SIZE ? E2BIG : ERANGE,
			"%s is too large; the limit is %s",
			show(setting, number).text, show(setting, max).text);
	if (number && number < setting->min)
		return tm_fail(error, EINVAL,
			       "%s is too little; give at least %s",
			       show(setting, number).text,
			       show(setting, setting->min).text);
	return 0;
}

int tm_setting_check(const struct tm_setting *setting,
		     struct json_object *value, struct tm_error *error)
{
	switch (setting->type) {
	case TM_TYPE_FLAG:
		if (!json_object_is_type(value, json_type_boolean))
			return wrong_type(setting, "true or false", error);
		return 0;
	case TM_TYPE_SIZE:
	case TM_TYPE_TIME:
	case TM_TYPE_COUNT:
	case TM_TYPE_PIDS:
		return check_number(setting, value, error);
	case TM_TYPE_PARTS:
		if (!json_object_is_type(value, json_type_object))
			return wrong_type(setting, "an object", error);
		return 0;
	default:
		return check_text(setting, value, error);
	}
}

/* The length of a text without the setting's unit */
static size_t without_unit(const struct tm_setting *setting, const char *text)
{
	size_t length = strlen(text), unit = strlen(setting->unit ?: "");

	if (!unit || length <= unit ||
	    strcasecmp(text + length - unit, setting->unit) != 0)
		return length;
	return length - unit - (text[length - unit - 1] == ' ');
}

static int parse_number(const struct tm_setting *setting, const char *text,
			struct json_object *object, struct tm_error *error)
{
	uint64_t number = 0;
	int ret;

	if (setting->type == TM_TYPE_SIZE)
		ret = tm_parse_size(text, &number, error);
	else if (setting->type == TM_TYPE_TIME)
		ret = tm_parse_time(text, &number, error);
	else
		ret = tm_parse_count(
			strndupa(text,
				 MIN(without_unit(setting, text), TM_MAX_TEXT)),
			0, setting->max ?: INT64_MAX, &number, error);
	if (number || setting->zero)
		tm_object_set_number(object, tm_setting_key(setting), number);
	return ret;
}

static int parse_pids(const char *key, const char *text,
		      struct json_object *object, struct tm_error *error)
{
	struct json_object *pids = tm_object_list(object, key);
	size_t first = tm_list_length(pids);
	uint64_t pid;

	tm_object_append_words(object, key, text);
	if (!tm_list_length(pids) || tm_list_length(pids) > TM_MAX_TYPED_PIDS)
		return tm_fail(error, EINVAL,
			       "there are %zu; give from 1 to %d process ids",
			       tm_list_length(pids), TM_MAX_TYPED_PIDS);
	for (size_t i = first; i < tm_list_length(pids); i++) {
		if (tm_parse_count(tm_list_text(pids, i), 1, INT_MAX, &pid,
				   error))
			return -EINVAL;
		json_object_array_put_idx(pids, i, json_object_new_uint64(pid));
	}
	return 0;
}

static int parse_contexts(const char *key, const char *text,
			  struct json_object *object, struct tm_error *error)
{
	char *lower = strdup(text);

	if (!lower)
		return tm_fail_memory(error);
	for (char *c = lower; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	tm_object_append_words(object, key, lower);
	free(lower);
	return 0;
}

const struct tm_setting *tm_setting_meant(const struct tm_setting *setting,
					  const char *text)
{
	bool has_unit = text[strspn(text, "0123456789. \t")];
	uint64_t size;

	return setting->or_size && has_unit &&
			       !tm_parse_size(text, &size, NULL) ?
		       setting + 1 :
		       setting;
}

int tm_setting_parse(const struct tm_setting *setting, const char *text,
		     struct json_object *object, struct tm_error *error)
{
	static const char *const flags[] = { "no",   "yes", "false",
					     "true", "off", "on",
					     "0",    "1",   NULL };
	const char *key = tm_setting_key(setting);
	int choice;

	switch (setting->type) {
	case TM_TYPE_FLAG:
		choice = tm_choose(flags, text, NULL);
		if (choice < 0)
			return tm_fail(error, EINVAL,
				       "'%.40s' is unknown; use yes or no",
				       text);
		tm_object_set_flag(object, key, choice % 2);
		return 0;
	case TM_TYPE_SIZE:
	case TM_TYPE_TIME:
	case TM_TYPE_COUNT:
		return parse_number(setting, text, object, error);
	case TM_TYPE_PATH:
		return tm_object_set_path(object, key, text, error);
	case TM_TYPE_PIDS:
		return parse_pids(key, text, object, error);
	case TM_TYPE_CONTEXTS:
		return parse_contexts(key, text, object, error);
	case TM_TYPE_FIELDS:
		tm_object_append_words(object, key, text);
		return 0;
	case TM_TYPE_CGROUPS:
		tm_object_append_words(object, key, text);
		return check_cgroups(text, error);
	case TM_TYPE_EVENTS:
		tm_object_append_words(object, key, text);
		return check_patterns(text, error);
	default:
		choice = tm_choose(setting->choices, text, NULL);
		if (setting->bare && tm_choose(flags, text, NULL) % 2 == 1)
			choice = 0;
		tm_object_set_text(object, key,
				   choice < 0 ? text :
						setting->choices[choice]);
		return 0;
	}
}
