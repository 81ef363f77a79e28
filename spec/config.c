// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads a session file's sections into a description. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "ini_text.h"
#include "setting.h"
#include "suggest.h"
#include "text.h"
#include "units.h"

struct parser {
	struct tm_ini ini; /* first, so that callbacks find the rest */
	const char *path; /* in whose folder relative paths begin */
	struct tm_config *config;
	struct json_object *object; /* what the present section fills */
	enum tm_scope section;
	char place[TM_PLACE_SIZE]; /* of that object, as in "/channels/1" */
	bool seen[TM_NR_SETTINGS]; /* in this section */
	bool had_session;
};

static const struct {
	const char *name;
	enum tm_scope section;
} sections[] = {
	{ "session", TM_IN_SESSION }, { "channel", TM_IN_CHANNEL },
	{ "events", TM_IN_RULE },     { "trigger", TM_IN_TRIGGER },
	{ "table", TM_IN_TABLE },
};

static const char *section_name(unsigned int mask)
{
	size_t i = 0;

	while (!(sections[i].section & mask))
		i++;
	return sections[i].name;
}

/* Remembers that the present line has the section, a key of it, or a word of that. */
static void remember(struct parser *parser, const char *key, const char *word,
		     int length)
{
	struct json_object *lines = parser->config->lines;
	char place[TM_PLACE_SIZE + 320], numbers[64];
	const char *earlier;

	snprintf(place, sizeof(place), "%s%s%s%s%.*s", parser->place,
		 *key ? "/" : "", key, length ? " " : "", length, word);
	earlier = tm_object_text(lines, place);
	if (snprintf(numbers, sizeof(numbers), "%s%c%u", earlier,
		     *earlier ? ',' : ':',
		     parser->ini.line) < (int)sizeof(numbers))
		tm_object_set_text(lines, place, numbers);
}

int tm_config_locate(const struct tm_config *config, struct tm_error *error)
{
	char place[sizeof(error->setting) + sizeof(error->word)];
	const char *lines;
	char *end;

	/* The word, or else its setting, or else the section that lacks it */
	snprintf(place, sizeof(place), "%s %s", error->setting, error->word);
	end = place + strlen(error->setting);
	while (!*(lines = tm_object_text(config->lines, place)) &&
	       end > place) {
		*end = '\0';
		if (!tm_object_get(config->lines, place))
			end = strrchr(place, '/') ?: place;
	}
	return tm_error_prepend(error, "%s%s: ", config->path, lines);
}

/* Begins an object in a list of parent, whose place the parser has. */
static void begin_part(struct parser *parser, struct json_object *parent,
		       const char *list)
{
	size_t used = strlen(parser->place);

	snprintf(parser->place + used, sizeof(parser->place) - used, "/%s/%zu",
		 list, tm_list_length(tm_object_get(parent, list)));
	parser->object =
		tm_object_append(parent, list, json_object_new_object());
	remember(parser, "", "", 0);
}

/* Gives the parser its place too. */
static struct json_object *find_channel(struct parser *parser, const char *name)
{
	struct json_object *all =
		tm_object_get(parser->config->description, "channels");

	for (size_t i = 0; i < tm_list_length(all); i++) {
		if (strcmp(tm_object_text(tm_list_item(all, i), "name"),
			   name) != 0)
			continue;
		snprintf(parser->place, sizeof(parser->place), "/channels/%zu",
			 i);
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
	begin_part(parser, parser->config->description, "channels");
	tm_object_set_text(parser->object, "name", name);
	return 0;
}

static int begin_events(struct parser *parser, const char *name)
{
	struct json_object *channel;

	if (!*name)
		name = TM_DEFAULT_CHANNEL;
	channel = find_channel(parser, name);
	if (!channel && strcmp(name, TM_DEFAULT_CHANNEL) != 0)
		return tm_fail(parser->ini.error, EINVAL,
			       "there is no [channel %.64s] above; add it",
			       name);
	begin_part(parser, channel ?: parser->config->description, "rules");
	return 0;
}

static int begin_table(struct parser *parser, const char *name)
{
	if (!*name)
		return tm_fail(parser->ini.error, EINVAL,
			       "the table has no name; write [table NAME]");
	begin_part(parser, parser->config->description, "tables");
	tm_object_set_text(parser->object, "name", name);
	return tm_check_name(name, parser->ini.error);
}

static int begin_session(struct parser *parser, const char *name)
{
	if (parser->had_session)
		return tm_fail(
			parser->ini.error, EINVAL,
			"there is a [session] already; use one file for each session");
	parser->had_session = true;
	parser->object = parser->config->description;
	if (!*name)
		return 0;
	tm_object_set_text(parser->object, "name", name);
	remember(parser, "name", "", 0);
	return tm_check_name(name, parser->ini.error);
}

static int begin_section(struct parser *parser, enum tm_scope section,
			 const char *name)
{
	parser->section = section;
	parser->place[0] = '\0';
	memset(parser->seen, 0, sizeof(parser->seen));

	if (section == TM_IN_SESSION)
		return begin_session(parser, name);
	if (section == TM_IN_CHANNEL)
		return begin_channel(parser, name);
	if (section == TM_IN_RULE)
		return begin_events(parser, name);
	if (section == TM_IN_TABLE)
		return begin_table(parser, name);
	/* A trigger's name is only a label for the file's readers. */
	begin_part(parser, parser->config->description, "triggers");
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
			return begin_section(
				(struct parser *)ini, sections[i].section,
				strcasecmp(name, TM_DEFAULT_CHANNEL) ?
					name :
					TM_DEFAULT_CHANNEL);
		tm_suggest(&near, sections[i].name, sections[i].name);
	}
	tm_fail(ini->error, EINVAL, "[%.60s] is not a known section", heading);
	if (!tm_suggestions_append(&near, ini->error))
		tm_error_append(
			ini->error,
			"; use [session], [channel NAME], [events], [trigger] or [table NAME]");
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

static int set_path(struct parser *parser, const struct tm_setting *setting,
		    const char *value)
{
	const char *slash = *value == '/' ? NULL : strrchr(parser->path, '/');
	struct tm_error *error = parser->ini.error;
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
	if (asprintf(&path, "%.*s%s",
		     slash ? (int)(slash - parser->path) + 1 : 0, parser->path,
		     value) < 0)
		return tm_fail_memory(error);
	ret = tm_setting_parse(setting, path, parser->object, error);
	free(path);
	return ret;
}

/* Checks it at once, so that the error names its key. */
static int set_value(struct parser *parser, const struct tm_setting *setting,
		     const char *text)
{
	struct tm_error *error = parser->ini.error;
	int ret =
		setting->type == TM_TYPE_PATH ?
			set_path(parser, setting, text) :
			tm_setting_parse(setting, text, parser->object, error);
	struct json_object *value =
		tm_object_get(parser->object, tm_setting_key(setting));

	if (ret || !value || tm_setting_is_list(setting))
		return ret;
	return tm_setting_check(setting, value, error);
}

static int set_key(struct parser *parser, const struct tm_setting *setting,
		   const char *value)
{
	bool *seen = &parser->seen[setting - tm_setting_table];
	struct tm_error *error = parser->ini.error;

	if (!(setting->scopes & parser->section))
		return tm_fail(
			error, EINVAL,
			"'%s' has no meaning under [%s]; move it to [%s]",
			setting->option, section_name(parser->section),
			section_name(setting->scopes));
	if (*seen && !tm_setting_is_list(setting))
		return tm_fail(error, EINVAL,
			       "'%s' is set twice in this section; remove one",
			       setting->option);
	*seen = true;
	if (!*value)
		return tm_fail(
			error, EINVAL,
			"'%s' has no value; give one, or remove the line",
			setting->option);
	if (set_value(parser, setting, value))
		return tm_error_prepend(error, "%s: ", setting->option);

	remember(parser, tm_setting_key(setting), "", 0);
	while (tm_setting_is_list(setting) &&
	       *(value += strspn(value, TM_LIST_SEPARATORS "!"))) {
		int length = (int)strcspn(value, TM_LIST_SEPARATORS);

		remember(parser, tm_setting_key(setting), value, length);
		value += length;
	}
	return 0;
}

static int on_key(struct tm_ini *ini, const char *name, const char *value)
{
	struct tm_suggestions near = { .typed = name };

	if (same_key(name, "version"))
		return check_version(value, ini->error);
	tm_for_each_setting(setting,
			    TM_IN_SESSION | TM_IN_TRIGGER | TM_IN_TABLE) {
		if (!setting->option)
			continue;
		if (same_key(name, setting->option))
			return set_key((struct parser *)ini,
				       tm_setting_meant(setting, value), value);
		tm_suggest(&near, setting->option, setting->option);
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

int tm_config_parse(struct tm_config *config, const char *path,
		    const char *text, size_t size, struct tm_error *error)
{
	struct parser parser = {
		.ini = { on_section, on_key, error, 0 },
		.path = !path || is_stream(path) ? "" : path,
		.config = config,
		.object = json_object_new_object(),
		.section = TM_IN_SESSION,
	};
	int ret;

	*config = (struct tm_config){ path ?: "settings", parser.object,
				      json_object_new_object() };
	if (!parser.object)
		return tm_fail_memory(error);
	if (size > TM_MAX_CONFIG_SIZE)
		return tm_fail(
			error, EFBIG,
			"%s is larger than %d KiB, the limit for a session file",
			config->path, TM_MAX_CONFIG_SIZE >> 10);

	ret = tm_ini_read(&parser.ini, text, size);
	if (!ret && path && !parser.had_session &&
	    !json_object_object_length(config->description))
		ret = tm_fail(
			error, EINVAL,
			"the file describes no session; begin with [session]");
	if (ret)
		return tm_error_prepend(error, "%s:%u: ", config->path,
					parser.ini.line);
	name_after_file(config->description, parser.path);
	return 0;
}

int tm_config_load(struct tm_config *config, const char *path,
		   struct tm_error *error)
{
	char *text = malloc(TM_MAX_CONFIG_SIZE + 1);
	FILE *file = text ? fopen(path, "re") : NULL;
	size_t size = file ? fread(text, 1, TM_MAX_CONFIG_SIZE + 1, file) : 0;
	int ret;

	*config = (struct tm_config){ 0 };
	if (!file || ferror(file))
		ret = tm_fail_errno(error, "cannot read %s", path);
	else
		ret = tm_config_parse(config, path, text, size, error);
	if (file)
		fclose(file);
	free(text);
	return ret;
}

void tm_config_release(struct tm_config *config)
{
	json_object_put(config->description);
	json_object_put(config->lines);
}
