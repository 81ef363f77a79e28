// SPDX-License-Identifier: GPL-2.0-only
/* Writes one trace to an output, and keeps its metadata ahead of its packets. */
#include <stdlib.h>

#include "ctf/metadata.h"
#include "output/fd_dump.h"
#include "output/files.h"
#include "output/folder.h"
#include "output/relay.h"
#include "output/statedump.h"
#include "output/writer.h"

const struct output_ops *writer_choose_output(const char *location)
{
	return *location == '/' ? &folder_ops : &relay_ops;
}

struct writer *writer_open(const struct output_ops *ops,
			   const struct output_target *target,
			   struct extras_source *source, struct tm_error *error)
{
	struct output *output = ops->open(target, error);
	struct writer *writer;

	if (!output)
		return NULL;
	writer = g_new(struct writer, 1);
	*writer = (struct writer){ .output = output, .user = target->user };
	extras_init(&writer->extras, target->user, output->dir, source);
	return writer;
}

void writer_free(struct writer *writer)
{
	extras_release(&writer->extras);
	writer->output->ops->close(writer->output);
	if (writer->metadata)
		fclose(writer->metadata);
	free(writer->text);
	g_free(writer);
}

uint64_t writer_found(struct writer *writer, int stream,
		      struct tm_packet_header *last)
{
	struct output *output = writer->output;

	return output->ops->resumes ? output->ops->found(output, stream, last) :
				      0;
}

static int update_metadata(struct writer *writer, struct tm_error *error)
{
	int err;

	tm_metadata_append(writer->metadata, writer->log, &writer->log_offset);
	if (fflush(writer->metadata) || ferror(writer->metadata))
		return tm_fail_memory(error);
	if (writer->text_stored == writer->text_size)
		return 0;
	err = writer->output->ops->set_metadata(writer->output, writer->text,
						writer->text_size, error);
	if (!err)
		writer->text_stored = writer->text_size;
	return err;
}

/* A folder that is opened again may have been given to another trace since. */
static int check_folder(struct writer *writer, struct tm_error *error)
{
	static const char key[] = "\tsession_uuid = ";
	const char *ours, *theirs;
	char found[8192];
	int err;

	if (fflush(writer->metadata))
		return tm_fail_memory(error);
	if (writer->output->dir < 0)
		return 0;
	err = files_read_start(writer->user, writer->output->dir, "metadata",
			       found, sizeof(found));
	if (err)
		return err == -ENOENT ?
			       0 :
			       files_fail(error, err, writer->output->path);
	ours = strstr(writer->text, key);
	theirs = strstr(found, key);
	if (ours && theirs && !strncmp(ours, theirs, strcspn(ours, "\n")))
		return 0;
	return tm_fail(
		error, EEXIST,
		"%s now holds another trace; empty the folder to go on, or destroy the session",
		writer->output->path);
}

int writer_begin(struct writer *writer, const struct tm_log *log,
		 const struct tm_anchor *anchor, struct tm_error *error)
{
	struct output *output = writer->output;
	struct tm_packet_header last;
	int err;

	writer->log = log;
	writer->metadata = open_memstream(&writer->text, &writer->text_size);
	if (!writer->metadata)
		return tm_fail_memory(error);
	tm_metadata_begin(writer->metadata, log, anchor, NULL);
	statedump_write_metadata(writer->metadata);
	fd_dump_write_metadata(writer->metadata);
	err = check_folder(writer, error) ?: update_metadata(writer, error);
	if (err)
		return err;
	writer->state_stream =
		output->ops->add_stream(output, TM_STATE_STREAM_NAME, error);
	if (writer->state_stream < 0)
		return writer->state_stream;
	if (writer_found(writer, writer->state_stream, &last))
		writer->state_seq = last.packet_seq_num + 1;
	return 0;
}

int writer_add_stream(struct writer *writer, uint32_t channel, uint32_t cpu,
		      struct tm_error *error)
{
	char name[TM_STREAM_NAME_SIZE];

	tm_log_stream_name(writer->log, channel, cpu, name);
	return update_metadata(writer, error) ?:
		       writer->output->ops->add_stream(writer->output, name,
						       error);
}

int writer_packet(struct writer *writer, int stream,
		  const struct packet *packet, struct tm_error *error)
{
	extras_grow(&writer->extras);
	return update_metadata(writer, error) ?:
		       writer->output->ops->write_packet(writer->output, stream,
							 packet, error);
}

int writer_bytes(struct writer *writer, int stream,
		 const struct tm_packet_header *packet, struct tm_error *error)
{
	const struct packet whole = { .header = *packet,
				      .size = tm_packet_size(packet),
				      .data = packet };

	return writer_packet(writer, stream, &whole, error);
}

int writer_state(struct writer *writer, const struct tm_anchor *now,
		 struct tm_error *error)
{
	g_autoptr(GPtrArray) packets = statedump_collect(
		writer->user, writer->log, writer->state_seq, now);

	for (guint i = 0; i < packets->len; i++) {
		int err = writer_bytes(writer, writer->state_stream,
				       packets->pdata[i], error);

		if (err)
			return err;
		writer->state_seq++;
	}
	return 0;
}

bool writer_extras_step(struct writer *writer)
{
	return writer->output->dir >= 0 &&
	       extras_step(&writer->extras, writer->log);
}

int writer_flush(struct writer *writer, struct tm_error *error)
{
	return update_metadata(writer, error) ?:
		       writer->output->ops->flush(writer->output, error);
}

int writer_complete(struct writer *writer, struct tm_error *error)
{
	int err = writer_flush(writer, error);

	while (!err && writer_extras_step(writer))
		;
	if (!err)
		code_store_share(writer->code, writer->user,
				 writer->output->dir);
	return err;
}
