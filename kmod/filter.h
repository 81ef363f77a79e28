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

const char *tm_filter_check(const struct tm_rule *rule);
void tm_filter_bind(struct tm_filter *filter, struct tm_checks *task,
		    const struct tm_rule *rule,
		    const struct tm_descriptor *descriptor);
bool tm_filter_accepts(const struct tm_filter *filter,
		       const struct tm_hit *hit);

#endif /* _TM_FILTER_H */
