// SPDX-License-Identifier: GPL-2.0-only
/* Checking and running filters. They only jump forward, so they end. */
#include <linux/minmax.h>
#include <linux/string.h>

#include "check.h"
#include "filter.h"

static bool leads_on(u8 target, unsigned int from, unsigned int nr_tests)
{
	return target >= TM_FILTER_ACCEPT ||
	       (target > from && target < nr_tests);
}

/* Returns NULL, or what is wrong with the tests. */
const char *tm_filter_check(const struct tm_rule *rule)
{
	unsigned int i;

	if (rule->nr_tests > TM_MAX_TESTS)
		return "the filter has more than 32 tests";
	for (i = 0; i < rule->nr_tests; i++) {
		const struct tm_test *test = &rule->tests[i];

		if (test->op > TM_TEST_TEXT_GLOB || test->reserved ||
		    test->negative > ((s64)test->value < 0))
			return "the filter has a malformed test";
		if (!memchr(test->field, 0, sizeof(test->field)) ||
		    !memchr(test->text, 0, sizeof(test->text)))
			return "the filter has a string with no end";
		if (!leads_on(test->if_true, i, rule->nr_tests) ||
		    !leads_on(test->if_false, i, rule->nr_tests))
			return "the filter jumps back or out";
	}
	return NULL;
}

/*
 * Follows the tests for as long as each rejects on one of its results, and makes
 * checks of those that it can. Returns whether that was all of the filter.
 */
static bool make_checks(struct tm_filter *filter, struct tm_checks *task,
			const struct tm_descriptor *descriptor)
{
	unsigned int next = 0;
	bool all = true;

	while (next < TM_FILTER_ACCEPT) {
		const struct tm_test *test = &filter->tests[next];
		bool wanted = test->if_false == TM_FILTER_REJECT;

		if (!wanted && test->if_true != TM_FILTER_REJECT)
			return false;
		all &= tm_checks_add(task, &filter->fields, test, wanted,
				     descriptor, filter->inputs[next].operand);
		next = wanted ? test->if_true : test->if_false;
	}
	return all && next == TM_FILTER_ACCEPT;
}

/* A hit must pass the checks on the task, those on the fields, and the tests. */
void tm_filter_bind(struct tm_filter *filter, struct tm_checks *task,
		    const struct tm_rule *rule,
		    const struct tm_descriptor *descriptor)
{
	unsigned int i;

	for (i = 0; i < rule->nr_tests; i++)
		filter->inputs[i] = tm_input_bind(
			descriptor,
			tm_operand_find(descriptor, rule->tests[i].field));
	filter->tests = rule->tests;
	if (!rule->nr_tests || make_checks(filter, task, descriptor))
		filter->tests = NULL;
}

enum order {
	LESS = 1,
	EQUAL = 2,
	GREATER = 4
};

static __always_inline bool compare(const struct tm_test *test,
				    struct tm_number number)
{
	static const u8 passes[] = {
		[TM_TEST_EQ] = EQUAL,	[TM_TEST_NE] = LESS | GREATER,
		[TM_TEST_LT] = LESS,	[TM_TEST_LE] = LESS | EQUAL,
		[TM_TEST_GT] = GREATER, [TM_TEST_GE] = GREATER | EQUAL,
	};
	enum order order;

	if (test->op == TM_TEST_AND)
		return number.bits & test->value;
	if (number.negative != test->negative)
		order = number.negative ? LESS : GREATER;
	else if (number.bits == test->value)
		order = EQUAL;
	else
		order = number.bits < test->value ? LESS : GREATER;
	return passes[test->op] & order;
}

/* Returns what follows a pattern's first item, if that matches c; or NULL. */
static const u8 *match_item(const u8 *item, u8 c)
{
	if (*item == '[') {
		bool negated = item[1] == '!', found = false;
		const u8 *first = item + 1 + negated, *at = first;

		for (; *at && (*at != ']' || at == first); at++) {
			u8 low = *at;

			if (at[1] == '-' && at[2] && at[2] != ']')
				at += 2;
			found |= low <= c && c <= *at;
		}
		/* A bracket that nothing closes stands for itself. */
		if (*at)
			return found != negated ? at + 1 : NULL;
	}
	if (*item == '?')
		return item + 1;
	item += *item == '\\';
	return *item == c ? item + 1 : NULL;
}

/* The kernel's glob_match() can take a NUL for "[!a]", and read on beyond it. */
static bool glob_matches(const char *glob, const char *text, size_t length)
{
	const u8 *item = (const u8 *)glob, *after_star = NULL;
	size_t at = 0, star_end = 0;

	while (at < length) {
		if (*item == '*') {
			after_star = ++item;
			star_end = at;
			continue;
		}
		item = match_item(item, text[at++]);
		if (!item && !after_star)
			return false;
		if (!item) {
			item = after_star;
			at = ++star_end;
		}
	}
	while (*item == '*')
		item++;
	return !*item;
}

static noinline bool test_text(const struct tm_test *test,
			       const struct tm_hit *hit, u8 operand)
{
	size_t length;
	const char *text = tm_operand_text(hit, operand, &length);
	bool equal;

	if (!text)
		return false;
	if (test->op == TM_TEST_TEXT_GLOB) {
		if (operand < TM_MAX_FIELDS &&
		    hit->descriptor->fields[operand].kind != TM_FIELD_STRING)
			length = min(length, sizeof(test->text) - 1);
		return glob_matches(test->text, text, length);
	}
	equal = length < sizeof(test->text) && !test->text[length] &&
		!strncmp(test->text, text, length);
	return equal == (test->op == TM_TEST_TEXT_EQ);
}

bool tm_filter_accepts(const struct tm_filter *filter, const struct tm_hit *hit)
{
	unsigned int next = 0;

	do {
		const struct tm_test *test = &filter->tests[next];
		const struct tm_input *input = &filter->inputs[next];
		struct tm_number number;
		bool result;

		if (test->op >= TM_TEST_TEXT_EQ)
			result = test_text(test, hit, input->operand);
		else
			result = tm_input_number(input, hit, &number) &&
				 compare(test, number);
		next = result ? test->if_true : test->if_false;
	} while (next < TM_FILTER_ACCEPT);
	return next == TM_FILTER_ACCEPT;
}
