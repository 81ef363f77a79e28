/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A system call as one thing: see TM_RULE_CALLS. */
#ifndef TM_CALL_H
#define TM_CALL_H

#include "filter.h"

#define TM_DURATION "duration"

/*
 * The whole call, under the name of its entry: the entry's fields, then those
 * that only its exits have, and the duration. Free it with free(). NULL if @entry
 * is no entry of a call that returns, or if none of @events is its exit.
 */
struct tm_descriptor *tm_call_describe(
	const struct tm_descriptor *entry,
	const struct tm_descriptor *const *events, size_t nr_events);

/* Whether it tests what only a call's return tells: ret, or the duration */
bool tm_filter_is_late(const struct tm_filter *filter);

#endif /* TM_CALL_H */
