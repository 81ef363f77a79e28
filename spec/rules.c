// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Builds a list of rules. A filter goes with each glob as it was typed; an
 * event for which it needs fitting gets a rule of its own after those.
 */
#include <fnmatch.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"
#include "descriptor.h"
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
			const struct tm_patterns *patterns, __u16 flags,
			const struct tm_filter *filter, struct tm_error *error)
{
	int ret = 0;

	for (size_t i = 0; i < patterns->count && !ret; i++) {
		const struct tm_pattern *pattern = &patterns->items[i];

		for (unsigned int j = 0; j < pattern->nr_globs && !ret; j++)
			ret = append(rules, pattern->globs[j], pattern->sources,
				     pattern->flags | flags, filter, error);
	}
	return ret;
}

/* Whether a filter could tell a call from its ends, if @event is one of those */
static bool tests_call(const struct tm_filter *filter,
		       const struct tm_descriptor *event)
{
	if (!g_str_has_prefix(event_name(event), "syscalls:"))
		return false;
	for (unsigned int i = 0; i < filter->nr_tests; i++)
		if (!tm_common_field(filter->tests[i].field) ||
		    tm_descriptor_field(event, filter->tests[i].field))
			return true;
	return false;
}

/* A filter on the result and the task is one that an exit can answer alone. */
static bool needs_both_ends(const struct tm_filter *filter)
{
	for (unsigned int i = 0; i < filter->nr_tests; i++)
		if (!tm_common_field(filter->tests[i].field) &&
		    strcasecmp(filter->tests[i].field, "ret") != 0)
			return tm_filter_is_late(filter);
	return false;
}

/* Without @chosen, the events may be any. */
static __u16 call_flag(const struct tm_rules *rules,
		       const struct tm_filter *filter, const GPtrArray *chosen)
{
	bool tested = filter->nr_tests && !chosen;

	for (guint i = 0; chosen && i < chosen->len && !tested; i++)
		tested = tests_call(filter, chosen->pdata[i]);
	if (rules->calls == TM_CALLS_IF_LATE)
		tested &= needs_both_ends(filter);
	return rules->calls == TM_CALLS_WHOLE || (rules->calls && tested) ?
		       TM_RULE_CALLS :
		       0;
}

/*
 * Puts each call in the place of its entry, and in @made. Its exits stay, which
 * have no field that it lacks.
 */
static void join_calls(GPtrArray *chosen, GPtrArray *made)
{
	for (guint i = 0; i < chosen->len; i++) {
		struct tm_descriptor *whole = tm_call_describe(
			chosen->pdata[i], (const void *)chosen->pdata,
			chosen->len);

		if (!whole)
			continue;
		g_ptr_array_add(made, whole);
		chosen->pdata[i] = whole;
	}
}

static int add_fitted(struct tm_rules *rules,
		      const struct tm_patterns *patterns,
		      struct tm_filter *filter,
		      const struct tm_descriptor *const *known, size_t nr_known,
		      struct tm_error *error)
{
	g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(free);
	g_autoptr(GPtrArray) list = g_ptr_array_new();
	const struct tm_descriptor *const *chosen;
	__u16 flags;
	int ret;

	for (size_t i = 0; i < nr_known; i++) {
		if (tm_patterns_select(patterns, event_name(known[i]),
				       known[i]->source))
			g_ptr_array_add(list, (void *)known[i]);
	}
	flags = call_flag(rules, filter, list);
	if (flags)
		join_calls(list, made);
	chosen = (const void *)list->pdata;

	ret = tm_filter_sign(filter, chosen, list->len, error);
	if (!ret && !any_waits(patterns, known, nr_known))
		ret = tm_filter_check(filter, chosen, list->len, error) ?:
			      tm_filter_check_reach(filter, chosen, list->len,
						    error);
	if (!ret)
		ret = add_patterns(rules, patterns, flags, filter, error);

	for (size_t i = 0; i < list->len && !ret; i++) {
		struct tm_filter bound = *filter;

		if (tm_filter_bind(&bound, chosen[i]))
			ret = append(rules, event_name(chosen[i]),
				     1U << chosen[i]->source,
				     TM_RULE_LITERAL | flags, &bound, error);
	}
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
		return add_patterns(rules, patterns,
				    call_flag(rules, &parsed, NULL), &parsed,
				    error);
	return add_fitted(rules, patterns, &parsed, known, nr_known, error);
}

void tm_rules_free(struct tm_rules *rules)
{
	while (rules->count)
		free(rules->items[--rules->count]);
}

const struct tm_rule *tm_rules_find(const struct tm_rules *rules,
				    const char *name, enum tm_source source)
{
	for (size_t i = rules->count; i--;) {
		const struct tm_rule *rule = rules->items[i];

		if (rule->sources & 1U << source &&
		    !(is_name(rule) ? strcmp(rule->pattern, name) :
				      fnmatch(rule->pattern, name, 0)))
			return rule->flags & TM_RULE_EXCLUDE ? NULL : rule;
	}
	return NULL;
}
