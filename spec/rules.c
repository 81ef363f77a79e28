// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Builds a list of rules. A filter goes with each glob as it was typed; an
 * event for which it needs fitting gets a rule of its own after those.
 */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rules.h"

static const char *event_name(const struct tm_descriptor *event)
{
	return (const char *)event + event->name;
}

static bool is_name(const struct tm_rule *rule)
{
	return rule->flags & TM_RULE_LITERAL || !strpbrk(rule->pattern, "*?[");
}

/* Whether later surely matches every event that earlier does */
static bool hides(const struct tm_rule *later, const struct tm_rule *earlier)
{
	bool same = !strcmp(later->pattern, earlier->pattern);

	if (earlier->sources & ~later->sources)
		return false;
	if (later->flags & TM_RULE_LITERAL)
		return same && is_name(earlier);
	if (is_name(earlier))
		return !fnmatch(later->pattern, earlier->pattern, 0);
	return same || !strcmp(later->pattern, "*");
}

static int append(struct tm_rules *rules, const char *glob, __u32 sources,
		  __u16 flags, const struct tm_filter *filter,
		  struct tm_error *error)
{
	unsigned int nr_tests = flags & TM_RULE_EXCLUDE ? 0 : filter->nr_tests;
	size_t size = nr_tests * sizeof(struct tm_test), kept = 0;
	struct tm_rule *rule = calloc(1, sizeof(*rule) + size);

	if (!rule)
		return tm_fail_memory(error);
	snprintf(rule->pattern, sizeof(rule->pattern), "%s", glob);
	rule->sources = sources;
	rule->flags = flags;
	rule->nr_tests = nr_tests;
	memcpy(rule->tests, filter->tests, size);

	for (size_t i = 0; i < rules->count; i++) {
		if (hides(rule, rules->items[i]))
			free(rules->items[i]);
		else
			rules->items[kept++] = rules->items[i];
	}
	rules->count = kept;
	if (kept == TM_MAX_RULES) {
		free(rule);
		return tm_fail(
			error, E2BIG,
			"the events need more than %d rules; use wildcards, or another channel",
			TM_MAX_RULES);
	}
	rules->items[rules->count++] = rule;
	return 0;
}

/* Whether a pattern is for events to come, whose fields nobody knows yet */
static bool any_waits(const struct tm_patterns *patterns,
		      const struct tm_descriptor *const *known, size_t nr_known)
{
	for (size_t i = 0; i < patterns->count; i++) {
		const struct tm_pattern *pattern = &patterns->items[i];
		bool waits = !pattern->optional &&
			     !(pattern->flags & TM_RULE_EXCLUDE);

		for (size_t j = 0; j < nr_known && waits; j++)
			waits = !tm_pattern_matches(pattern,
						    event_name(known[j]),
						    known[j]->source);
		if (waits)
			return true;
	}
	return false;
}

static int add_patterns(struct tm_rules *rules,
			const struct tm_patterns *patterns,
			const struct tm_filter *filter, struct tm_error *error)
{
	int ret = 0;

	for (size_t i = 0; i < patterns->count && !ret; i++) {
		const struct tm_pattern *pattern = &patterns->items[i];

		for (unsigned int j = 0; j < pattern->nr_globs && !ret; j++)
			ret = append(rules, pattern->globs[j], pattern->sources,
				     pattern->flags, filter, error);
	}
	return ret;
}

static int add_fitted(struct tm_rules *rules,
		      const struct tm_patterns *patterns,
		      struct tm_filter *filter,
		      const struct tm_descriptor *const *known, size_t nr_known,
		      struct tm_error *error)
{
	const struct tm_descriptor **chosen =
		calloc(nr_known, sizeof(const struct tm_descriptor *));
	size_t count = 0;
	int ret;

	if (!chosen)
		return tm_fail_memory(error);
	for (size_t i = 0; i < nr_known; i++) {
		if (tm_patterns_select(patterns, event_name(known[i]),
				       known[i]->source))
			chosen[count++] = known[i];
	}
	ret = tm_filter_sign(filter, chosen, count, error);
	if (!ret && !any_waits(patterns, known, nr_known))
		ret = tm_filter_check(filter, chosen, count, error) ?:
			      tm_filter_check_reach(filter, chosen, count,
						    error);
	if (!ret)
		ret = add_patterns(rules, patterns, filter, error);

	for (size_t i = 0; i < count && !ret; i++) {
		struct tm_filter bound = *filter;

		if (tm_filter_bind(&bound, chosen[i]))
			ret = append(rules, event_name(chosen[i]),
				     1U << chosen[i]->source, TM_RULE_LITERAL,
				     &bound, error);
	}
	free(chosen);
	return ret;
}

int tm_rules_add(struct tm_rules *rules, const struct tm_patterns *patterns,
		 const char *filter, const struct tm_descriptor *const *known,
		 size_t nr_known, struct tm_error *error)
{
	struct tm_filter parsed;
	int ret = tm_filter_parse(&parsed, filter, error);

	if (ret)
		return ret;
	if (!parsed.nr_tests || !nr_known)
		return add_patterns(rules, patterns, &parsed, error);
	return add_fitted(rules, patterns, &parsed, known, nr_known, error);
}

void tm_rules_free(struct tm_rules *rules)
{
	while (rules->count)
		free(rules->items[--rules->count]);
}
