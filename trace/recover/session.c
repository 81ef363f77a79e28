// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns the blocks of one session into a trace. */
#include "recover/session.h"

#include <json.h>
#include <string.h>

#include "ctf/code.h"
#include "ctf/metadata.h"
#include "recover/folder.h"
#include "recover/ring.h"
#include "recover/tables.h"
#include "totals.h"
#include "units.h"

struct session {
	const struct tm_scan *scan;
	const struct tm_block *block;
	const struct tm_log *log;
	const char *folder;
	struct tm_summary summary;
	GArray *rings; /* struct tm_salvage */
	bool has_message;
};

struct tm_log *tm_salvage_log(const struct tm_scan *scan,
			      const struct tm_block *session)
{
	char piece[TM_BLOCK_ALIGN - sizeof(struct tm_block)];
	struct tm_log *log = tm_log_new();

	for (uint64_t index = 0; log; index++) {
		const struct tm_block *block =
			tm_scan_find(scan, TM_BLOCK_LOG, session->owner, index);

		if (!block ||
		    !tm_image_read(scan->image, block->address + sizeof(*block),
				   piece, sizeof(piece)) ||
		    tm_log_feed(log, piece, sizeof(piece)))
			break;
	}
	if (log && tm_log_session(log) &&
	    !memcmp(tm_log_session(log)->uuid, session->owner, TM_UUID_SIZE))
		return log;
	tm_log_free(log);
	return NULL;
}

static const struct tm_block *next_block(const struct session *session,
					 uint16_t type,
					 const struct tm_block *previous)
{
	return tm_scan_next(session->scan, type, session->block->owner,
			    previous);
}

/* Whatever the image lacks may have been this session's. */
static void list_image_gaps(struct session *session)
{
	const struct tm_scan *scan = session->scan;
	struct tm_summary *summary = &session->summary;

	if (scan->image->truncated)
		tm_summary_missing(summary,
				   "the end of the image, which is cut short");
	if (scan->unreadable)
		tm_summary_missing(
			summary, "%s of the image, which cannot be read",
			tm_format_size(scan->unreadable * TM_BLOCK_ALIGN).text);
	if (tm_log_flaw(session->log))
		tm_summary_missing(
			summary,
			"the description of events from byte %zu on: %s",
			tm_log_size(session->log), tm_log_flaw(session->log));
}

static void list_missing_rings(struct session *session)
{
	const struct tm_block *seen = NULL;
	char name[TM_STREAM_NAME_SIZE];

	while ((seen = next_block(session, TM_BLOCK_PACKETS, seen))) {
		struct tm_salvage gone = {
			.channel = seen->index >> 32,
			.cpu = (uint32_t)seen->index,
			.cut_short = true,
		};

		if (!tm_log_channel(session->log, gone.channel) ||
		    tm_scan_find(session->scan, TM_BLOCK_RING, seen->owner,
				 seen->index))
			continue;
		g_array_append_val(session->rings, gone);
		tm_log_stream_name(session->log, gone.channel, gone.cpu, name);
		tm_summary_missing(&session->summary,
				   "all of %s: the ring's directory is gone",
				   name);
	}
}

static int write_packet(void *file, const struct tm_packet_header *packet)
{
	return fwrite(packet, tm_packet_size(packet), 1, file) ? 0 : -errno;
}

static int write_stream(struct session *session, const struct tm_block *ring,
			struct tm_error *error)
{
	struct tm_salvage salvage = {
		.channel = ring->index >> 32,
		.cpu = (uint32_t)ring->index,
		.cut = { .log = session->log,
			 .to = UINT64_MAX,
			 .write = write_packet },
	};
	char name[TM_STREAM_NAME_SIZE];
	FILE *file;

	if (!tm_log_channel(session->log, salvage.channel)) {
		tm_summary_missing(
			&session->summary,
			"channel %u of CPU %u: its description is gone",
			salvage.channel, salvage.cpu);
		return 0;
	}
	tm_log_stream_name(session->log, salvage.channel, salvage.cpu, name);
	file = tm_file_create(session->folder, name, error);
	if (!file)
		return -error->code;
	salvage.cut.context = file;
	errno = -tm_salvage_ring(&salvage, session->scan->image, ring->address,
				 &session->summary);
	g_array_append_val(session->rings, salvage);
	return tm_file_finish(file, session->folder, error);
}

/* Anchors the clock as near to the crash as any packet allows. */
static void sum_up_rings(struct session *session)
{
	const struct tm_salvage *rings = (void *)session->rings->data;
	struct tm_summary *summary = &session->summary;

	for (size_t i = 0; i < session->rings->len; i++) {
		if (rings[i].newest.time > summary->anchor.time)
			summary->anchor = rings[i].newest;
	}
	for (size_t i = 0; i < session->rings->len; i++)
		tm_summary_add(summary, rings[i].channel, rings[i].cpu,
			       &rings[i].cut.coverage, rings[i].cut_short);
}

static int write_file(const struct session *session, const char *name,
		      const void *data, size_t size, struct tm_error *error)
{
	FILE *file = tm_file_create(session->folder, name, error);

	if (!file)
		return -error->code;
	fwrite(data, 1, size, file);
	return tm_file_finish(file, session->folder, error);
}

static int write_message(struct session *session, struct tm_error *error)
{
	size_t start = offsetof(struct tm_session_block, message);
	struct tm_image *image = session->scan->image;
	uint64_t address = session->block->address;
	struct tm_session_block block;

	if (!tm_image_read(image, address, &block, start) ||
	    block.message_size > sizeof(block.message) ||
	    !tm_image_read(image, address + start, block.message,
			   block.message_size)) {
		tm_summary_missing(&session->summary, "the kernel's message");
		return 0;
	}
	session->has_message = block.message_size;
	if (!session->has_message)
		return 0;
	return write_file(session, "extra/kmsg", block.message,
			  block.message_size, error);
}

static int write_tables(struct session *session, struct tm_error *error)
{
	g_autofree char *text = tm_salvage_tables(session->scan, session->block,
						  &session->summary);

	return text ? write_file(session, "extra/" TM_TABLES_FILE, text,
				 strlen(text), error) :
		      0;
}

static int write_summary(const struct session *session, struct tm_error *error)
{
	const struct tm_salvage *rings = (void *)session->rings->data;
	struct json_object *json =
		tm_summary_json(&session->summary, "recover");
	struct json_object *unfinished = json_object_new_array();
	char *text;
	int status;

	for (size_t i = 0; i < session->rings->len; i++) {
		char name[TM_STREAM_NAME_SIZE];

		tm_log_stream_name(session->log, rings[i].channel, rings[i].cpu,
				   name);
		if (rings[i].in_flight)
			json_object_array_add(unfinished,
					      json_object_new_string(name));
	}
	json_object_object_add(json, "unfinished", unfinished);
	text = g_strconcat(json_object_to_json_string_ext(
				   json, JSON_C_TO_STRING_PRETTY |
						 JSON_C_TO_STRING_SPACED),
			   "\n", NULL);
	json_object_put(json);
	status = write_file(session, "extra/snapshot.json", text, strlen(text),
			    error);
	g_free(text);
	return status;
}

static int write_metadata(const struct session *session, struct tm_error *error)
{
	FILE *file = tm_file_create(session->folder, "metadata", error);
	size_t offset = 0;

	if (!file)
		return -error->code;
	tm_metadata_begin(file, session->log, &session->summary.anchor, NULL);
	tm_metadata_append(file, session->log, &offset);
	return tm_file_finish(file, session->folder, error);
}

/* Where the daemon saved the symbols of user stacks; or NULL */
static const char *find_store(const struct tm_log *log)
{
	g_autofree char *name = tm_code_store_name(log);
	const struct tm_log_entry *entry;
	size_t offset = 0;

	while ((entry = tm_log_next(log, &offset))) {
		const struct tm_log_code *code = (const void *)(entry + 1);

		if (entry->type == TM_LOG_CODE && code->kind == TM_CODE_STORE &&
		    g_str_has_suffix(tm_code_path(code), name))
			return tm_code_path(code);
	}
	return NULL;
}

/* On another machine there are none, and a reader looks for the files themselves. */
static void copy_symbols(const struct session *session)
{
	g_autofree char *extra =
		g_build_filename(session->folder, "extra", NULL);
	g_autofree char *code = g_build_filename(extra, TM_CODE_FOLDER, NULL);
	g_autofree char *from = g_build_filename(code, "kallsyms", NULL);
	g_autofree char *to = g_build_filename(extra, "kallsyms", NULL);
	const char *store = find_store(session->log);
	struct tm_error error;

	if (!store || g_file_test(store, G_FILE_TEST_IS_SYMLINK))
		return;
	tm_folder_copy(store, code, &error);
	rename(from, to);
}

/* The metadata comes last, so that half a trace does not pass for one. */
static int write_trace(struct session *session, struct tm_error *error)
{
	const struct tm_block *ring = NULL;

	list_image_gaps(session);
	list_missing_rings(session);
	while ((ring = next_block(session, TM_BLOCK_RING, ring))) {
		int status = write_stream(session, ring, error);

		if (status)
			return status;
	}
	copy_symbols(session);
	sum_up_rings(session);
	return write_message(session, error)	     ?:
		       write_tables(session, error)  ?:
		       write_summary(session, error) ?:
		       write_metadata(session, error);
}

int tm_salvage_session(const struct tm_scan *scan, const struct tm_block *block,
		       const struct tm_log *log, const char *folder,
		       const struct tm_recovery *recovery,
		       struct tm_error *error)
{
	const struct tm_log_session *info = tm_log_session(log);
	struct tm_anchor created = { info->created, info->created_wall };
	struct session session = {
		.scan = scan,
		.block = block,
		.log = log,
		.folder = folder,
		.rings = g_array_new(0, 0, sizeof(struct tm_salvage)),
	};
	int status;

	tm_summary_init(&session.summary, log, &created);
	status = write_trace(&session, error);
	if (!status && recovery->report)
		recovery->report(folder, &session.summary, session.has_message);
	tm_summary_release(&session.summary);
	g_array_unref(session.rings);
	return status;
}
