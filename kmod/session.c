// SPDX-License-Identifier: GPL-2.0-only
/* A session's life, as user space steers it. */
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/utsname.h>
#include <linux/uuid.h>

#include "channel.h"
#include "clock.h"
#include "drift.h"
#include "follow.h"
#include "lockdown.h"
#include "maps.h"
#include "maps_watch.h"
#include "membership.h"
#include "mutex.h"
#include "notice.h"
#include "reserved.h"
#include "sampler.h"
#include "session.h"
#include "state.h"
#include "table.h"
#include "trigger.h"

static u32 last_id;

struct tm_session *tm_session_find(u32 id)
{
	struct tm_session *session;

	lockdep_assert_held(&tm_mutex);
	tm_for_each_session(session)
		if (session->id == id)
			return session;
	return NULL;
}

static int check_reserved(const struct tm_session_spec *spec,
			  struct netlink_ext_ack *extack)
{
	if (spec->mode != TM_MODE_FLIGHT) {
		NL_SET_ERR_MSG(extack,
			       "reserved memory is for flight mode only");
		return -EINVAL;
	}
	if (!tm_reserved.base) {
		NL_SET_ERR_MSG(
			extack,
			"no memory is reserved; load the module with reserved=SIZE@ADDRESS or reserved=NAME");
		return -ENODEV;
	}
	if (tm_reserved.held) {
		NL_SET_ERR_MSG(
			extack,
			"reserved memory still holds a trace; save it with tracectl recover --reserved");
		return -EBUSY;
	}
	return 0;
}

/* Names are user space's to keep apart: two users may choose the same. */
static int check(const struct tm_session_spec *spec,
		 struct netlink_ext_ack *extack)
{
	struct tm_session *session;
	unsigned int count = 0;

	if (tm_locked_down()) {
		NL_SET_ERR_MSG(
			extack,
			"the kernel is locked down for confidentiality, which forbids tracing; boot without lockdown=confidentiality");
		return -EPERM;
	}
	tm_for_each_session(session)
		count++;
	if (count == TM_MAX_SESSIONS || last_id == U32_MAX) {
		NL_SET_ERR_MSG(extack,
			       "there are 64 sessions already; destroy one");
		return -ENOSPC;
	}
	return spec->flags & TM_SESSION_RESERVED ?
		       check_reserved(spec, extack) :
		       0;
}

static int announce(struct tm_session *session)
{
	struct tm_log_session entry = {
		.version = TM_FORMAT_VERSION,
		.mode = session->mode,
		.clock = session->clock->kind,
		.word_size = sizeof(long),
		.clock_hz = tm_clock_hz(session->clock),
	};
	u64 created, wall;

	tm_clock_pair(session->clock, &created, &wall);
	entry.created = created;
	entry.created_wall = wall;
	memcpy(entry.uuid, session->arena.uuid, sizeof(entry.uuid));
	memcpy(entry.instance, tm_instance.uuid, sizeof(entry.instance));
	memcpy(entry.name, session->name, sizeof(entry.name));
	strscpy_pad(entry.hostname, init_utsname()->nodename,
		    sizeof(entry.hostname));
	strscpy_pad(entry.release, init_utsname()->release,
		    sizeof(entry.release));
	return tm_log_append(&session->log, TM_LOG_SESSION, 0, &entry,
			     sizeof(entry), NULL);
}

static void release(struct kref *users)
{
	struct tm_session *session =
		container_of(users, typeof(*session), users);
	struct tm_channel *channel;
	unsigned int i;

	tm_for_each_channel(channel, i, session)
		tm_channel_free(channel);
	tm_maps_free(session->maps);
	tm_log_destroy(&session->log);
	tm_pages_free(session->block, sizeof(*session->block));
	kvfree(session->note);
	kfree(session);
}

void tm_session_put(struct tm_session *session)
{
	kref_put(&session->users, release);
}

struct tm_session *tm_session_create(const struct tm_session_spec *spec,
				     struct netlink_ext_ack *extack)
{
	const struct tm_clock *clock = tm_clock_get(spec->clock);
	struct tm_session *session;
	int err = check(spec, extack);

	if (err)
		return ERR_PTR(err);
	if (!clock) {
		NL_SET_ERR_MSG(
			extack,
			"the kernel does not trust the TSC; use the monotonic clock");
		return ERR_PTR(-EOPNOTSUPP);
	}
	session = kzalloc(sizeof(*session), GFP_KERNEL);
	if (!session)
		return ERR_PTR(-ENOMEM);
	/* Before the log's first notice, which must not outlive the module */
	if (!try_module_get(THIS_MODULE)) {
		kfree(session);
		NL_SET_ERR_MSG(extack, "the module is being unloaded");
		return ERR_PTR(-ENODEV);
	}
	kref_init(&session->users);
	atomic_set(&session->state, TM_STATE_STOPPED);
	INIT_LIST_HEAD(&session->triggers);
	INIT_LIST_HEAD(&session->tables);
	strscpy(session->name, spec->name, sizeof(session->name));
	session->mode = spec->mode;
	session->flags = spec->flags;
	session->clock = clock;
	session->arena.reserved = spec->flags & TM_SESSION_RESERVED;
	generate_random_uuid(session->arena.uuid);
	tm_log_init(&session->log, &session->arena);

	session->block = tm_pages_alloc(&session->arena,
					sizeof(*session->block), NUMA_NO_NODE);
	err = session->block ? announce(session) : -ENOMEM;
	err = err ?: tm_drift_begin(session);
	if (err) {
		tm_session_put(session);
		module_put(THIS_MODULE);
		return ERR_PTR(err);
	}
	tm_block_label(&session->block->block, &session->arena,
		       TM_BLOCK_SESSION, 0);
	session->id = ++last_id;
	list_add_tail_rcu(&session->node, &tm_sessions);
	return session;
}

void tm_session_arm(struct tm_session *session, bool armed)
{
	struct tm_channel *channel;
	unsigned int i;

	tm_maps_watch(session->maps, armed);
	/* Disarmed first and armed last, a trigger never acts on half a session. */
	if (!armed)
		tm_triggers_arm(session, false);
	tm_for_each_channel(channel, i, session)
		tm_subscriber_arm(&channel->subscriber, armed);
	tm_tables_arm(session, armed);
	if (armed)
		tm_triggers_arm(session, true);
}

/* Probes are attached unless it is stopped, with no trigger to start it. */
void tm_session_rearm(struct tm_session *session)
{
	tm_session_arm(session,
		       atomic_read(&session->state) != TM_STATE_STOPPED ||
			       tm_triggers_can_start(session));
}

void tm_session_destroy(struct tm_session *session)
{
	struct tm_channel *channel;
	unsigned int i;

	lockdep_assert_held(&tm_mutex);
	tm_block_wipe(&session->block->block);
	list_del_rcu(&session->node);
	tm_triggers_destroy(session);
	tm_tables_destroy(session);
	tm_session_enter(session, TM_STATE_STOPPED);
	tm_session_arm(session, false);
	tm_maps_close(session->maps);
	tm_subscribers_settle();

	WRITE_ONCE(session->destroyed, true);
	tm_follow_destroy(session->follow);
	tm_for_each_channel(channel, i, session) {
		tm_membership_unwatch(channel);
		tm_channel_close(channel);
	}
	tm_session_put(session);
	tm_notify();
	module_put(THIS_MODULE);
}

u64 tm_session_lost(const struct tm_session *session)
{
	struct tm_channel *channel;
	struct tm_ring *ring;
	unsigned int i;
	u64 lost = 0;
	int cpu;

	tm_for_each_channel(channel, i, session) {
		lost += atomic64_read(&channel->unbuffered);
		tm_for_each_ring(ring, cpu, channel)
			lost += atomic64_read(&ring->lost);
	}
	return lost;
}

int tm_session_set_note(struct tm_session *session, const void *note,
			size_t size)
{
	void *copy = kvmalloc(size, GFP_KERNEL);

	if (!copy)
		return -ENOMEM;
	kvfree(session->note);
	session->note = memcpy(copy, note, size);
	session->note_size = size;
	return 0;
}

struct tm_channel *tm_session_channel(const struct tm_session *session, u32 id)
{
	if (id >= TM_MAX_CHANNELS)
		return NULL;
	return session->channels[array_index_nospec(id, TM_MAX_CHANNELS)];
}

static bool is_about_containers(const struct tm_channel *channel)
{
	const struct tm_follow *follow = channel->session->follow;

	return (follow && tm_follow_is_by_cgroup(follow)) ||
	       channel->context.which & (TM_CONTEXT_CGROUP | TM_CONTEXT_PIDNS);
}

static int need_maps(struct tm_session *session,
		     const struct tm_channel_spec *spec)
{
	if (session->maps || !(tm_sampler_is_wanted(&spec->stacks) ||
			       spec->context.which & TM_CONTEXT_USTACK))
		return 0;
	/* Pairs with the acquire in tm_maps_take(). */
	smp_store_release(&session->maps, tm_maps_create(session, spec->store));
	return session->maps ? 0 : -ENOMEM;
}

struct tm_channel *tm_session_add_channel(struct tm_session *session,
					  const struct tm_channel_spec *spec,
					  struct netlink_ext_ack *extack)
{
	struct tm_channel *channel;
	unsigned int id;
	int err;

	tm_for_each_channel(channel, id, session) {
		if (!strcmp(channel->name, spec->name)) {
			NL_SET_ERR_MSG(
				extack,
				"the session has a channel of that name");
			return ERR_PTR(-EEXIST);
		}
	}
	if (id == TM_MAX_CHANNELS) {
		NL_SET_ERR_MSG(extack, "the session has 16 channels already");
		return ERR_PTR(-ENOSPC);
	}
	if (need_maps(session, spec))
		return ERR_PTR(-ENOMEM);
	channel = tm_channel_create(session, id, spec, extack);
	if (IS_ERR(channel))
		return channel;
	err = is_about_containers(channel) ? tm_membership_watch(channel) : 0;
	if (err) {
		tm_channel_close(channel);
		tm_channel_free(channel);
		return ERR_PTR(err);
	}
	/* Pairs with the dependent reads after tm_for_each_channel(). */
	smp_store_release(&session->channels[id], channel);
	tm_session_rearm(session);
	return channel;
}

int tm_session_follow(struct tm_session *session,
		      struct task_struct **processes, unsigned int count)
{
	struct tm_follow *follow = session->follow ?: tm_follow_create(false);
	struct tm_channel *channel;
	unsigned int i;
	int err = 0;

	if (IS_ERR(follow))
		return PTR_ERR(follow);
	tm_for_each_channel(channel, i, session)
		err = err ?: tm_channel_expect_strangers(channel);
	for (i = 0; i < count && !err; i++) {
		u64 pid = processes[i]->tgid;

		err = tm_log_append(&session->log, TM_LOG_FOLLOW, 0, &pid,
				    sizeof(pid), NULL);
	}
	if (err) {
		if (!session->follow)
			tm_follow_destroy(follow);
		return err;
	}
	for (i = 0; i < count; i++)
		tm_follow_add(follow, processes[i]);
	/* Pairs with the dependent reads in membership.c. */
	smp_store_release(&session->follow, follow);
	tm_maps_scan(session->maps);
	tm_subscribers_reroute(session);
	return 0;
}

/* The session has a channel, and follows no pids. */
int tm_session_follow_cgroup(struct tm_session *session, const char *path,
			     struct netlink_ext_ack *extack)
{
	char found[TM_FOLLOWED_PATH_SIZE] = "";
	struct tm_channel *channel;
	struct tm_follow *follow;
	unsigned int i;
	int err;

	err = tm_follow_find_cgroup(session->follow, path, found, extack);
	if (err)
		return err;
	follow = session->follow ?: tm_follow_create(true);
	if (IS_ERR(follow))
		return PTR_ERR(follow);
	tm_for_each_channel(channel, i, session) {
		err = err ?: tm_channel_expect_strangers(channel);
		err = err ?: tm_membership_watch(channel);
	}
	if (!err)
		err = tm_log_append(&session->log, TM_LOG_CGROUP, 0, found,
				    ALIGN(strlen(found) + 1, 8), NULL);
	if (err) {
		if (!session->follow)
			tm_follow_destroy(follow);
		return err;
	}
	/* Pairs with the dependent reads in membership.c. */
	smp_store_release(&session->follow, follow);
	tm_follow_add_cgroup(follow, found);
	tm_subscribers_reroute(session);
	return 0;
}

/* All events are attached before any is let in, so that all begin together. */
int tm_session_start(struct tm_session *session, struct netlink_ext_ack *extack)
{
	if (tm_locked_down()) {
		NL_SET_ERR_MSG(
			extack,
			"the kernel is locked down for confidentiality, which forbids tracing; boot without lockdown=confidentiality");
		return -EPERM;
	}
	tm_session_arm(session, true);
	tm_session_resume(session, true);
	if (atomic_read(&session->state) == TM_STATE_FROZEN) {
		NL_SET_ERR_MSG(
			extack,
			"an oops froze the session, and its dump is not yet written");
		return -EBUSY;
	}
	return 0;
}

void tm_session_stop(struct tm_session *session)
{
	tm_session_enter(session, TM_STATE_STOPPED);
	tm_session_rearm(session);
	tm_subscribers_settle();
}
