/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A report's figures as one JSON document, from which every form is rendered.
 */
#ifndef TRACECTL_REPORT_FIGURES_H
#define TRACECTL_REPORT_FIGURES_H

#include <json.h>

#include "report/stats.h"

/* @hosts are of struct host_stats. Strings are not yet escaped. */
json_object *figures_new(const struct tmr_reader *reader,
			 const GPtrArray *hosts);

static inline void put_int(json_object *object, const char *key, int64_t value)
{
	json_object_object_add(object, key, json_object_new_int64(value));
}

static inline void put_text(json_object *object, const char *key,
			    const char *text)
{
	json_object_object_add(object, key, json_object_new_string(text));
}

static inline json_object *put_array(json_object *object, const char *key)
{
	json_object *array = json_object_new_array();

	json_object_object_add(object, key, array);
	return array;
}

static inline int64_t get_int(const json_object *object, const char *key)
{
	return json_object_get_int64(json_object_object_get(object, key));
}

static inline const char *get_text(const json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

#endif
