// SPDX-License-Identifier: GPL-2.0-only
/* From a filter's text to tests and rules. The guest tests run them. */
#include "descriptor.h"
#include "rules.h"
#include "unit.h"

static const struct tm_descriptor *events[2];

static int make_events(void **state)
{
	static const struct tm_field_def ours[] = {
		{ "next_tid", TM_FIELD_INT, 4, TM_FIELD_SIGNED, 0 },
		{ "next_comm", TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, 16 },
		{ "letter", TM_FIELD_INT, 1, 0, 0 },
		{ "mac", TM_FIELD_ARRAY, 1, 0, 6 },
	};
	static const struct tm_field_def kernels[] = {
		{ "next_pid", TM_FIELD_INT, 4, TM_FIELD_SIGNED, 0 },
	};
	struct tm_descriptor *written = tm_descriptor_new(
		1, "sched:ours", "ours", ours, ARRAY_SIZE(ours));
	struct tm_descriptor *bridged =
		tm_descriptor_new(2, "sched:theirs", "theirs", kernels, 1);

	written->source = TM_SOURCE_WRITTEN;
	bridged->source = TM_SOURCE_BRIDGE;
	events[0] = written;
	events[1] = bridged;
	return 0;
}

static int add(struct tm_rules *rules, const char *text, const char *filter,
	       struct tm_error *error)
{
	struct tm_patterns patterns = { 0 };
	int ret;

	assert_int_equal(tm_patterns_parse(&patterns, text, false, NULL), 0);
	ret = tm_rules_add(rules, &patterns, filter, events, ARRAY_SIZE(events),
			   error);
	tm_patterns_free(&patterns);
	return ret;
}

static void and_binds_tighter_than_or(void **state)
{
	static const __u8 targets[][2] = {
		{ TM_FILTER_ACCEPT, 1 },
		{ 2, TM_FILTER_REJECT },
		{ TM_FILTER_REJECT, 3 },
		{ TM_FILTER_REJECT, TM_FILTER_ACCEPT },
	};
	struct tm_filter filter;

	assert_int_equal(
		tm_filter_parse(&filter, "a==1||b&2&&!(c<3||d~x*)", NULL), 0);
	assert_int_equal(filter.nr_tests, ARRAY_SIZE(targets));
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		assert_int_equal(filter.tests[i].if_true, targets[i][0]);
		assert_int_equal(filter.tests[i].if_false, targets[i][1]);
	}
}

static void mistakes_are_named(void **state)
{
	static const char *const examples[][2] = {
		{ "next_tid = 1", "needs one of == != < <= > >= & ~ at '= 1'" },
		{ "next_tid && letter", "needs one of" },
		{ "next_tid >", "ends where it needs a number" },
		{ "(next_tid > 1", "ends where it needs &&, || or )" },
		{ "uid > 1 and cpu == 0", "needs && or || at 'and" },
		{ "1 < next_tid", "needs a field's name" },
		{ "comm == \"sh", "closing quote" },
		{ "comm == \u201csh\u201d", "straight quotes" },
		{ "next_tid > 1k", "not a whole number" },
		{ "uid == 18446744073709551616", "does not fit" },
		{ "uid > -9223372036854775809", "does not fit" },
		{ "next_tdi == 1",
		  "sched:ours has no field 'next_tdi'; did you mean next_tid?" },
		{ "next_tid == \"1\"", "next_tid is a number" },
		{ "next_tid == 1.5", "next_tid is a number" },
		{ "next_comm > 3", "next_comm is text" },
		{ "comm & 1", "comm is text" },
		{ "ret == ENOENT", "write -ENOENT" },
		{ "ret == -ENOENTT", "no error is named ENOENTT" },
		{ "duration > 10 foo", "10foo" },
		{ "duration > 10 and cpu == 1", "needs && or ||" },
		{ "duration > 10ms", "only a whole system call" },
		{ "next_tid > 10ms", "not a whole number" },
		{ "pidns == host", "pidns is a number" },
		{ "mac == 1", "mac is an array" },
		{ "letter < 0", "never match, as letter runs from 0 to 255" },
		{ "letter == 256 && uid == 1", "letter runs from 0 to 255" },
		{ "letter & 0x100", "letter runs from 0 to 255" },
		{ "next_pid > 0x7fffffff", "from -2147483648 to 2147483647" },
		{ "uid == -1", "uid runs from 0 to 4294967295" },
		{ "comm == systemd-journald", "comm holds at most 15 bytes" },
		{ "cpu == 1 && cpu == 2", "perhaps || is meant" },
		{ "cpu > 1 && !(cpu >= 2)", "perhaps || is meant" },
		{ "comm == a && comm == b", "perhaps || is meant" },
		{ "comm == a && comm != a", "perhaps || is meant" },
	};
	struct tm_error error;

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		struct tm_rules rules = { 0 };

		assert_true(add(&rules, "sched:ours", examples[i][0], &error) <
			    0);
		assert_contains(error.message, examples[i][1]);
		tm_rules_free(&rules);
	}
}

static int parse_repeated(const char *before, const char *after, int count)
{
	static char text[2 * TM_MAX_FILTER_LENGTH];
	struct tm_filter filter;
	char *end = text;

	for (int i = 0; i < count; i++)
		end = stpcpy(end, before);
	end = stpcpy(end, "a==1");
	for (int i = 0; i < count; i++)
		end = stpcpy(end, after);
	return tm_filter_parse(&filter, text, NULL);
}

static void limits_are_exact(void **state)
{
	assert_int_equal(parse_repeated("(", ")", TM_MAX_FILTER_DEPTH), 0);
	assert_int_equal(parse_repeated("(", ")", TM_MAX_FILTER_DEPTH + 1),
			 -E2BIG);
	assert_int_equal(parse_repeated("b<2||", "", TM_MAX_TESTS - 1), 0);
	assert_int_equal(parse_repeated("b<2||", "", TM_MAX_TESTS), -E2BIG);
	assert_int_equal(parse_repeated("!", "", TM_MAX_FILTER_LENGTH - 4), 0);
	assert_int_equal(parse_repeated("!", "", TM_MAX_FILTER_LENGTH - 3),
			 -E2BIG);
}

static void ftraces_names_reach_each_event_in_its_spelling(void **state)
{
	struct tm_rules rules = { 0 };

	assert_int_equal(add(&rules, "sched:*", "next_pid == 7", NULL), 0);
	assert_int_equal(rules.count, 2);
	assert_string_equal(rules.items[0]->tests[0].field, "next_pid");
	assert_string_equal(rules.items[1]->pattern, "sched:ours");
	assert_string_equal(rules.items[1]->tests[0].field, "next_tid");

	assert_int_equal(add(&rules, "sched:*", NULL, NULL), 0);
	assert_int_equal(rules.count, 1);
	assert_int_equal(rules.items[0]->nr_tests, 0);
	tm_rules_free(&rules);
}

static void a_value_takes_its_fields_type(void **state)
{
	struct tm_filter filter;

	assert_int_equal(
		tm_filter_parse(
			&filter,
			"next_comm != 007 && letter == 'x' && COMM == 12",
			NULL),
		0);
	assert_true(tm_filter_bind(&filter, events[0]));
	assert_int_equal(filter.tests[0].op, TM_TEST_TEXT_NE);
	assert_string_equal(filter.tests[0].text, "007");
	assert_int_equal(filter.tests[1].op, TM_TEST_EQ);
	assert_int_equal(filter.tests[1].value, 'x');
	assert_int_equal(filter.tests[2].op, TM_TEST_TEXT_EQ);
	assert_string_equal(filter.tests[2].field, "comm");
}

static void errors_times_and_containers_are_read_as_people_write_them(
	void **state)
{
	static const struct {
		const char *text;
		int64_t value;
	} numbers[] = {
		{ "ret == -ENOENT", -2 },
		{ "ret==-enoent", -2 },
		{ "ret != -EWOULDBLOCK", -11 },
		{ "ret == -ERESTARTSYS", -512 },
		{ "error == EIO", 5 },
		{ "duration > 10ms", 10000000 },
		{ "(duration>1.5 s)", 1500000000 },
		{ "duration <= 250us&&cpu==1", 250000 },
		{ "timeout_ns >= 2m", 120000000000 },
		{ "duration > 1000", 1000 },
		{ "pidns == pid:[4026531836]", 4026531836 },
		{ "pidns != \"pid:[4026531836]\"", 4026531836 },
	};
	static const char *const paths[][2] = {
		{ "cgroup == /a/b.scope", "/a/b.scope" },
		{ "CGROUP == \"a/b/\"", "/a/b" },
		{ "cgroup != /sys/fs/cgroup", "/" },
		{ "cgroup == 0::/a", "/a" },
		{ "cgroup == /sys/fs/cgroups", "/sys/fs/cgroups" },
		{ "cgroup ~ '/sys/fs/cgroup/a/*'", "/a/*" },
		{ "cgroup ~ '*docker*'", "*docker*" },
	};
	struct tm_filter filter;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		assert_int_equal(
			tm_filter_parse(&filter, numbers[i].text, NULL), 0);
		assert_true(filter.tests->op < TM_TEST_TEXT_EQ);
		assert_int_equal(filter.tests->value, numbers[i].value);
		assert_int_equal(filter.tests->negative, numbers[i].value < 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		assert_int_equal(tm_filter_parse(&filter, paths[i][0], NULL),
				 0);
		assert_string_equal(filter.tests->text, paths[i][1]);
	}
}

static void a_filter_that_something_passes_is_taken(void **state)
{
	static const char *const filters[] = {
		"letter < 0 || cpu == 1",     "letter > -1",
		"!(letter == 256)",	      "cpu > 1 && cpu < 3",
		"next_tid < 0 && letter & 1", "comm != a && comm != b",
	};

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		struct tm_rules rules = { 0 };

		assert_int_equal(add(&rules, "sched", filters[i], NULL), 0);
		tm_rules_free(&rules);
	}
}

static void a_module_to_come_may_have_any_field(void **state)
{
	struct tm_rules rules = { 0 };

	assert_int_equal(add(&rules, "sched,mydrv:*", "len > 1500", NULL), 0);
	assert_int_equal(add(&rules, "sched", "len > 1500", NULL), -EINVAL);
	tm_rules_free(&rules);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(and_binds_tighter_than_or),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(limits_are_exact),
		cmocka_unit_test(
			ftraces_names_reach_each_event_in_its_spelling),
		cmocka_unit_test(a_value_takes_its_fields_type),
		cmocka_unit_test(
			errors_times_and_containers_are_read_as_people_write_them),
		cmocka_unit_test(a_filter_that_something_passes_is_taken),
		cmocka_unit_test(a_module_to_come_may_have_any_field),
	};

	return cmocka_run_group_tests(tests, make_events, NULL);
}
