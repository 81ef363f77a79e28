/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joins patterns and filters into the rules that the kernel takes. */
#ifndef TM_RULES_H
#define TM_RULES_H

#include "filter.h"
#include "pattern.h"

/* When a system call whose two ends are chosen is one thing */
enum tm_calls {
	TM_CALLS_APART,
	TM_CALLS_IF_TESTED, /* if the filter tests a field of either end */
	TM_CALLS_IF_LATE, /* if no one end can answer the filter */
	TM_CALLS_WHOLE,
};

/* Starts zeroed, but for calls. */
struct tm_rules {
	enum tm_calls calls;
	size_t count;
	struct tm_rule *items[TM_MAX_RULES];
};

/*
 * Appends the rules for the patterns of one "enable" or "disable", and drops
 * earlier rules that they hide. filter may be NULL. It is checked against, and
 * fitted to, those of the known events that the patterns select. After a
 * failure the list is only good for freeing.
 */
int tm_rules_add(struct tm_rules *rules, const struct tm_patterns *patterns,
		 const char *filter, const struct tm_descriptor *const *known,
		 size_t nr_known, struct tm_error *error);
void tm_rules_free(struct tm_rules *rules);

/* The rule that asks for the event SYSTEM:NAME, as the kernel decides; or NULL */
const struct tm_rule *tm_rules_find(const struct tm_rules *rules,
				    const char *name, enum tm_source source);

static inline size_t tm_rule_size(const struct tm_rule *rule)
{
	return sizeof(*rule) + rule->nr_tests * sizeof(rule->tests[0]);
}

#endif /* TM_RULES_H */
