// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turning a test into ranges of bits. Widths, signs and the meaning of a glob
 * are settled here, once, so that a hit pays a mask and a comparison for them.
 */
#include <linux/bits.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "check.h"
#include "field.h"

/* Where an operand lies, in the running task or in the payload */
struct location {
	struct tm_checks *checks;
	struct tm_field field;
	unsigned int offset;
};

static const struct tm_check never = { .low = 1 };

static unsigned long low_bytes(size_t count)
{
	return count < sizeof(long) ? BIT(count * 8) - 1 : ~0UL;
}

static struct tm_check range(unsigned long mask, unsigned long first,
			     unsigned long last)
{
	return (struct tm_check){ mask, first, last - first, 0 };
}

static struct tm_check opposite(struct tm_check check)
{
	if (check.span == ~0UL)
		return never;
	return range(check.mask, check.low + check.span + 1, check.low - 1);
}

static bool add(struct tm_checks *checks, unsigned int offset,
		struct tm_check check, bool wanted)
{
	if (checks->count == TM_MAX_CHECKS)
		return false;
	check = wanted ? check : opposite(check);
	check.offset = offset;
	checks->list[checks->count++] = check;
	return true;
}

/* A signed integer's bits go round from its lowest value, through 0, to the top. */
static struct tm_check number_check(const struct tm_test *test,
				    const struct tm_field *field)
{
	unsigned long mask = low_bytes(field->size);
	unsigned long top = field->flags & TM_FIELD_SIGNED ? mask >> 1 : mask;
	unsigned long bottom = mask & ~top, value = test->value & mask;
	bool is_above = !test->negative && test->value > top;
	bool is_below = test->negative && (!bottom || ~test->value > top);
	struct tm_check equal = range(mask, value, value);
	struct tm_check not_above = range(mask, bottom, value);
	struct tm_check not_below = range(mask, value, top);

	if (is_above || is_below) {
		equal = never;
		not_above = is_above ? opposite(never) : never;
		not_below = opposite(not_above);
	}
	switch (test->op) {
	case TM_TEST_EQ:
		return equal;
	case TM_TEST_NE:
		return opposite(equal);
	case TM_TEST_LT:
		return opposite(not_below);
	case TM_TEST_LE:
		return not_above;
	case TM_TEST_GT:
		return opposite(not_above);
	case TM_TEST_GE:
		return not_below;
	default:
		/* The sign bit stands for all that extend it. */
		return range(test->value > mask ? value | bottom : value, 1,
			     ~0UL);
	}
}

/* How many bytes the text must begin with, NUL included; or -1 for a true glob */
static int literal_size(const struct tm_test *test)
{
	size_t length = strcspn(test->text, "*?[\\");

	if (test->op != TM_TEST_TEXT_GLOB || !test->text[length])
		return strlen(test->text) + 1;
	return strcmp(test->text + length, "*") ? -1 : (int)length;
}

/* A word is read only if the one before matched, and so held no NUL. */
static bool add_text(const struct location *where, const struct tm_test *test,
		     bool wanted)
{
	int at, size = literal_size(test);

	if (size < 0 || size > TM_MAX_CHECKS * (int)sizeof(long))
		return false;
	wanted ^= test->op == TM_TEST_TEXT_NE;
	if (where->field.kind == TM_FIELD_ARRAY) {
		/* An array that is full has no NUL. */
		if (strnlen(test->text, size) > where->field.count)
			return add(where->checks, 0, never, wanted);
		size = min_t(int, size, where->field.count);
	}
	if (!wanted && size > (int)sizeof(long))
		return false;

	at = 0;
	do {
		unsigned long word, mask = low_bytes(size - at);

		memcpy(&word, test->text + at, sizeof(word));
		if (!add(where->checks, where->offset + at,
			 range(mask, word & mask, word & mask), wanted))
			return false;
		at += sizeof(word);
	} while (at < size);
	return true;
}

static bool find_location(struct location *where, struct tm_checks *fields,
			  const struct tm_descriptor *descriptor, u8 operand)
{
	int offset = tm_operand_offset(descriptor, operand);

	if (offset >= 0) {
		*where = (struct location){ fields, descriptor->fields[operand],
					    offset };
	} else if (operand == TM_OPERAND_COMM) {
		where->field =
			(struct tm_field){ 0, TM_FIELD_ARRAY, 1, TM_FIELD_TEXT,
					   TASK_COMM_LEN };
		where->offset = offsetof(struct task_struct, comm);
	} else if (operand == TM_OPERAND_PID || operand == TM_OPERAND_TID) {
		where->field = (struct tm_field){ 0, TM_FIELD_INT,
						  sizeof(pid_t), 0, 0 };
		where->offset = operand == TM_OPERAND_PID ?
					offsetof(struct task_struct, tgid) :
					offsetof(struct task_struct, pid);
	} else {
		return false;
	}
	return true;
}

bool tm_checks_add(struct tm_checks *task, struct tm_checks *fields,
		   const struct tm_test *test, bool wanted,
		   const struct tm_descriptor *descriptor, u8 operand)
{
	struct location where = { .checks = task };
	const struct tm_field *field = &where.field;

	if (operand == TM_OPERAND_NONE)
		return add(task, 0, never, wanted);
	if (!find_location(&where, fields, descriptor, operand))
		return false;
	if (test->op >= TM_TEST_TEXT_EQ)
		return tm_field_is_text(field) && field->size == 1 &&
		       (field->kind == TM_FIELD_STRING ||
			field->kind == TM_FIELD_ARRAY) &&
		       add_text(&where, test, wanted);
	return field->kind == TM_FIELD_INT && field->size <= sizeof(long) &&
	       add(where.checks, where.offset, number_check(test, field),
		   wanted);
}
