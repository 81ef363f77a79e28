// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Compiles a filter into tests, by recursive descent.
 *
 *	any:     all { "||" all }
 *	all:     operand { "&&" operand }
 *	operand: { "!" } ( "(" any ")" | FIELD OPERATOR VALUE )
 *
 * Tests keep the order of the text. A parsed part is known by its exits: the
 * results that make it true or false, whose targets are still open.
 */
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "filter.h"

#define NAME_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct parser {
	const char *at;
	unsigned int depth;
	struct tm_filter *filter;
	struct tm_error *error;
};

/* Bit 2n is if_true of test n, and bit 2n + 1 its if_false. */
struct exits {
	uint64_t if_true;
	uint64_t if_false;
};

static void negate(struct exits *exits)
{
	*exits = (struct exits){ exits->if_false, exits->if_true };
}

static void aim(struct tm_filter *filter, uint64_t results, __u8 target)
{
	for (unsigned int i = 0; results; i++, results >>= 2) {
		if (results & 1)
			filter->tests[i].if_true = target;
		if (results & 2)
			filter->tests[i].if_false = target;
	}
}

static bool take(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, TM_FILTER_SPACES);
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static int expected(struct parser *parser, const char *what)
{
	parser->at += strspn(parser->at, TM_FILTER_SPACES);
	if (!*parser->at)
		return tm_fail(parser->error, EINVAL,
			       "the filter ends where it needs %s", what);
	return tm_fail(parser->error, EINVAL, "the filter needs %s at '%.30s'",
		       what, parser->at);
}

static int parse_field(struct parser *parser, struct tm_test *test)
{
	size_t length = strspn(parser->at, NAME_CHARACTERS);
	const char *common;

	if (!length || isdigit((unsigned char)*parser->at))
		return expected(parser, "a field's name");
	if (length >= sizeof(test->field))
		return tm_fail(
			parser->error, ENAMETOOLONG,
			"the field name '%.30s...' is longer than %zu characters",
			parser->at, sizeof(test->field) - 1);
	memcpy(test->field, parser->at, length);
	common = tm_common_field(test->field);
	if (common)
		memcpy(test->field, common, length);
	parser->at += length;
	/* ftrace needs telling that a string is in user space. We have a copy. */
	take(parser, ".ustring");
	return 0;
}

static int parse_operator(struct parser *parser, struct tm_test *test)
{
	static const struct {
		const char *token;
		enum tm_test_op op;
	} operators[] = {
		{ "==", TM_TEST_EQ }, { "!=", TM_TEST_NE },
		{ "<=", TM_TEST_LE }, { ">=", TM_TEST_GE },
		{ "<", TM_TEST_LT },  { ">", TM_TEST_GT },
		{ "&", TM_TEST_AND }, { "~", TM_TEST_TEXT_GLOB },
	};
	struct parser ahead = *parser;
	bool joined = take(&ahead, "&&");

	for (size_t i = 0; i < ARRAY_SIZE(operators) && !joined; i++) {
		if (take(parser, operators[i].token)) {
			test->op = operators[i].op;
			return 0;
		}
	}
	return expected(parser, "one of == != < <= > >= & ~");
}

/* Copies the value's text, which a test keeps even if it is a number. */
static int parse_text(struct parser *parser, struct tm_test *test, bool *quoted)
{
	const char *text = parser->at += strspn(parser->at, TM_FILTER_SPACES);
	size_t length;

	*quoted = *text == '"' || *text == '\'';
	if (*quoted) {
		const char *end = strchr(text + 1, *text);

		if (!end)
			return tm_fail(
				parser->error, EINVAL,
				"the filter lacks the closing quote of %.30s",
				text);
		length = end - ++text;
		parser->at = end + 1;
	} else {
		length = strcspn(text, TM_FILTER_SPACES "()&|<>=!~\"'");
		if (!length)
			return expected(parser, "a number or a quoted text");
		/* Curly quotes would become part of the text, and never match. */
		for (size_t i = 0; i < length; i++) {
			if (!isascii(text[i]))
				return expected(
					parser,
					"a number, or text in straight quotes (\"),");
		}
		parser->at += length;
	}
	if (length >= sizeof(test->text))
		return tm_fail(
			parser->error, E2BIG,
			"the filter's text '%.30s...' is longer than %zu bytes",
			text, sizeof(test->text) - 1);
	memcpy(test->text, text, length);
	return 0;
}

/* Takes the unit of "10 ms", but not a misplaced "and" or "or". */
static void parse_unit(struct parser *parser, struct tm_test *test)
{
	const char *unit = parser->at + strspn(parser->at, TM_FILTER_SPACES);
	size_t length = strcspn(unit, TM_FILTER_SPACES "()&|<>=!~\"'");
	size_t used = strlen(test->text);

	if (!isalpha((unsigned char)*unit) || length > strlen("min") ||
	    !strcspn(unit, "aoAO") || used + length >= sizeof(test->text))
		return;
	memcpy(test->text + used, unit, length);
	parser->at = unit + length;
}

static int parse_value(struct parser *parser, struct tm_test *test,
		       struct exits *exits)
{
	bool equality = test->op == TM_TEST_EQ || test->op == TM_TEST_NE;
	bool quoted;
	int ret = parse_text(parser, test, &quoted);

	if (ret)
		return ret;
	if (test->op == TM_TEST_TEXT_GLOB) {
		if (*test->text == '!') {
			memmove(test->text, test->text + 1, strlen(test->text));
			negate(exits);
		}
		tm_test_tidy_text(test);
		return 0;
	}

	if (!quoted && tm_field_is_time(test->field))
		parse_unit(parser, test);
	if (tm_test_read_namespace(test))
		return 0;
	if (!quoted && !(equality && !strcmp(test->field, "comm")))
		ret = tm_test_read_number(test, parser->error);
	if (ret)
		return ret < 0 ? ret : 0;
	if (!equality)
		return tm_fail(
			parser->error, EINVAL,
			"the filter compares %s with '%s', which is not a whole number; text takes ==, != or ~",
			test->field, test->text);
	test->op = test->op == TM_TEST_EQ ? TM_TEST_TEXT_EQ : TM_TEST_TEXT_NE;
	tm_test_tidy_text(test);
	return 0;
}

static int parse_test(struct parser *parser, struct exits *exits)
{
	unsigned int index = parser->filter->nr_tests;
	struct tm_test *test = &parser->filter->tests[index];
	int ret;

	if (index == TM_MAX_TESTS)
		return tm_fail(
			parser->error, E2BIG,
			"the filter has more than %d comparisons; use ranges or globs",
			TM_MAX_TESTS);
	parser->filter->nr_tests++;
	*exits = (struct exits){ 1ULL << 2 * index, 2ULL << 2 * index };

	ret = parse_field(parser, test);
	if (!ret)
		ret = parse_operator(parser, test);
	return ret ? ret : parse_value(parser, test, exits);
}

/* NOLINTBEGIN(misc-no-recursion): bounded by TM_MAX_FILTER_DEPTH */
static int parse_any(struct parser *parser, struct exits *exits);

static int parse_group(struct parser *parser, struct exits *exits)
{
	int ret;

	if (++parser->depth > TM_MAX_FILTER_DEPTH)
		return tm_fail(
			parser->error, E2BIG,
			"the filter's parentheses nest more than %d deep",
			TM_MAX_FILTER_DEPTH);
	ret = parse_any(parser, exits);
	if (!ret && !take(parser, ")"))
		return expected(parser, "&&, || or )");
	parser->depth--;
	return ret;
}

static int parse_operand(struct parser *parser, struct exits *exits)
{
	bool negated = false;
	int ret;

	while (take(parser, "!"))
		negated = !negated;
	ret = take(parser, "(") ? parse_group(parser, exits) :
				  parse_test(parser, exits);
	if (!ret && negated)
		negate(exits);
	return ret;
}

static int parse_all(struct parser *parser, struct exits *exits)
{
	int ret = parse_operand(parser, exits);

	while (!ret && take(parser, "&&")) {
		uint64_t if_false = exits->if_false;

		aim(parser->filter, exits->if_true, parser->filter->nr_tests);
		ret = parse_operand(parser, exits);
		exits->if_false |= if_false;
	}
	return ret;
}

static int parse_any(struct parser *parser, struct exits *exits)
{
	int ret = parse_all(parser, exits);

	while (!ret && take(parser, "||")) {
		uint64_t if_true = exits->if_true;

		aim(parser->filter, exits->if_false, parser->filter->nr_tests);
		ret = parse_all(parser, exits);
		exits->if_true |= if_true;
	}
	return ret;
}

/* NOLINTEND(misc-no-recursion) */

int tm_filter_parse(struct tm_filter *filter, const char *text,
		    struct tm_error *error)
{
	struct parser parser = { .at = text, .filter = filter, .error = error };
	struct exits exits = { 0 };
	int ret;

	memset(filter, 0, sizeof(*filter));
	if (!text)
		return 0;
	if (strnlen(text, TM_MAX_FILTER_LENGTH + 1) > TM_MAX_FILTER_LENGTH)
		return tm_fail(error, E2BIG,
			       "the filter is longer than %d bytes",
			       TM_MAX_FILTER_LENGTH);
	if (!text[strspn(text, TM_FILTER_SPACES)])
		return 0;

	ret = parse_any(&parser, &exits);
	if (!ret && parser.at[strspn(parser.at, TM_FILTER_SPACES)])
		ret = expected(&parser, "&& or ||");
	if (ret)
		return ret;
	aim(filter, exits.if_true, TM_FILTER_ACCEPT);
	aim(filter, exits.if_false, TM_FILTER_REJECT);
	return 0;
}
