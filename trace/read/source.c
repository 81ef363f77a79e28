// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A source learns its host and its times without decoding anything, and holds
 * files and decoders only while it is open. So a folder may have thousands.
 */
#include <string.h>

#include "ctf/compressed.h"
#include "read/files.h"
#include "read/source.h"

static void take_times(struct tmr_source *source, const struct tmr_span *span)
{
	int64_t begin_ns = tmr_source_wall(source, span->first.cycles);

	source->begin_ns = MIN(source->begin_ns, begin_ns);
	source->end_ns =
		MAX(source->end_ns, tmr_source_wall(source, span->last.cycles));
	if (tmr_span_is_state(span)) {
		source->dump_ns = begin_ns;
	} else if (span->has_events) {
		source->events_begin_ns =
			MIN(source->events_begin_ns,
			    tmr_source_wall(source, span->events_begin));
		source->events_end_ns =
			MAX(source->events_end_ns,
			    tmr_source_wall(source, span->events_end));
	}
}

static int load_metadata(struct tmr_source *source, struct tm_error *error)
{
	struct tm_error why;

	if (!source->metadata)
		source->metadata = tm_metadata_load(source->dir, &why);
	if (source->metadata)
		return 0;
	if (why.code == EMFILE || why.code == EACCES)
		return tmr_fail_to_read(source->dir, "metadata", why.code,
					error);
	if (error)
		*error = why;
	return -why.code;
}

int tmr_source_learn(struct tmr_source *source, struct tm_error *error)
{
	const struct tmr_span *first = source->spans->pdata[0];
	g_autofree char *session =
		g_base64_encode(first->session, TM_UUID_SIZE);

	if (load_metadata(source, error) ||
	    tmr_preface_read(&source->preface, source->metadata, source->dir,
			     error))
		return -1;
	source->session = g_intern_string(session);
	for (unsigned int i = 0; i < source->spans->len; i++)
		take_times(source, source->spans->pdata[i]);
	return 0;
}

int tmr_source_open_files(struct tmr_source *source, struct tm_error *error)
{
	for (unsigned int i = 0; i < source->spans->len; i++)
		if (tmr_span_open(source->spans->pdata[i], source->dir, error))
			return -1;
	return 0;
}

/* Keeps @channels sorted, so that equal sets are equal arrays. */
static void add_channel(GArray *channels, uint32_t channel)
{
	unsigned int i = 0;

	while (i < channels->len &&
	       g_array_index(channels, uint32_t, i) < channel)
		i++;
	if (i == channels->len ||
	    g_array_index(channels, uint32_t, i) != channel)
		g_array_insert_val(channels, i, channel);
}

int tmr_source_open(struct tmr_source *source, struct tm_error *error)
{
	g_autoptr(GArray) channels =
		g_array_new(FALSE, FALSE, sizeof(uint32_t));
	size_t packet_size = 0;

	if (source->schema)
		return 0;
	if (tmr_source_open_files(source, error) ||
	    load_metadata(source, error))
		return -1;
	for (unsigned int i = 0; i < source->spans->len; i++) {
		const struct tmr_span *span = source->spans->pdata[i];

		add_channel(channels, span->stream_id);
		packet_size = MAX(packet_size, span->packet_size);
	}
	source->schema =
		tmr_schema_get(source->pool, source->metadata, channels,
			       packet_size, source->dir, error);
	g_clear_pointer(&source->metadata, g_free);
	return source->schema ? 0 : -1;
}

void tmr_source_close(struct tmr_source *source)
{
	g_clear_pointer(&source->schema, tmr_schema_put);
	g_clear_pointer(&source->metadata, g_free);
	for (unsigned int i = 0; i < source->spans->len; i++)
		tmr_file_close(
			&((struct tmr_span *)source->spans->pdata[i])->file);
}

const struct tmr_span *tmr_source_span(const struct tmr_source *source,
				       const char *name)
{
	for (unsigned int i = 0; i < source->spans->len; i++) {
		const struct tmr_span *span = source->spans->pdata[i];

		if (!strcmp(span->name, name))
			return span;
	}
	return NULL;
}

struct tmr_job *tmr_source_job(const struct tmr_source *source,
			       const struct tmr_span *span,
			       const struct tmr_packet *packet)
{
	struct tmr_job *job = g_new(struct tmr_job, 1);

	*job = (struct tmr_job){ .schema = source->schema,
				 .preface = &source->preface,
				 .dir = source->dir,
				 .file = &span->file,
				 .packet = *packet };
	return job;
}

struct tmr_source *tmr_source_new(const char *dir)
{
	struct tmr_source *source = g_new0(struct tmr_source, 1);

	source->dir = g_strdup(dir);
	source->spans = g_ptr_array_new_with_free_func(tmr_span_free);
	source->dump_ns = INT64_MAX;
	source->begin_ns = INT64_MAX;
	source->events_begin_ns = INT64_MAX;
	source->until_ns = INT64_MAX;
	return source;
}

void tmr_source_free(void *data)
{
	struct tmr_source *source = data;

	if (!source)
		return;
	g_clear_pointer(&source->streams, g_ptr_array_unref);
	tmr_source_close(source);
	g_ptr_array_unref(source->spans);
	tmr_preface_clear(&source->preface);
	g_free(source->dir);
	g_free(source);
}
