// SPDX-License-Identifier: GPL-2.0-only
/* The output that is a folder of files. */
#include <fcntl.h>
#include <sys/stat.h>

#include "ctf/packet.h"
#include "output/archive.h"
#include "output/files.h"
#include "output/folder.h"

#define FAR_OFFSET (1LL << 42)

struct stream_file {
	int fd;
	off_t size; /* of its whole packets */
	bool ragged; /* there may be more bytes than that */
	struct tm_packet_header found;
};

struct folder {
	struct output output;
	const struct identity *user;
	GArray *files;
};

static struct folder *to_folder(struct output *output)
{
	return (struct folder *)output;
}

static struct stream_file *file_of(struct output *output, int stream)
{
	return &g_array_index(to_folder(output)->files, struct stream_file,
			      stream);
}

static int set_metadata(struct output *output, const char *text, size_t size,
			struct tm_error *error)
{
	struct folder *folder = to_folder(output);
	int err = files_replace(folder->user, output->dir, "metadata", text,
				size);

	return err ? files_fail(error, err, output->path) : 0;
}

static int cut_to_size(struct stream_file *file)
{
	if (ftruncate(file->fd, file->size) ||
	    lseek(file->fd, file->size, SEEK_SET) < 0)
		return -errno;
	file->ragged = false;
	return 0;
}

/* Finds the end of the last packet that an earlier daemon finished. */
static int find_end(struct stream_file *file)
{
	struct tm_packet_header header;
	struct stat status;

	if (fstat(file->fd, &status))
		return -errno;
	while (file->size < status.st_size) {
		ssize_t got =
			pread(file->fd, &header, sizeof(header), file->size);
		uint64_t left = status.st_size - file->size;

		if (got < 0)
			return -errno;
		if (got < (ssize_t)sizeof(header))
			break;
		if (header.magic != TM_PACKET_MAGIC ||
		    tm_packet_size(&header) < sizeof(header))
			return -EBADMSG;
		if (tm_packet_size(&header) > left)
			break;
		file->size += (off_t)tm_packet_size(&header);
		file->found = header;
	}
	return status.st_size ? cut_to_size(file) : 0;
}

static int add_stream(struct output *output, const char *name,
		      struct tm_error *error)
{
	struct folder *folder = to_folder(output);
	struct stream_file file = {
		.fd = files_open_file(folder->user, output->dir, name),
	};
	int err = file.fd < 0 ? file.fd : find_end(&file);

	if (err) {
		close_fd(&file.fd);
		return files_fail(error, err, output->path);
	}
	g_array_append_val(folder->files, file);
	return (int)folder->files->len - 1;
}

/*
 * Writes succeed on a file that has been removed, and on a disk that fails later.
 * Waiting for a byte far past the end brings up the whole file's errors at once.
 */
static int check_file(struct output *output, const struct stream_file *file)
{
	struct stat status;

	if (sync_file_range(file->fd, FAR_OFFSET, 1,
			    SYNC_FILE_RANGE_WAIT_BEFORE) &&
	    (errno == EIO || errno == ENOSPC || errno == EDQUOT))
		output->damage = errno;
	if (fstat(file->fd, &status))
		return -errno;
	return status.st_nlink ? 0 : -ENOENT;
}

static int write_packet(struct output *output, int stream,
			const struct packet *packet, struct tm_error *error)
{
	struct stream_file *file = file_of(output, stream);
	struct folder *folder = to_folder(output);
	int err = file->ragged ? cut_to_size(file) : 0;

	/* As the user, so that disk quotas and reserved blocks hold */
	identity_assume(folder->user);
	err = err ?: check_file(output, file) ?: packet_send(packet, file->fd);
	identity_resume(folder->user);
	if (err) {
		file->ragged = true;
		cut_to_size(file);
		return files_fail(error, err, output->path);
	}
	file->size += (off_t)packet->size;
	return 0;
}

static int flush(struct output *output, struct tm_error *error)
{
	struct folder *folder = to_folder(output);
	int err = 0;

	for (guint i = 0; !err && i < folder->files->len; i++)
		err = check_file(output, file_of(output, (int)i));
	return err ? files_fail(error, err, output->path) : 0;
}

static void close_folder(struct output *output)
{
	struct folder *folder = to_folder(output);

	for (guint i = 0; i < folder->files->len; i++)
		close(file_of(output, (int)i)->fd);
	g_array_unref(folder->files);
	close_fd(&output->dir);
	g_free(output->path);
	g_free(folder);
}

static struct output *open_folder(const struct output_target *target,
				  struct tm_error *error)
{
	const struct identity *user = target->user;
	auto_fd top = files_open_path(user, target->location, target->snapshot,
				      error);
	const char *shown = target->snapshot ? target->name : target->draft;
	struct folder *folder;
	int dir;

	if (top < 0)
		return NULL;
	/* A snapshot is never resumed: this is what a dead daemon left. */
	if (target->snapshot && target->draft)
		files_remove(user, top, target->draft);
	dir = target->draft ?
		      files_open_folder(user, top, target->draft, true) :
		      g_steal_fd(&top);
	if (dir < 0) {
		files_fail(error, dir, target->location);
		return NULL;
	}
	folder = g_new(struct folder, 1);
	*folder = (struct folder){
		.output = { &folder_ops,
			    g_build_filename(target->location, shown, NULL),
			    dir, 0 },
		.user = user,
		.files = g_array_new(FALSE, FALSE, sizeof(struct stream_file)),
	};
	return &folder->output;
}

static int commit(const struct output_target *target, const char *cause,
		  uint64_t keep, bool durably, struct tm_error *error)
{
	const struct identity *user = target->user;
	auto_fd top = files_open_path(user, target->location, false, error);
	int err = 0;

	if (top < 0)
		return top;
	if (durably) {
		auto_fd dir =
			files_open_folder(user, top, target->draft, false);

		err = dir < 0 ? dir : files_sync(user, dir);
	}
	err = err ?: files_rename(user, top, target->draft, top, target->name);
	/* An earlier daemon may have renamed a chunk just before it died. */
	if (err && (err != -ENOENT || target->snapshot))
		return files_fail(error, err, target->location);
	if (durably)
		fsync(top);
	archive_prune(user, top, cause, keep);
	return 0;
}

static void discard(const struct output_target *target)
{
	auto_fd top =
		files_open_path(target->user, target->location, false, NULL);

	if (top >= 0)
		files_remove(target->user, top, target->draft);
}

static uint64_t found(struct output *output, int stream,
		      struct tm_packet_header *last)
{
	*last = file_of(output, stream)->found;
	return file_of(output, stream)->size;
}

const struct output_ops folder_ops = {
	.resumes = true,
	.claim = files_claim_path,
	.unclaim = files_unclaim_path,
	.open = open_folder,
	.commit = commit,
	.discard = discard,
	.found = found,
	.set_metadata = set_metadata,
	.add_stream = add_stream,
	.write_packet = write_packet,
	.flush = flush,
	.close = close_folder,
};
