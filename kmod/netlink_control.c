// SPDX-License-Identifier: GPL-2.0-only
/* The netlink commands that change something: from attributes to calls. */
#include <linux/pid.h>
#include <linux/sched/task.h>

#include "channel.h"
#include "debugfs.h"
#include "follow.h"
#include "registry.h"
#include "request.h"
#include "reserved.h"
#include "rules.h"
#include "session.h"
#include "state.h"
#include "trigger.h"

#define MAX_PIDS 1024

/* The next attribute of a type that repeats, from NULL to NULL */
static const struct nlattr *next_of(const struct tm_request *request, int type,
				    const struct nlattr *after)
{
	const struct nlattr *first =
		nlmsg_attrdata(request->message, GENL_HDRLEN);
	int left = nlmsg_attrlen(request->message, GENL_HDRLEN);

	if (!after)
		return nla_find(first, left, type);
	left -= (void *)after - (void *)first;
	after = nla_next(after, &left);
	return nla_find(after, left, type);
}

static u64 get_u64(const struct tm_request *request, int type)
{
	return request->attrs[type] ? nla_get_u64(request->attrs[type]) : 0;
}

int tm_request_rules(const struct tm_request *request, int type,
		     struct list_head *rules)
{
	const struct nlattr *attr = NULL;
	unsigned int count = 0;
	int err = 0;

	while (!err && (attr = next_of(request, type, attr))) {
		if (++count > TM_MAX_RULES) {
			NL_SET_ERR_MSG(request->extack,
				       "there are more than 1024 rules");
			return -E2BIG;
		}
		err = tm_rules_add(rules, nla_data(attr), nla_len(attr),
				   request->extack);
	}
	return err;
}

int tm_do_session_create(struct tm_request *request)
{
	const struct tm_session_spec spec = {
		.name = tm_request_string(request, TM_A_NAME),
		.mode = tm_request_u32(request, TM_A_MODE),
		.clock = tm_request_u32(request, TM_A_CLOCK),
		.flags = tm_request_u32(request, TM_A_FLAGS),
	};
	struct tm_session *session = tm_session_create(&spec, request->extack);
	int err;

	if (IS_ERR(session))
		return PTR_ERR(session);
	request->session = session;
	err = request->attrs[TM_A_NOTE] ? tm_do_session_set(request) : 0;
	err = err ?: tm_do_session_get(request);
	if (err)
		tm_session_destroy(session);
	else
		tm_debugfs_add(session);
	return err;
}

int tm_do_session_destroy(struct tm_request *request)
{
	tm_debugfs_remove(request->session);
	tm_session_destroy(request->session);
	return 0;
}

static int log_shortfall(struct tm_session *session, const char *text)
{
	size_t size = ALIGN(strlen(text) + 1, 8);
	char *padded = kmalloc(size, GFP_KERNEL);
	int err;

	if (!padded)
		return -ENOMEM;
	strscpy_pad(padded, text, size);
	err = tm_log_append(&session->log, TM_LOG_SHORTFALL, 0, padded, size,
			    NULL);
	kfree(padded);
	return err;
}

int tm_do_session_set(struct tm_request *request)
{
	const struct nlattr *note = request->attrs[TM_A_NOTE];

	if (note)
		return tm_session_set_note(request->session, nla_data(note),
					   nla_len(note));
	if (request->attrs[TM_A_TEXT] &&
	    tm_session_channel(request->session, 0))
		return log_shortfall(request->session,
				     tm_request_string(request, TM_A_TEXT));
	NL_SET_ERR_MSG(request->extack,
		       "the request needs a note, or a text and a channel");
	return -EINVAL;
}

int tm_do_session_start(struct tm_request *request)
{
	return tm_session_start(request->session, request->extack);
}

int tm_do_session_stop(struct tm_request *request)
{
	tm_session_stop(request->session);
	return 0;
}

static int get_counters(const struct tm_request *request,
			struct tm_context_spec *context)
{
	const struct nlattr *attr = NULL;

	while ((attr = next_of(request, TM_A_COUNTER, attr))) {
		struct tm_counter_spec *spec;

		if (context->nr_counters == TM_MAX_COUNTERS) {
			NL_SET_ERR_MSG(request->extack,
				       "a channel takes at most 4 counters");
			return -E2BIG;
		}
		spec = &context->counters[context->nr_counters++];
		nla_memcpy(spec, attr, sizeof(*spec));
		if (spec->reserved ||
		    !memchr(spec->field, 0, sizeof(spec->field))) {
			NL_SET_ERR_MSG(request->extack,
				       "a counter is malformed");
			return -EINVAL;
		}
	}
	return 0;
}

static int get_stacks(const struct tm_request *request,
		      struct tm_stacks_spec *stacks)
{
	if (request->attrs[TM_A_STACKS])
		nla_memcpy(stacks, request->attrs[TM_A_STACKS],
			   sizeof(*stacks));
	if (stacks->sample_hz <= TM_MAX_SAMPLE_HZ &&
	    !(stacks->flags & ~(TM_STACKS_BLOCKS | TM_STACKS_DWARF)))
		return 0;
	NL_SET_ERR_MSG(request->extack,
		       "the stacks have unknown flags, or too high a rate");
	return -EINVAL;
}

int tm_do_channel_add(struct tm_request *request)
{
	struct tm_channel_spec spec = {
		.name = tm_request_string(request, TM_A_NAME),
		.subbuf_size = tm_request_u32(request, TM_A_SUBBUF_SIZE),
		.subbuf_count = tm_request_u32(request, TM_A_SUBBUF_COUNT),
		.context.which = tm_request_u32(request, TM_A_CONTEXTS),
		.store = tm_request_string(request, TM_A_TEXT),
	};
	struct tm_channel *channel;
	int err = get_counters(request, &spec.context) ?:
			  get_stacks(request, &spec.stacks);

	if (err)
		return err;
	channel = tm_session_add_channel(request->session, &spec,
					 request->extack);
	if (IS_ERR(channel))
		return PTR_ERR(channel);
	return nla_put_u32(request->reply, TM_A_CHANNEL, channel->id);
}

int tm_do_rules_set(struct tm_request *request)
{
	LIST_HEAD(rules);
	int err = tm_request_rules(request, TM_A_RULE, &rules);

	if (!err)
		tm_subscriber_set_rules(&request->channel->subscriber, &rules);
	tm_rules_free(&rules);
	return err;
}

static struct task_struct *get_process(u32 nr)
{
	struct pid *pid = nr <= PID_MAX_LIMIT ? find_get_pid(nr) : NULL;
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);

	put_pid(pid);
	return task;
}

static int follow_processes(struct tm_request *request)
{
	const struct nlattr *attr = NULL;
	struct task_struct **processes;
	unsigned int count = 0;
	int err = 0;

	processes = kcalloc(MAX_PIDS, sizeof(*processes), GFP_KERNEL);
	if (!processes)
		return -ENOMEM;
	while ((attr = next_of(request, TM_A_PID, attr))) {
		if (count == MAX_PIDS) {
			NL_SET_ERR_MSG(
				request->extack,
				"a request takes at most 1024 processes");
			err = -E2BIG;
			break;
		}
		processes[count] = get_process(nla_get_u32(attr));
		if (!processes[count]) {
			NL_SET_ERR_MSG_ATTR(request->extack, attr,
					    "there is no such process");
			err = -ESRCH;
			break;
		}
		count++;
	}
	err = err ?: tm_session_follow(request->session, processes, count);
	while (count--)
		put_task_struct(processes[count]);
	kfree(processes);
	return err;
}

int tm_do_follow(struct tm_request *request)
{
	struct tm_session *session = request->session;
	bool by_cgroup = request->attrs[TM_A_CGROUP];

	if (by_cgroup == !!request->attrs[TM_A_PID] ||
	    (session->follow &&
	     by_cgroup != tm_follow_is_by_cgroup(session->follow))) {
		NL_SET_ERR_MSG(
			request->extack,
			"a session follows either processes or cgroups; give it one kind");
		return -EINVAL;
	}
	if (!by_cgroup)
		return follow_processes(request);
	if (!tm_session_channel(session, 0)) {
		NL_SET_ERR_MSG(request->extack,
			       "the session needs a channel first");
		return -EINVAL;
	}
	return tm_session_follow_cgroup(session,
					tm_request_string(request, TM_A_CGROUP),
					request->extack);
}

int tm_do_event_declare(struct tm_request *request)
{
	const struct nlattr *data = request->attrs[TM_A_DATA];

	return tm_registry_declare(tm_request_u32(request, TM_A_SOURCE),
				   tm_request_string(request, TM_A_EVENT_NAME),
				   data ? nla_data(data) : NULL,
				   data ? nla_len(data) : 0, request->extack);
}

int tm_do_mark(struct tm_request *request)
{
	struct tm_channel *channel = tm_session_channel(request->session, 0);
	struct task_struct *author;
	int err;

	if (!channel || !tm_session_wants_events(request->session)) {
		NL_SET_ERR_MSG(request->extack, "the session is not recording");
		return -EAGAIN;
	}
	author = request->attrs[TM_A_PID] ?
			 get_process(tm_request_u32(request, TM_A_PID)) :
			 get_task_struct(current);
	err = tm_channel_mark(channel, tm_request_string(request, TM_A_TEXT),
			      author);
	if (author)
		put_task_struct(author);
	return err;
}

static bool has_what_it_needs(const struct tm_trigger_spec *spec,
			      struct nlattr **attrs)
{
	bool paired = spec->on == TM_ON_LATENCY;

	return !attrs[TM_A_RULE] != (paired || spec->on == TM_ON_EVENT) &&
	       !attrs[TM_A_END_RULE] != paired && !*spec->key != paired &&
	       !*spec->end_key != paired;
}

int tm_do_trigger_add(struct tm_request *request)
{
	struct tm_trigger_spec spec = {
		.on = tm_request_u32(request, TM_A_ON),
		.action = tm_request_u32(request, TM_A_ACTION),
		.delay = get_u64(request, TM_A_DELAY),
		.count = tm_request_u32(request, TM_A_COUNT),
		.has_threshold = request->attrs[TM_A_THRESHOLD],
		.threshold = get_u64(request, TM_A_THRESHOLD),
	};
	struct tm_trigger *trigger;
	LIST_HEAD(end_rules);
	LIST_HEAD(rules);
	int err;

	strscpy(spec.key, tm_request_string(request, TM_A_KEY),
		sizeof(spec.key));
	strscpy(spec.end_key, tm_request_string(request, TM_A_END_KEY),
		sizeof(spec.end_key));
	strscpy(spec.cancel_key, tm_request_string(request, TM_A_CANCEL_KEY),
		sizeof(spec.cancel_key));
	if (!has_what_it_needs(&spec, request->attrs)) {
		NL_SET_ERR_MSG(
			request->extack,
			"the rules and keys do not suit this kind of trigger");
		return -EINVAL;
	}

	err = tm_request_rules(request, TM_A_RULE, &rules);
	err = err ?: tm_request_rules(request, TM_A_END_RULE, &end_rules);
	if (!err) {
		trigger = tm_trigger_add(request->session, &spec, &rules,
					 &end_rules, request->extack);
		err = PTR_ERR_OR_ZERO(trigger) ?:
			      nla_put_u32(request->reply, TM_A_TRIGGER,
					  trigger->id);
	}
	tm_rules_free(&rules);
	tm_rules_free(&end_rules);
	return err;
}

int tm_do_trigger_remove(struct tm_request *request)
{
	int err = tm_trigger_remove(request->session,
				    tm_request_u32(request, TM_A_TRIGGER));

	if (err)
		NL_SET_ERR_MSG(request->extack,
			       "the session has no such trigger");
	return err;
}

int tm_do_dump_done(struct tm_request *request)
{
	int err = tm_session_dump_done(
		request->session, tm_request_u32(request, TM_A_DUMP_SERIAL));

	if (err)
		NL_SET_ERR_MSG(request->extack,
			       "no dump is due at that serial");
	return err;
}

int tm_do_reserved_clear(struct tm_request *request)
{
	tm_reserved_clear();
	return 0;
}
