// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes a description as a session file. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "filter.h"
#include "ini_text.h"
#include "setting.h"
#include "units.h"

struct writer {
	FILE *file;
	struct tm_error *error;
	int ret; /* of the first failure */
};

static bool needs_quotes(const char *text)
{
	size_t length = strlen(text);

	return !length || isspace((unsigned char)*text) ||
	       strchr("\"'", *text) || strchr("\\,&|", text[length - 1]) ||
	       !tm_ini_keeps(text);
}

static void write_text(struct writer *writer, const char *key, const char *text)
{
	const char *quote = "";

	if (needs_quotes(text))
		quote = strchr(text, '"') ? "'" : "\"";
	if (strpbrk(text, "\r\n") || (*quote && strchr(text, *quote)))
		writer->ret = tm_fail(
			writer->error, EINVAL,
			"the %s '%.100s' has a line break or quotes that a session file cannot hold",
			key, text);
	fprintf(writer->file, "%s = %s%s%s\n", key, quote, text, quote);
}

/* Line breaks between a filter's words are only spaces. */
static void write_filter(struct writer *writer, const char *filter)
{
	char *line = strdup(filter), quote = '\0';

	if (!line) {
		writer->ret = tm_fail_memory(writer->error);
		return;
	}
	for (char *c = line; *c; c++) {
		if (*c == quote)
			quote = '\0';
		else if (!quote && (*c == '"' || *c == '\''))
			quote = *c;
		else if (!quote && (*c == '\r' || *c == '\n'))
			*c = ' ';
	}
	if (line[strspn(line, TM_FILTER_SPACES)])
		write_text(writer, "filter", line);
	free(line);
}

static void write_list(struct writer *writer, const char *key,
		       struct json_object *list)
{
	struct json_object *split = json_object_new_object(), *words;

	for (size_t i = 0; i < tm_list_length(list); i++)
		tm_object_append_words(split, key, tm_list_text(list, i));
	words = tm_object_get(split, key);

	for (size_t i = 0, column = 0; i < tm_list_length(words); i++) {
		const char *word = tm_list_text(words, i);
		bool wraps = column + strlen(word) > 76;

		if (needs_quotes(word) || strpbrk(word, "\"'") || wraps || !i) {
			fputs(column ? "\n" : "", writer->file);
			column = 0;
		}
		if (needs_quotes(word) || strpbrk(word, "\"'"))
			write_text(writer, key, word);
		else if (column)
			column += fprintf(writer->file, ", %s", word);
		else
			column = fprintf(writer->file, "%s = %s", key, word);
		if (column && i + 1 == tm_list_length(words))
			fputc('\n', writer->file);
	}
	json_object_put(split);
}

static void write_value(struct writer *writer, const struct tm_setting *setting,
			struct json_object *value)
{
	const char *text = json_object_get_string(value),
		   *key = setting->option;
	uint64_t number = json_object_get_uint64(value);
	bool is_default = !number && !setting->zero;

	if (tm_setting_is_list(setting))
		write_list(writer, key, value);
	else if (setting->type == TM_TYPE_FILTER)
		write_filter(writer, text);
	else if (setting->type == TM_TYPE_FLAG)
		write_text(writer, key, number ? "yes" : "no");
	else if (setting->type == TM_TYPE_SIZE && !is_default)
		write_text(writer, key, tm_spell_size(number).text);
	else if (setting->type == TM_TYPE_TIME && !is_default)
		write_text(writer, key, tm_spell_time(number).text);
	else if (json_object_is_type(value, json_type_string) ? *text :
								!is_default)
		write_text(writer, key, text);
}

static void write_keys(struct writer *writer, struct json_object *object,
		       enum tm_scope section)
{
	tm_for_each_setting(setting, section) {
		struct json_object *value =
			tm_object_get(object, tm_setting_key(setting));

		if (setting->option && value)
			write_value(writer, setting, value);
	}
}

static void write_rules(struct writer *writer, struct json_object *channel,
			const char *name)
{
	struct json_object *rules = tm_object_get(channel, "rules");

	for (size_t i = 0; i < tm_list_length(rules); i++) {
		fprintf(writer->file, "\n[events%s%s]\n", *name ? " " : "",
			name);
		write_keys(writer, tm_list_item(rules, i), TM_IN_RULE);
	}
}

int tm_config_write(FILE *file, struct json_object *description,
		    struct tm_error *error)
{
	struct json_object *channels = tm_object_get(description, "channels");
	struct json_object *triggers = tm_object_get(description, "triggers");
	struct json_object *tables = tm_object_get(description, "tables");
	struct writer writer = { .file = file, .error = error };

	fprintf(file, "# See tracemark-session(5).\n[session]\nversion = %d\n",
		TM_CONFIG_VERSION);
	write_keys(&writer, description, TM_IN_SESSION);
	write_rules(&writer, description, "");

	for (size_t i = 0; i < tm_list_length(channels); i++) {
		struct json_object *channel = tm_list_item(channels, i);
		const char *name = tm_object_text(channel, "name");

		fprintf(file, "\n[channel %s]\n", name);
		write_keys(&writer, channel, TM_IN_CHANNEL);
		write_rules(&writer, channel, name);
	}
	for (size_t i = 0; i < tm_list_length(triggers); i++) {
		fputs("\n[trigger]\n", file);
		write_keys(&writer, tm_list_item(triggers, i), TM_IN_TRIGGER);
	}
	for (size_t i = 0; i < tm_list_length(tables); i++) {
		fprintf(file, "\n[table %s]\n",
			tm_object_text(tm_list_item(tables, i), "name"));
		write_keys(&writer, tm_list_item(tables, i), TM_IN_TABLE);
	}
	return writer.ret;
}
