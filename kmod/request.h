/* SPDX-License-Identifier: GPL-2.0-only */
/* A netlink request, and the handlers of each command. */
#ifndef _TM_REQUEST_H
#define _TM_REQUEST_H

#include <net/genetlink.h>
#include <tracemark/abi.h>

/* Its attributes fit the policy, and those that the command needs are there. */
struct tm_request {
	const struct nlmsghdr *message;
	struct nlattr **attrs;
	struct netlink_ext_ack *extack;
	struct tm_session *session; /* if the request names one */
	struct tm_channel *channel; /* likewise */
	struct sk_buff *reply; /* for attributes, if the command replies */
};

static inline u32 tm_request_u32(const struct tm_request *request, int type)
{
	return request->attrs[type] ? nla_get_u32(request->attrs[type]) : 0;
}

static inline const char *tm_request_string(const struct tm_request *request,
					    int type)
{
	return request->attrs[type] ? nla_data(request->attrs[type]) : "";
}

/* Adds the rules of one type to a list, which the caller frees in any case. */
int tm_request_rules(const struct tm_request *request, int type,
		     struct list_head *rules);

/* netlink_control.c. All but tm_do_event_declare() run under tm_mutex. */
int tm_do_session_create(struct tm_request *request);
int tm_do_session_destroy(struct tm_request *request);
int tm_do_session_set(struct tm_request *request);
int tm_do_session_start(struct tm_request *request);
int tm_do_session_stop(struct tm_request *request);
int tm_do_channel_add(struct tm_request *request);
int tm_do_rules_set(struct tm_request *request);
int tm_do_follow(struct tm_request *request);
int tm_do_event_declare(struct tm_request *request);
int tm_do_mark(struct tm_request *request);
int tm_do_trigger_add(struct tm_request *request);
int tm_do_trigger_remove(struct tm_request *request);
int tm_do_dump_done(struct tm_request *request);
int tm_do_reserved_clear(struct tm_request *request);

/*
 * netlink_report.c, under tm_mutex. A dumper reports the first item at or after
 * *cursor, and leaves the cursor on it; or returns -ENODATA.
 */
int tm_do_info(struct tm_request *request);
int tm_do_session_get(struct tm_request *request);
int tm_dump_session(struct tm_request *request, unsigned long *cursor);
int tm_dump_channel(struct tm_request *request, unsigned long *cursor);
int tm_dump_event(struct tm_request *request, unsigned long *cursor);
int tm_dump_trigger(struct tm_request *request, unsigned long *cursor);

/* netlink_table.c, under tm_mutex */
int tm_do_table_add(struct tm_request *request);
int tm_do_table_remove(struct tm_request *request);
int tm_dump_table(struct tm_request *request, unsigned long *cursor);
int tm_dump_rows(struct tm_request *request, unsigned long *cursor);
int tm_dump_symbol(struct tm_request *request, unsigned long *cursor);

#endif /* _TM_REQUEST_H */
