/* SPDX-License-Identifier: GPL-2.0-only */
/* Filters: see struct tm_test. */
#ifndef _TM_FILTER_H
#define _TM_FILTER_H

#include <tracemark/abi.h>
#include <tracemark/internal/route.h>

#include "field.h"

/* A rule's tests, bound to the fields of one event */
struct tm_filter {
	struct tm_checks fields; /* on the payload */
	const struct tm_test *tests; /* NULL if the checks say it all */
	struct tm_input inputs[TM_MAX_TESTS];
};

/* What is known of a filter's tests so far: a bit for each */
struct tm_answers {
	u32 known, results;
};

#define TM_MAY_ACCEPT 0x1
#define TM_MAY_REJECT 0x2

const char *tm_filter_check(const struct tm_rule *rule);
void tm_filter_bind(struct tm_filter *filter, struct tm_checks *task,
		    const struct tm_rule *rule,
		    const struct tm_descriptor *descriptor);
bool tm_filter_accepts(const struct tm_filter *filter,
		       const struct tm_hit *hit);

/* For a filter that no single hit can answer */
void tm_filter_bind_part(struct tm_filter *filter, struct tm_checks *task,
			 const struct tm_rule *rule,
			 const struct tm_descriptor *descriptor, u32 which);
unsigned int tm_filter_ask(const struct tm_filter *filter,
			   const struct tm_hit *hit, u32 which,
			   struct tm_answers *answers);
void tm_filter_tell(const struct tm_filter *filter, unsigned int test,
		    u64 value, struct tm_answers *answers);

#endif /* _TM_FILTER_H */
