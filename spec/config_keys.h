/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sections and keys of a session file, for its reader and its writer. */
#ifndef TM_CONFIG_KEYS_H
#define TM_CONFIG_KEYS_H

#include <stddef.h>

enum tm_section {
	TM_IN_SESSION = 0x1,
	TM_IN_CHANNEL = 0x2,
	TM_IN_EVENTS = 0x4,
	TM_IN_TRIGGER = 0x8,
};

enum tm_key_type {
	TM_KEY_TEXT,
	TM_KEY_NAME,
	TM_KEY_PATH,
	TM_KEY_CHOICE,
	TM_KEY_FLAG,
	TM_KEY_SIZE,
	TM_KEY_TIME,
	TM_KEY_COUNT,
	TM_KEY_FILTER,
	TM_KEY_CAUSE, /* one of the choices, or events */
	TM_KEY_EVENTS, /* a list; the key may repeat */
	TM_KEY_CONTEXTS, /* likewise */
};

struct tm_config_key {
	const char *name;
	const char *member; /* in the description */
	enum tm_key_type type;
	unsigned int sections;
	const char *choices[4];
};

/* Ends with a NULL name. */
extern const struct tm_config_key tm_config_keys[];

#endif /* TM_CONFIG_KEYS_H */
