// SPDX-License-Identifier: GPL-2.0-only
/* Works on folders and files for a user, with that user's rights. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "message.h"
#include "output/files.h"

#define PARENT_MODE 0755
#define FOLDER_MODE 0750
#define FILE_MODE 0640
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
/* Deeper than any trace */
#define MAX_DEPTH 8

static int or_errno(long result)
{
	return result < 0 ? -errno : (int)result;
}

static int open_path(const char *path, int flags)
{
	/* Through /proc/self/fd a path could reach other users' folders. */
	struct open_how how = { .flags = flags,
				.resolve = RESOLVE_NO_MAGICLINKS };

	return or_errno(
		syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how)));
}

static void remove_empty_folders(const char *path, unsigned int count)
{
	g_autofree char *parent_path = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	auto_fd parent = open_path(parent_path, O_PATH | O_CLOEXEC);

	if (count && parent >= 0 && !unlinkat(parent, name, AT_REMOVEDIR)) {
		close_fd(&parent);
		remove_empty_folders(parent_path, count - 1);
	}
}

/* Makes each missing folder of the path, and counts them; or makes none. */
static int make_path(const char *path, unsigned int *made)
{
	g_auto(GStrv) names = g_strsplit(path, "/", 0);
	g_autofree char *walked = g_strdup("/");
	int result = 0;

	for (char **name = names; *name && result >= 0; name++) {
		auto_fd dir = open_path(walked, O_PATH | O_CLOEXEC);
		g_autofree char *parent = NULL;

		if (dir < 0 || !**name) {
			result = MIN(dir, 0);
			continue;
		}
		if (!mkdirat(dir, *name, name[1] ? PARENT_MODE : FOLDER_MODE)) {
			++*made;
		} else if (errno != EEXIST) {
			result = -errno;
			continue;
		}
		parent = walked;
		walked = g_build_filename(parent, *name, NULL);
	}
	result = result ?: open_path(path, FOLDER_FLAGS);
	if (result < 0)
		remove_empty_folders(walked, *made);
	return result;
}

/* With made, it makes what is missing. */
static int reach_path(const struct identity *user, const char *path,
		      unsigned int *made, struct tm_error *error)
{
	int dir;

	identity_assume(user);
	dir = open_path(path, FOLDER_FLAGS);
	if (dir == -ENOENT && made)
		dir = make_path(path, made);
	identity_resume(user);
	if (dir >= 0)
		return dir;
	if ((dir == -ENOENT && !made) || dir == -EMFILE)
		return files_fail(error, dir, path);
	return tm_fail(
		error, -dir,
		"cannot use %s as the output folder: %s; choose a folder that you can write to",
		path, g_strerror(-dir));
}

int files_open_path(const struct identity *user, const char *path, bool create,
		    struct tm_error *error)
{
	unsigned int made = 0;

	return reach_path(user, path, create ? &made : NULL, error);
}

/* Adds the names in a folder to the list. */
static int read_names(const struct identity *user, int dir, GPtrArray *names)
{
	int fd = files_open_folder(user, dir, ".", false);
	DIR *stream = fd < 0 ? NULL : fdopendir(fd);
	struct dirent *entry;
	int err;

	if (!stream) {
		err = fd < 0 ? fd : -errno;
		close_fd(&fd);
		return err;
	}
	for (errno = 0; (entry = readdir(stream)); errno = 0)
		if (strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			g_ptr_array_add(names, g_strdup(entry->d_name));
	err = -errno;
	closedir(stream);
	return err;
}

int files_claim_path(const struct identity *user, const char *path,
		     unsigned int *made, struct tm_error *error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	auto_fd dir = -1;
	int err;

	*made = 0;
	dir = reach_path(user, path, made, error);
	if (dir < 0)
		return dir;
	identity_assume(user);
	err = or_errno(faccessat(dir, ".", W_OK | X_OK, AT_EACCESS));
	identity_resume(user);
	/* One that cannot be listed must not pass for empty. */
	err = err ?: read_names(user, dir, names);
	if (err) {
		close_fd(&dir);
		files_unclaim_path(user, path, -1, *made);
	}
	if (err == -EMFILE)
		return files_fail(error, err, path);
	if (err)
		return tm_fail(
			error, -err,
			"cannot write to %s: %s; choose a folder that you can write to",
			path, g_strerror(-err));
	if (names->len)
		return tm_fail(
			error, ENOTEMPTY,
			"%s is not empty; choose a new or empty folder, or remove that one",
			path);
	return g_steal_fd(&dir);
}

void files_unclaim_path(const struct identity *user, const char *path, int dir,
			unsigned int made)
{
	g_autoptr(GPtrArray) names = files_list(user, dir);

	for (guint i = 0; i < names->len; i++)
		files_remove(user, dir, names->pdata[i]);
	identity_assume(user);
	remove_empty_folders(path, made);
	identity_resume(user);
}

int files_open_folder(const struct identity *user, int dir, const char *name,
		      bool create)
{
	int fd;

	identity_assume(user);
	if (create && mkdirat(dir, name, FOLDER_MODE) && errno != EEXIST)
		fd = -errno;
	else
		fd = or_errno(openat(dir, name, FOLDER_FLAGS | O_NOFOLLOW));
	identity_resume(user);
	return fd;
}

int files_open_file(const struct identity *user, int dir, const char *name)
{
	struct stat status;
	auto_fd fd = -1;

	identity_assume(user);
	fd = or_errno(openat(
		dir, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC,
		FILE_MODE));
	identity_resume(user);
	if (fd < 0)
		return fd;
	if (fstat(fd, &status))
		return -errno;
	/* Someone may have put a pipe, or a link to a file of value, there. */
	if (!S_ISREG(status.st_mode) || status.st_nlink > 1)
		return -EEXIST;
	return g_steal_fd(&fd);
}

int files_open_old(const struct identity *user, int dir, const char *name)
{
	struct stat status;
	auto_fd fd = -1;

	identity_assume(user);
	fd = or_errno(openat(dir, name,
			     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY |
				     O_CLOEXEC));
	identity_resume(user);
	if (fd < 0)
		return fd;
	if (fstat(fd, &status))
		return -errno;
	return S_ISREG(status.st_mode) ? g_steal_fd(&fd) : -EINVAL;
}

int files_open_new(const struct identity *user, int dir, const char *name)
{
	int fd;

	identity_assume(user);
	fd = or_errno(openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			     FILE_MODE));
	identity_resume(user);
	return fd;
}

int files_read_start(const struct identity *user, int dir, const char *name,
		     char *text, size_t size)
{
	auto_fd fd = -1;
	int got;

	identity_assume(user);
	fd = or_errno(openat(dir, name,
			     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY |
				     O_CLOEXEC));
	got = fd < 0 ? fd : or_errno(pread(fd, text, size - 1, 0));
	identity_resume(user);
	text[MAX(got, 0)] = '\0';
	return MIN(got, 0);
}

static int write_new(int dir, const char *name, const char *data, size_t size)
{
	auto_fd fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			    FILE_MODE);

	if (fd < 0)
		return -errno;
	while (size) {
		ssize_t done = write(fd, data, size);

		if (done < 0)
			return -errno;
		data += done;
		size -= done;
	}
	/* Starts the write-back, so that a crash finds metadata before data. */
	sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	return or_errno(close(g_steal_fd(&fd)));
}

int files_replace(const struct identity *user, int dir, const char *name,
		  const void *data, size_t size)
{
	/* Readers of traces pass over hidden files. */
	static const char draft[] = ".draft";
	int err;

	identity_assume(user);
	err = write_new(dir, draft, data, size);
	if (err == -EEXIST && !unlinkat(dir, draft, 0))
		err = write_new(dir, draft, data, size);
	if (!err)
		err = or_errno(renameat(dir, draft, dir, name));
	if (err)
		unlinkat(dir, draft, 0);
	identity_resume(user);
	return err;
}

int files_rename(const struct identity *user, int dir, const char *name,
		 int new_dir, const char *new_name)
{
	int err;

	identity_assume(user);
	err = or_errno(renameat(dir, name, new_dir, new_name));
	identity_resume(user);
	return err;
}

GPtrArray *files_list(const struct identity *user, int dir)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	read_names(user, dir, names);
	return names;
}

static void remove_entry(const struct identity *user, int dir, const char *name,
			 unsigned int depth)
{
	g_autoptr(GPtrArray) names = NULL;
	auto_fd inner = -1;

	if (!unlinkat(dir, name, 0) || depth == MAX_DEPTH)
		return;
	inner = files_open_folder(user, dir, name, false);
	if (inner < 0)
		return;
	names = files_list(user, inner);
	for (guint i = 0; i < names->len; i++)
		remove_entry(user, inner, names->pdata[i], depth + 1);
	unlinkat(dir, name, AT_REMOVEDIR);
}

void files_remove(const struct identity *user, int dir, const char *name)
{
	identity_assume(user);
	remove_entry(user, dir, name, 0);
	identity_resume(user);
}

static uint64_t size_of_entry(const struct identity *user, int dir,
			      const char *name, unsigned int depth)
{
	g_autoptr(GPtrArray) names = NULL;
	auto_fd inner = -1;
	struct stat status;
	uint64_t size;

	if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW))
		return 0;
	size = MAX(status.st_size, status.st_blocks * S_BLKSIZE);
	if (!S_ISDIR(status.st_mode) || depth == MAX_DEPTH)
		return size / MAX(status.st_nlink, 1);
	inner = files_open_folder(user, dir, name, false);
	names = files_list(user, inner);
	for (guint i = 0; i < names->len; i++)
		size += size_of_entry(user, inner, names->pdata[i], depth + 1);
	return size;
}

uint64_t files_size(const struct identity *user, int dir, const char *name)
{
	uint64_t size;

	identity_assume(user);
	size = size_of_entry(user, dir, name, 0);
	identity_resume(user);
	return size;
}

static int sync_entry(const struct identity *user, int fd, unsigned int depth)
{
	g_autoptr(GPtrArray) names = files_list(user, fd);
	int err = 0;

	for (guint i = 0; !err && depth < MAX_DEPTH && i < names->len; i++) {
		auto_fd inner = openat(fd, names->pdata[i],
				       O_RDONLY | O_NOFOLLOW | O_NONBLOCK |
					       O_NOCTTY | O_CLOEXEC);

		if (inner >= 0)
			err = sync_entry(user, inner, depth + 1);
	}
	/* Some file systems cannot sync a folder. */
	if (!err && fsync(fd) && errno != EINVAL)
		err = -errno;
	return err;
}

int files_sync(const struct identity *user, int dir)
{
	int err;

	identity_assume(user);
	err = sync_entry(user, dir, 0);
	identity_resume(user);
	return err;
}

int files_fail(struct tm_error *error, int err, const char *path)
{
	const char *remedy = "check the disk and the folder's permissions";

	if (err == -ENOENT || err == -ESTALE)
		return tm_fail(
			error, ENOENT,
			"the trace in %s has been removed; make the folder again to go on, or destroy the session",
			path);
	if (err == -ENOSPC || err == -EDQUOT)
		remedy = "free some space there";
	if (err == -EFBIG)
		remedy =
			"raise the daemon's limit on file sizes, or use --rotate-size";
	if (err == -EMFILE)
		remedy = TOO_MANY_FILES_REMEDY;
	if (err == -EEXIST || err == -ELOOP || err == -EBADMSG)
		remedy =
			"remove the files and links there that are not the trace's own";
	return tm_fail(error, -err, "cannot write to %s: %s; %s", path,
		       g_strerror(-err), remedy);
}
