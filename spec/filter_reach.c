// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds out whether any event could pass a filter, so that one which would
 * record nothing is refused. Where it cannot tell, the answer is yes.
 *
 * It walks the ways from the first test to acceptance. A way is open while each
 * field has some value that gives the results of all its tests so far. Those
 * values form ranges that end next to a constant or at the field's own limits,
 * so only such values need be tried.
 */
#include <stdint.h>
#include <string.h>

#include "descriptor.h"
#include "filter.h"

#define MAX_STEPS 2000
#define MAX_COMM 15

struct number {
	uint64_t bits;
	bool negative;
};

struct walk {
	const struct tm_descriptor *event;
	const struct tm_test *taken[TM_MAX_TESTS];
	bool results[TM_MAX_TESTS];
	unsigned int steps;
};

/* Its own, or one that every event has; NULL if neither */
static const struct tm_field *field_of(const struct tm_descriptor *event,
				       const char *name)
{
	static const struct tm_field comm = { 0, TM_FIELD_ARRAY, 1,
					      TM_FIELD_TEXT, MAX_COMM };
	static const struct tm_field id = { 0, TM_FIELD_INT, 4, 0, 0 };
	const struct tm_field *field = tm_descriptor_field(event, name);

	if (field || !tm_common_field(name))
		return field;
	return strcmp(name, "comm") ? &id : &comm;
}

static int order(struct number a, struct number b)
{
	if (a.negative != b.negative)
		return a.negative ? -1 : 1;
	return (a.bits > b.bits) - (a.bits < b.bits);
}

static struct number largest(const struct tm_field *field)
{
	unsigned int bits = 8 * field->size - (field->flags & TM_FIELD_SIGNED);

	return (struct number){ UINT64_MAX >> (64 - bits), false };
}

static struct number smallest(const struct tm_field *field)
{
	if (field->flags & TM_FIELD_SIGNED)
		return (struct number){ ~largest(field).bits, true };
	return (struct number){ 0, false };
}

static bool passes(const struct tm_test *test, struct number value)
{
	int sign = order(value, (struct number){ test->value, test->negative });

	switch (test->op) {
	case TM_TEST_EQ:
		return sign == 0;
	case TM_TEST_NE:
		return sign != 0;
	case TM_TEST_LT:
		return sign < 0;
	case TM_TEST_LE:
		return sign <= 0;
	case TM_TEST_GT:
		return sign > 0;
	default:
		return sign >= 0;
	}
}

static bool is_on(const struct walk *walk, unsigned int i, const char *name)
{
	return !strcmp(walk->taken[i]->field, name);
}

static bool number_fits(const struct walk *walk, unsigned int last,
			const struct tm_field *field, uint64_t bits)
{
	struct number value = { bits, field->flags & TM_FIELD_SIGNED &&
					      (int64_t)bits < 0 };

	if (order(value, smallest(field)) < 0 ||
	    order(value, largest(field)) > 0)
		return false;
	for (unsigned int i = 0; i <= last; i++)
		if (is_on(walk, i, walk->taken[last]->field) &&
		    walk->taken[i]->op < TM_TEST_AND &&
		    passes(walk->taken[i], value) != walk->results[i])
			return false;
	return true;
}

static bool number_exists(const struct walk *walk, unsigned int last,
			  const struct tm_field *field)
{
	const struct tm_test *test = walk->taken[last];

	if (test->op == TM_TEST_AND)
		return !walk->results[last] ||
		       test->value &
			       (largest(field).bits | smallest(field).bits);
	for (unsigned int i = 0; i <= last; i++)
		for (int near = -1; near <= 1; near++)
			if (number_fits(walk, last, field,
					walk->taken[i]->value + near))
				return true;
	return number_fits(walk, last, field, smallest(field).bits) ||
	       number_fits(walk, last, field, largest(field).bits);
}

static bool demands_equal(const struct walk *walk, unsigned int i)
{
	return (walk->taken[i]->op == TM_TEST_TEXT_EQ) == walk->results[i];
}

static bool is_comparison(const struct tm_test *test)
{
	return test->op == TM_TEST_TEXT_EQ || test->op == TM_TEST_TEXT_NE;
}

static bool text_exists(const struct walk *walk, unsigned int last,
			const struct tm_field *field)
{
	const struct tm_test *test = walk->taken[last];

	if (!is_comparison(test))
		return true;
	if (demands_equal(walk, last) && field->kind == TM_FIELD_ARRAY &&
	    strlen(test->text) > field->count)
		return false;
	for (unsigned int i = 0; i < last; i++) {
		unsigned int demands =
			demands_equal(walk, i) + demands_equal(walk, last);
		bool same = !strcmp(walk->taken[i]->text, test->text);

		if (is_on(walk, i, test->field) &&
		    is_comparison(walk->taken[i]) && demands == (same ? 1 : 2))
			return false;
	}
	return true;
}

/* Whether the way is still open after its test number @last */
static bool is_open(const struct walk *walk, unsigned int last)
{
	const struct tm_test *test = walk->taken[last];
	const struct tm_field *field = field_of(walk->event, test->field);
	bool wants_text = test->op >= TM_TEST_TEXT_EQ;

	if (tm_test_is_of_cgroup(test, walk->event))
		return true;
	if (field && field->kind == TM_FIELD_INT && !wants_text)
		return number_exists(walk, last, field);
	if (field && field->kind != TM_FIELD_INT && wants_text &&
	    (field->kind == TM_FIELD_STRING || field->flags & TM_FIELD_TEXT))
		return text_exists(walk, last, field);
	return !walk->results[last];
}

static bool reaches(struct walk *walk, const struct tm_filter *filter,
		    unsigned int next, unsigned int depth)
{
	const struct tm_test *test;

	if (next >= TM_FILTER_ACCEPT)
		return next == TM_FILTER_ACCEPT;
	if (++walk->steps > MAX_STEPS)
		return true;
	test = &filter->tests[next];
	walk->taken[depth] = test;
	for (int result = 1; result >= 0; result--) {
		walk->results[depth] = result;
		if (is_open(walk, depth) &&
		    reaches(walk, filter,
			    result ? test->if_true : test->if_false, depth + 1))
			return true;
	}
	return false;
}

static bool any_passes(const struct tm_filter *filter,
		       const struct tm_descriptor *const *events,
		       size_t nr_events)
{
	for (size_t i = 0; i < nr_events; i++) {
		struct walk walk = { .event = events[i] };
		struct tm_filter bound = *filter;

		tm_filter_bind(&bound, events[i]);
		if (reaches(&walk, &bound, 0, 0))
			return true;
	}
	return false;
}

static int refuse_test(const struct tm_test *test,
		       const struct tm_descriptor *const *events,
		       size_t nr_events, struct tm_error *error)
{
	const struct tm_field *field = NULL;

	for (size_t i = 0; i < nr_events && !field; i++)
		field = field_of(events[i],
				 tm_field_alias(events[i], test->field));
	if (!field)
		return 0;
	if (field->kind != TM_FIELD_INT)
		return tm_fail(
			error, EINVAL,
			"the filter can never match, as %s holds at most %u bytes; compare it with the first of them",
			test->field, field->count);
	return tm_fail(
		error, EINVAL,
		"the filter can never match, as %s runs from %lld to %llu; compare it with a value in that range",
		test->field, (long long)smallest(field).bits,
		(unsigned long long)largest(field).bits);
}

int tm_filter_check_reach(const struct tm_filter *filter,
			  const struct tm_descriptor *const *events,
			  size_t nr_events, struct tm_error *error)
{
	if (!nr_events || !filter->nr_tests ||
	    any_passes(filter, events, nr_events))
		return 0;
	for (unsigned int i = 0; i < filter->nr_tests; i++) {
		struct tm_filter alone = { 1, { filter->tests[i] } };

		alone.tests->if_true = TM_FILTER_ACCEPT;
		alone.tests->if_false = TM_FILTER_REJECT;
		if (!any_passes(&alone, events, nr_events) &&
		    refuse_test(alone.tests, events, nr_events, error))
			return -EINVAL;
	}
	return tm_fail(
		error, EINVAL,
		"the filter can never match, as no one event meets all of its conditions; perhaps || is meant in place of &&");
}
