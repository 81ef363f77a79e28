// SPDX-License-Identifier: GPL-2.0-only
/*
 * Like the daemon's files, these are not for all to read: a trace holds path
 * names and kernel addresses.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ctf/packet.h"
#include "export/trace_files.h"
#include "read/files.h"

#define FILE_MODE 0640
#define MAX_DEPTH 8

static int open_to_append(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, FILE_MODE);
}

/* @result is a write's: 0 or a negative errno. */
static int close_after(int fd, int result)
{
	return close(fd) && !result ? errno : -result;
}

struct stream_file stream_file_begin(const char *dir, const char *name,
				     struct tm_compressor *compressor)
{
	return (struct stream_file){
		.path = g_strconcat(dir, "/", name,
				    compressor ? TM_COMPRESSED_SUFFIX : "",
				    NULL),
		.compressor = compressor,
	};
}

int stream_file_add(struct stream_file *file,
		    const struct tm_packet_header *packet)
{
	int fd = open_to_append(file->path);
	uint64_t offset = file->size;

	if (fd < 0)
		return errno;
	file->size += tm_packet_size(packet);
	return close_after(
		fd, tm_compress_packet(file->compressor, fd, packet, offset));
}

int stream_file_end(struct stream_file *file)
{
	g_autofree char *path = g_steal_pointer(&file->path);
	int fd;

	if (!file->size)
		return 0;
	fd = open_to_append(path);
	if (fd < 0)
		return errno;
	return close_after(fd,
			   tm_compress_end(file->compressor, fd, file->size));
}

static int write_text(const char *dir, const char *name, const char *text,
		      struct tm_compressor *compressor)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	int fd = open_to_append(path);

	if (fd < 0)
		return errno;
	return close_after(
		fd, tm_compress_metadata(compressor, fd, text, strlen(text)));
}

int write_metadata(const char *dir, const char *text,
		   struct tm_compressor *compressor)
{
	if (!compressor)
		return write_text(dir, "metadata", text, NULL);
	return write_text(dir, TM_COMPRESSED_METADATA, text, compressor) ?:
		       write_text(dir, "metadata", tm_metadata_stub, NULL);
}

static int copy_file(const char *from, const char *to)
{
	int in = open(from, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	int out = in < 0 ? -1 : open_to_append(to);
	ssize_t copied = out < 0 ? -1 : 1;
	int code;

	/* sendfile() refuses a file that appends. */
	if (out >= 0)
		fcntl(out, F_SETFL, 0);
	while (copied > 0)
		copied = sendfile(out, in, NULL, 1 << 30);
	code = copied < 0 ? errno : 0;
	if (in >= 0)
		close(in);
	return out < 0 ? code : close_after(out, -code);
}

static int copy_or_link(const char *from, const char *to, const struct stat *st,
			GHashTable *links)
{
	g_autofree char *key = g_strdup_printf("%ju:%ju", (uintmax_t)st->st_dev,
					       (uintmax_t)st->st_ino);
	const char *copy = g_hash_table_lookup(links, key);

	if (copy && !strcmp(copy, to))
		return 0;
	unlink(to);
	if (copy && !link(copy, to))
		return 0;
	if (st->st_nlink > 1)
		g_hash_table_insert(links, g_steal_pointer(&key), g_strdup(to));
	return copy_file(from, to);
}

/* A link in a stranger's trace must not bring our own files into the copy. */
/* NOLINTNEXTLINE(misc-no-recursion): up to MAX_DEPTH */
static int copy_entry(const char *from_dir, const char *to_dir,
		      const char *name, int depth, GHashTable *links)
{
	g_autofree char *from = g_build_filename(from_dir, name, NULL);
	g_autofree char *to = g_build_filename(to_dir, name, NULL);
	g_autoptr(GPtrArray) names = NULL;
	struct tm_error error;
	struct stat st;
	int code = 0;

	if (*name == '.' || lstat(from, &st))
		return 0;
	if (S_ISREG(st.st_mode))
		return copy_or_link(from, to, &st, links);
	if (!S_ISDIR(st.st_mode) || depth == MAX_DEPTH)
		return 0;
	names = tmr_list_dir(from, &error);
	if (!names)
		return error.code;
	if (mkdir(to, ACCESSPERMS) && errno != EEXIST)
		return errno;
	for (unsigned int i = 0; !code && i < names->len; i++)
		code = copy_entry(from, to, names->pdata[i], depth + 1, links);
	return code;
}

GHashTable *extra_links_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

int copy_extras(const char *from, const char *to, GHashTable *links)
{
	return copy_entry(from, to, "extra", 0, links);
}
