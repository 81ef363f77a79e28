/* SPDX-License-Identifier: GPL-2.0-only */
/* Sessions: their making, their parts and their end. See also state.h. */
#ifndef _TM_SESSION_H
#define _TM_SESSION_H

#include <linux/kref.h>
#include <linux/rculist.h>
#include <tracemark/abi.h>

#include "log.h"

struct dentry;
struct netlink_ext_ack;
struct tm_channel_spec;

struct tm_session_spec {
	const char *name;
	enum tm_mode mode;
	enum tm_clock_kind clock;
	u32 flags;
};

/* Both masks have a bit for each enum tm_cause. */
struct tm_dump {
	atomic_t asked; /* since user space last looked */
	atomic_t holding; /* for an oops: the rings keep their newer halves */
	bool frozen_by_oops; /* and not only by the panic */
	atomic_t keeping; /* for the rest: see keep.c */
	atomic64_t time; /* at which that began */
	u32 trigger[TM_ON_OOPS + 1]; /* that last asked, by cause; or 0 */

	/* Under tm_mutex */
	unsigned long due; /* user space has seen them, and not saved them */
	u32 due_at[TM_ON_OOPS + 1]; /* the serial, by cause */
	u32 serial;
	u32 done;
};

/* Changes are under tm_mutex, but for state, stop_time and dump. */
struct tm_session {
	atomic_t state;
	u32 flags;
	struct tm_follow *follow; /* NULL records all tasks */
	const struct tm_clock *clock;
	enum tm_mode mode;
	u32 id;
	char name[TM_NAME_SIZE];
	struct list_head node;
	struct kref users; /* the list, and open files */
	bool destroyed;

	struct tm_channel *channels[TM_MAX_CHANNELS + 1]; /* ends with NULL */
	struct list_head triggers;
	u32 last_trigger;
	struct list_head tables;
	struct dentry *folder; /* in debugfs */

	struct tm_arena arena;
	struct tm_session_block *block;
	struct tm_log log;
	struct tm_maps *maps; /* NULL until a channel has user stacks */
	void *note;
	size_t note_size;

	atomic64_t stop_time;
	struct tm_dump dump;
};

extern struct list_head tm_sessions;

/* Both walk under tm_mutex, or with preemption disabled. */
#define tm_for_each_session(session) \
	list_for_each_entry_lockless(session, &tm_sessions, node)
#define tm_for_each_channel(channel, index, session)                           \
	for ((index) = 0; ((channel) = READ_ONCE((session)->channels[index])); \
	     (index)++)

/* Whether an event now must be recorded or counted */
static inline bool tm_state_wants_events(int state)
{
	return state == TM_STATE_RUNNING || state == TM_STATE_FROZEN;
}

static inline bool tm_session_wants_events(const struct tm_session *session)
{
	return tm_state_wants_events(atomic_read(&session->state));
}

/* The events that its channels have lost. It walks them, as above. */
u64 tm_session_lost(const struct tm_session *session);

/* Under tm_mutex */
struct tm_session *tm_session_create(const struct tm_session_spec *spec,
				     struct netlink_ext_ack *extack);
void tm_session_destroy(struct tm_session *session);
struct tm_session *tm_session_find(u32 id);
int tm_session_set_note(struct tm_session *session, const void *note,
			size_t size);
struct tm_channel *tm_session_add_channel(struct tm_session *session,
					  const struct tm_channel_spec *spec,
					  struct netlink_ext_ack *extack);
struct tm_channel *tm_session_channel(const struct tm_session *session, u32 id);
int tm_session_follow(struct tm_session *session,
		      struct task_struct **processes, unsigned int count);
int tm_session_follow_cgroup(struct tm_session *session, const char *path,
			     struct netlink_ext_ack *extack);
int tm_session_start(struct tm_session *session,
		     struct netlink_ext_ack *extack);
void tm_session_stop(struct tm_session *session);
void tm_session_arm(struct tm_session *session, bool armed);
void tm_session_rearm(struct tm_session *session);

void tm_session_put(struct tm_session *session);

#endif /* _TM_SESSION_H */
