/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writing and reading the rows of a report's JSON document.
 */
#ifndef TRACECTL_REPORT_ROWS_H
#define TRACECTL_REPORT_ROWS_H

#include <json.h>

#include "report/histogram.h"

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

static inline json_object *add_row(json_object *array)
{
	json_object *row = json_object_new_object();

	json_object_array_add(array, row);
	return row;
}

/* The count, the sum, the percentiles and the bars of a histogram */
void put_times(json_object *row, const struct histogram *times);

#endif
