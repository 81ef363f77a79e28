// SPDX-License-Identifier: GPL-2.0-only
/*
 * A table's rows, with a writer that is stopped at each of its instructions: by
 * other writers, which must lose nothing, and by a reader such as a crash dump's,
 * which must see nothing that is half made.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <cmocka.h>

#include "kmod/rows.c"
#include "stepper.h"

#define WORDS 2
#define KEYS 3

static struct tm_row_layout layout;
static struct tm_rows rows;
static struct tm_row *chains[2];
static union {
	struct tm_rows_block head;
	char bytes[TM_BLOCK_ALIGN];
} block;
static struct tm_rows_block *blocks[] = { &block.head };
static atomic64_t dropped;

static void reset(unsigned int capacity)
{
	tm_rows_lay_out(&layout, WORDS * sizeof(u64), 8, false);
	rows = (struct tm_rows){ chains, 63, capacity, 0, blocks };
	memset(chains, 0, sizeof(chains));
	memset(&block, 0, sizeof(block));
	dropped = 0;
}

static void hit(u64 number)
{
	const u64 key[WORDS] = { number, ~number };
	struct tm_row *row = tm_rows_find(&rows, key, WORDS);

	if (!row)
		row = tm_rows_insert(&rows, &layout, key, "label");
	local64_add(1, row ? &row->count : &dropped);
}

static void hit_key_0(void)
{
	hit(0);
}

/* Adds up the rows as a reader does, and returns all hits. */
static u64 read_counts(u64 counts[KEYS])
{
	struct {
		struct tm_table_row row;
		u64 key[WORDS];
		char label[8];
	} copy;
	u64 total = dropped;

	memset(counts, 0, KEYS * sizeof(*counts));
	for (unsigned int i = 0; i < rows.capacity; i++) {
		if (!tm_rows_copy(&rows, &layout, i, &copy.row))
			continue;
		assert_in_range(copy.key[0], 0, KEYS - 1);
		assert_int_equal(copy.key[1], ~copy.key[0]);
		assert_string_equal(copy.label, "label");
		counts[copy.key[0]] += copy.row.count;
		total += copy.row.count;
	}
	return total;
}

/* Returns false once the outer writer has no such instruction. */
static bool interrupt_at(unsigned int steps, unsigned int capacity,
			 unsigned int nested_keys)
{
	static struct stepper outer;
	u64 counts[KEYS], nested = 0;
	bool paused = true;
	long used;

	reset(capacity);
	stepper_start(&outer, hit_key_0);
	while (paused && steps--)
		paused = stepper_step(&outer);
	assert_in_range(read_counts(counts), 0, 1);
	for (u64 key = 0; key < KEYS; key++) {
		if (nested_keys & 1 << key) {
			hit(key);
			nested++;
		}
	}
	stepper_finish(&outer);

	assert_int_equal(read_counts(counts), 1 + nested);
	if (capacity <= KEYS)
		return paused;
	/* With room nothing is dropped, and no row has fallen off its chain. */
	used = rows.used;
	for (u64 key = 0; key < KEYS; key++) {
		assert_int_equal(counts[key], !key + (nested_keys >> key & 1));
		if (counts[key])
			hit(key);
	}
	assert_int_equal(rows.used, used);
	return paused;
}

static void test_no_interruption_loses_a_hit(void **state __maybe_unused)
{
	static const unsigned int capacities[] = { 1, 2, KEYS + 1 };

	/* The first call of a library function would step through the linker. */
	reset(1);
	hit(0);
	for (size_t i = 0; i < ARRAY_SIZE(capacities); i++) {
		for (unsigned int keys = 1; keys < 1 << KEYS;
		     keys += 1 + i % 2) {
			unsigned int steps = 0;

			while (interrupt_at(steps, capacities[i], keys))
				steps++;
			assert_true(steps > 40);
		}
	}
}

static void test_a_chain_has_a_limit(void **state __maybe_unused)
{
	const u64 key[WORDS] = {};
	unsigned int made = 0;

	reset(LONGEST_CHAIN + 10);
	assert_true(rows.capacity <= layout.per_block);
	while (tm_rows_insert(&rows, &layout, key, ""))
		made++;
	assert_int_equal(made, LONGEST_CHAIN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_no_interruption_loses_a_hit),
		cmocka_unit_test(test_a_chain_has_a_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
