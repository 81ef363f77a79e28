// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads a session file's sections into a description. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "config_value.h"
#include "ini_text.h"
#include "suggest.h"
#include "units.h"

#define DEFAULT_CHANNEL "default"

struct parser {
	struct tm_ini ini; /* first, so that callbacks find the rest */
	const char *path; /* in whose folder relative paths begin */
	struct json_object *description;
	struct json_object *object; /* what the present section fills */
	enum tm_section section;
	unsigned int section_line;
	uint32_t seen; /* a bit for each key of this section */
	bool had_session;
};

static const struct {
	const char *name;
	enum tm_section section;
} sections[] = {
	{ "session", TM_IN_SESSION },
	{ "channel", TM_IN_CHANNEL },
	{ "events", TM_IN_EVENTS },
	{ "trigger", TM_IN_TRIGGER },
};

static const char *section_name(unsigned int mask)
{
	return sections[__builtin_ctz(mask)].name;
}

static const char *trigger_fault(struct json_object *trigger)
{
	bool on = tm_object_get(trigger, "on");
	bool latency = tm_object_get(trigger, "latency");
	unsigned int limits = !!tm_object_number(trigger, "over_ns") +
			      !!tm_object_number(trigger, "max");

	if (on == latency)
		return "a trigger needs either 'on' or 'latency'";
	if (on && limits)
		return "'over' and 'max' go with 'latency', not with 'on'";
	if (latency && limits != 1)
		return "a latency needs either 'over = TIME' or 'max = yes'";
	if (!tm_object_get(trigger, "do"))
		return "the trigger does nothing; add 'do = snapshot', stop or start";
	return NULL;
}

static int end_section(struct parser *parser)
{
	const char *fault = NULL;

	if (parser->section == TM_IN_TRIGGER)
		fault = trigger_fault(parser->object);
	else if (!tm_object_get(parser->object, "events") &&
		 (parser->section == TM_IN_EVENTS ||
		  tm_object_get(parser->object, "filter")))
		fault = "this section names no events; add 'events = ...'";
	if (!fault)
		return 0;
	parser->ini.line = parser->section_line;
	return tm_fail(parser->ini.error, EINVAL, "%s", fault);
}

static struct json_object *find_channel(struct parser *parser, const char *name)
{
	struct json_object *all =
		tm_object_get(parser->description, "channels");

	for (size_t i = 0; i < tm_list_length(all); i++) {
		if (!strcmp(tm_object_text(tm_list_item(all, i), "name"), name))
			return tm_list_item(all, i);
	}
	return NULL;
}

static int begin_channel(struct parser *parser, const char *name)
{
	struct tm_error *error = parser->ini.error;

	if (!*name)
		return tm_fail(error, EINVAL,
			       "the channel has no name; write [channel NAME]");
	if (tm_check_name(name, error))
		return -EINVAL;
	if (find_channel(parser, name))
		return tm_fail(
			error, EINVAL,
			"there is a [channel %s] already; more events go under [events %s]",
			name, name);
	parser->object = tm_object_append(parser->description, "channels",
					  json_object_new_object());
	tm_object_set_text(parser->object, "name", name);
	return 0;
}

static int begin_events(struct parser *parser, const char *name)
{
	struct json_object *channel;

	if (!*name)
		name = DEFAULT_CHANNEL;
	channel = find_channel(parser, name);
	if (!channel && strcmp(name, DEFAULT_CHANNEL) != 0)
		return tm_fail(parser->ini.error, EINVAL,
			       "there is no [channel %.64s] above; add it",
			       name);
	parser->object =
		tm_object_append(channel ? channel : parser->description,
				 "rules", json_object_new_object());
	return 0;
}

static int begin_session(struct parser *parser, const char *name)
{
	if (parser->had_session)
		return tm_fail(
			parser->ini.error, EINVAL,
			"there is a [session] already; use one file for each session");
	parser->had_session = true;
	parser->object = parser->description;
	if (!*name)
		return 0;
	tm_object_set_text(parser->object, "name", name);
	return tm_check_name(name, parser->ini.error);
}

static int begin_section(struct parser *parser, enum tm_section section,
			 const char *name)
{
	int ret = end_section(parser);

	if (ret)
		return ret;
	parser->section = section;
	parser->section_line = parser->ini.line;
	parser->seen = 0;

	if (section == TM_IN_SESSION)
		return begin_session(parser, name);
	if (section == TM_IN_CHANNEL)
		return begin_channel(parser, name);
	if (section == TM_IN_EVENTS)
		return begin_events(parser, name);
	/* A trigger's name is only a label for the file's readers. */
	parser->object = tm_object_append(parser->description, "triggers",
					  json_object_new_object());
	return 0;
}

/* [channel net], [Channel: net], [channel "net"] */
static int on_section(struct tm_ini *ini, const char *heading)
{
	int length = (int)strcspn(heading, " \t:.");
	const char *rest =
		heading + length + strspn(heading + length, " \t:.\"");
	char kind[32], name[128];
	struct tm_suggestions near = { .typed = kind };

	snprintf(kind, sizeof(kind), "%.*s", length, heading);
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(rest, "\""), rest);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (!strcasecmp(kind, sections[i].name))
			return begin_section((struct parser *)ini,
					     sections[i].section,
					     strcasecmp(name, DEFAULT_CHANNEL) ?
						     name :
						     DEFAULT_CHANNEL);
		tm_suggest(&near, sections[i].name, sections[i].name);
	}
	tm_fail(ini->error, EINVAL, "[%.60s] is not a known section", heading);
	if (!tm_suggestions_append(&near, ini->error))
		tm_error_append(
			ini->error,
			"; use [session], [channel NAME], [events] or [trigger]");
	return -EINVAL;
}

/* Letter case, '-', '_', spaces and the 's' of a plural make no difference. */
static bool same_key(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "-_ \t");
		b += strspn(b, "-_ \t");
		if (!*a || tolower((unsigned char)*a) != *b)
			break;
	}
	return (!*a && (!*b || !strcmp(b, "s"))) ||
	       (!*b && !strcasecmp(a, "s"));
}

static int check_version(const char *value, struct tm_error *error)
{
	uint64_t version;

	if (tm_parse_count(value, 1, UINT32_MAX, &version, error))
		return tm_error_prepend(error, "version: ");
	if (version <= TM_CONFIG_VERSION)
		return 0;
	return tm_fail(
		error, EPROTO,
		"the file has version %s, and this Tracemark reads version %d; update Tracemark",
		value, TM_CONFIG_VERSION);
}

static int set_key(struct parser *parser, const struct tm_config_key *key,
		   const char *value)
{
	bool is_list =
		key->type == TM_KEY_EVENTS || key->type == TM_KEY_CONTEXTS;
	struct tm_error *error = parser->ini.error;
	uint32_t bit = 1U << (key - tm_config_keys);

	if (!(key->sections & parser->section))
		return tm_fail(
			error, EINVAL,
			"'%s' has no meaning under [%s]; move it to [%s]",
			key->name, section_name(parser->section),
			section_name(key->sections));
	if (parser->seen & bit && !is_list)
		return tm_fail(error, EINVAL,
			       "'%s' is set twice in this section; remove one",
			       key->name);
	parser->seen |= bit;
	if (!*value)
		return tm_fail(
			error, EINVAL,
			"'%s' has no value; give one, or remove the line",
			key->name);
	if (tm_config_set(parser->object, key, value, parser->path, error))
		return tm_error_prepend(error, "%s: ", key->name);
	return 0;
}

static int on_key(struct tm_ini *ini, const char *name, const char *value)
{
	struct tm_suggestions near = { .typed = name };

	if (same_key(name, "version"))
		return check_version(value, ini->error);
	for (const struct tm_config_key *key = tm_config_keys; key->name;
	     key++) {
		if (same_key(name, key->name))
			return set_key((struct parser *)ini, key, value);
		tm_suggest(&near, key->name, key->name);
	}
	tm_fail(ini->error, EINVAL, "'%.60s' is not a known key", name);
	if (!tm_suggestions_append(&near, ini->error))
		tm_error_append(ini->error,
				"; 'man tracemark-session' lists them");
	return -EINVAL;
}

/* Whether path stands for an open file, so that its folder and name say nothing */
static bool is_stream(const char *path)
{
	return !strcmp(path, "/dev/stdin") || !fnmatch("/dev/fd/*", path, 0) ||
	       !fnmatch("/proc/*/fd/*", path, 0);
}

static void name_after_file(struct json_object *description, const char *path)
{
	const char *base = basename(path), *dot = strrchr(base, '.');
	char name[128];

	snprintf(name, sizeof(name), "%.*s",
		 (int)(dot ? (size_t)(dot - base) : strlen(base)), base);
	if (!tm_object_get(description, "name") && !tm_check_name(name, NULL))
		tm_object_set_text(description, "name", name);
}

static int too_large(const char *path, struct tm_error *error)
{
	return tm_fail(error, EFBIG,
		       "%s is larger than %d KiB, the limit for a session file",
		       path, TM_MAX_CONFIG_SIZE >> 10);
}

int tm_config_parse(const char *path, const char *text, size_t size,
		    struct json_object **description, struct tm_error *error)
{
	struct parser parser = {
		.ini = { on_section, on_key, error, 0 },
		.path = is_stream(path) ? "" : path,
		.section = TM_IN_SESSION,
		.section_line = 1,
	};
	int ret;

	if (size > TM_MAX_CONFIG_SIZE)
		return too_large(path, error);
	parser.description = json_object_new_object();
	parser.object = parser.description;
	if (!parser.description)
		return tm_fail_memory(error);

	ret = tm_ini_read(&parser.ini, text, size);
	if (!ret)
		ret = end_section(&parser);
	if (!ret && !parser.had_session &&
	    !json_object_object_length(parser.description))
		ret = tm_fail(
			error, EINVAL,
			"the file describes no session; begin with [session]");
	if (ret) {
		json_object_put(parser.description);
		return tm_error_prepend(error, "%s:%u: ", path,
					parser.ini.line);
	}
	if (!is_stream(path))
		name_after_file(parser.description, path);
	*description = parser.description;
	return 0;
}

char *tm_config_read(const char *path, size_t *size, struct tm_error *error)
{
	char *text = calloc(1, TM_MAX_CONFIG_SIZE + 2);
	FILE *file = text ? fopen(path, "re") : NULL;

	if (file)
		*size = fread(text, 1, TM_MAX_CONFIG_SIZE + 1, file);
	if (!file || ferror(file)) {
		tm_fail_errno(error, "cannot read %s", path);
		free(text);
		text = NULL;
	}
	if (file)
		fclose(file);
	return text;
}

int tm_config_load(const char *path, struct json_object **description,
		   struct tm_error *error)
{
	size_t size = 0;
	char *text = tm_config_read(path, &size, error);
	int ret;

	if (!text)
		return -error->code;
	ret = tm_config_parse(path, text, size, description, error);
	free(text);
	return ret;
}
