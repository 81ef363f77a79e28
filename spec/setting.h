/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One setting: its row in the table, and its value as people type it and as the
 * protocol carries it. setting_rows.h has the rows.
 */
#ifndef TM_SETTING_H
#define TM_SETTING_H

#include <tracemark/abi.h>

#include "object.h"

#define TM_DEFAULT_CHANNEL "default"
#define TM_MAX_BUFFER_SIZE ((uint64_t)TM_MAX_SUBBUF_SIZE * TM_MAX_SUBBUFS)
#define TM_MAX_TYPED_PIDS 256

/* Where a setting has a meaning. Some are also a file's sections. */
enum tm_scope {
	TM_IN_SESSION = 0x1,
	TM_IN_CHANNEL = 0x2,
	TM_IN_RULE = 0x4,
	TM_IN_TRIGGER = 0x8,
	TM_IN_REQUEST = 0x10, /* every request */
	TM_IN_FOLLOW = 0x20,
	TM_IN_OUTPUT = 0x40, /* flush and snapshot */
	TM_IN_MARK = 0x80,
	TM_IN_REMOVAL = 0x100,
	TM_IN_LISTING = 0x200,
	TM_IN_TABLE = 0x400,
	TM_IN_TABLE_CHOICE = 0x800, /* showing and removing one */
};

/* What a setting can need of those beside it */
enum tm_trait {
	TM_STREAMS = 0x1,
	TM_FLIES = 0x2,
	TM_TO_FOLDER = 0x4,
	TM_TO_RELAY = 0x8,
	TM_HAS_PIDS = 0x10,
	TM_HAS_FIELDS = 0x20, /* it is about events, unlike "on = warn" */
	TM_HAS_LATENCY = 0x40,
	TM_HAS_NO_PIDS = 0x800,
};

enum tm_unwinding {
	TM_UNWIND_FP,
	TM_UNWIND_DWARF,
};

enum tm_setting_type {
	TM_TYPE_FLAG,
	TM_TYPE_CHOICE,
	/* Numbers */
	TM_TYPE_SIZE,
	TM_TYPE_TIME,
	TM_TYPE_COUNT,
	/* Texts */
	TM_TYPE_TEXT,
	TM_TYPE_NAME,
	TM_TYPE_PATH,
	TM_TYPE_URL,
	TM_TYPE_FILTER,
	TM_TYPE_PATTERNS, /* one of the choices, or events */
	TM_TYPE_LATENCY, /* one of the choices, or BEGIN,END[,KEY] */
	TM_TYPE_FIELD,
	/* Lists, which a file or a command line may give more than once */
	TM_TYPE_EVENTS,
	TM_TYPE_CONTEXTS,
	TM_TYPE_FIELDS,
	TM_TYPE_CGROUPS,
	TM_TYPE_PIDS,
	TM_TYPE_PARTS, /* channels, rules, triggers or tables */
};

struct tm_setting {
	const char *member;
	const char *key; /* in the protocol, if that is not the member's name */
	const char *option;
	const char *help;
	const char *choices[4];
	const char *conflict; /* the error if it lacks what it needs */
	const char *unit; /* of a count; people may type it after the number */
	uint64_t min;
	uint64_t max; /* of a number, or of a text's length; 0 for no limit */
	enum tm_setting_type type;
	unsigned int scopes;
	unsigned int required; /* in these scopes */
	unsigned int needs; /* traits */
	enum tm_scope parts;
	char letter; /* of its short option */
	bool zero; /* 0 is a value; otherwise it stands for the default */
	bool bare; /* its option alone, or "yes", means the first choice */
	bool or_size; /* typed with a unit, it is the next row's value */
	bool root; /* only root may give it */
	bool once; /* it acts at creation, and the session does not keep it */
};

enum tm_setting_id {
#define SETTING(member, ...) TM_SETTING_##member,
#include "setting_rows.h"
	TM_NR_SETTINGS
};

extern const struct tm_setting tm_setting_table[TM_NR_SETTINGS];

#define tm_for_each_setting(setting, in)                                 \
	for (const struct tm_setting *(setting) = tm_setting_table;      \
	     (setting) < tm_setting_table + TM_NR_SETTINGS; (setting)++) \
		if (!((setting)->scopes & (in))) {                       \
		} else

static inline const char *tm_setting_key(const struct tm_setting *setting)
{
	return setting->key ?: setting->member;
}

static inline bool tm_setting_is_list(const struct tm_setting *setting)
{
	return setting->type >= TM_TYPE_EVENTS;
}

/* Checks a value from the protocol; for a list, one of its items. */
int tm_setting_check(const struct tm_setting *setting,
		     struct json_object *value, struct tm_error *error);

/* The row that @text is a value of: see or_size. */
const struct tm_setting *tm_setting_meant(const struct tm_setting *setting,
					  const char *text);

/* Converts what was typed, and sets it in object or adds it to the list there. */
int tm_setting_parse(const struct tm_setting *setting, const char *text,
		     struct json_object *object, struct tm_error *error);

/* Whether it can be the name of a session or a channel */
int tm_check_name(const char *name, struct tm_error *error);

/* Returns which choice text is, in any letter case. choices end with NULL. */
int tm_choose(const char *const *choices, const char *text,
	      struct tm_error *error);

#endif /* TM_SETTING_H */
