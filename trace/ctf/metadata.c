// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes a session's CTF 1.8 metadata, as text that only ever grows. */
#include "ctf/code.h"
#include "ctf/drift.h"
#include "ctf/metadata.h"

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "descriptor.h"

/*
 * The trace has no uuid. babeltrace2 would join all traces of one uuid into
 * one, under one clock, which is wrong for a session's snapshots, since they
 * overlap, and for its chunks, since each has its own anchor and loss counts.
 *
 * The alignment of stream_instance_id skips the fields that only we read.
 */
_Static_assert(offsetof(struct tm_packet_header, stream_instance_id) == 256 / 8,
	       "the packet header is as the metadata says");
static const char preamble[] =
	"/* CTF 1.8 */\n"
	"\n"
	"typealias integer { size = 8; align = 8; signed = false; } := uint8_t;\n"
	"typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"
	"typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
	"typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
	"\n"
	"trace {\n"
	"\tmajor = 1;\n"
	"\tminor = 8;\n"
	"\tbyte_order = le;\n"
	"\tpacket.header := struct {\n"
	"\t\tuint32_t magic;\n"
	"\t\tinteger { size = 64; align = 256; signed = false; } stream_instance_id;\n"
	"\t\tuint32_t stream_id;\n"
	"\t};\n"
	"};\n"
	"\n";

/* Trace Compass decodes an event header of exactly this shape much faster. */
static const char headers[] =
	"typealias integer { size = 32; align = 8; signed = false; map = clock.tracemark.value; } := uint32_clock_t;\n"
	"typealias integer { size = 64; align = 8; signed = false; map = clock.tracemark.value; } := uint64_clock_t;\n"
	"\n"
	"struct packet_context {\n"
	"\tuint32_t cpu_id;\n"
	"\tuint64_clock_t timestamp_begin;\n"
	"\tuint64_clock_t timestamp_end;\n"
	"\tuint64_t content_size;\n"
	"\tuint64_t packet_size;\n"
	"\tuint64_t packet_seq_num;\n"
	"\tuint64_t events_discarded;\n"
	"};\n"
	"\n"
	"struct event_header_large {\n"
	"\tenum : uint16_t { compact = 0 ... 65534, extended = 65535 } id;\n"
	"\tvariant <id> {\n"
	"\t\tstruct {\n"
	"\t\t\tuint32_clock_t timestamp;\n"
	"\t\t} compact;\n"
	"\t\tstruct {\n"
	"\t\t\tuint32_t id;\n"
	"\t\t\tuint64_clock_t timestamp;\n"
	"\t\t} extended;\n"
	"\t} v;\n"
	"} align(8);\n"
	"\n";

/* Readers disagree on escapes, so what cannot be printed becomes a "?". */
static void put_text(FILE *out, const char *text)
{
	while (*text) {
		gunichar c = g_utf8_get_char_validated(text, -1);
		const char *next = text + 1;

		if (g_unichar_validate(c))
			next = g_utf8_next_char(text);
		if (c == '"' || c == '\\')
			fputc('\\', out);
		if (g_unichar_validate(c) && g_unichar_isprint(c))
			fwrite(text, 1, next - text, out);
		else
			fputc('?', out);
		text = next;
	}
}

static void put_string(FILE *out, const char *key, const char *value)
{
	fprintf(out, "\t%s = \"", key);
	put_text(out, value);
	fputs("\";\n", out);
}

static void put_uuid(FILE *out, const char *key, const uint8_t *uuid)
{
	fprintf(out, "\t%s = \"", key);
	for (int i = 0; i < TM_UUID_SIZE; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			fputc('-', out);
		fprintf(out, "%02x", uuid[i]);
	}
	fputs("\";\n", out);
}

static void put_version(FILE *out)
{
	char **parts = g_strsplit(TRACEMARK_VERSION, ".", 3);

	fprintf(out, "\ttracer_major = %s;\n", parts[0]);
	fprintf(out, "\ttracer_minor = %s;\n", parts[1]);
	fprintf(out, "\ttracer_patchlevel = %s;\n", parts[2]);
	g_strfreev(parts);
}

/* Tells readers that what other tasks did is missing. */
static void put_followed(FILE *out, const struct tm_log *log)
{
	g_autoptr(GString) cgroups = g_string_new(NULL);
	g_autoptr(GString) pids = g_string_new(NULL);
	const struct tm_log_entry *entry;
	size_t offset = 0;

	while ((entry = tm_log_next(log, &offset))) {
		if (entry->type == TM_LOG_CGROUP)
			g_string_append_printf(cgroups, " %s",
					       (const char *)(entry + 1));
		if (entry->type == TM_LOG_FOLLOW)
			g_string_append_printf(pids, " %" PRIu64,
					       *(const uint64_t *)(entry + 1));
	}
	if (cgroups->len) {
		put_string(out, "followed_cgroups", cgroups->str + 1);
		/* No process is followed for its own sake, and yet not all are. */
		g_string_append(pids, " 0");
	}
	if (pids->len)
		put_string(out, "followed_pids", pids->str + 1);
}

static void begin_environment(FILE *out, unsigned int format_version)
{
	fputs("env {\n", out);
	put_string(out, "domain", "kernel");
	put_string(out, "sysname", "Linux");
	put_string(out, "tracer_name", "tracemark");
	put_version(out);
	fprintf(out, "\ttrace_format_version = %u;\n", format_version);
}

static void end_environment(FILE *out, const char *const *env)
{
	for (; env && *env; env += 2)
		put_string(out, env[0], env[1]);
	fputs("};\n\n", out);
}

static void put_environment(FILE *out, const struct tm_log *log,
			    const char *const *env)
{
	const struct tm_log_session *session = tm_log_session(log);

	begin_environment(out, session->version);
	fprintf(out, "\tarchitecture_bit_width = %d;\n",
		session->word_size * 8);
	put_string(out, "hostname", session->hostname);
	put_string(out, "kernel_release", session->release);
	put_string(out, "session_name", session->name);
	put_uuid(out, "session_uuid", session->uuid);
	put_string(out, "session_mode",
		   session->mode == TM_MODE_FLIGHT ? "flight" : "stream");
	put_followed(out, log);
	end_environment(out, env);
}

/* Being absolute is what lets readers merge the traces of different hosts. */
static void put_clock(FILE *out, const struct tm_log_session *session,
		      const struct tm_anchor *anchor)
{
	uint64_t hz = session->clock_hz;
	int64_t seconds = (int64_t)(anchor->wall / TM_NS_PER_SECOND) -
			  (int64_t)(anchor->time / hz);
	uint64_t cycles = tm_clock_from_ns(anchor->wall % TM_NS_PER_SECOND, hz);

	if (cycles < anchor->time % hz) {
		cycles += hz;
		seconds--;
	}
	cycles -= anchor->time % hz;

	fputs("clock {\n", out);
	put_string(out, "name", "tracemark");
	/* Trace Compass takes the traces that share it for one host's. */
	put_uuid(out, "uuid", session->instance);
	put_string(out, "description",
		   session->clock == TM_CLOCK_TSC ? "tsc" : "monotonic");
	fprintf(out, "\tfreq = %" PRIu64 ";\n", hz);
	fprintf(out, "\toffset_s = %" PRId64 ";\n", seconds);
	fprintf(out, "\toffset = %" PRIu64 ";\n", cycles);
	fputs("\tabsolute = TRUE;\n};\n\n", out);
}

void tm_metadata_begin(FILE *out, const struct tm_log *log,
		       const struct tm_anchor *anchor, const char *const *env)
{
	fputs(preamble, out);
	put_environment(out, log, env);
	put_clock(out, tm_log_session(log), anchor);
	fputs(headers, out);
	tm_drift_put_anchor(out, log, anchor);
}

void tm_metadata_begin_cut(FILE *out, const uint8_t *clock_uuid,
			   const char *const *env)
{
	struct tm_log_session session = { .clock = TM_CLOCK_MONOTONIC,
					  .clock_hz = TM_NS_PER_SECOND };

	memcpy(session.instance, clock_uuid, TM_UUID_SIZE);
	fputs(preamble, out);
	begin_environment(out, TM_FORMAT_VERSION);
	end_environment(out, env);
	put_clock(out, &session, &(struct tm_anchor){ 0 });
	fputs(headers, out);
}

/*
 * Readers strip one leading underscore, which keeps a field's name from being
 * a keyword or a type. Three names become keywords only by that.
 */
static void put_field_name(FILE *out, const char *name)
{
	bool bare = !strcmp(name, "Bool") || !strcmp(name, "Complex") ||
		    !strcmp(name, "Imaginary");

	fprintf(out, "%s%s", bare ? "" : "_", name);
}

/* _NAME_length, with more underscores while a real field has that name */
static char *length_name(const struct tm_descriptor *descriptor,
			 const char *name)
{
	GString *length = g_string_new(NULL);

	g_string_printf(length, "_%s_length", name);
	while (tm_descriptor_field(descriptor, length->str))
		g_string_append_c(length, '_');
	return g_string_free(length, FALSE);
}

static void put_type(FILE *out, const struct tm_field *field)
{
	bool text = field->flags & TM_FIELD_TEXT && field->size == 1 &&
		    field->kind != TM_FIELD_INT;

	if (field->kind == TM_FIELD_STRING) {
		fputs("string", out);
		return;
	}
	fprintf(out, "integer { size = %d; align = 8; signed = %s; ",
		field->size * 8,
		field->flags & TM_FIELD_SIGNED && !text ? "true" : "false");
	if (text)
		fputs("encoding = UTF8; ", out);
	else if (field->flags & (TM_FIELD_HEX | TM_FIELD_SYMBOL))
		fputs("base = 16; ", out);
	else if (field->flags & TM_FIELD_OCTAL)
		fputs("base = 8; ", out);
	fputc('}', out);
}

static void put_field(FILE *out, const struct tm_descriptor *descriptor,
		      const struct tm_field *field)
{
	const char *name = tm_descriptor_text(descriptor, field->name);
	char *length = NULL;

	if (field->kind == TM_FIELD_SEQUENCE) {
		length = length_name(descriptor, name);
		fprintf(out, "\t\tuint16_t _%s;\n", length);
	}
	fputs("\t\t", out);
	put_type(out, field);
	fputc(' ', out);
	put_field_name(out, name);
	if (length)
		fprintf(out, "[_%s]", length);
	if (field->kind == TM_FIELD_ARRAY)
		fprintf(out, "[%u]", field->count);
	fputs(";\n", out);
	g_free(length);
}

static void put_struct(FILE *out, const char *scope,
		       const struct tm_descriptor *descriptor)
{
	fprintf(out, "\t%s := struct {\n", scope);
	for (size_t i = 0; i < descriptor->nr_fields; i++)
		put_field(out, descriptor, &descriptor->fields[i]);
	fputs("\t};\n", out);
}

void tm_metadata_stream(FILE *out, uint32_t stream_id,
			const struct tm_descriptor *context)
{
	fprintf(out, "stream {\n\tid = %u;\n", stream_id);
	fputs("\tevent.header := struct event_header_large;\n", out);
	fputs("\tpacket.context := struct packet_context;\n", out);
	if (context && context->nr_fields)
		put_struct(out, "event.context", context);
	fputs("};\n\n", out);
}

void tm_metadata_event(FILE *out, uint32_t stream_id,
		       const struct tm_descriptor *event)
{
	fputs("event {\n", out);
	put_string(out, "name", tm_descriptor_text(event, event->trace_name));
	fprintf(out, "\tid = %u;\n\tstream_id = %u;\n", event->id, stream_id);
	fputs("\tmodel.emf.uri = \"tracemark:", out);
	put_text(out, tm_descriptor_text(event, event->name));
	/* Readers warn of an attribute that they do not know. */
	if (event->format) {
		g_autofree char *escaped = g_uri_escape_string(
			tm_descriptor_text(event, event->format), NULL, FALSE);

		fprintf(out, "?format=%s", escaped);
	}
	fputs("\";\n", out);
	put_struct(out, "fields", event);
	fputs("};\n\n", out);
}

/*
 * The environment cannot grow, so the sentence poses as a kind of event that
 * never happens, with an id that no real one has.
 */
void tm_metadata_shortfall(FILE *out, size_t index, const char *text)
{
	g_autofree char *escaped = g_uri_escape_string(text, NULL, FALSE);

	fputs("event {\n", out);
	put_string(out, "name", "tracemark:shortfall");
	fprintf(out, "\tid = %zu;\n\tstream_id = 0;\n", UINT16_MAX + 1 + index);
	fprintf(out,
		"\tmodel.emf.uri = \"tracemark:tracemark:shortfall?format=%s\";\n",
		escaped);
	fputs("\tfields := struct {\n\t};\n};\n\n", out);
}

static void put_shortfall(FILE *out, const struct tm_log *log, const char *text)
{
	size_t index = 0;

	while (tm_log_shortfall(log, index) != text)
		index++;
	tm_metadata_shortfall(out, index, text);
}

void tm_metadata_append(FILE *out, const struct tm_log *log, size_t *offset)
{
	const struct tm_log_entry *entry;

	while ((entry = tm_log_next(log, offset))) {
		if (entry->type == TM_LOG_CHANNEL)
			tm_metadata_stream(out, entry->channel,
					   tm_log_context(log, entry->channel));
		else if (entry->type == TM_LOG_CODE)
			tm_code_put(out, (const void *)(entry + 1));
		else if (entry->type == TM_LOG_DRIFT)
			tm_drift_put_point(out, (const void *)(entry + 1));
		else if (entry->type == TM_LOG_EVENT)
			tm_metadata_event(out, entry->channel,
					  (const void *)(entry + 1));
		else if (entry->type == TM_LOG_SHORTFALL)
			put_shortfall(out, log, (const char *)(entry + 1));
	}
}
