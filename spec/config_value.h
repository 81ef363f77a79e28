/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks and converts the values in a session file. */
#ifndef TM_CONFIG_VALUE_H
#define TM_CONFIG_VALUE_H

#include "config_keys.h"
#include "error.h"
#include "object.h"

/* Sets the key's member in object. A relative path starts beside file. */
int tm_config_set(struct json_object *object, const struct tm_config_key *key,
		  const char *value, const char *file, struct tm_error *error);

/* Whether it can be the name of a session or a channel */
int tm_check_name(const char *name, struct tm_error *error);

/* Gives the choice that value is, in any letter case. choices end with NULL. */
int tm_choose(const char *const *choices, const char *value,
	      const char **chosen, struct tm_error *error);

#endif /* TM_CONFIG_VALUE_H */
