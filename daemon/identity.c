// SPDX-License-Identifier: GPL-2.0-only
/* Who a caller is, and acting as them. */
#include <grp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "identity.h"
#include "message.h"

#define GROUP_NAME "tracing"

/* The C library's wrappers would change every thread of the process. */
#ifdef SYS_setresuid32
#define SETRESUID SYS_setresuid32
#define SETRESGID SYS_setresgid32
#define SETGROUPS SYS_setgroups32
#else
#define SETRESUID SYS_setresuid
#define SETRESGID SYS_setresgid
#define SETGROUPS SYS_setgroups
#endif

static __thread unsigned int depth;

static bool is_member(const struct identity *identity)
{
	const size_t size = 1 << 20; /* for the names of all members */
	g_autofree char *buffer = g_malloc(size);
	struct group entry, *group;

	if (getgrnam_r(GROUP_NAME, &entry, buffer, size, &group) || !group)
		return false;
	for (size_t i = 0; i < identity->nr_groups; i++)
		if (identity->groups[i] == group->gr_gid)
			return true;
	return identity->gid == group->gr_gid;
}

int identity_of_peer(int socket, struct identity *identity,
		     struct tm_error *error)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return tm_fail_errno(error, "cannot tell who is calling");
	*identity = (struct identity){ .pid = peer.pid,
				       .uid = peer.uid,
				       .gid = peer.gid };
	if (!peer.uid)
		return 0;

	size = sizeof(identity->groups);
	if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, identity->groups,
		       &size))
		return tm_fail(error, EACCES,
			       "you are in more than %d groups; use sudo",
			       MAX_GROUPS);
	identity->nr_groups = size / sizeof(gid_t);
	if (!is_member(identity))
		return tm_fail(
			error, EACCES,
			"permission denied: only root and the group '" GROUP_NAME
			"' may trace; use sudo, or join the group ('sudo adduser $USER " GROUP_NAME
			"') and log in again");
	return 0;
}

json_object *identity_save(const struct identity *identity)
{
	json_object *saved = json_object_new_object();
	json_object *groups = tm_object_list(saved, "groups");

	tm_object_set_number(saved, "pid", identity->pid);
	tm_object_set_number(saved, "uid", identity->uid);
	tm_object_set_number(saved, "gid", identity->gid);
	for (size_t i = 0; i < identity->nr_groups; i++)
		json_object_array_add(
			groups, json_object_new_uint64(identity->groups[i]));
	return saved;
}

void identity_load(struct identity *identity, json_object *saved)
{
	json_object *groups = tm_object_get(saved, "groups");

	identity->pid = (pid_t)tm_object_number(saved, "pid");
	identity->uid = tm_object_number(saved, "uid");
	identity->gid = tm_object_number(saved, "gid");
	identity->nr_groups = MIN(tm_list_length(groups), MAX_GROUPS);
	for (size_t i = 0; i < identity->nr_groups; i++)
		identity->groups[i] =
			json_object_get_uint64(tm_list_item(groups, i));
}

/* Going on as the wrong user is worse than leaving it to the next daemon. */
static void insist(long result)
{
	if (!result)
		return;
	daemon_message("cannot change user: %s", g_strerror(errno));
	abort();
}

void identity_assume(const struct identity *identity)
{
	if (!identity->uid || depth++)
		return;
	insist(syscall(SETGROUPS, identity->nr_groups, identity->groups));
	insist(syscall(SETRESGID, -1, identity->gid, -1));
	/* This empties the effective capabilities too. */
	insist(syscall(SETRESUID, -1, identity->uid, -1));
}

void identity_resume(const struct identity *identity)
{
	int saved_errno = errno;

	if (!identity->uid || --depth)
		return;
	insist(syscall(SETRESUID, -1, 0, -1));
	insist(syscall(SETRESGID, -1, getgid(), -1));
	insist(syscall(SETGROUPS, 0, NULL));
	errno = saved_errno;
}

void identity_become(const struct identity *identity)
{
	uid_t uid = identity->uid;
	gid_t gid = identity->gid;

	if (uid && (syscall(SETGROUPS, identity->nr_groups, identity->groups) ||
		    syscall(SETRESGID, gid, gid, gid) ||
		    syscall(SETRESUID, uid, uid, uid)))
		_exit(EXIT_FAILURE);
}
