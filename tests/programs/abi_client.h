/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A client of <tracemark/abi.h> for the abi_* programs, which test the module
 * with no daemon in between. Calls return a negative errno, as the kernel's do.
 */
#ifndef ABI_CLIENT_H
#define ABI_CLIENT_H

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <linux/kernel-page-flags.h>
#include <tracemark/abi.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define NO_ANSWER 1
#define ALL_SOURCES (~0U)
#define SEQ "tm_test_markers:seq"

/* Hardly anything else takes memory in pieces of this size. */
#define RARE_SIZE (128 << 10)

/* What the last request brought */
static struct {
	unsigned int messages;
	bool explained; /* by an extended ack */
	uint64_t values[__TM_A_END]; /* the integers of the last message */
} reply;

static struct mnl_socket *netlink;
static uint16_t family = GENL_ID_CTRL;

static inline long checked(long result)
{
	return result < 0 ? -errno : result;
}

static inline struct nlmsghdr *request(uint8_t command)
{
	static uint64_t buffer[16384];
	struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *header =
		mnl_nlmsg_put_extra_header(message, sizeof(*header));

	message->nlmsg_type = family;
	message->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	header->cmd = command;
	header->version = TM_ABI_VERSION;
	return message;
}

static inline struct nlmsghdr *request_on(uint32_t session, uint8_t command)
{
	struct nlmsghdr *message = request(command);

	mnl_attr_put_u32(message, TM_A_SESSION, session);
	return message;
}

static inline int keep_value(const struct nlattr *attribute, void *unused)
{
	uint16_t type = mnl_attr_get_type(attribute);
	size_t size = mnl_attr_get_payload_len(attribute);

	(void)unused;
	if (type < __TM_A_END && size <= sizeof(uint64_t))
		memcpy(&reply.values[type], mnl_attr_get_payload(attribute),
		       size);
	return MNL_CB_OK;
}

/* The kernel has answered by the time that sending returns. */
static inline int ask(const struct nlmsghdr *message)
{
	static uint64_t buffer[16384];
	int fd = mnl_socket_get_fd(netlink);
	int result = NO_ANSWER, size;

	memset(&reply, 0, sizeof(reply));
	assert_true(mnl_socket_sendto(netlink, message, message->nlmsg_len) >
		    0);
	while ((size = recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT)) > 0) {
		for (message = (void *)buffer; mnl_nlmsg_ok(message, size);
		     message = mnl_nlmsg_next(message, &size)) {
			if (message->nlmsg_type >= NLMSG_MIN_TYPE) {
				reply.messages++;
				mnl_attr_parse(message, GENL_HDRLEN, keep_value,
					       NULL);
				continue;
			}
			result = *(int *)mnl_nlmsg_get_payload(message);
			reply.explained = message->nlmsg_flags & NLM_F_ACK_TLVS;
		}
	}
	return result;
}

static inline int dump(struct nlmsghdr *message)
{
	message->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	return ask(message);
}

static inline int tell(uint32_t session, uint8_t command)
{
	return ask(request_on(session, command));
}

/* Also moves to CPU 0, whose rings the tests read. */
static inline void connect_to_module(void)
{
	cpu_set_t cpus = {};
	struct nlmsghdr *message;
	int on = 1;

	CPU_SET(0, &cpus);
	assert_int_equal(sched_setaffinity(0, sizeof(cpus), &cpus), 0);
	if (netlink)
		mnl_socket_close(netlink);
	netlink = mnl_socket_open(NETLINK_GENERIC);
	assert_non_null(netlink);
	mnl_socket_setsockopt(netlink, NETLINK_EXT_ACK, &on, sizeof(on));

	family = GENL_ID_CTRL;
	message = request(CTRL_CMD_GETFAMILY);
	mnl_attr_put_strz(message, CTRL_ATTR_FAMILY_NAME, TM_GENL_NAME);
	assert_int_equal(ask(message), 0);
	family = reply.values[CTRL_ATTR_FAMILY_ID];
}

static inline struct nlmsghdr *session_request(enum tm_mode mode)
{
	struct nlmsghdr *message = request(TM_CMD_SESSION_CREATE);

	mnl_attr_put_strz(message, TM_A_NAME, "raw");
	mnl_attr_put_u32(message, TM_A_MODE, mode);
	return message;
}

static inline struct nlmsghdr *channel_request(uint32_t session,
					       const char *name, uint32_t size,
					       uint32_t count)
{
	struct nlmsghdr *message = request_on(session, TM_CMD_CHANNEL_ADD);

	mnl_attr_put_strz(message, TM_A_NAME, name);
	mnl_attr_put_u32(message, TM_A_SUBBUF_SIZE, size);
	mnl_attr_put_u32(message, TM_A_SUBBUF_COUNT, count);
	return message;
}

static inline void put_rule(struct nlmsghdr *message, uint16_t type,
			    const char *pattern, const struct tm_test *tests,
			    unsigned int nr_tests)
{
	size_t size = nr_tests * sizeof(*tests);
	struct tm_rule *rule = calloc(1, sizeof(*rule) + size);

	assert_non_null(rule);
	snprintf(rule->pattern, sizeof(rule->pattern), "%s", pattern);
	rule->sources = ALL_SOURCES;
	rule->nr_tests = nr_tests;
	if (size)
		memcpy(rule->tests, tests, size);
	mnl_attr_put(message, type, sizeof(*rule) + size, rule);
	free(rule);
}

static inline struct nlmsghdr *rules_request(uint32_t session)
{
	struct nlmsghdr *message = request_on(session, TM_CMD_RULES_SET);

	mnl_attr_put_u32(message, TM_A_CHANNEL, 0);
	return message;
}

/* A running session whose one channel records SEQ */
static inline uint32_t start_session(enum tm_mode mode, uint32_t size,
				     uint32_t count)
{
	struct nlmsghdr *message;
	uint32_t session;

	assert_int_equal(ask(session_request(mode)), 0);
	session = reply.values[TM_A_SESSION];
	assert_int_equal(ask(channel_request(session, "first", size, count)),
			 0);
	message = rules_request(session);
	put_rule(message, TM_A_RULE, SEQ, NULL, 0);
	assert_int_equal(ask(message), 0);
	assert_int_equal(tell(session, TM_CMD_SESSION_START), 0);
	return session;
}

static inline void destroy_all_sessions(void)
{
	while (!dump(request(TM_CMD_SESSION_GET)) && reply.messages)
		assert_int_equal(tell(reply.values[TM_A_SESSION],
				      TM_CMD_SESSION_DESTROY),
				 0);
}

/* Returns a file of CPU 0 and channel 0. */
static inline int open_bound(enum tm_bind_kind kind, uint32_t session)
{
	struct tm_bind bind = { .abi = TM_ABI_VERSION,
				.kind = kind,
				.session = session };
	int fd = checked(open(TM_DEVICE, O_RDONLY));
	int err = fd < 0 ? fd : checked(ioctl(fd, TM_IOC_BIND, &bind));

	if (err && fd >= 0)
		close(fd);
	return err ?: fd;
}

static inline int flush_ring(int ring, uint32_t flags)
{
	struct tm_flush flush = { .flags = flags };

	return checked(ioctl(ring, TM_IOC_FLUSH, &flush));
}

static inline void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	assert_true(fd >= 0);
	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

static inline void emit(const char *command)
{
	write_file("/proc/tm_test_markers", command);
}

/* Gets the first packet of a new stream session that has records. */
static inline struct tm_packet get_records(int ring)
{
	struct tm_packet packet;

	assert_int_equal(checked(ioctl(ring, TM_IOC_GET, &packet)), 0);
	assert_int_equal(checked(ioctl(ring, TM_IOC_PUT)), 0);
	assert_int_equal(flush_ring(ring, 0), 0);
	assert_int_equal(checked(ioctl(ring, TM_IOC_GET, &packet)), 0);
	return packet;
}

static inline int remove_module(const char *name)
{
	return checked(syscall(SYS_delete_module, name, O_NONBLOCK));
}

/* Counts the pieces of RARE_SIZE in use. Kmemleak does not see pages. */
static inline unsigned int count_rare_pieces(void)
{
	FILE *pages = fopen("/proc/kpageflags", "r");
	unsigned int pieces = 0, run = 0;
	uint64_t flags;

	assert_non_null(pages);
	while (fread(&flags, sizeof(flags), 1, pages) == 1) {
		if (run && flags & 1 << KPF_COMPOUND_TAIL) {
			run++;
			continue;
		}
		pieces += run == RARE_SIZE / 4096;
		run = flags & 1 << KPF_COMPOUND_HEAD &&
		      !(flags & (1 << KPF_SLAB | 1 << KPF_LRU));
	}
	fclose(pages);
	return pieces;
}

/* Outside a cmocka test, an assertion otherwise fails in silence. */
static inline void report_assertions(void)
{
	setenv("CMOCKA_TEST_ABORT", "1", 1);
}

static inline int set_up(void **state)
{
	(void)state;
	connect_to_module();
	return 0;
}

static inline int tear_down(void **state)
{
	(void)state;
	destroy_all_sessions();
	return 0;
}

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CONNECTED(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

#endif /* ABI_CLIENT_H */
