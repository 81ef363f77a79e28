/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The settings of a session, a channel, a rule, a trigger, a table or a request,
 * as a struct. It has a member for each row of setting_rows.h; those outside its
 * scope, and those that were not given, are 0, NULL or an empty list.
 */
#ifndef TM_SETTINGS_H
#define TM_SETTINGS_H

#include <glib.h>

#include "setting.h"

typedef bool tm_value_FLAG;
typedef unsigned int tm_value_CHOICE; /* an index into the row's choices */
typedef uint64_t tm_value_SIZE, tm_value_TIME, tm_value_COUNT;
typedef char *tm_value_TEXT, *tm_value_NAME, *tm_value_PATH, *tm_value_URL,
	*tm_value_FILTER, *tm_value_PATTERNS, *tm_value_LATENCY,
	*tm_value_FIELD;
typedef GPtrArray *tm_value_EVENTS, *tm_value_CONTEXTS,
	*tm_value_FIELDS; /* of strings */
typedef GPtrArray *tm_value_CGROUPS; /* of paths, as they were typed */
typedef GPtrArray *tm_value_PIDS; /* of GINT_TO_POINTER() */
typedef GPtrArray *tm_value_PARTS; /* of struct tm_settings */

#define TM_DECLARE(member) member

struct tm_settings {
#define SETTING(member, option, type, ...) TM_DECLARE(tm_value_##type member;)
#include "setting_rows.h"
	bool given
		[TM_NR_SETTINGS]; /* which tells "start = no" from no word of it */
	char place[TM_PLACE_SIZE]; /* in the request, as in "/channels/1" */
};

struct tm_settings *tm_settings_new(void);
void tm_settings_free(struct tm_settings *settings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
typedef struct tm_settings auto_settings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(auto_settings, tm_settings_free)

/* Reads the keys that belong to scopes, unchecked. New ones go to tm_judge(). */
struct tm_settings *tm_settings_restore(struct json_object *object,
					unsigned int scopes);
struct json_object *tm_settings_json(const struct tm_settings *settings);

static inline struct tm_settings *tm_settings_at(const GPtrArray *parts,
						 guint index)
{
	return index < parts->len ? parts->pdata[index] : NULL;
}

/* Whether it was given, and is not merely "no", 0 or an empty list */
bool tm_settings_use(const struct tm_settings *settings,
		     const struct tm_setting *setting);

/*
 * Copies the settings that from has in scopes but not in except, over those of
 * to. It leaves out parts, and what a session does not keep.
 */
void tm_settings_take(struct tm_settings *to, const struct tm_settings *from,
		      unsigned int scopes, unsigned int except);
/* A new struct with what a session keeps of scopes, parts included */
struct tm_settings *tm_settings_copy(const struct tm_settings *settings,
				     unsigned int scopes);

/* Names the setting at fault, unless the error names one. Returns its -code. */
int tm_settings_blame(const struct tm_settings *settings, enum tm_setting_id id,
		      struct tm_error *error);

#endif /* TM_SETTINGS_H */
