// SPDX-License-Identifier: GPL-2.0-only
/* The commands for tables: what is sound works, and what is damaged does no harm. */
#include "abi_client.h"

#define ROUNDS 200
#define TEXT_FILE "/sys/kernel/debug/tracemark/raw/tables"

#define COLUMN(word, its_kind, bytes)                                        \
	{                                                                    \
		.name = #word, .field = #word, .kind = TM_COLUMN_##its_kind, \
		.size = (bytes)                                              \
	}

static const struct tm_table_spec sound = {
	.version = TM_TABLE_VERSION,
	.rows = 16,
	.nr_keys = 3,
	.label_size = 16,
	.name = "t",
	.keys = { COLUMN(event, EVENT, 8), COLUMN(comm, TEXT, 16),
		  COLUMN(cpu, CPU, 0), COLUMN(stack, STACK, 64),
		  COLUMN(plain, TEXT, 256), COLUMN(n, NUMBER, 8) },
	.sum = COLUMN(n, NUMBER, 8),
	.histogram = COLUMN(pid, NUMBER, 8),
};

static int add_table(uint32_t session, const struct tm_table_spec *spec,
		     size_t size)
{
	struct nlmsghdr *message = request_on(session, TM_CMD_TABLE_ADD);

	mnl_attr_put(message, TM_A_DATA, size, spec);
	put_rule(message, TM_A_RULE, "tm_test_markers:*", NULL, 0);
	return ask(message);
}

static struct nlmsghdr *about(uint32_t session, uint8_t command,
			      const char *name)
{
	struct nlmsghdr *message = request_on(session, command);

	mnl_attr_put_strz(message, TM_A_NAME, name);
	return message;
}

TEST(a_session_has_sixteen_tables_of_different_names)
{
	uint32_t session = start_session(TM_MODE_FLIGHT, 4096, 2);
	struct tm_table_spec spec = sound;

	assert_int_equal(add_table(session, &spec, sizeof(spec) - 8), -EINVAL);
	for (int i = 0; i <= TM_MAX_TABLES; i++) {
		spec.name[0] = (char)('a' + i);
		assert_int_equal(add_table(session, &spec, sizeof(spec)),
				 i < TM_MAX_TABLES ? 0 : -ENOSPC);
	}
	assert_int_equal(ask(about(session, TM_CMD_TABLE_REMOVE, "c")), 0);
	assert_int_equal(ask(about(session, TM_CMD_TABLE_REMOVE, "c")),
			 -ENOENT);
	assert_int_equal(dump(about(session, TM_CMD_TABLE_READ, "c")), -ENOENT);
	assert_int_equal(add_table(session, &spec, sizeof(spec)), 0);
	assert_int_equal(add_table(session, &spec, sizeof(spec)), -EEXIST);
	assert_int_equal(dump(request_on(session, TM_CMD_TABLE_GET)), 0);
	assert_int_equal(reply.messages, TM_MAX_TABLES);
	/* Most of those markers have no n. */
	assert_true(reply.values[TM_A_IGNORED] > 0);
}

static void damage(struct tm_table_spec *spec)
{
	struct tm_column *column = &spec->keys[random() % TM_MAX_KEYS];
	uint8_t *bytes = random() % 4 ? &column->kind : (uint8_t *)spec;

	if (random() % 4 == 0)
		bytes = random() % 2 ? &spec->sum.kind : &spec->histogram.kind;
	spec->nr_keys = random() % (TM_MAX_KEYS + 1);
	if (random() % 2)
		spec->sum = (struct tm_column){};
	bytes[random() % (bytes == (uint8_t *)spec ? 16 : 8)] ^=
		1 << random() % 8;
}

TEST(a_damaged_table_is_refused_or_works)
{
	uint32_t session = start_session(TM_MODE_FLIGHT, 4096, 2);
	unsigned int accepted = 0, with_rows = 0;
	static char text[65536];

	srandom(1);
	for (int round = 0; round < ROUNDS; round++) {
		struct tm_table_spec spec = sound;
		int fd, err;

		damage(&spec);
		spec.rows %= 1000;
		err = add_table(session, &spec, sizeof(spec));
		if (err) {
			assert_int_equal(err, -EINVAL);
			assert_true(reply.explained);
			continue;
		}
		accepted++;
		emit("types");
		emit("seq 30");
		assert_int_equal(dump(about(session, TM_CMD_TABLE_READ, "t")),
				 0);
		with_rows += reply.messages > 0;
		fd = open(TEXT_FILE, O_RDONLY);
		assert_true(read(fd, text, sizeof(text)) > 0);
		close(fd);
		assert_int_equal(ask(about(session, TM_CMD_TABLE_REMOVE, "t")),
				 0);
	}
	assert_in_range(accepted, ROUNDS / 10, ROUNDS * 9 / 10);
	assert_true(with_rows > accepted / 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CONNECTED(a_session_has_sixteen_tables_of_different_names),
		CONNECTED(a_damaged_table_is_refused_or_works),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
