// SPDX-License-Identifier: GPL-2.0-only
/* Answers the requests of the control protocol, a function for each. */
#include <sys/stat.h>

#include "control/listing.h"
#include "control/protocol.h"
#include "control/request.h"
#include "control/status.h"
#include "message.h"
#include "output/files.h"
#include "session/channel.h"
#include "session/counting.h"
#include "session/counts.h"
#include "session/create.h"
#include "session/drain.h"
#include "session/dump.h"
#include "session/enable.h"
#include "session/follow.h"
#include "session/lifecycle.h"
#include "session/rings.h"
#include "session/rotate.h"
#include "session/snapshot.h"
#include "session/table.h"
#include "session/tie.h"
#include "session/trigger.h"
#include "session/worker.h"
#include "text.h"

struct call {
	struct caller *caller;
	uid_t uid;
	struct tm_settings *keys;
	json_object *reply;
	GPtrArray *notices;
	struct session *session; /* locked, for the verbs that act on one */
	struct tm_error error;
};

static void set_sentences(json_object *reply, const char *key,
			  const GPtrArray *sentences)
{
	json_object *list = tm_object_list(reply, key);

	for (guint i = 0; i < sentences->len; i++)
		json_object_array_add(list, tm_text_json(sentences->pdata[i]));
}

static int add_status(struct call *call, struct session *session)
{
	json_object *status = status_of(session, &call->error);

	if (!status)
		return -call->error.code;
	tm_object_set(call->reply, "session", status);
	return 0;
}

static struct session *find_named(struct call *call)
{
	return session_find(call->uid, call->keys->session, &call->error);
}

static int check_pid_namespace(struct call *call)
{
	g_autofree char *path =
		g_strdup_printf("/proc/%d/ns/pid", call->caller->identity.pid);
	struct stat ours, theirs;

	if (!call->keys->pids->len || stat("/proc/self/ns/pid", &ours) ||
	    (!stat(path, &theirs) && ours.st_ino == theirs.st_ino))
		return 0;
	return tm_fail(
		&call->error, EXDEV,
		"your pids mean other processes to tracectld, which is in another pid namespace; run tracectl outside the container, or use --all-tasks");
}

static int do_hello(struct call *call)
{
	tm_object_set_text(call->reply, "daemon_version", TRACEMARK_VERSION);
	tm_object_set_number(call->reply, "pid", getpid());
	return 0;
}

/* Else a connection could hoard descriptors and memory, past every limit. */
static void forget_destroyed(struct caller *caller)
{
	for (GList *at = caller->tied, *next; at; at = next) {
		struct session *session = at->data;

		next = at->next;
		if (!session->gone)
			continue;
		caller->tied = g_list_delete_link(caller->tied, at);
		session_put(session);
	}
}

static int do_create(struct call *call)
{
	struct session *session;
	int err = check_pid_namespace(call);

	if (err)
		return err;
	forget_destroyed(call->caller);
	session = create_session(call->keys, &call->caller->identity, false,
				 call->notices, &call->error);
	if (!session)
		return -call->error.code;
	err = add_status(call, session);
	if (session->tied)
		call->caller->tied =
			g_list_prepend(call->caller->tied, session);
	else
		session_put(session);
	return err;
}

static int do_describe(struct call *call)
{
	struct session *session = find_named(call);
	g_autoptr(auto_settings) settings = NULL;
	json_object *description, *triggers;

	if (!session)
		return -call->error.code;
	settings = session_copy_settings(session);
	session_put(session);
	description = tm_settings_json(settings);
	triggers = tm_object_get(description, "triggers");
	for (size_t i = 0; i < tm_list_length(triggers); i++)
		json_object_object_del(tm_list_item(triggers, i), "id");
	tm_object_set(call->reply, "description", description);
	return 0;
}

static int do_status(struct call *call)
{
	g_autoptr(GPtrArray) sessions = session_list(call->uid);
	json_object *list = tm_object_list(call->reply, "sessions");

	if (call->keys->session) {
		struct session *session = find_named(call);

		if (!session)
			return -call->error.code;
		g_ptr_array_set_size(sessions, 0);
		g_ptr_array_add(sessions, session);
	}
	for (guint i = 0; i < sessions->len; i++) {
		json_object *status =
			status_of(sessions->pdata[i], &call->error);

		if (status)
			json_object_array_add(list, status);
		else if (call->error.code != ENOENT)
			return -call->error.code;
	}
	return 0;
}

static int do_list(struct call *call)
{
	return listing_add(tm_object_list(call->reply, "events"),
			   call->keys->pattern ?: "*", call->uid, call->notices,
			   &call->error);
}

static int do_sources(struct call *call)
{
	g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);

	listing_add_shortfalls(sentences, call->notices);
	set_sentences(call->reply, "shortfalls", sentences);
	return 0;
}

static int do_mark(struct call *call)
{
	const char *name = call->keys->session;
	g_autoptr(GPtrArray) sessions = session_list(call->uid);
	bool marked = false;

	if (name) {
		struct session *named = find_named(call);

		if (!named)
			return -call->error.code;
		session_put(named);
	}
	for (guint i = 0; i < sessions->len; i++) {
		struct session *session = sessions->pdata[i];
		struct kernel_session kernel;
		GByteArray *request;

		if (name ? strcmp(session->name, name) != 0 :
			   session->owner.uid != call->uid)
			continue;
		if (kernel_get_session(session->id, &kernel, NULL) ||
		    kernel.state != TM_STATE_RUNNING)
			continue;
		request = kernel_session_request(TM_CMD_MARK, session->id);
		kernel_put_text(request, TM_A_TEXT, call->keys->text);
		kernel_put_u32(request, TM_A_PID, call->caller->identity.pid);
		if (kernel_call(request, NULL, NULL, &call->error))
			return -call->error.code;
		marked = true;
	}
	if (marked)
		return 0;
	return tm_fail(
		&call->error, ESRCH,
		"no session is running to take the mark; start one with 'tracectl start'");
}

static int do_enable(struct call *call)
{
	const char *name = call->keys->channel;
	int channel =
		name ? channel_find(call->session, name, &call->error) : 0;

	if (channel < 0)
		return channel;
	return enable_events(call->session, channel, call->keys, call->notices,
			     &call->error);
}

static int do_disable(struct call *call)
{
	const char *name = call->keys->channel;
	int channel =
		name ? channel_find(call->session, name, &call->error) : -1;

	if (name && channel < 0)
		return channel;
	return disable_events(call->session, channel, call->keys->events,
			      call->notices, &call->error);
}

static int do_channel_add(struct call *call)
{
	return channel_add(call->session, call->keys, call->notices,
			   &call->error);
}

static int do_follow(struct call *call)
{
	int err = check_pid_namespace(call);

	return err   ?:
		       follow_processes(call->session, call->keys,
					call->notices, &call->error);
}

static int do_start(struct call *call)
{
	return lifecycle_start(call->session, call->notices, &call->error);
}

static int do_stop(struct call *call)
{
	return lifecycle_stop(call->session, &call->error);
}

static int do_destroy(struct call *call)
{
	lifecycle_finish(call->session, call->notices);
	add_status(call, call->session);
	return lifecycle_destroy(call->session, &call->error);
}

static int catch_up_stream(struct call *call)
{
	if (call->session->mode == TM_MODE_STREAM)
		return worker_catch_up(call->session, &call->error);
	return tm_fail(
		&call->error, EINVAL,
		"the session '%s' is in flight mode, and writes only snapshots; use 'tracectl snapshot'",
		call->session->name);
}

static int flush_open_trace(struct call *call)
{
	int err = drain_flush(call->session, false, &call->error);

	if (err)
		drain_failed(call->session, &call->error);
	return err;
}

static int do_flush(struct call *call)
{
	struct session *session = call->session;
	int err = catch_up_stream(call);

	if (!err && session->drain.writer)
		err = flush_open_trace(call);
	if (err)
		return err;
	tm_object_put_path(call->reply, "path",
			   session->drain.writer ?
				   session->drain.writer->output->path :
				   session->location);
	return 0;
}

static int do_rotate(struct call *call)
{
	struct session *session = call->session;
	g_autofree char *path = NULL;
	int err = catch_up_stream(call);

	if (err)
		return err;
	if (!session->drain.writer)
		return tm_fail(
			&call->error, ENODATA,
			"the session '%s' has stopped, and its last chunk is finished; start it first",
			session->name);
	err = flush_open_trace(call);
	if (err)
		return err;
	err = rotate_cut(session, &path, &call->error);
	if (err)
		drain_failed(session, &call->error);
	else
		tm_object_put_path(call->reply, "path", path);
	return err;
}

static int do_snapshot(struct call *call)
{
	struct session *session = call->session;
	struct snapshot snapshot = {
		.cause = "snapshot",
		.folder = call->keys->output,
		.user = &call->caller->identity,
		.last_ns = call->keys->last_ns,
	};
	json_object *window;
	int err;

	if (session->mode != TM_MODE_FLIGHT)
		return tm_fail(
			&call->error, EINVAL,
			"the session '%s' streams all its events to %s; use 'tracectl rotate', or create a session with --mode flight",
			session->name, session->location);
	err = session_refresh(session, &call->error);
	/* This saves an oops that the session's own output could not take. */
	snapshot.automatic = session->kernel.dump_cause && session->retry_at;
	err = err ?: snapshot_take(session, &snapshot, &call->error);
	if (!err && snapshot.automatic)
		err = dump_release(session, &call->error);
	if (!err)
		tm_object_put_path(call->reply, "path", snapshot.path);
	if (!err && snapshot.end_ns) {
		window = json_object_new_object();
		tm_object_set_number(window, "begin_ns", snapshot.begin_ns);
		tm_object_set_number(window, "end_ns", snapshot.end_ns);
		tm_object_set(call->reply, "window", window);
	}
	g_free(snapshot.path);
	return err;
}

static int do_trigger_add(struct call *call)
{
	int id = trigger_add(call->session, call->keys, call->notices,
			     &call->error);

	if (id >= 0)
		tm_object_set_number(call->reply, "id", id);
	return MIN(id, 0);
}

static int do_trigger_remove(struct call *call)
{
	struct session *session = call->session;
	const struct tm_settings *first;
	int err = 0;

	if (call->keys->given[TM_SETTING_id])
		return trigger_remove(session, call->keys->id, &call->error);
	if (!call->keys->all)
		return tm_fail(&call->error, EINVAL,
			       "no trigger is named; give its number, or all");
	while (!err && (first = tm_settings_at(session->settings->triggers, 0)))
		err = trigger_remove(session, first->id, &call->error);
	return err;
}

static int do_table_add(struct call *call)
{
	return counting_add(call->session, call->keys, call->notices,
			    &call->error);
}

static int do_table_show(struct call *call)
{
	const char *name = call->keys->table_name;

	if (name && !counting_find(call->session, name, &call->error))
		return -call->error.code;
	return counts_read(call->session, name,
			   tm_object_list(call->reply, "tables"), &call->error);
}

/* Without a name it takes them all if asked to, and else the only one. */
static int do_table_remove(struct call *call)
{
	struct session *session = call->session;
	const char *name = call->keys->table_name;
	const struct tm_settings *first;
	int err = 0;

	if (!name && !call->keys->all && session->settings->tables->len != 1)
		return tm_fail(
			&call->error, EINVAL,
			"the session '%s' has %u tables; name the one to remove, or give --all",
			session->name, session->settings->tables->len);
	if (name) {
		tm_object_set_text(call->reply, "name", name);
		return counting_remove(session, name, &call->error);
	}
	while (!err && (first = tm_settings_at(session->settings->tables, 0))) {
		tm_object_set_text(call->reply, "name", first->table_name);
		err = counting_remove(session, first->table_name, &call->error);
	}
	return err;
}

static const struct verb {
	const char *name;
	int (*run)(struct call *call);
	enum {
		ALONE,
		ON_SESSION,
		ENDS_TRACE, /* too, and answers once that has its final form */
	} kind;
} verbs[] = {
	{ "hello", do_hello, ALONE },
	{ "create", do_create, ALONE },
	{ "describe", do_describe, ALONE },
	{ "status", do_status, ALONE },
	{ "list", do_list, ALONE },
	{ "sources", do_sources, ALONE },
	{ "mark", do_mark, ALONE },
	{ "enable", do_enable, ON_SESSION },
	{ "disable", do_disable, ON_SESSION },
	{ "channel_add", do_channel_add, ON_SESSION },
	{ "follow", do_follow, ON_SESSION },
	{ "start", do_start, ON_SESSION },
	{ "stop", do_stop, ENDS_TRACE },
	{ "destroy", do_destroy, ENDS_TRACE },
	{ "flush", do_flush, ON_SESSION },
	{ "rotate", do_rotate, ENDS_TRACE },
	{ "snapshot", do_snapshot, ENDS_TRACE },
	{ "trigger_add", do_trigger_add, ON_SESSION },
	{ "trigger_remove", do_trigger_remove, ON_SESSION },
	{ "table_add", do_table_add, ON_SESSION },
	{ "table_show", do_table_show, ON_SESSION },
	{ "table_remove", do_table_remove, ON_SESSION },
};

static bool is_same_folder(const struct identity *user, const char *first,
			   const char *second)
{
	auto_fd a = files_open_path(user, first, false, NULL);
	auto_fd b = files_open_path(user, second, false, NULL);
	struct stat x, y;

	return a >= 0 && b >= 0 && !fstat(a, &x) && !fstat(b, &y) &&
	       x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

static struct session *find_by_output(struct call *call, const char *path)
{
	g_autoptr(GPtrArray) sessions = session_list(call->uid);

	/* By name first, which waits for no other session's file system */
	for (int by_name = 1; by_name >= 0; by_name--) {
		for (guint i = 0; i < sessions->len; i++) {
			struct session *session = sessions->pdata[i];

			if (by_name ? !strcmp(session->location, path) :
				      is_same_folder(&call->caller->identity,
						     session->location, path))
				return session_get(session);
		}
	}
	tm_fail(&call->error, ENOENT,
		"none of your sessions writes to %s; 'tracectl status' lists them",
		path);
	return NULL;
}

/* Without the session's lock, so that draining goes on. */
static void await_tidying(struct call *call, struct tidy_order order)
{
	struct tm_error error;

	if (call->keys->output)
		order = (struct tidy_order){ .user = &call->caller->identity,
					     .folder = call->keys->output,
					     .is_trace = true,
					     .compress = order.compress };
	if (tidy_now(&order, &error))
		notice(call->notices, "%s", error.message);
}

static int run_on_session(struct call *call, const struct verb *verb)
{
	const char *output = call->keys->output;
	struct session *session = verb->run == do_flush && output ?
					  find_by_output(call, output) :
					  find_named(call);
	int err;

	if (!session)
		return -call->error.code;
	err = session_lock(session, &call->error);
	if (!err) {
		struct tidy_order order = rotate_order(session);

		call->session = session;
		err = verb->run(call);
		if (!err && !session->gone)
			err = add_status(call, session);
		session_wake(session);
		session_unlock(session);
		if (!err && verb->kind == ENDS_TRACE)
			await_tidying(call, order);
	}
	session_put(session);
	return err;
}

static int dispatch(struct call *call)
{
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		const struct verb *verb = &verbs[i];

		if (!strcmp(call->keys->request, verb->name))
			return verb->kind != ALONE ?
				       run_on_session(call, verb) :
				       verb->run(call);
	}
	return tm_fail(
		&call->error, EOPNOTSUPP,
		"tracectld does not know the request '%s'; restart it if it has been upgraded",
		call->keys->request);
}

static json_object *new_reply(void)
{
	json_object *reply = json_object_new_object();

	tm_object_set_number(reply, "version", PROTOCOL_VERSION);
	tm_object_list(reply, "notices");
	return reply;
}

json_object *request_refuse(const struct tm_error *error)
{
	json_object *reply = new_reply();

	protocol_set_error(reply, "error", error);
	return reply;
}

json_object *request_answer(struct caller *caller, const char *line,
			    size_t size)
{
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	struct call call = { .caller = caller,
			     .uid = caller->identity.uid,
			     .reply = new_reply(),
			     .notices = notices };

	call.keys = protocol_parse_request(line, size, &call.error);
	if (!call.keys || dispatch(&call))
		protocol_set_error(call.reply, "error", &call.error);
	set_sentences(call.reply, "notices", notices);
	tm_settings_free(call.keys);
	return call.reply;
}

void request_hang_up(struct caller *caller)
{
	g_clear_list(&caller->tied, tie_end);
}
