// SPDX-License-Identifier: GPL-2.0-only
/* Root itself gets nowhere without CAP_SYS_ADMIN. Needs tracemark-probe-function. */
#include <linux/capability.h>
#include <tracemark/profile.h>

#include "abi_client.h"

static uint32_t session, group;
static int inherited;

static void set_admin(bool admin)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3
	};
	struct __user_cap_data_struct sets[2];

	assert_int_equal(syscall(SYS_capget, &header, sets), 0);
	sets[0].effective &= ~(1 << CAP_SYS_ADMIN);
	sets[0].effective |= admin << CAP_SYS_ADMIN;
	assert_int_equal(syscall(SYS_capset, &header, sets), 0);
}

/* The kernel numbers the groups, and tells which is ours in a nested list. */
static uint32_t find_group(void)
{
	uint16_t ours = family;
	const struct nlattr *attribute, *member;
	struct nlmsghdr *message;
	uint64_t buffer[1024];
	uint32_t id = 0;

	family = GENL_ID_CTRL;
	message = request(CTRL_CMD_GETFAMILY);
	family = ours;
	message->nlmsg_flags = NLM_F_REQUEST;
	mnl_attr_put_u16(message, CTRL_ATTR_FAMILY_ID, ours);
	mnl_socket_sendto(netlink, message, message->nlmsg_len);
	assert_true(mnl_socket_recvfrom(netlink, buffer, sizeof(buffer)) > 0);
	message = (void *)buffer;
	mnl_attr_for_each(attribute, message, GENL_HDRLEN) {
		const struct nlattr *first = mnl_attr_get_payload(attribute);

		if (mnl_attr_get_type(attribute) != CTRL_ATTR_MCAST_GROUPS)
			continue;
		mnl_attr_for_each_nested(member, first)
			if (mnl_attr_get_type(member) == CTRL_ATTR_MCAST_GRP_ID)
				id = mnl_attr_get_u32(member);
	}
	return id;
}

static int join_group(void)
{
	return checked(mnl_socket_setsockopt(netlink, NETLINK_ADD_MEMBERSHIP,
					     &group, sizeof(group)));
}

static int lose_admin(void **state)
{
	set_up(state);
	session = start_session(TM_MODE_FLIGHT, 4096, 2);
	group = find_group();
	inherited = open(TM_DEVICE, O_RDONLY);
	set_admin(false);
	return 0;
}

static int regain_admin(void **state)
{
	set_admin(true);
	connect_to_module();
	assert_int_equal(tell(session, TM_CMD_SESSION_GET), 0);
	assert_int_equal(reply.values[TM_A_STATE], TM_STATE_RUNNING);
	return tear_down(state);
}

TEST(every_command_is_refused)
{
	for (int command = TM_CMD_INFO; command < __TM_CMD_END; command++) {
		int plain = tell(session, command);
		bool explained = reply.explained;
		int dumped;

		assert_int_equal(reply.messages, 0);
		dumped = dump(request_on(session, command));
		assert_int_equal(reply.messages, 0);
		if (command == TM_CMD_CHANGED)
			continue;
		/* Most commands come in only one of the two forms. */
		if (plain == -EOPNOTSUPP) {
			assert_int_equal(dumped, -EPERM);
			continue;
		}
		assert_int_equal(plain, -EPERM);
		assert_true(explained);
		assert_true(dumped == -EPERM || dumped == -EOPNOTSUPP);
	}
}

TEST(devices_are_refused)
{
	struct tm_bind bind = { .abi = TM_ABI_VERSION, .session = session };

	assert_int_equal(checked(open(TM_DEVICE, O_RDONLY)), -EPERM);
	assert_int_equal(checked(open(TM_PROFILE_DEVICE, O_RDONLY)), -EPERM);
	assert_int_equal(checked(ioctl(inherited, TM_IOC_BIND, &bind)), -EPERM);
}

TEST(notices_are_refused)
{
	assert_int_equal(join_group(), -EPERM);
	set_admin(true);
	assert_int_equal(join_group(), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_command_is_refused),
		cmocka_unit_test(devices_are_refused),
		cmocka_unit_test(notices_are_refused),
	};

	return cmocka_run_group_tests(tests, lose_admin, regain_admin);
}
