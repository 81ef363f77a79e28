// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The folder holds only links to this process's descriptors. So no packet is
 * written to a disk, and no other process can read one there.
 */
#include <fcntl.h>
#include <glib.h>
#include <glib/gstdio.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "read/scratch.h"

/* A trace is often read where the disk has just filled up, or is read-only. */
#define LAST_RESORT "/dev/shm"

/* This process's folder of folders, once it has needed one */
static char *top;

static void remove_top(void)
{
	g_rmdir(top);
}

static void leave_terminal(void *unused G_GNUC_UNUSED)
{
	setsid();
}

/* However we end, our end of the pipe closes, and a shell then sweeps up. */
static bool make_top(const char *parent)
{
	g_autofree char *path =
		g_build_filename(parent, "tracectl-XXXXXX", NULL);
	char *sweep[] = { "/bin/sh", "-c", "read -r _; rm -rf -- \"$0\"", path,
			  NULL };
	int pipe_end;

	if (!g_mkdtemp(path))
		return false;
	if (g_spawn_async_with_pipes(
		    NULL, sweep, NULL,
		    G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
		    leave_terminal, NULL, NULL, &pipe_end, NULL, NULL, NULL))
		fcntl(pipe_end, F_SETFD, FD_CLOEXEC);
	top = g_steal_pointer(&path);
	atexit(remove_top);
	return true;
}

char *tmr_scratch_make(struct tm_error *error)
{
	char *dir = top || make_top(g_get_tmp_dir()) || make_top(LAST_RESORT) ?
			    g_build_filename(top, "XXXXXX", NULL) :
			    NULL;

	if (dir && g_mkdtemp(dir))
		return dir;
	tm_fail(error, errno,
		"cannot make a folder in %s: %s; set TMPDIR to one that you can write",
		top ?: g_get_tmp_dir(), strerror(errno));
	g_free(dir);
	return NULL;
}

int tmr_scratch_add(const char *dir, const char *name, size_t size)
{
	int fd = memfd_create(name, MFD_CLOEXEC);
	g_autofree char *target = NULL;
	g_autofree char *path = NULL;
	int err;

	if (fd < 0)
		return -errno;
	target = g_strdup_printf("/proc/self/fd/%d", fd);
	path = g_build_filename(dir, name, NULL);
	if (!ftruncate(fd, (off_t)size) && !symlink(target, path) &&
	    !access(path, R_OK))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

void tmr_scratch_remove(char *dir)
{
	g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
	const char *name;

	while (entries && (name = g_dir_read_name(entries))) {
		g_autofree char *path = g_build_filename(dir, name, NULL);

		g_unlink(path);
	}
	g_rmdir(dir);
	g_free(dir);
}
