// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds traces and their whole packets. babeltrace2 reads a file from end to
 * end or not at all, so a file that is cut short, or is still growing, is given
 * to it as a copy of the part that is wanted.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/files.h"

/* A relay stores HOST/SESSION/archives/CHUNK/kernel; allow a little more. */
#define MAX_DEPTH 8
#define MAX_CPUS 8192
#define MIN_SUBBUF_SIZE 4096

static void fail_to_read(const char *path, struct tm_error *error)
{
	int code = errno;
	const char *remedy = "";

	if (code == EACCES)
		remedy =
			"; a trace belongs to whoever recorded it, so use sudo or chown -R";
	else if (code == ENOENT || code == ENOTDIR)
		remedy = "; name a trace's folder";
	else if (code == EMFILE || code == ENFILE)
		remedy = "; " TMR_MORE_FILES;
	tm_fail(error, code, "cannot read %s: %s%s", path, strerror(code),
		remedy);
}

static bool is_file(const char *dir, const char *name)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);

	return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool tmr_is_trace(const char *dir)
{
	g_autofree char *path = g_build_filename(dir, "metadata", NULL);
	struct stat st;

	/* A relay leaves an empty one if its sender is cut off early. */
	return !stat(path, &st) && S_ISREG(st.st_mode) && st.st_size;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *tmr_list_dir(const char *dir, struct tm_error *error)
{
	DIR *entries = opendir(dir);
	const struct dirent *entry;
	GPtrArray *names;

	if (!entries) {
		fail_to_read(dir, error);
		return NULL;
	}
	names = g_ptr_array_new_with_free_func(g_free);
	while ((entry = readdir(entries)))
		if (strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			g_ptr_array_add(names, g_strdup(entry->d_name));
	closedir(entries);
	g_ptr_array_sort(names, compare_names);
	return names;
}

static bool is_new_dir(const char *path, GHashTable *seen)
{
	struct stat st;

	return !stat(path, &st) && S_ISDIR(st.st_mode) &&
	       g_hash_table_add(seen,
				g_strdup_printf("%ju:%ju", (uintmax_t)st.st_dev,
						(uintmax_t)st.st_ino));
}

static int find_traces(const char *dir, int depth, GHashTable *seen,
		       GPtrArray *traces, struct tm_error *error)
{
	g_autoptr(GPtrArray) names = tmr_list_dir(dir, error);

	if (!names)
		return -1;
	if (tmr_is_trace(dir)) {
		g_ptr_array_add(traces, g_strdup(dir));
		return 0;
	}
	for (unsigned int i = 0; i < names->len && depth < MAX_DEPTH; i++) {
		g_autofree char *path =
			g_build_filename(dir, names->pdata[i], NULL);

		if (strcmp(names->pdata[i], "lost+found") != 0 &&
		    is_new_dir(path, seen) &&
		    find_traces(path, depth + 1, seen, traces, error))
			return -1;
	}
	return 0;
}

int tmr_find_traces(const char *dir, GPtrArray *traces, struct tm_error *error)
{
	g_autoptr(GHashTable) seen =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	is_new_dir(dir, seen);
	return find_traces(dir, 0, seen, traces, error);
}

GPtrArray *tmr_list_streams(const char *dir, struct tm_error *error)
{
	GPtrArray *names = tmr_list_dir(dir, error);

	for (unsigned int i = names ? names->len : 0; i-- > 0;) {
		const char *name = names->pdata[i];

		if (name[0] == '.' || !strcmp(name, "metadata") ||
		    !is_file(dir, name))
			g_ptr_array_remove_index(names, i);
	}
	return names;
}

/* A sub-buffer's size is a power of two, and a packet has no padding. */
static bool is_full(uint64_t size)
{
	uint64_t room = MIN_SUBBUF_SIZE;

	while (room < size)
		room *= 2;
	return room - size <= MAX(room / 32, MIN_SUBBUF_SIZE / 16);
}

static int compare_cycles(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

bool tmr_span_fills(const struct tmr_span *span, uint64_t cycles)
{
	return span->filled && g_array_binary_search(span->filled, &cycles,
						     compare_cycles, NULL);
}

/* Extends @span by the packet that follows it, if that is sound and whole. */
static bool take_packet(int fd, struct tmr_span *span)
{
	struct tm_packet_header header;
	uint64_t size;

	if (pread(fd, &header, sizeof(header), span->to) != sizeof(header))
		return false;
	size = header.packet_size / CHAR_BIT;
	if (header.magic != TM_PACKET_MAGIC || size < sizeof(header) ||
	    size > (uint64_t)(span->file_size - span->to) ||
	    header.content_size != size * CHAR_BIT ||
	    header.timestamp_end < header.timestamp_begin ||
	    header.format_version != TM_FORMAT_VERSION ||
	    header.cpu_id >= MAX_CPUS)
		return false;

	if (header.events_discarded > span->last.discarded && is_full(size)) {
		if (!span->filled)
			span->filled =
				g_array_new(FALSE, FALSE, sizeof(uint64_t));
		g_array_append_val(span->filled, header.timestamp_end);
	}
	span->last = (struct tmr_packet_mark){
		.cycles = header.timestamp_begin,
		.sequence = header.packet_seq_num,
		.discarded = header.events_discarded,
	};
	if (span->to == span->from) {
		span->first = span->last;
		span->first_end = header.timestamp_end;
		span->cpu = header.cpu_id;
		span->opens_empty =
			!span->from && size == sizeof(header) &&
			header.timestamp_end == header.timestamp_begin;
		memcpy(span->session, header.uuid, TM_UUID_SIZE);
	}
	span->last.cycles = header.timestamp_end;
	if (size > sizeof(header)) {
		if (!span->events_end)
			span->events_begin = header.timestamp_begin;
		span->events_end = header.timestamp_end;
		span->last_events_at = span->to;
	}
	span->to += (int64_t)size;
	return true;
}

struct tmr_span *tmr_span_scan(const char *dir, const char *name, int64_t from,
			       uint64_t max_packets, struct tm_error *error)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct tmr_span *span;

	if (fd < 0) {
		fail_to_read(path, error);
		return NULL;
	}
	span = g_new0(struct tmr_span, 1);
	span->name = g_strdup(name);
	span->from = from;
	span->to = from;
	span->file_size = lseek(fd, 0, SEEK_END);
	while (max_packets && take_packet(fd, span))
		max_packets--;
	close(fd);
	return span;
}

void tmr_span_free(void *data)
{
	struct tmr_span *span = data;

	if (!span)
		return;
	if (span->filled)
		g_array_unref(span->filled);
	g_free(span->name);
	g_free(span);
}

/* Copies bytes [from, to), or up to the end of the file if that comes first. */
static int copy_range(const char *dir, const char *excerpt, const char *name,
		      off_t from, off_t to, struct tm_error *error)
{
	g_autofree char *source = g_build_filename(dir, name, NULL);
	g_autofree char *target = g_build_filename(excerpt, name, NULL);
	int out = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int in = out < 0 ? -1 : open(source, O_RDONLY | O_CLOEXEC);
	ssize_t copied = in < 0 ? -1 : 1;

	while (copied > 0 && from < to)
		copied = sendfile(out, in, &from, MIN(to - from, 1 << 30));
	if (copied < 0)
		tm_fail(error, errno,
			"cannot copy %s to %s: %s; set TMPDIR to a folder with room for it",
			source, excerpt, strerror(errno));
	if (in >= 0)
		close(in);
	if (out >= 0)
		close(out);
	return copied < 0 ? -1 : 0;
}

/* This process's folder for excerpts, once it has needed one */
static char *scratch;

static void remove_scratch(void)
{
	g_rmdir(scratch);
}

static void leave_terminal(void *unused G_GNUC_UNUSED)
{
	setsid();
}

/* However we end, our end of the pipe closes, and a shell then sweeps up. */
static bool make_scratch(void)
{
	g_autofree char *path =
		g_build_filename(g_get_tmp_dir(), "tracectl-XXXXXX", NULL);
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
	scratch = g_steal_pointer(&path);
	atexit(remove_scratch);
	return true;
}

char *tmr_excerpt_make(const char *dir, const GPtrArray *spans,
		       struct tm_error *error)
{
	char *excerpt = scratch || make_scratch() ?
				g_build_filename(scratch, "XXXXXX", NULL) :
				NULL;
	int failed;

	if (!excerpt || !g_mkdtemp(excerpt)) {
		tm_fail(error, errno,
			"cannot make a folder in %s: %s; set TMPDIR to one that you can write",
			g_get_tmp_dir(), strerror(errno));
		g_free(excerpt);
		return NULL;
	}
	/* Metadata is written ahead of data, so by now it covers the spans. */
	failed = copy_range(dir, excerpt, "metadata", 0, INT64_MAX, error);
	for (unsigned int i = 0; i < spans->len && !failed; i++) {
		const struct tmr_span *span = spans->pdata[i];

		failed = copy_range(dir, excerpt, span->name, span->from,
				    span->to, error);
	}
	if (!failed)
		return excerpt;
	tmr_excerpt_remove(excerpt);
	return NULL;
}

void tmr_excerpt_remove(char *excerpt)
{
	g_autoptr(GDir) entries = g_dir_open(excerpt, 0, NULL);
	const char *name;

	while (entries && (name = g_dir_read_name(entries))) {
		g_autofree char *path = g_build_filename(excerpt, name, NULL);

		g_unlink(path);
	}
	g_rmdir(excerpt);
	g_free(excerpt);
}
