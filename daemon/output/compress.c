// SPDX-License-Identifier: GPL-2.0-only
/*
 * One file at a time is written under a hidden name, synced and renamed, and only
 * then is the plain one removed. Readers take whichever of the two they find, so
 * the trace can be read at each step, and after a kill or a power cut at any.
 * The metadata comes last, and marks the trace as done.
 */
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "ctf/compressed.h"
#include "output/compress.h"
#include "output/files.h"
#include "read/packets.h"

#define DRAFT ".compressing"
/* The files are the user's, who must not choose how much memory we take. */
#define MAX_METADATA (16 << 20)

struct work {
	const struct identity *user;
	int dir;
	struct tm_compressor *compressor;
	void (*pause)(void *data);
	void *data;
};

static int put_packets(struct work *work, const struct tmr_file *file, int out)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct tmr_packet packet = {};
	int err = 0;

	while (!err && packet.end < file->size) {
		struct stat status;

		if (!tmr_packet_at(file, packet.end, &packet) ||
		    tm_packet_size(&packet.header) > TM_MAX_SUBBUF_SIZE)
			return -EBADMSG;
		g_byte_array_set_size(bytes, tm_packet_size(&packet.header));
		if (!tmr_packet_load(file, &packet, bytes->data))
			return -EIO;
		err = tm_compress_packet(work->compressor, out,
					 (const void *)bytes->data,
					 packet.offset);
		work->pause(work->data);
		/* --keep may have removed the trace. */
		if (!fstat(file->fd, &status) && !status.st_nlink)
			return -ENOENT;
	}
	return err ?: tm_compress_end(work->compressor, out, file->size);
}

static int put_metadata(struct work *work, const struct tmr_file *file, int out)
{
	g_autofree char *text = g_malloc(file->size);

	if (pread(file->fd, text, file->size, 0) != file->size)
		return -EIO;
	return tm_compress_metadata(work->compressor, out, text, file->size);
}

static int put_stub(struct work *work G_GNUC_UNUSED,
		    const struct tmr_file *file G_GNUC_UNUSED, int out)
{
	return tm_compress_metadata(NULL, out, tm_metadata_stub,
				    strlen(tm_metadata_stub));
}

/* A session that finds the disk full loses events, even if only for a moment. */
static bool has_room(int dir, int64_t size)
{
	struct statvfs disk;

	return fstatvfs(dir, &disk) || !disk.f_blocks ||
	       (uint64_t)disk.f_bavail * disk.f_frsize >= (uint64_t)size;
}

/* Gives that name to what put makes of the plain file. */
static int write_file(struct work *work, const char *name,
		      const struct tmr_file *file,
		      int (*put)(struct work *work, const struct tmr_file *file,
				 int out))
{
	auto_fd out = -1;
	int err;

	files_remove(work->user, work->dir, DRAFT);
	if (!has_room(work->dir, file->size))
		return -ENOSPC;
	out = files_open_new(work->user, work->dir, DRAFT);
	err = out < 0 ? out : put(work, file, out);
	if (!err && fsync(out))
		err = -errno;
	if (!err)
		err = files_rename(work->user, work->dir, DRAFT, work->dir,
				   name);
	if (err) {
		files_remove(work->user, work->dir, DRAFT);
		return err;
	}
	/* Some file systems cannot sync a folder. */
	return fsync(work->dir) && errno != EINVAL ? -errno : 0;
}

static int compress_stream(struct work *work, const char *name)
{
	g_autofree char *final = g_strconcat(name, TM_COMPRESSED_SUFFIX, NULL);
	auto_fd fd = files_open_old(work->user, work->dir, name);
	struct tmr_file file = { .fd = fd, .size = lseek(fd, 0, SEEK_END) };
	struct tmr_packet first;
	int err;

	/* A folder, a link, or a file that is empty or is no stream */
	if (fd == -EINVAL || fd == -ELOOP ||
	    (fd >= 0 && !tmr_packet_at(&file, 0, &first)))
		return 0;
	err = fd < 0 ? fd : write_file(work, final, &file, put_packets);
	if (!err)
		files_remove(work->user, work->dir, name);
	return err;
}

static int compress_metadata(struct work *work)
{
	auto_fd fd = files_open_old(work->user, work->dir, "metadata");
	struct tmr_file file = { .fd = fd, .size = lseek(fd, 0, SEEK_END) };

	if (fd < 0 || file.size > MAX_METADATA)
		return MIN(fd, 0);
	return write_file(work, TM_COMPRESSED_METADATA, &file, put_metadata) ?:
		       write_file(work, "metadata", &file, put_stub);
}

static bool may_be_stream(const char *name)
{
	return *name != '.' && strcmp(name, "metadata") != 0 &&
	       !g_str_has_suffix(name, TM_COMPRESSED_SUFFIX);
}

int compress_trace(const struct identity *user, int dir,
		   void (*pause)(void *data), void *data)
{
	struct work work = { user, dir, NULL, pause, data };
	g_autoptr(GPtrArray) names = NULL;
	char start[64];
	int err = files_read_start(user, dir, "metadata", start, sizeof(start));

	if (err || tm_metadata_is_stub(start))
		return err;
	names = files_list(user, dir);
	work.compressor = tm_compressor_new();
	/* As the user, so that disk quotas and reserved blocks hold */
	identity_assume(user);
	for (guint i = 0; !err && i < names->len; i++)
		if (may_be_stream(names->pdata[i]))
			err = compress_stream(&work, names->pdata[i]);
	err = err ?: compress_metadata(&work);
	identity_resume(user);
	tm_compressor_free(work.compressor);
	return err;
}
