// SPDX-License-Identifier: GPL-2.0-only
/* The netlink family: checking requests, and passing them to their handlers. */
#include <linux/module.h>
#include <linux/sizes.h>
#include <net/genetlink.h>
#include <tracemark/internal/compat.h>
#include <tracemark/internal/memory.h>

#include "mutex.h"
#include "netlink.h"
#include "notice.h"
#include "request.h"
#include "session.h"

static const struct nla_policy policy[__TM_A_END] = {
	[TM_A_SESSION] = { .type = NLA_U32 },
	[TM_A_NAME] = { .type = NLA_NUL_STRING, .len = TM_NAME_SIZE - 1 },
	[TM_A_MODE] = NLA_POLICY_MAX(NLA_U32, TM_MODE_FLIGHT),
	[TM_A_CLOCK] = NLA_POLICY_MAX(NLA_U32, TM_CLOCK_MONOTONIC),
	[TM_A_FLAGS] = NLA_POLICY_MASK(NLA_U32, TM_SESSION_RESERVED |
							TM_SESSION_ALL_CALLS),
	[TM_A_NOTE] = { .type = NLA_BINARY, .len = TM_MAX_NOTE },
	[TM_A_DUMP_SERIAL] = { .type = NLA_U32 },
	[TM_A_CHANNEL] = { .type = NLA_U32 },
	[TM_A_SUBBUF_SIZE] = { .type = NLA_U32 },
	[TM_A_SUBBUF_COUNT] =
		NLA_POLICY_RANGE(NLA_U32, TM_MIN_SUBBUFS, TM_MAX_SUBBUFS),
	[TM_A_CONTEXTS] = NLA_POLICY_MASK(NLA_U32, TM_CONTEXT_ALL),
	[TM_A_COUNTER] = NLA_POLICY_EXACT_LEN(sizeof(struct tm_counter_spec)),
	[TM_A_STACKS] = NLA_POLICY_EXACT_LEN(sizeof(struct tm_stacks_spec)),
	[TM_A_RULE] = { .type = NLA_BINARY },
	[TM_A_PID] = { .type = NLA_U32 },
	[TM_A_CGROUP] = { .type = NLA_NUL_STRING, .len = TM_MAX_TEXT - 1 },
	[TM_A_SOURCE] = NLA_POLICY_MAX(NLA_U32, __TM_SOURCE_END - 1),
	[TM_A_EVENT_NAME] = { .type = NLA_NUL_STRING,
			      .len = TM_EVENT_NAME_SIZE - 1 },
	[TM_A_DATA] = { .type = NLA_BINARY },
	[TM_A_TEXT] = { .type = NLA_NUL_STRING, .len = TM_MAX_TEXT - 1 },
	[TM_A_TRIGGER] = { .type = NLA_U32 },
	[TM_A_ON] = NLA_POLICY_RANGE(NLA_U32, TM_ON_WARN, TM_ON_LATENCY),
	[TM_A_ACTION] = NLA_POLICY_MAX(NLA_U32, TM_DO_START),
	[TM_A_DELAY] = { .type = NLA_U64 },
	[TM_A_COUNT] = { .type = NLA_U32 },
	[TM_A_END_RULE] = { .type = NLA_BINARY },
	[TM_A_KEY] = { .type = NLA_NUL_STRING, .len = TM_FIELD_NAME_SIZE - 1 },
	[TM_A_END_KEY] = { .type = NLA_NUL_STRING,
			   .len = TM_FIELD_NAME_SIZE - 1 },
	[TM_A_CANCEL_KEY] = { .type = NLA_NUL_STRING,
			      .len = TM_FIELD_NAME_SIZE - 1 },
	[TM_A_THRESHOLD] = { .type = NLA_U64 },
	[TM_A_IN_PROCESS] = { .type = NLA_FLAG },
};

#define TABLES_SIZE SZ_1M

struct command {
	int (*doit)(struct tm_request *request);
	u8 needs[4]; /* attributes; a dump of sessions needs none */
	bool replies;
	bool unlocked;
	bool allocates; /* tables, of up to TABLES_SIZE */
	int (*dump)(struct tm_request *request, unsigned long *cursor);
};

static const struct command commands[__TM_CMD_END] = {
	[TM_CMD_INFO] = { tm_do_info, .replies = true },
	[TM_CMD_SESSION_CREATE] = { tm_do_session_create,
				    { TM_A_NAME, TM_A_MODE },
				    .replies = true,
				    .allocates = true },
	[TM_CMD_SESSION_DESTROY] = { tm_do_session_destroy, { TM_A_SESSION } },
	[TM_CMD_SESSION_GET] = { tm_do_session_get,
				 { TM_A_SESSION },
				 .replies = true,
				 .dump = tm_dump_session },
	[TM_CMD_SESSION_SET] = { tm_do_session_set, { TM_A_SESSION } },
	[TM_CMD_SESSION_START] = { tm_do_session_start, { TM_A_SESSION } },
	[TM_CMD_SESSION_STOP] = { tm_do_session_stop, { TM_A_SESSION } },
	[TM_CMD_CHANNEL_ADD] = { tm_do_channel_add,
				 { TM_A_SESSION, TM_A_NAME, TM_A_SUBBUF_SIZE,
				   TM_A_SUBBUF_COUNT },
				 .replies = true },
	[TM_CMD_CHANNEL_GET] = { NULL,
				 { TM_A_SESSION },
				 .dump = tm_dump_channel },
	[TM_CMD_RULES_SET] = { tm_do_rules_set,
			       { TM_A_SESSION, TM_A_CHANNEL } },
	[TM_CMD_FOLLOW] = { tm_do_follow, { TM_A_SESSION }, .allocates = true },
	[TM_CMD_EVENT_GET] = { .dump = tm_dump_event },
	[TM_CMD_EVENT_DECLARE] = { tm_do_event_declare,
				   { TM_A_SOURCE, TM_A_EVENT_NAME },
				   .unlocked = true,
				   .allocates = true },
	[TM_CMD_MARK] = { tm_do_mark, { TM_A_SESSION, TM_A_TEXT } },
	[TM_CMD_TRIGGER_ADD] = { tm_do_trigger_add,
				 { TM_A_SESSION, TM_A_ON, TM_A_ACTION },
				 .replies = true,
				 .allocates = true },
	[TM_CMD_TRIGGER_REMOVE] = { tm_do_trigger_remove,
				    { TM_A_SESSION, TM_A_TRIGGER } },
	[TM_CMD_TRIGGER_GET] = { NULL,
				 { TM_A_SESSION },
				 .dump = tm_dump_trigger },
	[TM_CMD_DUMP_DONE] = { tm_do_dump_done,
			       { TM_A_SESSION, TM_A_DUMP_SERIAL } },
	[TM_CMD_RESERVED_CLEAR] = { tm_do_reserved_clear },
	[TM_CMD_TABLE_ADD] = { tm_do_table_add,
			       { TM_A_SESSION, TM_A_DATA, TM_A_RULE },
			       .allocates = true },
	[TM_CMD_TABLE_REMOVE] = { tm_do_table_remove,
				  { TM_A_SESSION, TM_A_NAME } },
	[TM_CMD_TABLE_GET] = { NULL, { TM_A_SESSION }, .dump = tm_dump_table },
	[TM_CMD_TABLE_READ] = { NULL,
				{ TM_A_SESSION, TM_A_NAME },
				.dump = tm_dump_rows },
	[TM_CMD_SYMBOL_GET] = { NULL, { TM_A_DATA }, .dump = tm_dump_symbol },
};

static struct genl_family family;

static int admit(const struct sk_buff *skb, const struct tm_request *request)
{
	const struct genlmsghdr *header = nlmsg_data(request->message);
	const struct command *command = &commands[header->cmd];
	size_t i;

	if (!netlink_capable(skb, CAP_SYS_ADMIN)) {
		NL_SET_ERR_MSG(request->extack, "tracing needs CAP_SYS_ADMIN");
		return -EPERM;
	}
	if (header->version > TM_ABI_VERSION && header->cmd != TM_CMD_INFO) {
		NL_SET_ERR_MSG(
			request->extack,
			"the tools are newer than the loaded module; reload or upgrade it");
		return -EPROTO;
	}
	if (command->allocates && tm_memory_spare() < TABLES_SIZE) {
		NL_SET_ERR_MSG(
			request->extack,
			"that needs more memory than the machine can spare; destroy a session, or free some");
		return -ENOMEM;
	}
	if (command->doit && !request->attrs)
		return 0;
	for (i = 0; i < ARRAY_SIZE(command->needs) && command->needs[i]; i++) {
		if (!request->attrs[command->needs[i]]) {
			NL_SET_ERR_MSG(
				request->extack,
				"the request lacks an attribute that its command needs");
			return -EINVAL;
		}
	}
	return 0;
}

/* Context: Under tm_mutex, for as long as the results are used. */
static int look_up(struct tm_request *request)
{
	if (!request->attrs || !request->attrs[TM_A_SESSION])
		return 0;
	request->session =
		tm_session_find(tm_request_u32(request, TM_A_SESSION));
	if (!request->session) {
		NL_SET_ERR_MSG(request->extack, "there is no such session");
		return -ENOENT;
	}
	if (!request->attrs[TM_A_CHANNEL])
		return 0;
	request->channel = tm_session_channel(
		request->session, tm_request_u32(request, TM_A_CHANNEL));
	if (!request->channel) {
		NL_SET_ERR_MSG(request->extack,
			       "the session has no such channel");
		return -ENOENT;
	}
	return 0;
}

/* The reply is made first, so that no command succeeds and cannot say so. */
static int run(const struct command *command, struct tm_request *request,
	       struct genl_info *info)
{
	size_t size = NLMSG_GOODSIZE;
	void *header;
	int err = look_up(request);

	if (err || !command->replies)
		return err ?: command->doit(request);

	if (request->session)
		size += request->session->note_size;
	if (request->attrs[TM_A_NOTE])
		size += nla_len(request->attrs[TM_A_NOTE]);
	request->reply = genlmsg_new(size, GFP_KERNEL);
	if (!request->reply)
		return -ENOMEM;
	header = genlmsg_put_reply(request->reply, info, &family, 0,
				   info->genlhdr->cmd);
	err = header ? command->doit(request) : -EMSGSIZE;
	if (!err)
		genlmsg_end(request->reply, header);
	return err;
}

static int doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct command *command = &commands[info->genlhdr->cmd];
	struct tm_request request = {
		.message = info->nlhdr,
		.attrs = info->attrs,
		.extack = info->extack,
	};
	int err = admit(skb, &request);

	if (err)
		return err;
	if (command->unlocked)
		return command->doit(&request);

	if (mutex_lock_killable(&tm_mutex))
		return -EINTR;
	err = run(command, &request, info);
	mutex_unlock(&tm_mutex);
	if (!err && request.reply)
		return genlmsg_reply(request.reply, info);
	nlmsg_free(request.reply);
	return err;
}

static int fill_dump(const struct command *command, struct tm_request *request,
		     struct netlink_callback *cb, u8 cmd)
{
	unsigned long *cursor = (unsigned long *)&cb->args[0];
	struct sk_buff *skb = request->reply;
	int err;

	for (;; ++*cursor) {
		void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid,
					   cb->nlh->nlmsg_seq, &family,
					   NLM_F_MULTI, cmd);

		if (!header)
			return skb->len;
		err = command->dump(request, cursor);
		if (err) {
			genlmsg_cancel(skb, header);
			break;
		}
		genlmsg_end(skb, header);
	}
	return err == -ENODATA || skb->len ? skb->len : err;
}

static int dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genlmsghdr *header = nlmsg_data(cb->nlh);
	const struct command *command = &commands[header->cmd];
	struct nlattr *attrs[__TM_A_END];
	struct tm_request request = {
		.message = cb->nlh,
		.attrs = command->doit ? NULL : attrs,
		.extack = cb->extack,
		.reply = skb,
	};
	int err = genlmsg_parse(cb->nlh, &family, attrs, __TM_A_END - 1, policy,
				cb->extack);

	err = err ?: admit(cb->skb, &request);
	if (err)
		return err;
	if (mutex_lock_killable(&tm_mutex))
		return -EINTR;
	err = look_up(&request);
	if (!err)
		err = fill_dump(command, &request, cb, header->cmd);
	mutex_unlock(&tm_mutex);
	return err;
}

/* Filled from commands[], whose handlers all pass through the two above */
static struct genl_small_ops ops[ARRAY_SIZE(commands)];

static const struct genl_multicast_group groups[] = {
	{ .name = TM_GENL_GROUP, TM_GENL_GROUP_FOR_ADMINS },
};

static struct genl_family family __ro_after_init = {
	.name = TM_GENL_NAME,
	.version = TM_ABI_VERSION,
	.maxattr = __TM_A_END - 1,
	.policy = policy,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.small_ops = ops,
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

static int send_notice(void)
{
	struct sk_buff *skb = genlmsg_new(0, GFP_KERNEL);

	if (!skb)
		return -ENOMEM;
	genlmsg_end(skb, genlmsg_put(skb, 0, 0, &family, 0, TM_CMD_CHANGED));
	genlmsg_multicast(&family, skb, 0, 0, GFP_KERNEL);
	return 0;
}

int tm_netlink_init(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!commands[i].doit && !commands[i].dump)
			continue;
		ops[family.n_small_ops++] = (struct genl_small_ops){
			.cmd = i,
			.doit = commands[i].doit ? doit : NULL,
			.dumpit = commands[i].dump ? dumpit : NULL,
		};
	}
	tm_notices_start(send_notice);
	return genl_register_family(&family);
}

void tm_netlink_exit(void)
{
	tm_notices_stop();
	genl_unregister_family(&family);
}
