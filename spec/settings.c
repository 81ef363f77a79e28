// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes, copies and frees struct tm_settings, and converts it to and from JSON. */
#include <stdio.h>

#include "settings.h"

/* NOLINTBEGIN(misc-no-recursion): a session has channels, and those have rules */

#define ALL_SCOPES UINT_MAX

static void *member_of(const struct tm_settings *settings,
		       const struct tm_setting *setting)
{
	static const size_t offsets[] = {
#define SETTING(member, ...) offsetof(struct tm_settings, member),
#include "setting_rows.h"
	};

	return (char *)settings + offsets[setting - tm_setting_table];
}

#define MEMBER(type) (*(type *)member_of(settings, setting))

static bool is_text(const struct tm_setting *setting)
{
	return setting->type >= TM_TYPE_TEXT && !tm_setting_is_list(setting);
}

static void free_part(void *part)
{
	tm_settings_free(part);
}

struct tm_settings *tm_settings_new(void)
{
	struct tm_settings *settings = g_new0(struct tm_settings, 1);

	tm_for_each_setting(setting, ALL_SCOPES) {
		if (setting->type == TM_TYPE_PIDS)
			MEMBER(GPtrArray *) = g_ptr_array_new();
		else if (tm_setting_is_list(setting))
			MEMBER(GPtrArray *) = g_ptr_array_new_with_free_func(
				setting->parts ? free_part : g_free);
	}
	return settings;
}

void tm_settings_free(struct tm_settings *settings)
{
	tm_for_each_setting(setting, settings ? ALL_SCOPES : 0) {
		if (tm_setting_is_list(setting))
			g_ptr_array_unref(MEMBER(GPtrArray *));
		else if (is_text(setting))
			g_free(MEMBER(char *));
	}
	g_free(settings);
}

bool tm_settings_use(const struct tm_settings *settings,
		     const struct tm_setting *setting)
{
	bool given = settings->given[setting - tm_setting_table];

	if (tm_setting_is_list(setting))
		return MEMBER(GPtrArray *)->len;
	if (is_text(setting))
		return MEMBER(char *);
	if (setting->type == TM_TYPE_FLAG)
		return MEMBER(bool);
	if (setting->type == TM_TYPE_CHOICE)
		return given || MEMBER(unsigned int);
	return MEMBER(uint64_t) || (given && setting->zero);
}

static void read_object(struct tm_settings *settings, json_object *object,
			unsigned int scopes);

static void *read_item(const struct tm_settings *settings,
		       const struct tm_setting *setting, json_object *list,
		       size_t index)
{
	struct tm_settings *part;

	if (setting->type == TM_TYPE_PIDS)
		return GINT_TO_POINTER(
			json_object_get_int(tm_list_item(list, index)));
	if (!setting->parts)
		return g_strdup(tm_list_text(list, index));
	part = tm_settings_new();
	g_snprintf(part->place, sizeof(part->place), "%s/%s/%zu",
		   settings->place, tm_setting_key(setting), index);
	read_object(part, tm_list_item(list, index), setting->parts);
	return part;
}

static void read_value(struct tm_settings *settings,
		       const struct tm_setting *setting, json_object *value)
{
	const char *text = json_object_get_string(value);

	settings->given[setting - tm_setting_table] = true;
	if (tm_setting_is_list(setting)) {
		g_ptr_array_set_size(MEMBER(GPtrArray *), 0);
		for (size_t i = 0; i < tm_list_length(value); i++)
			g_ptr_array_add(MEMBER(GPtrArray *),
					read_item(settings, setting, value, i));
	} else if (is_text(setting)) {
		g_free(MEMBER(char *));
		MEMBER(char *) = g_strdup(text);
	} else if (setting->type == TM_TYPE_FLAG) {
		MEMBER(bool) = json_object_get_boolean(value);
	} else if (setting->type == TM_TYPE_CHOICE) {
		MEMBER(unsigned int) =
			MAX(tm_choose(setting->choices, text, NULL), 0);
	} else {
		MEMBER(uint64_t) = json_object_get_uint64(value);
	}
}

static void read_object(struct tm_settings *settings, json_object *object,
			unsigned int scopes)
{
	tm_for_each_setting(setting, scopes) {
		json_object *value =
			tm_object_get(object, tm_setting_key(setting));

		if (value)
			read_value(settings, setting, value);
	}
}

struct tm_settings *tm_settings_restore(json_object *object,
					unsigned int scopes)
{
	struct tm_settings *settings = tm_settings_new();

	read_object(settings, object, scopes);
	return settings;
}

static json_object *write_item(const struct tm_setting *setting, void *item)
{
	if (setting->type == TM_TYPE_PIDS)
		return json_object_new_int(GPOINTER_TO_INT(item));
	return setting->parts ? tm_settings_json(item) :
				json_object_new_string(item);
}

/* NULL if there is nothing to say */
static json_object *write_value(const struct tm_settings *settings,
				const struct tm_setting *setting)
{
	json_object *list;

	if (!settings->given[setting - tm_setting_table] &&
	    !tm_settings_use(settings, setting))
		return NULL;
	if (is_text(setting))
		return MEMBER(char *) ? json_object_new_string(MEMBER(char *)) :
					NULL;
	if (setting->type == TM_TYPE_FLAG)
		return json_object_new_boolean(MEMBER(bool));
	if (setting->type == TM_TYPE_CHOICE)
		return json_object_new_string(
			setting->choices[MEMBER(unsigned int)]);
	if (!tm_setting_is_list(setting))
		return json_object_new_uint64(MEMBER(uint64_t));

	list = json_object_new_array();
	for (guint i = 0; i < MEMBER(GPtrArray *)->len; i++)
		json_object_array_add(
			list,
			write_item(setting, MEMBER(GPtrArray *)->pdata[i]));
	return list;
}

json_object *tm_settings_json(const struct tm_settings *settings)
{
	json_object *object = json_object_new_object();

	tm_for_each_setting(setting, ALL_SCOPES) {
		json_object *value = write_value(settings, setting);

		if (value)
			tm_object_set(object, tm_setting_key(setting), value);
	}
	return object;
}

void tm_settings_take(struct tm_settings *to, const struct tm_settings *from,
		      unsigned int scopes, unsigned int except)
{
	tm_for_each_setting(setting, scopes) {
		json_object *value = NULL;

		if (!setting->once && !setting->parts &&
		    !(setting->scopes & except))
			value = write_value(from, setting);
		if (value)
			read_value(to, setting, value);
		json_object_put(value);
	}
}

struct tm_settings *tm_settings_copy(const struct tm_settings *settings,
				     unsigned int scopes)
{
	struct tm_settings *copy = tm_settings_new();

	g_strlcpy(copy->place, settings->place, sizeof(copy->place));
	tm_settings_take(copy, settings, scopes, 0);
	copy->given[TM_SETTING_rules] = scopes == TM_IN_CHANNEL;
	tm_for_each_setting(setting, scopes) {
		for (guint i = 0;
		     setting->parts && i < MEMBER(GPtrArray *)->len; i++)
			g_ptr_array_add(
				*(GPtrArray **)member_of(copy, setting),
				tm_settings_copy(MEMBER(GPtrArray *)->pdata[i],
						 setting->parts));
	}
	return copy;
}

int tm_settings_blame(const struct tm_settings *settings, enum tm_setting_id id,
		      struct tm_error *error)
{
	if (!*error->setting)
		g_snprintf(error->setting, sizeof(error->setting), "%s/%s",
			   settings->place,
			   tm_setting_key(&tm_setting_table[id]));
	return -error->code;
}

/* NOLINTEND(misc-no-recursion) */
