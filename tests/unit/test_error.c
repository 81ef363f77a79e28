// SPDX-License-Identifier: GPL-2.0-only
/* An error keeps its cause and its remedy apart, whatever users' text is in them. */
#include "unit.h"

static void only_the_format_ends_the_cause(void **state)
{
	struct tm_error error;

	tm_fail(&error, EIO, "cannot use %s", "/a; b");
	assert_string_equal(tm_error_remedy(&error), "");
	tm_error_append(&error, " as %s; try %s; or not", "c; d", "e");
	tm_error_prepend(&error, "%s: ", "f; g.ini");
	tm_error_advise(&error, "it has a remedy already");
	assert_string_equal(
		error.message,
		"f; g.ini: cannot use /a; b as c; d; try e; or not");
	assert_string_equal(tm_error_remedy(&error), "try e; or not");
}

static void a_message_may_be_cut_anywhere(void **state)
{
	struct tm_error error;
	const int room = sizeof(error.message) - 1;

	for (int length = room - 8; length < room + 8; length++) {
		int kept = room - length - 2;

		tm_fail(&error, EIO, "%*s; remedy", length, "cause");
		assert_int_equal(strlen(error.message), room);
		assert_int_equal(strlen(tm_error_remedy(&error)),
				 kept > 0 ? kept : 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_format_ends_the_cause),
		cmocka_unit_test(a_message_may_be_cut_anywhere),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
