// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads descriptors from /proc, with the rights of the session's owner.
 *
 * Processes go on meanwhile. So a step says how long it took, and a reader trusts
 * an entry only if the events show no change to that descriptor in that time.
 */
#include <fcntl.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <tracemark/pointee.h>

#include "ctf/metadata.h"
#include "descriptor.h"
#include "message.h"
#include "output/fd_dump.h"
#include "output/files.h"
#include "output/sockets.h"

#define PACKET_ROOM (64 << 10)
/* Any user can open a long path a million times over. */
#define MAX_PROCESS_PACKETS ((8 << 20) / PACKET_ROOM)
#define MAX_PASS_PACKETS ((64 << 20) / PACKET_ROOM)
#define MAX_SOCKETS (1 << 18) /* about as much memory again */
#define FIRST_ID 32 /* after those of statedump.c */
#define MAX_FIELDS 10
#define SOCKET_LINK "socket:["

enum fd_event {
	SUMMARY,
	FILE_FD,
	SOCKET_FD,
	THREAD,
	NR_EVENTS
};

/* clang-format off */
#define INT(name) { name, TM_FIELD_INT, 4, TM_FIELD_SIGNED, 0 }
#define UINT(name, size) { name, TM_FIELD_INT, size, 0, 0 }
#define BYTES(name) { name, TM_FIELD_SEQUENCE, 1, 0, 0 }
#define STRING(name) { name, TM_FIELD_STRING, 1, 0, 0 }

/* The fields are named as those of the kernel's tracemark:fd_* events. */
static const struct {
	const char *name;
	struct tm_field_def fields[MAX_FIELDS + 1];
} definitions[NR_EVENTS] = {
	[SUMMARY] = { "tracemark:fd_dump",
		   { UINT("window_ns", 8), UINT("unbroken_ns", 8),
		     UINT("flags", 4) } },
	[FILE_FD] = { "tracemark:fd_dump_file",
		      { INT("pid"), INT("fd"), STRING("path") } },
	[SOCKET_FD] = { "tracemark:fd_dump_socket",
			{ INT("pid"), INT("fd"), UINT("inode", 4),
			  UINT("peer_inode", 4), UINT("family", 2),
			  UINT("port", 2), UINT("peer_port", 2),
			  BYTES("address"), BYTES("peer"), STRING("protocol") } },
	[THREAD] = { "tracemark:fd_dump_task",
		     { INT("tid"), INT("pid"), UINT("shares", 4) } },
};
/* clang-format on */

struct fd_pass {
	const struct identity *user;
	GArray *pids;
	struct sockets *sockets;
	unsigned int full_packets;
};

struct step {
	struct fd_pass *pass;
	const struct tm_log *log;
	const struct tm_anchor *now;
	GPtrArray *packets;
	struct tm_packet_header *open;
	bool cut;
	struct tm_descriptor *events[NR_EVENTS];
};

static struct tm_descriptor *describe(enum fd_event event)
{
	const struct tm_field_def *fields = definitions[event].fields;
	const char *name = definitions[event].name;
	struct tm_descriptor *descriptor;
	size_t count = 0;

	while (fields[count].name)
		count++;
	descriptor =
		tm_descriptor_new(FIRST_ID + event, name, name, fields, count);
	if (!descriptor)
		g_error("out of memory");
	return descriptor;
}

void fd_dump_write_metadata(FILE *out)
{
	for (int i = 0; i < NR_EVENTS; i++) {
		g_autofree struct tm_descriptor *event = describe(i);

		tm_metadata_event(out, TM_STATE_STREAM_ID, event);
	}
}

struct fd_pass *fd_pass_new(const struct identity *user, GArray *pids)
{
	struct fd_pass *pass = g_new(struct fd_pass, 1);

	*pass = (struct fd_pass){ user, pids, sockets_new(MAX_SOCKETS), 0 };
	return pass;
}

void fd_pass_free(struct fd_pass *pass)
{
	g_array_unref(pass->pids);
	sockets_free(pass->sockets);
	g_free(pass);
}

bool fd_pass_is_done(const struct fd_pass *pass)
{
	return !pass->pids->len;
}

static void add(struct step *step, enum fd_event event,
		const struct tm_value *values)
{
	while (!step->open ||
	       tm_builder_add(step->open, PACKET_ROOM, step->events[event],
			      step->now->time, values)) {
		if (step->open && step->pass)
			step->pass->full_packets++;
		step->open = g_malloc(PACKET_ROOM);
		g_ptr_array_add(step->packets, step->open);
		tm_builder_begin(step->open, step->log, 0, step->now);
	}
}

/* The owner has been shown the socket, so the daemon may look it up as root. */
static void add_socket(struct step *step, int pid, int fd, uint32_t inode)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, fd);
	struct socket_facts facts;
	char protocol[64] = "";

	if (getxattr(path, "system.sockprotoname", protocol,
		     sizeof(protocol) - 1) <= 0)
		return;
	if (!sockets_find(step->pass->sockets, pid, protocol, inode, &facts)) {
		step->cut = true;
		return;
	}
	add(step, SOCKET_FD,
	    (struct tm_value[]){ { .number = pid },
				 { .number = fd },
				 { .number = inode },
				 { .number = facts.peer_inode },
				 { .number = facts.family },
				 { .number = facts.local.port },
				 { .number = facts.peer.port },
				 { facts.local.size, facts.local.address },
				 { facts.peer.size, facts.peer.address },
				 { .data = protocol } });
}

static bool add_link(struct step *step, int pid, int fd, int dir,
		     const char *name)
{
	char path[PATH_MAX];
	ssize_t size;

	identity_assume(step->pass->user);
	size = readlinkat(dir, name, path, sizeof(path) - 1);
	identity_resume(step->pass->user);
	if (size <= 0)
		return false;
	path[size] = '\0';
	if (g_str_has_prefix(path, SOCKET_LINK))
		add_socket(step, pid, fd,
			   strtoul(path + strlen(SOCKET_LINK), NULL, 10));
	else
		add(step, FILE_FD,
		    (struct tm_value[]){ { .number = pid },
					 { .number = fd },
					 { .data = path } });
	return true;
}

/* Threads nearly always share, so that is assumed where kcmp() cannot tell. */
static void add_thread(struct step *step, int pid, int tid)
{
	uint32_t shares = 0;

	if (syscall(SYS_kcmp, pid, tid, KCMP_FILES, 0, 0) <= 0)
		shares |= TM_SHARES_FILES;
	if (syscall(SYS_kcmp, pid, tid, KCMP_FS, 0, 0) <= 0)
		shares |= TM_SHARES_FOLDER;
	add(step, THREAD,
	    (struct tm_value[]){ { .number = tid },
				 { .number = pid },
				 { .number = shares } });
}

static int number(const char *text)
{
	return (int)strtol(text, NULL, 10);
}

static void add_process(struct step *step, int pid)
{
	const struct identity *user = step->pass->user;
	g_autofree char *path = g_strdup_printf("/proc/%d", pid);
	auto_fd dir = files_open_folder(user, AT_FDCWD, path, false);
	auto_fd fds = files_open_folder(user, dir, "fd", false);
	g_autoptr(GPtrArray) names = files_list(user, fds);
	g_autoptr(GPtrArray) tids = NULL;
	unsigned int limit = MIN(step->pass->full_packets + MAX_PROCESS_PACKETS,
				 MAX_PASS_PACKETS);
	auto_fd tasks = -1;

	/* A kernel thread has none, and a stranger shows none. */
	if (!names->len || !add_link(step, pid, AT_FDCWD, dir, "cwd"))
		return;
	for (guint i = 0; i < names->len; i++) {
		if (step->pass->full_packets >= limit) {
			step->cut = true;
			break;
		}
		add_link(step, pid, number(names->pdata[i]), fds,
			 names->pdata[i]);
	}
	tasks = files_open_folder(user, dir, "task", false);
	tids = files_list(user, tasks);
	for (guint i = 0; i < tids->len; i++)
		if (number(tids->pdata[i]) != pid)
			add_thread(step, pid, number(tids->pdata[i]));
}

GPtrArray *fd_dump_step(struct fd_pass *pass, const struct tm_log *log,
			const struct fd_dump_moment *moment, gint64 budget_us)
{
	struct step step = { .pass = pass,
			     .log = log,
			     .now = &moment->now,
			     .packets =
				     g_ptr_array_new_with_free_func(g_free) };
	uint32_t flags = moment->flags;
	gint64 taken_us = 0;

	for (int i = 0; i < NR_EVENTS; i++)
		step.events[i] = describe(i);
	while (pass && pass->pids->len && taken_us < budget_us) {
		GArray *pids = pass->pids;

		add_process(&step, g_array_index(pids, int, pids->len - 1));
		g_array_set_size(pids, pids->len - 1);
		taken_us = g_get_monotonic_time() - moment->now_us + 1;
	}
	if (step.cut) {
		daemon_message(
			"a dump of descriptors is too large; some will have no names");
		flags |= TM_DUMP_CUT;
	}
	if (pass && fd_pass_is_done(pass))
		flags |= TM_DUMP_LAST;
	add(&step, SUMMARY,
	    (struct tm_value[]){ { .number = taken_us * 1000 },
				 { .number = moment->unbroken_ns },
				 { .number = flags } });
	for (int i = 0; i < NR_EVENTS; i++)
		free(step.events[i]);
	return step.packets;
}
