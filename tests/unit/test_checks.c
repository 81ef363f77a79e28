// SPDX-License-Identifier: GPL-2.0-only
/*
 * A filter that the kernel has compiled into checks, wholly or in part, must
 * agree with its interpreter. A guest test holds that against a plain evaluator.
 */
#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <cmocka.h>

/* Of type.h, fields need only their names. */
#define _TM_TYPE_H
#define tm_text(descriptor, offset) ((const char *)(descriptor) + (offset))

#include "container.c"
#include "kmod/check.c"
#include "kmod/field.c"
#include "kmod/filter.c"

#define FILTERS 40000
#define HITS 40
#define MOST_TESTS 6
#define PICK(array) ((array)[below(ARRAY_SIZE(array))])

static const struct {
	char name[8];
	struct tm_field field;
} fields[] = {
	{ "s8", { 0, TM_FIELD_INT, 1, TM_FIELD_SIGNED, 0 } },
	{ "u8", { 0, TM_FIELD_INT, 1, 0, 0 } },
	{ "s16", { 0, TM_FIELD_INT, 2, TM_FIELD_SIGNED, 0 } },
	{ "u16", { 0, TM_FIELD_INT, 2, 0, 0 } },
	{ "short", { 0, TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, 4 } },
	{ "s32", { 0, TM_FIELD_INT, 4, TM_FIELD_SIGNED, 0 } },
	{ "u32", { 0, TM_FIELD_INT, 4, 0, 0 } },
	{ "array", { 0, TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, 16 } },
	{ "s64", { 0, TM_FIELD_INT, 8, TM_FIELD_SIGNED, 0 } },
	{ "u64", { 0, TM_FIELD_INT, 8, 0, 0 } },
	{ "string", { 0, TM_FIELD_STRING, 1, 0, 0 } },
	{ "moving", { 0, TM_FIELD_INT, 4, 0, 0 } },
};

static const char *const others[] = { "pid",	"tid",	  "uid",  "comm",
				      "absent", "cgroup", "pidns" };
static const char *const texts[] = {
	"",
	"a",
	"abc",
	"abcd",
	"abcde",
	"abcdefg",
	"abcdefgh",
	"abcdefghi",
	"abcdefgX",
	"abcdefghijklmno",
	"abcdefghijklmnop",
	"abcdefghijklmnopqrstuvwxyz01234",
	"abcdefghijklmnopqrstuvwxyz0123456789",
};
static const char *const endings[] = { "", "", "*", "*", "?", "*c", "**" };

static struct task_struct task;
struct task_struct *current = &task;
static unsigned int seed = 1;

static size_t below(size_t limit)
{
	return (size_t)rand_r(&seed) % limit;
}

/* Near an end of some width, of either sign */
static u64 edge(void)
{
	static const int bits[] = { 0, 7, 8, 15, 16, 31, 32, 63 };
	u64 value = (1ULL << PICK(bits)) + below(3) - 1;

	return below(2) ? value : -value;
}

static struct tm_descriptor *describe(void)
{
	const size_t count = ARRAY_SIZE(fields);
	size_t at =
		sizeof(struct tm_descriptor) + count * sizeof(struct tm_field);
	struct tm_descriptor *descriptor = calloc(1, at + sizeof(fields));

	assert_non_null(descriptor);
	descriptor->nr_fields = count;
	for (size_t i = 0; i < count; i++, at += sizeof(fields->name)) {
		descriptor->fields[i] = fields[i].field;
		descriptor->fields[i].name = at;
		memcpy((char *)descriptor + at, fields[i].name,
		       sizeof(fields->name));
	}
	return descriptor;
}

static void make_test(struct tm_test *test, unsigned int index,
		      unsigned int count)
{
	size_t field = below(ARRAY_SIZE(fields));
	bool is_own = below(3);
	const char *name = is_own ? fields[field].name : PICK(others);
	bool is_text = is_own ? tm_field_is_text(&fields[field].field) :
				!strcmp(name, "comm");
	u8 next = index + 1 < count ? index + 1 : TM_FILTER_ACCEPT;
	u8 other = below(8) ? TM_FILTER_REJECT : TM_FILTER_ACCEPT;
	bool wanted = below(3);

	/* Now and then the test is of the wrong type. */
	is_text ^= !below(20);
	*test = (struct tm_test){
		.op = is_text ? TM_TEST_TEXT_EQ + below(3) :
				below(TM_TEST_TEXT_EQ),
		.if_true = wanted ? next : other,
		.if_false = wanted ? other : next,
		.value = edge(),
	};
	test->negative = (s64)test->value < 0 && below(4);
	snprintf(test->field, sizeof(test->field), "%s", name);
	snprintf(test->text, sizeof(test->text), "%s%s", PICK(texts),
		 test->op == TM_TEST_TEXT_GLOB ? PICK(endings) : "");
}

/* What follows a NUL is not cleared, as it need not be in the kernel. */
static size_t put_text(void *to, size_t room)
{
	const char *text = PICK(texts);
	size_t size = min(strlen(text) + 1, room);

	memcpy(to, text, size);
	return size;
}

static unsigned int make_hit(u8 *payload)
{
	u8 *at = payload;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const struct tm_field *field = &fields[i].field;
		u64 value = edge();

		if (field->kind == TM_FIELD_STRING) {
			at += put_text(at, SIZE_MAX);
		} else if (field->kind == TM_FIELD_ARRAY) {
			put_text(at, field->count);
			at += field->count;
		} else {
			memcpy(at, &value, field->size);
			at += field->size;
		}
	}
	task.pid = (pid_t)(edge() & INT32_MAX);
	task.tgid = (pid_t)(edge() & INT32_MAX);
	task.uid = edge();
	put_text(task.comm, sizeof(task.comm));
	return at - payload;
}

/* Some tests first and then the rest, as at the two ends of a system call */
static void check_in_two_parts(const struct tm_filter *filter,
			       const struct tm_hit *hit, bool right)
{
	unsigned int verdict = right ? TM_MAY_ACCEPT : TM_MAY_REJECT;
	u32 first = below(1 << MOST_TESTS);
	struct tm_answers answers = {};

	assert_true(tm_filter_ask(filter, hit, first, &answers) & verdict);
	assert_int_equal(answers.known & ~first, 0);
	assert_int_equal(tm_filter_ask(filter, hit, ~first, &answers), verdict);
}

static void compiled_filters_agree_with_the_interpreter(
	void **state __maybe_unused)
{
	struct tm_descriptor *descriptor = describe();
	struct tm_rule *rule =
		calloc(1, sizeof(*rule) + MOST_TESTS * sizeof(*rule->tests));
	unsigned int wholly = 0, accepted = 0;
	u8 payload[128] = {};

	assert_non_null(rule);
	for (int n = 0; n < FILTERS; n++) {
		struct tm_filter compiled = {}, whole;
		struct tm_route route = {};

		rule->nr_tests = below(2) ? 1 : 1 + below(MOST_TESTS);
		for (unsigned int i = 0; i < rule->nr_tests; i++)
			make_test(&rule->tests[i], i, rule->nr_tests);
		assert_null(tm_filter_check(rule));
		tm_filter_bind(&compiled, &route.task, rule, descriptor);
		whole = compiled;
		whole.tests = rule->tests;
		wholly += !compiled.tests;

		for (int i = 0; i < HITS; i++) {
			struct tm_hit hit = { descriptor, payload,
					      make_hit(payload) };
			bool right = tm_filter_accepts(&whole, &hit);
			bool passes = tm_route_admits(&route, current) &&
				      tm_checks_pass(&compiled.fields, payload);

			if (compiled.tests ? right && !passes : right != passes)
				fail_msg(
					"filter %d, which begins with %s, op %d: %d is right",
					n, rule->tests->field, rule->tests->op,
					right);
			accepted += right;
			if (!i)
				check_in_two_parts(&whole, &hit, right);
		}
	}
	assert_in_range(wholly, FILTERS / 3, FILTERS - FILTERS / 5);
	assert_in_range(accepted, FILTERS * HITS / 5, FILTERS * HITS / 2);
	free(rule);
	free(descriptor);
}

static void globs_agree_with_fnmatch(void **state __maybe_unused)
{
	static const char *const items[] = {
		"a",	 "b",	   "*",	   "*",	   "?",	  "[ab]", "[!a]",
		"[a-c]", "[!b-z]", "[]a]", "[a-]", "\\*", "]",
	};

	assert_true(glob_matches("[a", "[a", 2));
	for (int n = 0; n < FILTERS * 5; n++) {
		char glob[64] = "", text[8] = "", *end = glob;
		size_t length = below(5);

		for (size_t count = below(5); count; count--)
			end = stpcpy(end, PICK(items));
		for (size_t i = 0; i < length; i++)
			text[i] = "aabbc*]-"[below(8)];
		if (glob_matches(glob, text, length) != !fnmatch(glob, text, 0))
			fail_msg("\"%s\" against \"%s\"", glob, text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compiled_filters_agree_with_the_interpreter),
		cmocka_unit_test(globs_agree_with_fnmatch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
