// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sends the module seeded random requests, filters and ioctls, sound and
 * damaged, while events flow. Prints how often each was accepted and refused.
 *
 * usage: abi_random SEED STEPS
 */
#include <linux/perf_event.h>
#include <tracemark/declare.h>

#include "abi_client.h"

#define PICK(...)                                           \
	({                                                  \
		const uint64_t choices[] = { __VA_ARGS__ }; \
		choices[below(ARRAY_SIZE(choices))];        \
	})
#define PICK_TEXT(...)                                       \
	({                                                   \
		const char *const texts[] = { __VA_ARGS__ }; \
		texts[below(ARRAY_SIZE(texts))];             \
	})

/* The attributes of each command. Those after 0 are optional, and may repeat. */
static const uint8_t attributes[TM_CMD_CHANGED][12] = {
	[TM_CMD_SESSION_CREATE] = { TM_A_NAME, TM_A_MODE, 0, TM_A_CLOCK,
				    TM_A_FLAGS, TM_A_NOTE },
	[TM_CMD_SESSION_DESTROY] = { TM_A_SESSION },
	[TM_CMD_SESSION_GET] = { TM_A_SESSION },
	[TM_CMD_SESSION_SET] = { TM_A_SESSION, TM_A_NOTE },
	[TM_CMD_SESSION_START] = { TM_A_SESSION },
	[TM_CMD_SESSION_STOP] = { TM_A_SESSION },
	[TM_CMD_CHANNEL_ADD] = { TM_A_SESSION, TM_A_NAME, TM_A_SUBBUF_SIZE,
				 TM_A_SUBBUF_COUNT, 0, TM_A_CONTEXTS,
				 TM_A_COUNTER },
	[TM_CMD_CHANNEL_GET] = { TM_A_SESSION },
	[TM_CMD_RULES_SET] = { TM_A_SESSION, TM_A_CHANNEL, TM_A_RULE, 0,
			       TM_A_RULE },
	[TM_CMD_FOLLOW] = { TM_A_SESSION, TM_A_PID, 0, TM_A_PID },
	[TM_CMD_EVENT_GET] = { 0, TM_A_SESSION, TM_A_CHANNEL },
	[TM_CMD_EVENT_DECLARE] = { TM_A_SOURCE, TM_A_EVENT_NAME, 0, TM_A_DATA },
	[TM_CMD_MARK] = { TM_A_SESSION, TM_A_TEXT },
	[TM_CMD_TRIGGER_ADD] = { TM_A_SESSION, TM_A_ON, TM_A_ACTION, 0,
				 TM_A_RULE, TM_A_DELAY, TM_A_COUNT,
				 TM_A_THRESHOLD },
	[TM_CMD_TRIGGER_REMOVE] = { TM_A_SESSION, TM_A_TRIGGER },
	[TM_CMD_TRIGGER_GET] = { TM_A_SESSION },
	[TM_CMD_DUMP_DONE] = { TM_A_SESSION, TM_A_DUMP_SERIAL },
};

struct tally {
	unsigned int accepted, refused;
};

static struct tally commands[TM_CMD_CHANGED], ioctls[_IOC_NR(TM_IOC_COPY) + 1];
static uint32_t sessions[3];
static int files[4] = { -1, -1, -1, -1 };
static char noise[65536];

static uint32_t below(uint32_t limit)
{
	return random() % limit;
}

static uint64_t edge(void)
{
	return PICK(0, 1, 255, 65535, INT32_MAX, 1U << 31, UINT32_MAX,
		    1ULL << 32, INT64_MAX, 1ULL << 63, UINT64_MAX, random());
}

/* Mostly the usual value */
static uint64_t around(uint64_t usual)
{
	return below(16) ? usual : edge();
}

static void damage(void *data, size_t size)
{
	for (int times = 1 + below(3); size && times; times--) {
		size_t at = below(size), left = size - at;

		if (below(4))
			((uint8_t *)data)[at] ^= 1 << below(8);
		else
			memset((char *)data + at, 0xff, 1 + below(left));
	}
}

static const char *field_name(void)
{
	return PICK_TEXT("cpu", "n", "key", "a", "b", "c", "text", "s8", "u64",
			 "pointer", "plain", "null", "fixed", "lengthy", "comm",
			 "pid", "uid", "vec", "name", "first", "absent", "");
}

static void make_test(struct tm_test *test, uint32_t place, uint32_t count)
{
	uint32_t later = count - place - 1;
	uint8_t *targets[] = { &test->if_true, &test->if_false };

	test->op = below(TM_TEST_TEXT_GLOB + 1);
	test->value = below(2) ? edge() : below(100);
	test->negative = (int64_t)test->value < 0 && below(2);
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		*targets[i] = later && below(4) ?
				      place + 1 + below(later) :
				      PICK(TM_FILTER_ACCEPT, TM_FILTER_REJECT);
	snprintf(test->field, sizeof(test->field), "%s", field_name());
	for (uint32_t i = PICK(0, 3, 12, sizeof(test->text) - 1); i--;)
		test->text[i] = "***?[]!-\\xt"[below(11)];
}

static void put_random_rule(struct nlmsghdr *message, uint16_t type)
{
	struct tm_test tests[TM_MAX_TESTS + 1] = {};
	uint32_t count = PICK(0, 0, 1, 2, 5, around(TM_MAX_TESTS) % 34);

	for (uint32_t i = 0; i < count; i++)
		make_test(&tests[i], i, count);
	if (count && !below(8))
		damage(&tests[below(count)], offsetof(struct tm_test, field));
	put_rule(message, type,
		 PICK_TEXT("tm_test_markers:*", "tm_test_markers:*", SEQ,
			   "irq:*", "k*probe:*", "[", "*:[a-", ""),
		 tests, count);
}

static void put_arguments(struct nlmsghdr *message)
{
	struct tm_argument arguments[TM_MAX_ARGUMENTS + 1] = {};
	uint32_t count = PICK(0, 1, 1, 3, TM_MAX_ARGUMENTS + below(2));

	for (uint32_t i = 0; i < count; i++) {
		snprintf(arguments[i].name, TM_FIELD_NAME_SIZE, "a%u", i);
		arguments[i].kind = around(PICK(TM_FIELD_INT, TM_FIELD_STRING));
		arguments[i].size = around(1 << below(4));
		arguments[i].flags = around(0);
		arguments[i].word = around(i);
	}
	mnl_attr_put(message, TM_A_DATA, count * sizeof(*arguments), arguments);
}

static uint32_t usual_number(uint16_t type)
{
	switch (type) {
	case TM_A_SESSION:
		return sessions[below(ARRAY_SIZE(sessions))];
	case TM_A_SUBBUF_SIZE:
		return 4096 << below(2);
	case TM_A_SUBBUF_COUNT:
		return 2 << below(2);
	case TM_A_CONTEXTS:
		return below(TM_CONTEXT_ALL + 1);
	case TM_A_PID:
		return getpid();
	case TM_A_SOURCE:
		return PICK(TM_SOURCE_BRIDGE, TM_SOURCE_KPROBE, below(6));
	case TM_A_ON:
		return PICK(TM_ON_EVENT, TM_ON_LATENCY, TM_ON_WARN + below(2));
	case TM_A_MODE:
	case TM_A_CHANNEL:
		return below(2);
	default:
		return below(3);
	}
}

static void put_attribute(struct nlmsghdr *message, uint16_t type)
{
	struct tm_counter_spec counter = { .field = "faults" };

	switch (type) {
	case TM_A_NAME:
	case TM_A_TEXT:
		mnl_attr_put_strz(message, type,
				  noise + sizeof(noise) - 1 -
					  around(below(64)) % 1100);
		break;
	case TM_A_KEY:
	case TM_A_END_KEY:
	case TM_A_CANCEL_KEY:
		mnl_attr_put_strz(message, type, field_name());
		break;
	case TM_A_EVENT_NAME:
		mnl_attr_put_strz(message, type,
				  PICK_TEXT("kprobe:do_sys_openat2",
					    "kretprobe:do_sys_openat2",
					    "kprobe:tracemark:tm_emit",
					    "kprobe::", "irq:softirq_entry",
					    ":", "function:*"));
		break;
	case TM_A_NOTE:
		mnl_attr_put(message, type, around(100) % 60002, noise);
		break;
	case TM_A_DATA:
		put_arguments(message);
		break;
	case TM_A_COUNTER:
		counter.type = around(PERF_TYPE_SOFTWARE);
		counter.config = around(PERF_COUNT_SW_PAGE_FAULTS);
		mnl_attr_put(message, type, sizeof(counter), &counter);
		break;
	case TM_A_RULE:
	case TM_A_END_RULE:
		put_random_rule(message, type);
		break;
	case TM_A_DELAY:
	case TM_A_THRESHOLD:
		mnl_attr_put_u64(message, type, around(below(1000000)));
		break;
	default:
		mnl_attr_put_u32(message, type, around(usual_number(type)));
	}
}

static struct nlmsghdr *sound_request(uint8_t command)
{
	static const uint8_t pairing[] = { TM_A_RULE, TM_A_END_RULE, TM_A_KEY,
					   TM_A_END_KEY };
	struct nlmsghdr *message = request(command);
	const uint8_t *type = attributes[command];

	for (; *type; type++)
		put_attribute(message, *type);
	while (*++type)
		for (int times = PICK(0, 0, 1, 1, 2); times; times--)
			put_attribute(message, *type);
	if (command == TM_CMD_TRIGGER_ADD && !below(3))
		for (size_t i = 0; i < ARRAY_SIZE(pairing); i++)
			put_attribute(message, pairing[i]);
	if (command == TM_CMD_CHANNEL_GET || command == TM_CMD_EVENT_GET ||
	    command == TM_CMD_TRIGGER_GET || !below(16))
		message->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	return message;
}

/* The netlink header keeps its type, so that the request reaches us. */
static void spoil(struct nlmsghdr *message)
{
	size_t size = mnl_nlmsg_get_payload_len(message);

	switch (below(4)) {
	case 0:
		message->nlmsg_len -= 1 + below(size);
		break;
	case 1:
		mnl_attr_put(message, below(__TM_A_END + 2),
			     PICK(0, 1, 4, 8, below(2000)), noise);
		break;
	case 2:
		put_attribute(message, below(__TM_A_END));
		break;
	default:
		damage(mnl_nlmsg_get_payload(message),
		       below(2) && size > 32 ? 32 : size);
	}
}

static void count(struct tally *tally, long result)
{
	tally->accepted += result >= 0;
	tally->refused += result < 0;
}

/* A session that records, so that the other steps have something to disturb */
static void replace_session(void)
{
	uint32_t *session = &sessions[below(ARRAY_SIZE(sessions))];
	struct nlmsghdr *message;

	tell(*session, TM_CMD_SESSION_DESTROY);
	*session = start_session(below(2), 4096, 4);
	message = request_on(*session, TM_CMD_TRIGGER_ADD);
	mnl_attr_put_u32(message, TM_A_ON, TM_ON_EVENT);
	mnl_attr_put_u32(message, TM_A_ACTION, below(TM_DO_START + 1));
	put_random_rule(message, TM_A_RULE);
	ask(message);
}

static void send_request(void)
{
	uint8_t command = TM_CMD_INFO + below(TM_CMD_CHANGED - TM_CMD_INFO);
	struct nlmsghdr *message;
	int result;

	if (below(4) == 0)
		command = TM_CMD_RULES_SET;
	message = sound_request(command);
	if (below(3) == 0)
		spoil(message);
	/* A damaged command's number may turn it into one that does not dump. */
	message->nlmsg_flags |= NLM_F_ACK;
	result = ask(message);
	assert_int_not_equal(result, NO_ANSWER);
	count(&commands[command], result);
	if (!result && command == TM_CMD_SESSION_CREATE && reply.messages)
		tell(reply.values[TM_A_SESSION], TM_CMD_SESSION_DESTROY);
}

static void send_ioctl(void)
{
	static char packet[16384];
	unsigned long code = PICK(TM_IOC_BIND, TM_IOC_GET, TM_IOC_PUT,
				  TM_IOC_FLUSH, TM_IOC_RANGE, TM_IOC_COPY);
	int *fd = &files[below(ARRAY_SIZE(files))];
	union {
		struct tm_bind bind;
		struct tm_copy copy;
		struct tm_flush flush;
		struct tm_packet packet;
	} argument;

	memset(&argument, 0, sizeof(argument));
	if (code == TM_IOC_BIND) {
		close(*fd);
		*fd = open(TM_DEVICE, O_RDONLY);
		argument.bind.abi = around(TM_ABI_VERSION);
		argument.bind.kind = around(below(4) ? TM_BIND_RING : below(4));
		argument.bind.session = usual_number(TM_A_SESSION);
		argument.bind.channel = around(0);
		argument.bind.cpu = around(!below(4));
	} else if (code == TM_IOC_COPY) {
		argument.copy.seq = around(below(8));
		argument.copy.buffer = below(8) ? (uintptr_t)packet : 16;
		argument.copy.size = around(4096) % sizeof(packet);
	} else {
		argument.flush.flags = around(below(2));
	}
	count(&ioctls[_IOC_NR(code)],
	      ioctl(*fd, below(16) ? code : code ^ 1UL << (16 + below(16)),
		    below(16) ? &argument : NULL));
	assert_true(pread(*fd, packet, sizeof(packet), (off_t)around(0)) <=
		    (ssize_t)sizeof(packet));
}

static void print_tallies(const char *name, const struct tally *tallies,
			  size_t count)
{
	printf("\"%s\": [", name);
	for (size_t i = 1; i < count; i++)
		printf("%s[%u, %u]", i > 1 ? ", " : "", tallies[i].accepted,
		       tallies[i].refused);
	printf("]");
}

int main(int argc, char **argv)
{
	report_assertions();
	assert_int_equal(argc, 3);
	srandom(strtoul(argv[1], NULL, 10));
	for (size_t i = 0; i < sizeof(noise) - 1; i++)
		noise[i] = (char)(1 + below(255));
	connect_to_module();

	for (unsigned long step = strtoul(argv[2], NULL, 10); step; step--) {
		uint32_t choice = below(40);

		if (choice < 2)
			replace_session();
		else if (choice < 8)
			emit(PICK_TEXT("types", "seq 300", "pair 7 0",
				       "values -1 2 3 xtx", "snapshot", "off",
				       "on"));
		else if (choice < 20)
			send_ioctl();
		else
			send_request();
	}
	destroy_all_sessions();

	printf("{");
	print_tallies("commands", commands, ARRAY_SIZE(commands));
	printf(", ");
	print_tallies("ioctls", ioctls, ARRAY_SIZE(ioctls));
	printf("}\n");
	return 0;
}
