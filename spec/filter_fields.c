// SPDX-License-Identifier: LGPL-2.1-or-later
/* Holds a filter's tests against the fields of the events that it is for. */
#include <stdio.h>
#include <string.h>

#include "call.h"
#include "descriptor.h"
#include "filter.h"
#include "suggest.h"

enum value_type {
	TYPE_MISSING,
	TYPE_ARRAY,
	TYPE_NUMBER,
	TYPE_TEXT,
};

static const char *const common_fields[] = { "pid",    "tid",  "common_pid",
					     "uid",    "cpu",  "comm",
					     "cgroup", "pidns" };

const char *tm_common_field(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(common_fields); i++) {
		if (!strcasecmp(name, common_fields[i]))
			return common_fields[i];
	}
	return NULL;
}

static enum value_type field_type(const struct tm_descriptor *event,
				  const char *name)
{
	const struct tm_field *field = tm_descriptor_field(event, name);

	if (field && field->kind == TM_FIELD_INT)
		return TYPE_NUMBER;
	if (field)
		return field->kind == TM_FIELD_STRING ||
				       field->flags & TM_FIELD_TEXT ?
			       TYPE_TEXT :
			       TYPE_ARRAY;

	if (!tm_common_field(name))
		return TYPE_MISSING;
	return strcmp(name, "comm") ? TYPE_NUMBER : TYPE_TEXT;
}

static enum value_type test_type(const struct tm_test *test)
{
	return test->op >= TM_TEST_TEXT_EQ ? TYPE_TEXT : TYPE_NUMBER;
}

bool tm_test_is_of_cgroup(const struct tm_test *test,
			  const struct tm_descriptor *event)
{
	return !strcmp(test->field, "cgroup") &&
	       !tm_descriptor_field(event, test->field);
}

static const char *find_any_case(const struct tm_descriptor *event,
				 const char *name)
{
	for (unsigned int i = 0; i < event->nr_fields; i++) {
		const char *ours =
			tm_descriptor_text(event, event->fields[i].name);

		if (!strcasecmp(ours, name))
			return ours;
	}
	return NULL;
}

const char *tm_field_alias(const struct tm_descriptor *event, const char *field)
{
	char name[TM_FIELD_NAME_SIZE];
	size_t length = strlen(field);
	const char *ours;

	if (tm_descriptor_field(event, field))
		return field;
	ours = find_any_case(event, field);

	/* The kernel's scheduler events say pid for what ours call tid. */
	if (!ours && event->source == TM_SOURCE_WRITTEN && length >= 3 &&
	    !strcasecmp(field + length - 3, "pid") &&
	    !strncmp(tm_descriptor_text(event, event->name), "sched:", 6)) {
		snprintf(name, sizeof(name), "%.*stid", (int)length - 3, field);
		ours = find_any_case(event, name);
	}
	return ours ? ours : field;
}

static bool bind_test(struct tm_test *test, const struct tm_descriptor *event)
{
	const char *name = tm_field_alias(event, test->field);
	const struct tm_field *field = tm_descriptor_field(event, name);
	bool equal = test->op == TM_TEST_EQ || test->op == TM_TEST_TEXT_EQ;
	bool unequal = test->op == TM_TEST_NE || test->op == TM_TEST_TEXT_NE;
	bool renamed = name != test->field;
	enum value_type type = field_type(event, name);

	if (renamed)
		snprintf(test->field, sizeof(test->field), "%s", name);
	if (!field || type == test_type(test) || !(equal || unequal))
		return renamed;

	if (type == TYPE_TEXT) {
		test->op = equal ? TM_TEST_TEXT_EQ : TM_TEST_TEXT_NE;
		return true;
	}
	/* A character; "5" could as well be meant as the number. */
	if (type == TYPE_NUMBER && field->size == 1 &&
	    strlen(test->text) == 1 && !strchr("0123456789", *test->text)) {
		test->op = equal ? TM_TEST_EQ : TM_TEST_NE;
		test->value = (unsigned char)*test->text;
		return true;
	}
	return renamed;
}

bool tm_filter_bind(struct tm_filter *filter, const struct tm_descriptor *event)
{
	bool changed = false;

	for (unsigned int i = 0; i < filter->nr_tests; i++)
		changed |= bind_test(&filter->tests[i], event);
	return changed;
}

static int refuse_name(const char *name,
		       const struct tm_descriptor *const *events,
		       size_t nr_events, struct tm_error *error)
{
	struct tm_suggestions near = { .typed = name };

	for (size_t i = 0; i < nr_events; i++) {
		for (unsigned int j = 0; j < events[i]->nr_fields; j++) {
			const char *known = tm_descriptor_text(
				events[i], events[i]->fields[j].name);

			tm_suggest(&near, known, known);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(common_fields); i++)
		tm_suggest(&near, common_fields[i], common_fields[i]);

	if (!strcmp(name, TM_DURATION))
		return tm_fail(
			error, EINVAL,
			"only a whole system call has a duration; choose both of its ends, as syscalls:read does");
	if (nr_events == 1)
		tm_fail(error, EINVAL, "%s has no field '%s'",
			tm_descriptor_text(*events, (*events)->name), name);
	else
		tm_fail(error, EINVAL, "none of these events has a field '%s'",
			name);
	if (!tm_suggestions_append(&near, error))
		tm_error_append(error, "; 'tracectl list %s' shows the fields",
				tm_descriptor_text(*events, (*events)->name));
	return -EINVAL;
}

static int check_test(const struct tm_test *test,
		      const struct tm_descriptor *const *events,
		      size_t nr_events, struct tm_error *error)
{
	enum value_type found = TYPE_MISSING;

	for (size_t i = 0; i < nr_events; i++) {
		struct tm_test bound = *test;
		enum value_type type;

		bind_test(&bound, events[i]);
		type = field_type(events[i], bound.field);
		if (type == test_type(&bound) ||
		    tm_test_is_of_cgroup(&bound, events[i]))
			return 0;
		if (type > found)
			found = type;
	}

	switch (found) {
	case TYPE_ARRAY:
		return tm_fail(
			error, EINVAL,
			"the field %s is an array, which a filter cannot test",
			test->field);
	case TYPE_NUMBER:
		return tm_fail(
			error, EINVAL,
			"the field %s is a number, but '%s' is text; compare it with a whole number, without quotes or ~",
			test->field, test->text);
	case TYPE_TEXT:
		return tm_fail(
			error, EINVAL,
			"the field %s is text; compare it with ==, != or ~",
			test->field);
	default:
		return refuse_name(test->field, events, nr_events, error);
	}
}

int tm_filter_check(const struct tm_filter *filter,
		    const struct tm_descriptor *const *events, size_t nr_events,
		    struct tm_error *error)
{
	int ret = 0;

	for (unsigned int i = 0; i < filter->nr_tests && nr_events && !ret; i++)
		ret = check_test(&filter->tests[i], events, nr_events, error);
	return ret;
}
