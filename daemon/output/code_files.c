// SPDX-License-Identifier: GPL-2.0-only
/*
 * A traced process chooses its paths, and what they lead to. So a path is followed
 * as the user, in the process's root or in ours, and what it names is opened only
 * once it has proved to be a regular file.
 */
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "code/elf.h"
#include "ctf/clock.h"
#include "ctf/code.h"
#include "output/code_files.h"
#include "output/files.h"

#define MAX_PERF_MAP_SIZE (128 << 20)
/* A file's time comes from a coarse clock, and some file systems round it. */
#define TIME_SLACK_NS TM_NS_PER_SECOND

enum {
	ITS_ROOT,
	OUR_ROOT,
	NR_ROOTS
};

static int open_root(const struct tm_log_code *code, int which)
{
	g_autofree char *its = g_strdup_printf("/proc/%u/root", code->pid);

	return open(which == ITS_ROOT ? its : "/",
		    O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The kernel checks the file's own permissions, but not those of its folders. */
static int reopen(int path_fd)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", path_fd);

	return path_fd < 0 ? -1 : tm_open_regular(link, NULL);
}

static int open_below(int root, const char *path, int flags)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC | flags,
				.resolve = RESOLVE_IN_ROOT |
					   RESOLVE_NO_MAGICLINKS };
	auto_fd fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

	return reopen(fd);
}

static int open_in_root(const char *path, void *root)
{
	return open_below(*(const int *)root, path, 0);
}

/* It may have been written over since it was mapped. Closes any other file. */
static int if_it_is(const struct tm_log_code *code, int fd)
{
	g_autoptr(Elf) elf = tm_elf_read(fd);
	struct stat st;

	if (code->build_id_size ?
		    !tm_elf_has_build_id(elf, code->build_id,
					 code->build_id_size) :
		    !elf || fstat(fd, &st) || !tm_code_is_unchanged(code, &st))
		close_fd(&fd);
	return fd;
}

/* Another's file may be readable to all, in a folder that is not. */
static bool may_skip_folders(const struct identity *user, int held)
{
	struct stat st;

	return !user->uid || (!fstat(held, &st) && st.st_uid == user->uid);
}

static void open_debug(struct code_files *files, const char *path, int root)
{
	g_autoptr(Elf) elf = tm_elf_read(files->elf);
	g_autoptr(Elf) debug = NULL;

	if (files->debug < 0 && !tm_elf_section(elf, ".debug_info"))
		files->debug =
			tm_elf_find_debug(elf, path, open_in_root, &root);
	debug = tm_elf_read(files->debug);
	if (files->shared_debug < 0)
		files->shared_debug = tm_elf_find_shared_debug(
			debug ?: elf, open_in_root, &root);
}

void code_files_open(struct code_files *files, const struct identity *user,
		     const struct tm_log_code *code, int held)
{
	g_autofree char *path = tm_code_plain_path(code);
	int roots[NR_ROOTS];

	*files = (struct code_files){ -1, -1, -1 };
	identity_assume(user);
	if (may_skip_folders(user, held))
		files->elf = if_it_is(code, reopen(held));
	for (int i = 0; i < NR_ROOTS; i++) {
		roots[i] = open_root(code, i);
		if (files->elf < 0)
			files->elf =
				if_it_is(code, open_in_root(path, &roots[i]));
	}
	for (int i = 0; i < NR_ROOTS; i++) {
		if (files->elf >= 0)
			open_debug(files, path, roots[i]);
		close_fd(&roots[i]);
	}
	identity_resume(user);
}

void code_files_close(struct code_files *files)
{
	close_fd(&files->elf);
	close_fd(&files->debug);
	close_fd(&files->shared_debug);
}

/*
 * Anyone can write to /tmp, and an earlier process with that pid may have. The map
 * is copied whole, so it must be nothing that the process could not read itself.
 */
static bool is_its_map(const struct tm_log_code *code, int fd)
{
	struct stat st;

	return !fstat(fd, &st) && st.st_size <= MAX_PERF_MAP_SIZE &&
	       (st.st_uid == code->uid || (!st.st_uid && st.st_mode & 0004)) &&
	       (uint64_t)st.st_mtim.tv_sec * TM_NS_PER_SECOND +
			       st.st_mtim.tv_nsec + TIME_SLACK_NS >=
		       code->mtime;
}

int code_files_open_perf_map(const struct identity *user,
			     const struct tm_log_code *code)
{
	g_autofree char *ours = g_strdup_printf("/tmp/perf-%u.map", code->pid);
	int fd = -1;

	identity_assume(user);
	for (int i = 0; fd < 0 && i < NR_ROOTS; i++) {
		auto_fd root = open_root(code, i);

		/* In a container it has another pid, and another /tmp. */
		fd = open_below(root, i == ITS_ROOT ? tm_code_path(code) : ours,
				O_NOFOLLOW);
		if (!is_its_map(code, fd))
			close_fd(&fd);
	}
	identity_resume(user);
	return fd;
}
