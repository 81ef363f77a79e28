// SPDX-License-Identifier: GPL-2.0-only
/*
 * No event is decoded. Threads copy one stream file each, while the main one
 * shows how far they are.
 */
#include <string.h>
#include <sys/stat.h>

#include "cli.h"
#include "export/copy.h"
#include "export/trace_files.h"
#include "progress.h"
#include "read/files.h"
#include "read/packets.h"

#define PROGRESS_US (G_TIME_SPAN_SECOND / 10)

struct copying {
	bool compress;
	GAsyncQueue *finished; /* of struct task */
	GMutex lock; /* for done, which is too wide to be atomic on i386 */
	int64_t done;
	_Atomic bool given_up;
};

struct task {
	struct copying *copying;
	const char *from; /* interned */
	char *to, *name;

	struct stream_file out;
	unsigned int damaged; /* places, apart from the file's two ends */
	int read_error, write_error;
};

static void add(struct task *task, const struct tm_packet_header *packet)
{
	task->write_error = stream_file_add(&task->out, packet);
}

/*
 * Readers know of a missing packet by a gap in the numbers, and so need one on
 * each side of it.
 */
static void add_empty(struct task *task, struct tm_packet_header packet,
		      uint64_t time, uint64_t sequence)
{
	packet.timestamp_begin = time;
	packet.timestamp_end = time;
	packet.packet_seq_num = sequence;
	if (!task->out.size)
		packet.events_discarded = 0;
	tm_packet_resize(&packet, sizeof(packet));
	add(task, &packet);
}

static void add_lead(struct task *task, const struct tm_packet_header *first,
		     uint64_t missing)
{
	add_empty(task, *first, first->timestamp_begin,
		  first->packet_seq_num -
			  MIN(first->packet_seq_num, missing + 1));
}

static void copy_packets(struct task *task, const struct tmr_file *file,
			 struct tmr_packet packet)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct copying *copying = task->copying;
	int64_t end = packet.at;
	bool sound = true;

	if (packet.at)
		add_lead(task, &packet.header, 1);
	while (!task->write_error && !copying->given_up) {
		g_byte_array_set_size(bytes, tm_packet_size(&packet.header));
		sound = tmr_packet_load(file, &packet, bytes->data);
		task->damaged += !sound || packet.at != end;
		if (sound)
			add(task, (const void *)bytes->data);
		else if (!task->out.size)
			add_lead(task, &packet.header, 0);
		g_mutex_lock(&copying->lock);
		copying->done += bytes->len;
		g_mutex_unlock(&copying->lock);
		end = packet.end;
		if (!tmr_packet_next(file, &packet))
			break;
	}
	/* Half a plain packet is still being written, or was sent again. */
	if (!task->write_error &&
	    (!sound ||
	     (file->compressed && !tmr_file_ends_with(file, &packet))))
		add_empty(task, packet.header, packet.header.timestamp_end,
			  packet.header.packet_seq_num + 1 + sound);
}

static void copy_stream(void *data, void *unused G_GNUC_UNUSED)
{
	struct task *task = data;
	struct tm_compressor *compressor =
		task->copying->compress ? tm_compressor_new() : NULL;
	struct tmr_packet first;
	struct tmr_file file;
	int code;

	task->out = stream_file_begin(task->to, task->name, compressor);
	task->read_error = -tmr_file_open(&file, task->from, task->name);
	if (!task->read_error && tmr_packet_from(&file, 0, &first))
		copy_packets(task, &file, first);
	tmr_file_close(&file);
	code = stream_file_end(&task->out);
	task->write_error = task->write_error ?: code;
	tm_compressor_free(compressor);
	g_async_queue_push(task->copying->finished, task);
}

/* Returns the number of tasks, or -1. */
static int order_streams(struct copying *copying, GThreadPool *threads,
			 const char *from, const char *to,
			 struct tm_error *error)
{
	g_autoptr(GPtrArray) names = tmr_list_streams(from, error);

	for (unsigned int i = 0; names && i < names->len; i++) {
		struct task *task = g_new(struct task, 1);

		*task = (struct task){ copying, from, g_strdup(to),
				       .name = g_strdup(names->pdata[i]) };
		g_thread_pool_push(threads, task, NULL);
	}
	return names ? (int)names->len : -1;
}

/* Waits for a task. */
static int finish_stream(struct copying *copying, struct draft *draft,
			 int64_t total, struct tm_error *error)
{
	struct task *task;
	int failed = 0;

	while (!(task = g_async_queue_timeout_pop(copying->finished,
						  PROGRESS_US))) {
		int64_t done;

		g_mutex_lock(&copying->lock);
		done = copying->done;
		g_mutex_unlock(&copying->lock);
		progress_show(done, total);
		copying->given_up = !draft_goes_on(draft);
	}
	if (task->damaged)
		cli_tell(
			"%s/%s is damaged in %u place%s; the copy counts those packets as lost",
			task->from, task->name, task->damaged,
			task->damaged > 1 ? "s" : "");
	if (task->read_error)
		failed = tmr_fail_to_read(task->from, task->name,
					  task->read_error, error);
	draft->error = draft->error ?: task->write_error;
	g_free(task->to);
	g_free(task->name);
	g_free(task);
	return failed;
}

/* Returns the new folder. */
static char *make_place(const struct tmr_reader *reader, const char *dir,
			struct draft *draft)
{
	char *path = g_build_filename(
		draft->path, dir + strlen(tmr_reader_dir(reader)), NULL);

	if (g_mkdir_with_parents(path, ACCESSPERMS))
		draft->error = errno;
	return path;
}

/* After its streams: a running session writes metadata ahead of packets. */
static int copy_rest(const char *from, const char *to, bool compress,
		     GHashTable *links, struct draft *draft,
		     struct tm_error *error)
{
	g_autofree char *metadata = tm_metadata_load(from, error);
	struct tm_compressor *compressor;

	if (!metadata)
		return -1;
	compressor = compress ? tm_compressor_new() : NULL;
	draft->error = write_metadata(to, metadata, compressor) ?:
			       copy_extras(from, to, links);
	tm_compressor_free(compressor);
	return 0;
}

int copy_write(struct tmr_reader *reader, struct draft *draft, bool compress,
	       struct tm_error *error)
{
	g_autoptr(GArray) traces = tmr_reader_traces(reader);
	const struct tmr_trace *trace = (const void *)traces->data;
	g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	g_autoptr(GHashTable) links = extra_links_new();
	struct copying copying = { .compress = compress, .finished = finished };
	GThreadPool *threads = g_thread_pool_new(
		copy_stream, NULL, (int)g_get_num_processors(), FALSE, NULL);
	int tasks = 0, failed = 0;
	int64_t total = 1;

	for (unsigned int i = 0; i < traces->len && !draft->error; i++) {
		char *place = make_place(reader, trace[i].dir, draft);
		int count = order_streams(&copying, threads, trace[i].dir,
					  place, error);

		g_ptr_array_add(places, place);
		total += trace[i].bytes;
		tasks += MAX(count, 0);
		failed |= count < 0;
	}
	while (tasks--)
		failed |= finish_stream(&copying, draft, total, error) != 0;
	g_thread_pool_free(threads, FALSE, TRUE);
	for (unsigned int i = 0; i < places->len && draft_goes_on(draft); i++)
		failed |= copy_rest(trace[i].dir, places->pdata[i], compress,
				    links, draft, error) != 0;
	progress_clear();
	return -failed;
}
