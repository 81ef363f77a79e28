// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Makes a filter see a descriptor or an id as view shows it. "fd == -1" has to
 * find 2^32 - 1 where the kernel declares an unsigned int, either that or
 * 2^64 - 1 where an unsigned long, and -1 itself where an int.
 */
#include <stdint.h>
#include <string.h>

#include "argument.h"
#include "descriptor.h"
#include "filter.h"

static enum tm_argument_sign sign_of(const char *name,
				     const struct tm_descriptor *const *events,
				     size_t nr_events)
{
	enum tm_argument_sign sign = TM_SIGN_AS_DECLARED;

	for (size_t i = 0; i < nr_events && !sign; i++) {
		const struct tm_field *field =
			tm_descriptor_field(events[i], name);

		if (field && field->kind == TM_FIELD_INT && field->size >= 4 &&
		    !field->flags)
			sign = tm_argument_sign(
				tm_descriptor_text(events[i], events[i]->name),
				name);
	}
	return sign;
}

/*
 * Turns test @at into "it || FIELD op value", or with @both into the same with
 * &&. The new test is then number @at + 1.
 */
static void extend(struct tm_filter *filter, unsigned int at, bool both,
		   enum tm_test_op op, uint64_t value)
{
	struct tm_test *test = &filter->tests[at];

	for (unsigned int i = 0; i < filter->nr_tests; i++) {
		struct tm_test *each = &filter->tests[i];

		each->if_true +=
			each->if_true > at && each->if_true < TM_FILTER_ACCEPT;
		each->if_false += each->if_false > at &&
				  each->if_false < TM_FILTER_ACCEPT;
	}
	memmove(test + 1, test, (filter->nr_tests++ - at) * sizeof(*test));
	test[1].op = op;
	test[1].value = value;
	test[1].negative = false;
	if (both)
		test->if_true = at + 1;
	else
		test->if_false = at + 1;
}

/* How many tests must follow this one */
static unsigned int count_extra(const struct tm_test *test,
				enum tm_argument_sign sign)
{
	int64_t value = (int64_t)test->value;

	if (!sign || test->op >= TM_TEST_AND ||
	    (test->negative ? value < INT32_MIN : test->value > INT32_MAX))
		return 0;
	if (test->op <= TM_TEST_NE)
		return value == -1 || (value < 0 && sign == TM_SIGN_INT) ? 2 :
									   0;
	if (sign != TM_SIGN_INT)
		return 0;
	/* One more test can tell the negative values from the rest, but not apart. */
	return value >=
	       (test->op == TM_TEST_LT || test->op == TM_TEST_GE ? 0 : -1);
}

int tm_filter_sign(struct tm_filter *filter,
		   const struct tm_descriptor *const *events, size_t nr_events,
		   struct tm_error *error)
{
	for (unsigned int i = 0, extra; i < filter->nr_tests; i += 1 + extra) {
		const struct tm_test *test = &filter->tests[i];

		extra = count_extra(test,
				    sign_of(test->field, events, nr_events));
		if (filter->nr_tests + extra > TM_MAX_TESTS)
			return tm_fail(
				error, E2BIG,
				"the filter needs more than %d comparisons, as those of %s count up to three times; shorten it",
				TM_MAX_TESTS, test->field);
		if (extra == 2) {
			bool unequal = test->op == TM_TEST_NE;

			extend(filter, i, unequal, test->op, test->value);
			extend(filter, i, unequal, test->op,
			       (uint32_t)test->value);
		} else if (extra && test->op <= TM_TEST_LE) {
			extend(filter, i, false, TM_TEST_GT, INT32_MAX);
		} else if (extra) {
			extend(filter, i, true, TM_TEST_LE, INT32_MAX);
		}
	}
	return 0;
}
