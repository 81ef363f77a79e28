// SPDX-License-Identifier: GPL-2.0-only
/* Checks the syntax of requests, and the type and range of each key. */
#include <limits.h>
#include <string.h>
#include <tracemark/abi.h>

#include "control/schema.h"
#include "filter.h"
#include "pattern.h"

#define MAX_DEPTH 8
#define MAX_ITEMS 1024
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."

enum kind {
	FLAG,
	NUMBER,
	TEXT,
	NAME,
	PATH,
	CHOICE,
	EVENTS,
	FILTER,
	OBJECT
};

struct key {
	const char *name;
	enum kind kind;
	bool list;
	bool required;
	uint64_t max; /* of a number, or of a text's length */
	const char *choices; /* separated by ", " */
	const struct key *members;
};

#define PATTERNS(key) .name = (key), .kind = EVENTS, .max = 16 << 10
#define QUANTITY(key) .name = (key), .kind = NUMBER, .max = INT64_MAX
#define FILTER_KEY "filter", FILTER, .max = MAX_REQUEST_SIZE
#define PIDS_KEY "pids", NUMBER, .list = true, .max = INT32_MAX

static const struct key no_keys[] = { {} };

static const struct key rule_keys[] = {
	{ PATTERNS("events"), .list = true, .required = true },
	{ FILTER_KEY },
	{ "channel", NAME, .max = TM_NAME_SIZE - 1 },
	{}
};

static const struct key channel_keys[] = {
	{ "name", NAME, .max = TM_NAME_SIZE - 1 },
	{ QUANTITY("buffer_size") },
	{ QUANTITY("subbuf_size") },
	{ "contexts", TEXT, .list = true, .max = 255 },
	{ PATTERNS("events"), .list = true },
	{ FILTER_KEY },
	{ "rules", OBJECT, .list = true, .members = rule_keys },
	{}
};

static const struct key trigger_keys[] = {
	{ "do", CHOICE, .required = true, .choices = "snapshot, stop, start" },
	{ PATTERNS("on") },
	{ "latency", TEXT, .max = 1024 },
	{ FILTER_KEY },
	{ QUANTITY("after_ns") },
	{ QUANTITY("over_ns") },
	{ "count", NUMBER, .max = UINT32_MAX },
	{ .name = "max", .kind = FLAG },
	{}
};

/* A description has these beside the keys of its first channel. */
static const struct key session_keys[] = {
	{ "output", PATH, .max = PATH_MAX - 256 },
	{ "output_parent", PATH, .max = PATH_MAX - 512 },
	{ "url", TEXT, .max = 512 },
	{ "mode", CHOICE, .choices = "stream, flight" },
	{ "clock", CHOICE, .choices = "auto, tsc, monotonic" },
	{ .name = "live", .kind = FLAG },
	{ .name = "reserved", .kind = FLAG },
	{ .name = "all_calls", .kind = FLAG },
	{ .name = "start", .kind = FLAG },
	{ .name = "tied", .kind = FLAG },
	{ QUANTITY("rotate_size") },
	{ QUANTITY("rotate_every_ns") },
	{ "keep", NUMBER, .max = UINT32_MAX },
	{ PIDS_KEY },
	{ "channels", OBJECT, .list = true, .members = channel_keys },
	{ "triggers", OBJECT, .list = true, .members = trigger_keys },
	{}
};

static const struct key common_keys[] = {
	{ "request", TEXT, .required = true, .max = 64 },
	{ "session", NAME, .max = TM_NAME_SIZE - 1 },
	{}
};

static const struct key follow_keys[] = { { PIDS_KEY, .required = true }, {} };

static const struct key output_keys[] = {
	{ "output", PATH, .max = PATH_MAX - 256 }, { QUANTITY("last_ns") }, {}
};

static const struct key mark_keys[] = {
	{ "text", TEXT, .required = true, .max = TM_MAX_TEXT - 1 }, {}
};

static const struct key removal_keys[] = { { "id", NUMBER, .max = UINT32_MAX },
					   { .name = "all", .kind = FLAG },
					   {} };

static const struct key list_keys[] = { { PATTERNS("pattern") }, {} };

static const struct {
	const char *request;
	const struct key *keys;
} requests[] = {
	{ "enable", rule_keys },
	{ "disable", rule_keys },
	{ "channel_add", channel_keys },
	{ "follow", follow_keys },
	{ "flush", output_keys },
	{ "snapshot", output_keys },
	{ "mark", mark_keys },
	{ "trigger_add", trigger_keys },
	{ "trigger_remove", removal_keys },
	{ "list", list_keys },
};

static int check_object(json_object *object, const struct key *keys,
			struct tm_error *error);

static int wrong_type(const struct key *key, const char *type,
		      struct tm_error *error)
{
	return tm_fail(error, EINVAL,
		       "'%s' has a value of the wrong kind; give %s", key->name,
		       type);
}

static int check_choice(const char *text, const struct key *key,
			struct tm_error *error)
{
	g_auto(GStrv) choices = g_strsplit(key->choices, ", ", 0);

	if (g_strv_contains((const char *const *)choices, text))
		return 0;
	return tm_fail(error, EINVAL,
		       "'%.64s' is no value for '%s'; use one of %s", text,
		       key->name, key->choices);
}

static int check_syntax(const char *text, const struct key *key,
			struct tm_error *error)
{
	struct tm_patterns patterns = {};
	struct tm_filter filter;
	int err;

	switch (key->kind) {
	case NAME:
		if (*text && !strchr(".-", *text) &&
		    !text[strspn(text, NAME_CHARACTERS)])
			return 0;
		return tm_fail(
			error, EINVAL,
			"'%s' is not a valid name; use letters, digits and '_', and after the first also '-' and '.'",
			text);
	case PATH:
		return *text == '/' ?
			       0 :
			       wrong_type(key, "an absolute path", error);
	case EVENTS:
		err = tm_patterns_parse(&patterns, text, false, error);
		tm_patterns_free(&patterns);
		return err;
	case FILTER:
		return tm_filter_parse(&filter, text, error);
	default:
		return 0;
	}
}

static int check_text(json_object *value, const struct key *key,
		      struct tm_error *error)
{
	const char *text;

	if (!json_object_is_type(value, json_type_string))
		return wrong_type(key, "text", error);
	text = json_object_get_string(value);
	if (strlen(text) != (size_t)json_object_get_string_len(value))
		return wrong_type(key, "text without a NUL character", error);
	if (key->kind == CHOICE)
		return check_choice(text, key, error);
	if (strlen(text) > key->max)
		return tm_fail(error, ENAMETOOLONG,
			       "'%s' is too long; the limit is %llu bytes",
			       key->name, (unsigned long long)key->max);
	return check_syntax(text, key, error);
}

static int check_value(json_object *value, const struct key *key,
		       struct tm_error *error)
{
	switch (key->kind) {
	case FLAG:
		if (!json_object_is_type(value, json_type_boolean))
			return wrong_type(key, "true or false", error);
		return 0;
	case NUMBER:
		if (!json_object_is_type(value, json_type_int) ||
		    json_object_get_int64(value) < 0)
			return wrong_type(key, "a whole number from 0 up",
					  error);
		if (json_object_get_uint64(value) > key->max)
			return tm_fail(error, ERANGE,
				       "'%s' is too large; the limit is %llu",
				       key->name, (unsigned long long)key->max);
		return 0;
	case OBJECT:
		if (!json_object_is_type(value, json_type_object))
			return wrong_type(key, "an object", error);
		return check_object(value, key->members, error);
	default:
		return check_text(value, key, error);
	}
}

static int check_list(json_object *list, const struct key *key,
		      struct tm_error *error)
{
	int err = 0;

	if (!json_object_is_type(list, json_type_array))
		return wrong_type(key, "a list", error);
	if (key->required && !value_count(list))
		return wrong_type(key, "a list that is not empty", error);
	if (value_count(list) > MAX_ITEMS)
		return tm_fail(error, E2BIG,
			       "'%s' has too many items; the limit is %d",
			       key->name, MAX_ITEMS);
	for (size_t i = 0; !err && i < value_count(list); i++)
		err = check_value(value_at(list, i), key, error);
	return err;
}

static int check_object(json_object *object, const struct key *keys,
			struct tm_error *error)
{
	int err = 0;

	for (const struct key *key = keys; !err && key->name; key++) {
		json_object *value = value_get(object, key->name);

		if (value && key->list)
			err = check_list(value, key, error);
		else if (value)
			err = check_value(value, key, error);
		else if (key->required)
			err = tm_fail(error, EINVAL, "'%s' is missing; add it",
				      key->name);
	}
	return err;
}

int schema_check_description(json_object *description, struct tm_error *error)
{
	return check_object(description, session_keys, error) ?:
		       check_object(description, channel_keys, error);
}

static int check_request(json_object *request, struct tm_error *error)
{
	json_object *version = value_get(request, "version");
	const struct key *keys = no_keys;
	int err;

	if (!json_object_is_type(version, json_type_int) ||
	    json_object_get_int64(version) != PROTOCOL_VERSION)
		return tm_fail(
			error, EPROTO,
			"the request is not of protocol version %d, which tracectld speaks; install tracectl and tracectld from one release, and restart the daemon",
			PROTOCOL_VERSION);
	err = check_object(request, common_keys, error);
	if (err)
		return err;
	if (value_is(request, "request", "create"))
		return schema_check_description(request, error);
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		if (value_is(request, "request", requests[i].request))
			keys = requests[i].keys;
	return check_object(request, keys, error);
}

json_object *schema_parse_request(const char *line, size_t size,
				  struct tm_error *error)
{
	json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);
	g_autoptr(json_object) request = NULL;

	if (!tokener) {
		tm_fail_memory(error);
		return NULL;
	}
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	request = json_tokener_parse_ex(tokener, line, (int)size);
	json_tokener_free(tokener);
	if (!json_object_is_type(request, json_type_object)) {
		tm_fail(error, EBADMSG,
			"the request is not a JSON object; send one object on one line");
		return NULL;
	}
	return check_request(request, error) ? NULL : g_steal_pointer(&request);
}
