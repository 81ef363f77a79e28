// SPDX-License-Identifier: GPL-2.0-only
/* Has each allocation in the life of a session fail in turn. */
#include <linux/perf_event.h>

#include "abi_fail.h"

static uint32_t session;
static int ring, ends[2];

static int create(void)
{
	struct nlmsghdr *message = session_request(TM_MODE_STREAM);
	int err;

	mnl_attr_put_strz(message, TM_A_NOTE, "note");
	err = ask(message);
	session = reply.values[TM_A_SESSION];
	return err;
}

static int set_note(void)
{
	struct nlmsghdr *message = request_on(session, TM_CMD_SESSION_SET);

	mnl_attr_put_strz(message, TM_A_NOTE, "another");
	return ask(message);
}

static int add_channel(void)
{
	struct nlmsghdr *message =
		channel_request(session, "first", RARE_SIZE, 2);
	struct tm_counter_spec counter = { .field = "faults",
					   .type = PERF_TYPE_SOFTWARE,
					   .config =
						   PERF_COUNT_SW_PAGE_FAULTS };

	mnl_attr_put(message, TM_A_COUNTER, sizeof(counter), &counter);
	return ask(message);
}

static int set_rules(void)
{
	struct nlmsghdr *message = rules_request(session);

	put_rule(message, TM_A_RULE, SEQ, NULL, 0);
	put_rule(message, TM_A_RULE, "irq:softirq_raise", NULL, 0);
	return ask(message);
}

static int follow(void)
{
	struct nlmsghdr *message = request_on(session, TM_CMD_FOLLOW);

	mnl_attr_put_u32(message, TM_A_PID, getpid());
	return ask(message);
}

static int add_trigger(void)
{
	struct nlmsghdr *message = request_on(session, TM_CMD_TRIGGER_ADD);

	mnl_attr_put_u32(message, TM_A_ON, TM_ON_LATENCY);
	mnl_attr_put_u32(message, TM_A_ACTION, TM_DO_STOP);
	put_rule(message, TM_A_RULE, "tm_test_markers:begin", NULL, 0);
	put_rule(message, TM_A_END_RULE, "tm_test_markers:end", NULL, 0);
	mnl_attr_put_strz(message, TM_A_KEY, "key");
	mnl_attr_put_strz(message, TM_A_END_KEY, "key");
	return ask(message);
}

static int add_table(void)
{
	static const struct tm_table_spec spec = {
		.version = TM_TABLE_VERSION,
		.rows = 4,
		.nr_keys = 1,
		.label_size = 8,
		.keys = { { .kind = TM_COLUMN_EVENT, .at_end = 1, .size = 8 } },
	};
	struct nlmsghdr *message = request_on(session, TM_CMD_TABLE_ADD);

	mnl_attr_put(message, TM_A_DATA, sizeof(spec), &spec);
	put_rule(message, TM_A_RULE, "tm_test_markers:begin", NULL, 0);
	put_rule(message, TM_A_END_RULE, "tm_test_markers:end", NULL, 0);
	mnl_attr_put_strz(message, TM_A_KEY, "key");
	mnl_attr_put_strz(message, TM_A_END_KEY, "key");
	return ask(message);
}

static int start(void)
{
	return tell(session, TM_CMD_SESSION_START);
}

static int mark(void)
{
	struct nlmsghdr *message = request_on(session, TM_CMD_MARK);

	mnl_attr_put_strz(message, TM_A_TEXT, "hello");
	return ask(message);
}

static int open_ring(void)
{
	ring = open_bound(TM_BIND_RING, session);
	return ring < 0 ? ring : 0;
}

/* The pipe keeps the pages, so that the next step needs a spare. */
static int lend_packet(void)
{
	struct tm_packet packet;

	assert_int_equal(ioctl(ring, TM_IOC_GET, &packet), 0);
	assert_int_equal(splice(ring, NULL, ends[1], NULL, packet.size, 0),
			 packet.size);
	return 0;
}

static int put_packet(void)
{
	int err = checked(ioctl(ring, TM_IOC_PUT));

	return err == -EBUSY ? -ENOMEM : err;
}

static int stop(void)
{
	return tell(session, TM_CMD_SESSION_STOP);
}

/* An event that could not be attached fails no request, but is counted. */
static int check_recording(void)
{
	struct tm_packet packet;

	assert_int_equal(dump(request_on(session, TM_CMD_CHANNEL_GET)), 0);
	assert_int_equal(reply.values[TM_A_EVENTS] + reply.values[TM_A_FAILED],
			 2);
	if (reply.values[TM_A_FAILED])
		return 0;
	emit("seq 100");
	assert_int_equal(flush_ring(ring, 0), 0);
	assert_int_equal(ioctl(ring, TM_IOC_GET, &packet), 0);
	assert_true(packet.size > 100 * 26);
	return 0;
}

static int destroy(void)
{
	close(ring);
	return tell(session, TM_CMD_SESSION_DESTROY);
}

/* The numbers of sessions, channels, tables and triggers, as the digits of one */
static unsigned int census(void)
{
	unsigned int count;

	dump(request(TM_CMD_SESSION_GET));
	count = reply.messages;
	dump(request_on(session, TM_CMD_CHANNEL_GET));
	count = 10 * count + reply.messages;
	dump(request_on(session, TM_CMD_TABLE_GET));
	count = 10 * count + reply.messages;
	dump(request_on(session, TM_CMD_TRIGGER_GET));
	return 10 * count + reply.messages;
}

/* A step that fails must say why, change nothing, and work the next time. */
static void live_a_session(void)
{
	static int (*const steps[])(void) = {
		create,	    set_note,	 add_channel, set_rules,
		follow,	    add_trigger, add_table,   start,
		set_rules,  mark,	 open_ring,   lend_packet,
		put_packet, NULL,	 stop,	      destroy,
	};

	assert_int_equal(pipe(ends), 0);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		unsigned int before = census();
		int err = steps[i] ? run_armed(steps[i]) : check_recording();

		if (!err)
			continue;
		fprintf(stderr, "step %zu gave %d\n", i, err);
		assert_int_equal(err, -ENOMEM);
		assert_int_equal(countdown, 0);
		assert_int_equal(census(), before);
		assert_int_equal(steps[i](), 0);
	}
	close(ends[0]);
	close(ends[1]);
}

int main(void)
{
	prepare_to_fail();
	connect_to_module();
	return fail_each(live_a_session, UINT_MAX);
}
