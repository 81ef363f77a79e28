// SPDX-License-Identifier: LGPL-2.1-or-later
/* Talks to the module: its commands, and its device. */
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "kernel.h"
#include "modules.h"
#include "netlink.h"

struct exchange {
	kernel_reader *reader;
	void *data;
	struct tm_error *error;
	int result;
};

/* Set once, before there is a second thread */
static uint16_t family;
static uint32_t group;

GByteArray *kernel_request(enum tm_command command)
{
	const struct {
		struct nlmsghdr netlink;
		struct genlmsghdr generic;
	} headers = {
		.netlink.nlmsg_type = family,
		.generic = { .cmd = command, .version = TM_ABI_VERSION },
	};

	return g_byte_array_append(g_byte_array_new(), (const void *)&headers,
				   sizeof(headers));
}

GByteArray *kernel_session_request(enum tm_command command, uint32_t session)
{
	GByteArray *request = kernel_request(command);

	kernel_put_u32(request, TM_A_SESSION, session);
	return request;
}

void kernel_put(GByteArray *request, enum tm_attribute type, const void *data,
		size_t size)
{
	size_t used = request->len;
	struct nlmsghdr *header;

	g_byte_array_set_size(request,
			      used + MNL_ATTR_HDRLEN + MNL_ALIGN(size));
	header = (struct nlmsghdr *)request->data;
	header->nlmsg_len = used;
	mnl_attr_put(header, type, size, data);
}

void kernel_put_u32(GByteArray *request, enum tm_attribute type, uint32_t value)
{
	kernel_put(request, type, &value, sizeof(value));
}

void kernel_put_u64(GByteArray *request, enum tm_attribute type, uint64_t value)
{
	kernel_put(request, type, &value, sizeof(value));
}

void kernel_put_text(GByteArray *request, enum tm_attribute type,
		     const char *text)
{
	kernel_put(request, type, text, strlen(text) + 1);
}

uint64_t kernel_number(const struct kernel_reply *reply, enum tm_attribute type)
{
	const struct nlattr *attribute = reply->attributes[type];

	if (!attribute)
		return 0;
	if (mnl_attr_get_payload_len(attribute) == sizeof(uint64_t))
		return mnl_attr_get_u64(attribute);
	return mnl_attr_get_u32(attribute);
}

const void *kernel_bytes(const struct kernel_reply *reply,
			 enum tm_attribute type, size_t *size)
{
	const struct nlattr *attribute = reply->attributes[type];

	if (size)
		*size = attribute ? mnl_attr_get_payload_len(attribute) : 0;
	return attribute ? mnl_attr_get_payload(attribute) : NULL;
}

static int file_attribute(const struct nlattr *attribute, void *data)
{
	struct kernel_reply *reply = data;

	if (mnl_attr_get_type(attribute) < __TM_A_END)
		reply->attributes[mnl_attr_get_type(attribute)] = attribute;
	return MNL_CB_OK;
}

static int on_message(const struct nlmsghdr *header, void *data)
{
	struct exchange *exchange = data;
	struct kernel_reply reply = {};

	mnl_attr_parse(header, GENL_HDRLEN, file_attribute, &reply);
	if (exchange->reader)
		exchange->reader(&reply, exchange->data);
	return MNL_CB_OK;
}

/* An acknowledgement and the end of a dump both begin with an errno. */
static int on_end(const struct nlmsghdr *header, void *data)
{
	int code = -*(const int *)mnl_nlmsg_get_payload(header);
	struct exchange *exchange = data;
	struct kernel_reply reply = {};
	const char *text;

	if (!code)
		return MNL_CB_STOP;
	if (header->nlmsg_flags & NLM_F_ACK_TLVS)
		mnl_attr_parse(header,
			       header->nlmsg_type == NLMSG_ERROR ?
				       sizeof(struct nlmsgerr) :
				       sizeof(int),
			       file_attribute, &reply);
	text = kernel_bytes(&reply, (int)NLMSGERR_ATTR_MSG, NULL);
	if (text)
		exchange->result = tm_fail_with(exchange->error, code, text);
	else
		exchange->result = tm_fail(
			exchange->error, code,
			"the kernel refused the request: %s; 'dmesg' may say more",
			g_strerror(code));
	return MNL_CB_STOP;
}

static int exchange(GByteArray *consumed, uint16_t flags,
		    struct exchange *state)
{
	static mnl_cb_t control[] = {
		[NLMSG_ERROR] = on_end, [NLMSG_DONE] = on_end
	};
	g_autoptr(GByteArray) request = consumed;
	g_autoptr(GByteArray) answer = g_byte_array_new();
	struct nlmsghdr *header = (struct nlmsghdr *)request->data;
	int err;

	header->nlmsg_len = request->len;
	header->nlmsg_flags = NLM_F_REQUEST | flags;
	err = netlink_exchange(header, answer, state->error);
	if (err)
		return err;
	if (mnl_cb_run2(answer->data, answer->len, 0, 0, on_message, state,
			control, ARRAY_SIZE(control)) == MNL_CB_ERROR)
		return tm_fail_errno(state->error,
				     "cannot read the module's answer");
	return state->result;
}

int kernel_call(GByteArray *request, kernel_reader *reader, void *data,
		struct tm_error *error)
{
	return exchange(request, NLM_F_ACK,
			&(struct exchange){ reader, data, error, 0 });
}

int kernel_dump(GByteArray *request, kernel_reader *reader, void *data,
		struct tm_error *error)
{
	return exchange(request, NLM_F_DUMP,
			&(struct exchange){ reader, data, error, 0 });
}

int kernel_command(enum tm_command command, uint32_t session,
		   struct tm_error *error)
{
	return kernel_call(kernel_session_request(command, session), NULL, NULL,
			   error);
}

void kernel_read_session(const struct kernel_reply *reply, void *session)
{
	struct kernel_session *to = session;

	*to = (struct kernel_session){
		.id = kernel_number(reply, TM_A_SESSION),
		.mode = kernel_number(reply, TM_A_MODE),
		.clock = kernel_number(reply, TM_A_CLOCK),
		.state = kernel_number(reply, TM_A_STATE),
		.flags = kernel_number(reply, TM_A_FLAGS),
		.time = kernel_number(reply, TM_A_TIME),
		.wall = kernel_number(reply, TM_A_WALL),
		.stop_time = kernel_number(reply, TM_A_STOP_TIME),
		.dump_serial = kernel_number(reply, TM_A_DUMP_SERIAL),
		.dump_cause = kernel_number(reply, TM_A_DUMP_CAUSE),
		.dump_trigger = kernel_number(reply, TM_A_TRIGGER),
		.dump_time = kernel_number(reply, TM_A_DUMP_TIME),
	};
	g_strlcpy(to->name, kernel_bytes(reply, TM_A_NAME, NULL) ?: "",
		  sizeof(to->name));
}

int kernel_get_session(uint32_t id, struct kernel_session *session,
		       struct tm_error *error)
{
	return kernel_call(kernel_session_request(TM_CMD_SESSION_GET, id),
			   kernel_read_session, session, error);
}

int kernel_bind(enum tm_bind_kind kind, uint32_t session, uint32_t channel,
		uint32_t cpu, struct tm_error *error)
{
	struct tm_bind bind = { .abi = TM_ABI_VERSION,
				.kind = kind,
				.session = session,
				.channel = channel,
				.cpu = cpu };
	int fd = open(TM_DEVICE, O_RDONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return tm_fail_errno(error, "cannot open " TM_DEVICE);
	if (!ioctl(fd, TM_IOC_BIND, &bind))
		return fd;
	err = tm_fail_errno(error, "cannot attach to " TM_DEVICE);
	close(fd);
	return err;
}

static void read_family(const struct kernel_reply *reply, void *version)
{
	const struct nlattr *groups = reply->attributes[CTRL_ATTR_MCAST_GROUPS];
	const struct nlattr *attribute;

	family = mnl_attr_get_u16(reply->attributes[CTRL_ATTR_FAMILY_ID]);
	*(uint32_t *)version = kernel_number(reply, (int)CTRL_ATTR_VERSION);
	if (!groups)
		return;
	/* TM_GENL_GROUP is the first. */
	groups = mnl_attr_get_payload(groups);
	mnl_attr_for_each_nested(attribute, groups)
		if (mnl_attr_get_type(attribute) == CTRL_ATTR_MCAST_GRP_ID)
			group = mnl_attr_get_u32(attribute);
}

static int find_family(uint32_t *version, struct tm_error *error)
{
	GByteArray *request = kernel_request((int)CTRL_CMD_GETFAMILY);

	((struct nlmsghdr *)request->data)->nlmsg_type = GENL_ID_CTRL;
	kernel_put_text(request, (int)CTRL_ATTR_FAMILY_NAME, TM_GENL_NAME);
	return kernel_call(request, read_family, version, error);
}

int kernel_find(struct tm_error *error)
{
	uint32_t version;

	if (family)
		return 0;
	return netlink_init(error) ?: find_family(&version, error);
}

int kernel_connect(struct tm_error *error)
{
	uint32_t version = 0;
	int err = netlink_init(error) ?: find_family(&version, error);

	if (err == -ENOENT)
		err = tm_launch_module(error) ?: find_family(&version, error);
	if (err)
		return err;
	if (version != TM_ABI_VERSION)
		return tm_fail(
			error, EPROTO,
			"the loaded module speaks ABI %u and tracectld speaks %u; install both from one release, and reload the module",
			version, TM_ABI_VERSION);
	/* The file stays open for as long as the process lives. */
	err = kernel_bind(TM_BIND_DAEMON, 0, 0, 0, error);
	return MIN(err, 0);
}

int kernel_watch(struct tm_error *error)
{
	return netlink_listen(group, error);
}
