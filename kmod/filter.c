// SPDX-License-Identifier: GPL-2.0-only
/* Checking and running filters. They only jump forward, so they end. */
#include <linux/minmax.h>
#include <linux/string.h>

#include "check.h"
#include "container.h"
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
 * checks of those in @which that it can. Returns whether that was all of the filter.
 */
static bool make_checks(struct tm_filter *filter, struct tm_checks *task,
			const struct tm_descriptor *descriptor, u32 which)
{
	unsigned int next = 0;
	bool all = true;

	while (next < TM_FILTER_ACCEPT) {
		const struct tm_test *test = &filter->tests[next];
		bool wanted = test->if_false == TM_FILTER_REJECT;

		if (!wanted && test->if_true != TM_FILTER_REJECT)
			return false;
		all &= which & BIT(next) &&
		       tm_checks_add(task, &filter->fields, test, wanted,
				     descriptor, filter->inputs[next].operand);
		next = wanted ? test->if_true : test->if_false;
	}
	return all && next == TM_FILTER_ACCEPT;
}

static void bind_inputs(struct tm_filter *filter, const struct tm_rule *rule,
			const struct tm_descriptor *descriptor)
{
	unsigned int i;

	for (i = 0; i < rule->nr_tests; i++)
		filter->inputs[i] = tm_input_bind(
			descriptor,
			tm_operand_find(descriptor, rule->tests[i].field));
	filter->tests = rule->nr_tests ? rule->tests : NULL;
}

/* A hit must pass the checks on the task, those on the fields, and the tests. */
void tm_filter_bind(struct tm_filter *filter, struct tm_checks *task,
		    const struct tm_rule *rule,
		    const struct tm_descriptor *descriptor)
{
	bind_inputs(filter, rule, descriptor);
	if (filter->tests && make_checks(filter, task, descriptor, ~0U))
		filter->tests = NULL;
}

/* The same, but it keeps all tests, and checks only those in @which. */
void tm_filter_bind_part(struct tm_filter *filter, struct tm_checks *task,
			 const struct tm_rule *rule,
			 const struct tm_descriptor *descriptor, u32 which)
{
	bind_inputs(filter, rule, descriptor);
	if (filter->tests)
		make_checks(filter, task, descriptor, which);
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

static __always_inline bool text_passes(const struct tm_test *test,
					const char *text, size_t length,
					bool is_string)
{
	bool equal;

	if (test->op == TM_TEST_TEXT_GLOB)
		return glob_matches(
			test->text, text,
			is_string ? length :
				    min(length, sizeof(test->text) - 1));
	equal = length < sizeof(test->text) && !test->text[length] &&
		!strncmp(test->text, text, length);
	return equal == (test->op == TM_TEST_TEXT_EQ);
}

static noinline bool test_cgroup(const struct tm_test *test)
{
	char path[sizeof(test->text)];
	size_t length =
		tm_cgroup_path(tm_cgroup_of(current), path, sizeof(path));

	return text_passes(test, path, length, false);
}

static noinline bool test_text(const struct tm_test *test,
			       const struct tm_hit *hit, u8 operand)
{
	const char *text;
	size_t length;

	if (operand == TM_OPERAND_CGROUP)
		return test_cgroup(test);
	text = tm_operand_text(hit, operand, &length);
	return text &&
	       text_passes(test, text, length,
			   operand >= TM_MAX_FIELDS ||
				   hit->descriptor->fields[operand].kind ==
					   TM_FIELD_STRING);
}

static __always_inline bool test_passes(const struct tm_test *test,
					const struct tm_input *input,
					const struct tm_hit *hit)
{
	struct tm_number number;

	if (test->op >= TM_TEST_TEXT_EQ)
		return test_text(test, hit, input->operand);
	return tm_input_number(input, hit, &number) && compare(test, number);
}

bool tm_filter_accepts(const struct tm_filter *filter, const struct tm_hit *hit)
{
	unsigned int next = 0;

	do {
		const struct tm_test *test = &filter->tests[next];

		next = test_passes(test, &filter->inputs[next], hit) ?
			       test->if_true :
			       test->if_false;
	} while (next < TM_FILTER_ACCEPT);
	return next == TM_FILTER_ACCEPT;
}

static __always_inline void go_to(u8 target, u32 *ahead, unsigned int *outlook)
{
	if (target < TM_FILTER_ACCEPT)
		*ahead |= 1U << target;
	else
		*outlook |= target == TM_FILTER_ACCEPT ? TM_MAY_ACCEPT :
							 TM_MAY_REJECT;
}

/*
 * Adds the hit's answers to those tests in @which that can still matter, and
 * returns the verdicts that are left: TM_MAY_*. It goes both ways at a test that
 * has no answer.
 */
unsigned int tm_filter_ask(const struct tm_filter *filter,
			   const struct tm_hit *hit, u32 which,
			   struct tm_answers *answers)
{
	unsigned int outlook = 0;
	u32 ahead = 1;

	do {
		unsigned int i = __builtin_ctz(ahead);
		const struct tm_test *test = &filter->tests[i];
		u32 bit = 1U << i;

		ahead ^= bit;
		if (which & ~answers->known & bit) {
			answers->known |= bit;
			if (test_passes(test, &filter->inputs[i], hit))
				answers->results |= bit;
		}
		if ((answers->results | ~answers->known) & bit)
			go_to(test->if_true, &ahead, &outlook);
		if (!(answers->results & bit))
			go_to(test->if_false, &ahead, &outlook);
	} while (ahead);
	return outlook;
}

/* Answers one test with a value that is in no payload. */
void tm_filter_tell(const struct tm_filter *filter, unsigned int test,
		    u64 value, struct tm_answers *answers)
{
	answers->known |= 1U << test;
	if (filter->tests[test].op < TM_TEST_TEXT_EQ &&
	    compare(&filter->tests[test], (struct tm_number){ value, false }))
		answers->results |= 1U << test;
}
