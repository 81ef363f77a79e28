/* SPDX-License-Identifier: GPL-2.0-only */
/* A filter's single tests, held against events that were read. */
#ifndef TRACECTL_FILTERING_TESTS_H
#define TRACECTL_FILTERING_TESTS_H

#include "filter.h"
#include "model.h"

#define MAY_PASS 0x1
#define MAY_FAIL 0x2

/* A bit for each test, as in all sets of tests */
struct answers {
	uint32_t known, results;
};

/* A filter, fitted to one type of event */
struct bound_filter {
	struct tm_filter filter;
	uint32_t own; /* the tests of its fields */
	uint32_t of_task; /* those of what every event has, such as comm */
	/* In the payload for the first kind, and in the context for the second */
	const struct tmr_field *fields[TM_MAX_TESTS];
	uint8_t signs[TM_MAX_TESTS]; /* enum tm_argument_sign */
};

static inline uint32_t tests_all(const struct tm_filter *filter)
{
	return UINT32_MAX >> (TM_MAX_TESTS - filter->nr_tests);
}

/* As when recording, against an array of struct tmr_event_type */
int tests_check(const struct tm_filter *filter, const GPtrArray *types,
		struct tm_error *error);

/* The tests that a system call's exit of this type can answer */
uint32_t tests_of_exit(const struct tm_filter *filter,
		       const struct tmr_event_type *type);

/* To g_free() */
struct bound_filter *tests_bind(const struct tm_filter *filter,
				const struct tmr_event_type *type);

/* Answers those of @which that it can. A field that the event lacks gives false. */
void tests_ask_event(const struct bound_filter *bound,
		     const struct tma_event *event, uint32_t which,
		     struct answers *answers);
/* Answers those still open that the span can, and only @with_task of its task. */
void tests_ask_span(const struct bound_filter *bound,
		    const struct tma_span *span, bool with_task,
		    struct answers *answers);

/* The verdicts that are left, MAY_*. @open gets the tests that it met unanswered. */
unsigned int tests_outlook(const struct tm_filter *filter,
			   struct answers answers, uint32_t *open);

#endif
