// SPDX-License-Identifier: GPL-2.0-only
/* Makes options of the table of settings, and a request of what they are given. */
#include <signal.h>
#include <stdio.h>

#include "context.h"
#include "judge.h"
#include "pattern.h"
#include "session_options.h"
#include "words.h"

static struct {
	const char **words; /* one for each time that the option was given */
	int flag;
} given[TM_NR_SETTINGS];

/* How the help shows a value, and how its words are joined */
static const struct {
	const char *placeholder;
	enum cli_value value;
} types[] = {
	[TM_TYPE_SIZE] = { "SIZE", CLI_SIZE },
	[TM_TYPE_TIME] = { "TIME", CLI_TIME },
	[TM_TYPE_COUNT] = { "N", 0 },
	[TM_TYPE_PATH] = { "DIR", 0 },
	[TM_TYPE_FILTER] = { "EXPRESSION", 0 },
	[TM_TYPE_PATTERNS] = { "CAUSE", 0 },
	[TM_TYPE_LATENCY] = { "BEGIN,END[,KEY]", 0 },
	[TM_TYPE_EVENTS] = { "EVENTS", CLI_LIST },
	[TM_TYPE_CONTEXTS] = { "LIST", CLI_LIST },
	[TM_TYPE_FIELD] = { "FIELD", 0 },
	[TM_TYPE_FIELDS] = { "FIELDS", CLI_LIST },
	[TM_TYPE_PIDS] = { "PID", CLI_PIDS },
	[TM_TYPE_CGROUPS] = { "PATH", CLI_LIST },
};

static const char *placeholder_of(const struct tm_setting *setting)
{
	if (setting->bare)
		return g_strjoinv("|", (char **)setting->choices);
	if (setting->unit)
		return g_ascii_strup(setting->unit, -1);
	return types[setting->type].placeholder ?:
		       g_ascii_strup(setting->member, -1);
}

struct poptOption cli_settings_options(enum tm_scope scope, const char *heading)
{
	static struct poptOption table[TM_NR_SETTINGS + 2];
	struct poptOption *next = table;

	tm_for_each_setting(setting, scope) {
		size_t id = setting - tm_setting_table;

		if (!setting->help)
			continue;
		*next = (struct poptOption){ setting->option,
					     setting->letter,
					     POPT_ARG_NONE,
					     &given[id].flag,
					     0,
					     setting->help,
					     NULL };
		if (setting->type != TM_TYPE_FLAG) {
			next->argInfo = POPT_ARG_ARGV;
			next->arg = &given[id].words;
			next->val = types[setting->type].value;
			next->argDescrip = placeholder_of(setting);
		}
		if (setting->bare)
			next->argInfo |= POPT_ARGFLAG_OPTIONAL;
		next++;
	}
	if (scope & tm_setting_table[TM_SETTING_events].scopes)
		*next = (struct poptOption)CLI_EVENT_ALIAS(
			&given[TM_SETTING_events].words);
	return (struct poptOption){ .argInfo = POPT_ARG_INCLUDE_TABLE,
				    .arg = table,
				    .descrip = heading };
}

bool cli_settings_given(void)
{
	for (size_t id = 0; id < TM_NR_SETTINGS; id++)
		if (given[id].words || given[id].flag)
			return true;
	return false;
}

/* A list takes every use of its option, and any other setting the last. */
static const char *text_of(const struct tm_setting *setting)
{
	const char **words = given[setting - tm_setting_table].words;

	if (!words)
		return given[setting - tm_setting_table].flag ? "yes" : NULL;
	if (setting->type == TM_TYPE_FILTER)
		return cli_filter(words);
	if (tm_setting_is_list(setting))
		return cli_plain_spaces(cli_join(words));
	while (words[1])
		words++;
	return setting->type == TM_TYPE_PATH ? *words :
					       cli_plain_spaces(*words);
}

static void add_value(struct json_object *request,
		      const struct tm_setting *setting, const char *text,
		      enum tm_scope scope)
{
	const char *key = tm_setting_key(setting);
	struct tm_error error;

	if (!text)
		return;
	/* Events stay one text, so that "status" shows them as they were typed. */
	if (setting->type == TM_TYPE_EVENTS) {
		if (scope == TM_IN_SESSION)
			text = cli_within(TM_DEFAULT_EVENTS, text);
		tm_object_append(request, key, json_object_new_string(text));
	} else if (tm_setting_parse(setting, text, request, &error)) {
		exit(cli_usage("--%s: %s", setting->option, error.message));
	} else if (!tm_object_get(request, key) &&
		   !tm_setting_is_list(setting)) {
		exit(cli_usage("--%s must be more than 0", setting->option));
	}
}

/* "--keep 24 --keep 10G" sets both bounds. */
static void add_setting(struct json_object *request,
			const struct tm_setting *setting, enum tm_scope scope)
{
	const char **word = given[setting - tm_setting_table].words;

	if (!setting->or_size)
		add_value(request, setting, text_of(setting), scope);
	for (; setting->or_size && word && *word; word++) {
		const char *text = cli_plain_spaces(*word);

		add_value(request, tm_setting_meant(setting, text), text,
			  scope);
	}
}

/* Scripts know these by status 2. The daemon refuses the rest, which gives 1. */
static bool is_wrong_usage(enum tm_scope scope, const struct tm_error *error)
{
	static const char *const usage[] = { "/name", "/output", "/live",
					     "/mode", "/clock",	 "/events",
					     NULL };

	return scope & (TM_IN_TRIGGER | TM_IN_TABLE) ||
	       g_strv_contains(usage, error->setting);
}

struct tm_settings *cli_settings(struct json_object *request,
				 enum tm_scope scope, const char *name)
{
	struct tm_settings *settings;
	struct tm_error error;

	tm_object_set_text(request, "name", name);
	tm_for_each_setting(setting, scope)
		add_setting(request, setting, scope);
	settings = tm_judge(request, scope, &error);
	if (!settings && is_wrong_usage(scope, &error))
		exit(cli_usage("%s", error.message));
	if (!settings)
		settings = tm_settings_restore(request, scope);

	for (guint i = 0; i < settings->pids->len; i++) {
		pid_t pid = GPOINTER_TO_INT(settings->pids->pdata[i]);

		if (kill(pid, 0) && errno == ESRCH)
			exit(cli_error(
				"there is no process %d; give --pid one that is running",
				pid));
	}
	return settings;
}

void cli_print_choices(const char *option)
{
	tm_for_each_setting(setting, TM_IN_SESSION | TM_IN_TRIGGER) {
		if (g_strcmp0(setting->option, option))
			continue;
		for (size_t i = 0; setting->choices[i]; i++)
			puts(setting->choices[i]);
		for (unsigned int i = 0;
		     setting->type == TM_TYPE_CONTEXTS && tm_context_name(i);
		     i++)
			puts(tm_context_name(i));
	}
}
