// SPDX-License-Identifier: GPL-2.0-only
/* Users' text stays text. */
#include <json.h>

#include "text.h"
#include "unit.h"

static void controls_and_stray_bytes_are_escaped(void **state)
{
	static const char *const examples[][2] = {
		{ "caf\xc3\xa9 \xf0\x9f\x90\xa7",
		  "caf\xc3\xa9 \xf0\x9f\x90\xa7" },
		{ "\033[2J\n\t\x7f", "\\x1b[2J\\n\\t\\x7f" },
		{ "\xc2\x9b", "\\xc2\\x9b" },
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" },
		{ "\xff \xc3", "\\xff \\xc3" },
		{ "\xc0\xaf", "\\xc0\\xaf" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" },
	};
	char out[64];

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		assert_string_equal(
			tm_text_escape(out, sizeof(out), examples[i][0]),
			examples[i][1]);
}

static void text_is_cut_between_characters(void **state)
{
	char out[4];

	assert_string_equal(tm_text_escape(out, sizeof(out), "ab\xc3\xa9"),
			    "ab");
	assert_string_equal(tm_text_escape(out, sizeof(out), "abcd"), "abc");
}

static void check_json(const char *text, bool as_document)
{
	struct json_object *given = json_object_new_string(text), *parsed;
	struct json_tokener *tokener = json_tokener_new();
	char valid[TM_TEXT_ROOM(16)], *printed;
	size_t size;
	FILE *file = open_memstream(&printed, &size);

	if (as_document)
		tm_text_print_document(file, given);
	else
		tm_text_print_json(file, text);
	fclose(file);
	assert_null(strpbrk(printed, "<\033\x7f"));

	assert_true(tm_text_is_strict_json(printed, size + 1));
	json_tokener_set_flags(tokener, JSON_TOKENER_VALIDATE_UTF8);
	parsed = json_tokener_parse_ex(tokener, printed, (int)size + 1);
	assert_non_null(parsed);
	assert_string_equal(json_object_get_string(parsed),
			    tm_text_utf8(valid, sizeof(valid), text));
	json_object_put(parsed);
	json_object_put(given);
	json_tokener_free(tokener);
	free(printed);
}

static void any_bytes_make_valid_json(void **state)
{
	srandom(1);
	for (int i = 0; i < 5000; i++) {
		char text[16] = "";

		for (size_t j = 0; j < sizeof(text) - 1; j++)
			text[j] = (char)random();
		check_json(text, i % 2);
	}
}

static void strict_json_may_hold_any_letter(void **state)
{
	assert_true(tm_text_is_strict_json("[\"\xc3\xa9\"]", 7));
	assert_false(tm_text_is_strict_json("[1,]", 5));
	assert_false(tm_text_is_strict_json("[1] x", 6));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controls_and_stray_bytes_are_escaped),
		cmocka_unit_test(text_is_cut_between_characters),
		cmocka_unit_test(any_bytes_make_valid_json),
		cmocka_unit_test(strict_json_may_hold_any_letter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
