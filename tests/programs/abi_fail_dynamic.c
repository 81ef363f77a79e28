// SPDX-License-Identifier: GPL-2.0-only
/*
 * Has each allocation in declaring an event, or in starting a profile, fail in
 * turn. The probe module is loaded anew each time, since it keeps what it is told.
 *
 * usage: abi_fail_dynamic bridge|kprobe|function|profile FILE NAME ADDRESS
 *
 * The address is that of tm_test_calls' known_leaf().
 */
#include <linux/perf_event.h>
#include <tracemark/profile.h>

#include "abi_fail.h"

static const struct kind {
	const char *name;
	enum tm_source source;
	const char *event;
	unsigned int nr_events;
} kinds[] = {
	{ "bridge", TM_SOURCE_BRIDGE, "signal:signal_generate", 1 },
	{ "kprobe", TM_SOURCE_KPROBE, "kretprobe:known_leaf", 1 },
	{ "function", TM_SOURCE_FUNCTION, "function:known_leaf", 2 },
	{ "profile", TM_SOURCE_FUNCTION, NULL, 0 },
}, *kind;

static struct __attribute__((packed)) {
	uint64_t address;
	char name[sizeof("known_leaf")];
} function = { .name = "known_leaf" };

static const char *file, *name;
static int profile;

static int declare(void)
{
	struct nlmsghdr *message = request(TM_CMD_EVENT_DECLARE);

	mnl_attr_put_u32(message, TM_A_SOURCE, kind->source);
	mnl_attr_put_strz(message, TM_A_EVENT_NAME, kind->event);
	if (kind->source == TM_SOURCE_FUNCTION)
		mnl_attr_put(message, TM_A_DATA, sizeof(function), &function);
	return ask(message);
}

static int start_profile(void)
{
	struct tm_profile_start start = {
		.abi = TM_ABI_VERSION,
		.flags = TM_PROFILE_COUNTER,
		.counter = { .type = PERF_TYPE_SOFTWARE,
			     .config = PERF_COUNT_SW_PAGE_FAULTS },
		.functions = (uintptr_t)&function,
		.size = sizeof(function),
	};
	int err = checked(ioctl(profile, TM_IOC_PROFILE_START, &start));

	assert_true(err || start.hooked[0]);
	return err;
}

static unsigned int count_events(void)
{
	assert_int_equal(dump(request(TM_CMD_EVENT_GET)), 0);
	return reply.messages;
}

/* A step that fails must blame memory, change nothing, and work the next time. */
static void live_a_step(void)
{
	int (*step)(void) = kind->event ? declare : start_profile;
	unsigned int before;
	int err;

	assert_int_equal(insert_module(file, ""), 0);
	profile = open(TM_PROFILE_DEVICE, O_RDONLY);
	before = count_events();
	err = run_armed(step);
	if (err) {
		assert_int_equal(err, -ENOMEM);
		assert_false(reply.explained);
		assert_int_equal(countdown, 0);
		assert_int_equal(count_events(), before);
		assert_int_equal(step(), 0);
	}
	assert_int_equal(count_events(), before + kind->nr_events);
	if (profile >= 0)
		close(profile);
	assert_int_equal(remove_module(name), 0);
}

int main(int argc, char **argv)
{
	prepare_to_fail();
	assert_int_equal(argc, 5);
	for (kind = kinds; strcmp(kind->name, argv[1]) != 0; kind++)
		assert_true(kind + 1 < kinds + ARRAY_SIZE(kinds));
	file = argv[2];
	name = argv[3];
	function.address = strtoull(argv[4], NULL, 16);
	connect_to_module();
	return fail_each(live_a_step, UINT_MAX);
}
