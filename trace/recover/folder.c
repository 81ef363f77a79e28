// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes the folders and files of recovered traces, so that they last. */
#include "recover/folder.h"

#include <fcntl.h>
#include <fts.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

struct entry {
	const char *path;
	const char *below; /* the part of path below the top; "" for the top */
	bool is_file;
};

typedef int (*visit_fn)(const struct entry *entry, const char *context,
			struct tm_error *error);

/* Visits each file, and each folder after its content. Follows no link. */
static int walk(const char *path, visit_fn visit, const char *context,
		struct tm_error *error)
{
	g_autofree char *top = g_strconcat(path, "/.", NULL);
	FTS *tree = fts_open((char *[]){ top, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	FTSENT *node;
	int status = 0;

	if (!tree)
		return tm_fail_errno(error, "cannot read %s", path);
	while (!status && (node = fts_read(tree))) {
		struct entry entry = {
			.path = node->fts_path,
			.below = node->fts_path + strlen(top),
			.is_file = node->fts_info == FTS_F,
		};

		errno = node->fts_errno;
		if (errno)
			status = tm_fail_errno(error, "cannot read %s",
					       entry.path);
		else if (entry.is_file || node->fts_info == FTS_DP)
			status = visit(&entry, context, error);
	}
	fts_close(tree);
	return status;
}

int tm_folder_claim(const char *path, bool *made, struct tm_error *error)
{
	g_autoptr(GDir) folder = NULL;

	*made = access(path, F_OK);
	if (g_mkdir_with_parents(path, 0777) || access(path, R_OK | W_OK))
		return tm_fail(error, errno,
			       "cannot write to %s: %s; choose another folder",
			       path, strerror(errno));
	folder = g_dir_open(path, 0, NULL);
	if (!folder || g_dir_read_name(folder))
		return tm_fail(
			error, ENOTEMPTY,
			"%s is not empty; choose a new or an empty folder",
			path);
	return 0;
}

static int remove_entry(const struct entry *entry,
			const char *unused G_GNUC_UNUSED,
			struct tm_error *error G_GNUC_UNUSED)
{
	return *entry->below ? remove(entry->path) : 0;
}

void tm_folder_abandon(const char *path, bool made)
{
	if (!walk(path, remove_entry, NULL, NULL) && made)
		rmdir(path);
}

static int sync_path(const char *path, struct tm_error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), status = 0;

	/* EINVAL: this file system has nothing of the kind to sync. */
	if (fd < 0 || (fsync(fd) && errno != EINVAL))
		status = tm_fail_errno(error, "cannot sync %s", path);
	if (fd >= 0)
		close(fd);
	return status;
}

static int sync_entry(const struct entry *entry,
		      const char *unused G_GNUC_UNUSED, struct tm_error *error)
{
	return sync_path(entry->path, error);
}

int tm_folder_sync(const char *path, struct tm_error *error)
{
	g_autofree char *parent = g_strconcat(path, "/..", NULL);
	int status = walk(path, sync_entry, NULL, error);

	if (!status && !access(parent, R_OK))
		status = sync_path(parent, error);
	return status;
}

static int copy_entry(const struct entry *entry, const char *to,
		      struct tm_error *error)
{
	char buffer[65536];
	FILE *in, *out;
	size_t size;
	int status;

	if (!entry->is_file)
		return 0;
	in = fopen(entry->path, "re");
	if (!in)
		return tm_fail_errno(error, "cannot read %s", entry->path);
	out = tm_file_create(to, entry->below, error);
	if (!out) {
		fclose(in);
		return -error->code;
	}

	while ((size = fread(buffer, 1, sizeof(buffer), in)))
		fwrite(buffer, 1, size, out);
	status = tm_file_finish(out, to, error);
	if (!status && ferror(in))
		status = tm_fail(error, EIO, "cannot read %s", entry->path);
	fclose(in);
	return status;
}

int tm_folder_copy(const char *from, const char *to, struct tm_error *error)
{
	return walk(from, copy_entry, to, error);
}

FILE *tm_file_create(const char *folder, const char *name,
		     struct tm_error *error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	FILE *file = NULL;

	if (!g_mkdir_with_parents(parent, 0777))
		file = fopen(path, "wxe");
	if (!file)
		tm_fail_errno(error, "cannot create %s", path);
	return file;
}

int tm_file_finish(FILE *file, const char *folder, struct tm_error *error)
{
	bool failed = ferror(file);

	if (!fclose(file) && !failed)
		return 0;
	return tm_fail(error, errno ?: EIO,
		       "cannot write to %s: %s; choose another folder", folder,
		       strerror(errno ?: EIO));
}
