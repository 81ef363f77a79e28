// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records each change to a process's descriptors, so that a call which only uses
 * one costs nothing more. These events are apart from the calls' own, which a
 * session may filter or leave out. No pattern selects them; the daemon does.
 *
 * An end is recorded before it happens, and a beginning after. So while another
 * thread changes a descriptor, readers take it for unknown.
 */
#include <linux/close_range.h>
#include <linux/cred.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/module.h>
#include <linux/net.h>
#include <linux/sched/coredump.h>
#include <linux/sched/signal.h>
#include <tracemark/pointee.h>
#ifndef SUID_DUMP_USER
#include <linux/sched/exec_state.h>
#endif

#include "descriptors.h"
#include "emit.h"
#include "path.h"
#include "pointees.h"
#include "socket.h"
#include "user.h"

/* Beyond these, descriptors are taken for closed, and so have no names. */
#define MAX_KEPT 2048
#define MAX_RECEIVED 1024

unsigned int tm_descriptor_users __read_mostly;

struct row {
	const char *calls;
	enum tm_effect effect;
};

static const struct row effects[] __initconst = {
	{ "close ", TM_CLOSES },
	{ "dup2 dup3 ", TM_REPLACES },
	{ "chdir fchdir setns pivot_root ", TM_CHANGES_FOLDER },
	{ "open openat openat2 creat open_by_handle_at dup mq_open ",
	  TM_OPENS },
	{ "socket accept accept4 epoll_create epoll_create1 ", TM_OPENS },
	{ "eventfd eventfd2 signalfd signalfd4 timerfd_create ", TM_OPENS },
	{ "inotify_init inotify_init1 fanotify_init userfaultfd ", TM_OPENS },
	{ "memfd_create memfd_secret pidfd_open pidfd_getfd ", TM_OPENS },
	{ "perf_event_open io_uring_setup landlock_create_ruleset ", TM_OPENS },
	{ "fsopen fspick fsmount open_tree open_tree_attr ", TM_OPENS },
	{ "fcntl fcntl64 ", TM_MAY_DUPLICATE },
	{ "pipe pipe2 ", TM_OPENS_PIPE },
	{ "socketpair ", TM_OPENS_SOCKET_PAIR },
	{ "bind connect listen ", TM_CHANGES_SOCKET },
	{ "recvmsg ", TM_RECEIVES },
	{ "recvmmsg ", TM_RECEIVES_SEVERAL },
	{ "socketcall ", TM_AS_SOCKETCALL },
	{ "close_range ", TM_CLOSES_RANGE },
	{ "execve execveat ", TM_EXECUTES },
	{ "unshare ", TM_UNSHARES },
	{ "unlink rmdir ", TM_UNLINKS },
	{ "unlinkat ", TM_UNLINKS_AT },
	{ "rename ", TM_RENAMES },
	{ "renameat ", TM_RENAMES_AT },
	{ "renameat2 ", TM_RENAMES_WITH_FLAGS },
};

static const u8 socket_effects[SYS_SENDMMSG + 1] = {
	[SYS_SOCKET] = TM_OPENS,
	[SYS_ACCEPT] = TM_OPENS,
	[SYS_ACCEPT4] = TM_OPENS,
	[SYS_BIND] = TM_CHANGES_SOCKET,
	[SYS_CONNECT] = TM_CHANGES_SOCKET,
	[SYS_LISTEN] = TM_CHANGES_SOCKET,
	[SYS_SOCKETPAIR] = TM_OPENS_SOCKET_PAIR,
	[SYS_RECVMSG] = TM_RECEIVES,
	[SYS_RECVMMSG] = TM_RECEIVES_SEVERAL,
};

enum tm_effect __init tm_effect_of(const char *name)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(effects); i++)
		if (tm_syscall_is_among(name, effects[i].calls))
			return effects[i].effect;
	return TM_NO_EFFECT;
}

/* clang-format off */
#define INT(name) { name, TM_FIELD_INT, 4, TM_FIELD_SIGNED }
#define UINT(name) { name, TM_FIELD_INT, 4 }
#define STRING(name) { name, TM_FIELD_STRING, 1 }
#define WHO INT("tid"), INT("pid")
#define OPENED WHO, INT("fd"), UINT("owner"), UINT("group")
#define EVENT(what, how, ...) { \
	.name = "tracemark:" what, .trace_name = "tracemark:" what, \
	.flags = how, .source = TM_SOURCE_TRACER, .owner = THIS_MODULE, \
	.fields = (const struct tm_field_spec[]){ __VA_ARGS__ }, \
	.nr_fields = sizeof((struct tm_field_spec[]){ __VA_ARGS__ }) / \
		     sizeof(struct tm_field_spec) }

enum { FD_FILE, FD_SOCKET, FD_CLOSE, FD_KEEP, FD_RENAME, FD_TASK };

static struct tm_event events[] = {
	[FD_FILE] = EVENT("fd_file", TM_EVENT_SYSCALL, OPENED, STRING("path")),
	[FD_SOCKET] = EVENT("fd_socket", TM_EVENT_SYSCALL, OPENED,
			    TM_SOCKET_FIELDS),
	[FD_CLOSE] = EVENT("fd_close", TM_EVENT_SYSCALL, WHO, INT("fd")),
	[FD_KEEP] = EVENT("fd_keep", TM_EVENT_SYSCALL, WHO, INT("exec"),
			  { "fds", TM_FIELD_SEQUENCE, 4 }),
	[FD_RENAME] = EVENT("fd_rename", TM_EVENT_SYSCALL, WHO, INT("fd"),
			    INT("new_fd"), UINT("flags"), STRING("path"),
			    STRING("new_path")),
	[FD_TASK] = EVENT("fd_task", 0, WHO, INT("parent_pid"), UINT("shares")),
};
/* clang-format on */

static unsigned int nr_registered;

struct who {
	s32 tid, pid;
};

struct opened {
	struct who who;
	s32 fd;
	u32 owner, group;
};

struct kept {
	struct who who;
	s32 exec;
	u16 count;
	u32 fds[MAX_KEPT];
} __packed;

static struct who who_is(const struct task_struct *task)
{
	return (struct who){ task->pid, task->tgid };
}

static bool is_dumpable(void)
{
#ifdef SUID_DUMP_USER
	return current->mm && get_dumpable(current->mm) == SUID_DUMP_USER;
#else
	/* Only the task itself replaces its state. */
	return rcu_dereference_protected(current->exec_state, 1)->dumpable ==
	       TASK_DUMPABLE_OWNER;
#endif
}

/* The owner and group are those to whom /proc shows the descriptors, or root. */
static __always_inline void *put_opened(struct opened *opened, int fd)
{
	const struct cred *cred = current_cred();

	*opened = (struct opened){ who_is(current), fd };
	if (cap_isclear(cred->cap_permitted) && uid_eq(cred->uid, cred->euid) &&
	    uid_eq(cred->uid, cred->suid) && gid_eq(cred->gid, cred->egid) &&
	    gid_eq(cred->gid, cred->sgid) && is_dumpable()) {
		opened->owner = __kuid_val(cred->uid);
		opened->group = __kgid_val(cred->gid);
	}
	return opened + 1;
}

static noinline void emit_path(int fd, const struct path *path)
{
	const struct tm_event *event = &events[FD_FILE];
	void *payload = tm_stage(event, sizeof(struct opened) + PATH_MAX);
	void *end;

	if (!payload)
		return;
	end = tm_path_copy(put_opened(payload, fd), path);
	tm_submit(event, payload, end - payload);
}

static __always_inline void emit_socket(int fd, const struct file *file)
{
	const struct tm_event *event = &events[FD_SOCKET];
	u8 payload[sizeof(struct opened) + TM_SOCKET_SIZE] __aligned(4);
	u8 *end = tm_socket_copy(put_opened((void *)payload, fd), file);

	tm_syscall_emit(event, payload, end - payload);
}

/* Says what the descriptor is now, whatever the call was meant to make of it. */
static void emit_open(int fd)
{
	/* fdget() seldom needs a reference, but hides what has O_PATH. */
	struct fd held = fdget(fd);
	struct file *file = fd_file(held) ?: fget_raw(fd);

	if (!file)
		return;
	if (tm_is_socket(file))
		emit_socket(fd, file);
	else
		emit_path(fd, &file->f_path);
	if (fd_file(held))
		fdput(held);
	else
		fput(file);
}

/* Another thread may change it meanwhile; RCU keeps the old one's parts. */
static void emit_folder(void)
{
	struct path folder;

	rcu_read_lock();
	folder.mnt = READ_ONCE(current->fs->pwd.mnt);
	folder.dentry = READ_ONCE(current->fs->pwd.dentry);
	emit_path(AT_FDCWD, &folder);
	rcu_read_unlock();
}

static void emit_close(int fd)
{
	const s32 payload[] = { current->pid, current->tgid, fd };

	tm_syscall_emit(&events[FD_CLOSE], payload, sizeof(payload));
}

/* Lists the descriptors that are left, so nobody need track close-on-exec. */
static void emit_keep(bool exec)
{
	const struct tm_event *event = &events[FD_KEEP];
	struct kept *payload = tm_stage(event, sizeof(*payload));
	const struct fdtable *table;
	unsigned int fd, count = 0;

	if (!payload)
		return;
	rcu_read_lock();
	table = files_fdtable(current->files);
	for_each_set_bit(fd, table->open_fds, table->max_fds) {
		payload->fds[count++] = fd;
		if (count == MAX_KEPT)
			break;
	}
	rcu_read_unlock();
	payload->who = who_is(current);
	payload->exec = exec;
	payload->count = count;
	tm_submit(event, payload, offsetof(typeof(*payload), fds[count]));
}

/* With no new path, it is a removal. */
static void emit_rename(struct tm_invocation *call, int fd, unsigned long path,
			int new_fd, unsigned long new_path, u32 flags)
{
	const struct tm_event *event = &events[FD_RENAME];
	struct {
		struct who who;
		s32 fd, new_fd;
		u32 flags;
		char paths[2 * PATH_MAX + TM_STRING_SLACK];
	} *payload = tm_stage(event, sizeof(*payload));
	char *end;

	if (!payload)
		return;
	payload->who = who_is(current);
	payload->fd = fd;
	payload->new_fd = new_fd;
	payload->flags = flags;
	end = tm_user_path(call, payload->paths, path);
	if (new_path)
		end = tm_user_path(call, end, new_path);
	else
		*end++ = '\0';
	tm_submit(event, payload, end - (char *)payload);
}

static void emit_task(const struct task_struct *task, u32 shares)
{
	const s32 payload[] = { task->pid, task->tgid, current->tgid, shares };

	tm_emit(&events[FD_TASK], payload, sizeof(payload));
}

/* A thread that goes its own way */
static void emit_unshare(bool files, bool folder)
{
	if ((files || folder) && !thread_group_empty(current))
		emit_task(current, (files ? 0 : TM_SHARES_FILES) |
					   (folder ? 0 : TM_SHARES_FOLDER));
}

static void emit_pair(struct tm_invocation *call, unsigned long address)
{
	s32 fds[2];

	if (!tm_user_copy(call, fds, address, sizeof(fds)))
		return;
	emit_open(fds[0]);
	emit_open(fds[1]);
}

/* A struct cmsghdr is a length of the pointer's size, and these. */
struct control_kind {
	int level, type;
};

/* The task may be changing the message, so its lengths count against a budget. */
static void emit_received(struct tm_invocation *call, unsigned long message,
			  int *budget)
{
	const u8 word = call->pointer_size;
	const size_t header = word + sizeof(struct control_kind);
	unsigned long at, left, length, done, fd;
	struct control_kind kind;

	if (!tm_user_word(call, &left,
			  tm_word_at(call, message, TM_MSG_CONTROLLEN), word) ||
	    !left ||
	    !tm_user_word(call, &at, tm_word_at(call, message, TM_MSG_CONTROL),
			  word))
		return;
	while (left >= header && --*budget > 0) {
		if (!tm_user_word(call, &length, at, word) || length < header ||
		    length > left ||
		    !tm_user_copy(call, &kind, at + word, sizeof(kind)))
			return;
		for (done = header;
		     kind.level == SOL_SOCKET && kind.type == SCM_RIGHTS &&
		     done + sizeof(int) <= length && --*budget > 0;
		     done += sizeof(int))
			if (tm_user_word(call, &fd, at + done, sizeof(int)))
				emit_open(fd);
		length = min(ALIGN(length, word), left);
		at += length;
		left -= length;
	}
}

static void emit_messages(struct tm_invocation *call, long count)
{
	int budget = MAX_RECEIVED;
	long i;

	for (i = 0; i < count; i++)
		emit_received(call,
			      tm_word_at(call, call->arg[1], i * TM_MSG_NEXT),
			      &budget);
}

/* A session has all of the events or none, so one answers for the rest. */
static __always_inline bool is_wanted(void)
{
	const struct tm_route *route;

	return tm_admit(&events[FD_CLOSE], &route);
}

void tm_descriptors_enter(enum tm_effect effect, struct tm_invocation *call)
{
	int fd = call->arg[effect == TM_REPLACES];

	if (effect == TM_CHANGES_FOLDER)
		emit_close(AT_FDCWD);
	else if (fd >= 0)
		emit_close(fd);
}

/* A call that fails changes nothing, unless it is one of the first two here. */
static noinline void emit_change(enum tm_effect effect,
				 struct tm_invocation *call)
{
	const unsigned long *arg = call->arg;

	if (effect == TM_REPLACES)
		return emit_open(arg[1]);
	if (effect == TM_CHANGES_FOLDER)
		return emit_folder();
	if (call->ret < 0)
		return;

	switch (effect) {
	case TM_MAY_DUPLICATE:
		if ((u32)arg[1] != F_DUPFD && (u32)arg[1] != F_DUPFD_CLOEXEC)
			return;
		return emit_open(call->ret);
	case TM_OPENS_PIPE:
		return emit_pair(call, arg[0]);
	case TM_OPENS_SOCKET_PAIR:
		return emit_pair(call, arg[3]);
	case TM_RECEIVES:
		return emit_messages(call, 1);
	case TM_RECEIVES_SEVERAL:
		return emit_messages(call, call->ret);
	case TM_CLOSES_RANGE:
		emit_unshare(arg[2] & CLOSE_RANGE_UNSHARE, false);
		return emit_keep(false);
	case TM_EXECUTES:
		return emit_keep(true);
	case TM_UNSHARES:
		return emit_unshare(arg[0] & CLONE_FILES,
				    arg[0] & (CLONE_FS | CLONE_NEWNS));
	case TM_UNLINKS:
		return emit_rename(call, AT_FDCWD, arg[0], AT_FDCWD, 0, 0);
	case TM_UNLINKS_AT:
		return emit_rename(call, arg[0], arg[1], AT_FDCWD, 0, 0);
	case TM_RENAMES:
		return emit_rename(call, AT_FDCWD, arg[0], AT_FDCWD, arg[1], 0);
	case TM_RENAMES_AT:
		return emit_rename(call, arg[0], arg[1], arg[2], arg[3], 0);
	case TM_RENAMES_WITH_FLAGS:
		return emit_rename(call, arg[0], arg[1], arg[2], arg[3],
				   arg[4]);
	default:
		return;
	}
}

/* The busiest effects come first. A connect() that fails may still be under way. */
static void emit_effect(enum tm_effect effect, struct tm_invocation *call)
{
	if (effect == TM_CHANGES_SOCKET)
		emit_open(call->arg[0]);
	else if (effect != TM_OPENS)
		emit_change(effect, call);
	else if (call->ret >= 0)
		emit_open(call->ret);
}

static noinline void emit_socketcall(struct tm_invocation *call)
{
	struct tm_invocation inner;
	unsigned int number = tm_socketcall_unpack(call, &inner);

	emit_effect(socket_effects[number], &inner);
}

void tm_descriptors_exit(enum tm_effect effect, struct tm_invocation *call)
{
	if (!is_wanted())
		return;
	if (effect == TM_AS_SOCKETCALL)
		emit_socketcall(call);
	else
		emit_effect(effect, call);
}

/* Other threads have had time to change the parent's since they were copied. */
static bool has_same_files(struct task_struct *parent,
			   struct task_struct *child)
{
	const struct fdtable *old, *new;
	unsigned int fd;
	bool same = true;

	if (thread_group_empty(parent))
		return true;
	if (!parent->files || !child->files)
		return false;
	rcu_read_lock();
	old = files_fdtable(parent->files);
	new = files_fdtable(child->files);
	for_each_set_bit(fd, new->open_fds, min(old->max_fds, new->max_fds)) {
		const struct file *file = rcu_access_pointer(old->fd[fd]);

		/* One that the parent has closed is unknown anyway. */
		same &= !file || file == rcu_access_pointer(new->fd[fd]);
	}
	rcu_read_unlock();
	return same;
}

void tm_probe_fork(void *unused, struct task_struct *parent,
		   struct task_struct *child)
{
	u32 shares = parent->fs == child->fs ? TM_SHARES_FOLDER : 0;

	preempt_disable_notrace();
	if (is_wanted()) {
		if (parent->files == child->files)
			shares |= TM_SHARES_FILES;
		else if (has_same_files(parent, child))
			shares |= TM_COPIED_FILES;
		emit_task(child, shares);
	}
	preempt_enable_notrace();
}

int __init tm_descriptors_register(const struct tm_event_ops *ops)
{
	tm_path_init();
	for (; nr_registered < ARRAY_SIZE(events); nr_registered++) {
		int err;

		events[nr_registered].ops = ops;
		err = tm_event_register(&events[nr_registered]);
		if (err)
			return err;
	}
	return 0;
}

void tm_descriptors_unregister(void)
{
	while (nr_registered)
		tm_event_unregister(&events[--nr_registered]);
}
