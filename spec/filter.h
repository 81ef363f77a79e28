/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a filter in ftrace's syntax to the tests that the kernel runs. */
#ifndef TM_FILTER_H
#define TM_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <tracemark/abi.h>

#include "error.h"

#define TM_MAX_FILTER_LENGTH 4096
#define TM_MAX_FILTER_DEPTH 16
#define TM_FILTER_SPACES " \t\r\n"

struct tm_filter {
	unsigned int nr_tests;
	struct tm_test tests[TM_MAX_TESTS];
};

/* A NULL or blank text gives no tests, which accept every event. */
int tm_filter_parse(struct tm_filter *filter, const char *text,
		    struct tm_error *error);

/*
 * For the parser, on a test that has its field and text. The first returns 1 if
 * the text is a number, 0 if it is none, or an error.
 */
int tm_test_read_number(struct tm_test *test, struct tm_error *error);
bool tm_test_read_namespace(struct tm_test *test);
void tm_test_tidy_text(struct tm_test *test);

/* Whether a field's name says that it counts nanoseconds */
bool tm_field_is_time(const char *name);

/*
 * Fails unless each test can be true for at least one of the events that the
 * filter is meant for, by the name and the type of its field. With no events
 * there is nothing to check.
 */
int tm_filter_check(const struct tm_filter *filter,
		    const struct tm_descriptor *const *events, size_t nr_events,
		    struct tm_error *error);

/* Fails if no such event could pass the filter as a whole. */
int tm_filter_check_reach(const struct tm_filter *filter,
			  const struct tm_descriptor *const *events,
			  size_t nr_events, struct tm_error *error);

/* Adds the tests by which "fd == -1" holds where the kernel's fd is unsigned. */
int tm_filter_sign(struct tm_filter *filter,
		   const struct tm_descriptor *const *events, size_t nr_events,
		   struct tm_error *error);

/*
 * Fits a filter to one event: ftrace's field names become ours (next_pid is
 * next_tid), and a value takes its field's type (comm == 123, c == 'x').
 * Returns whether that changed it.
 */
bool tm_filter_bind(struct tm_filter *filter,
		    const struct tm_descriptor *event);

/* Our name for what ftrace calls field in this event; often field itself */
const char *tm_field_alias(const struct tm_descriptor *event,
			   const char *field);

/* Whether it is of the task's cgroup, which is both an id and a path */
bool tm_test_is_of_cgroup(const struct tm_test *test,
			  const struct tm_descriptor *event);

/* The kernel's spelling of a field that every event has, such as uid, or NULL */
const char *tm_common_field(const char *name);

#endif /* TM_FILTER_H */
