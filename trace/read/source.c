// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A babeltrace2 graph of one source.ctf.fs and a sink of ours, which has an
 * iterator on each stream and pulls a batch from whichever one is wanted.
 * Merging is left to reader.c, which must also chain chunks and must not hold
 * a thousand of them open, as filter.utils.muxer would.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "ctf/drift.h"
#include "read/crash.h"
#include "read/source.h"

#define SPARE_FILES 4
#define SHORTFALL_URI "tracemark:tracemark:shortfall?format="

/*
 * libbabeltrace2 does not say why it could not open a file, and has closed a
 * few others on its way out.
 */
static bool lacks_files(void)
{
	int spares[SPARE_FILES];
	int count = 0;

	while (count < SPARE_FILES &&
	       (spares[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
		count++;
	for (int i = 0; i < count; i++)
		close(spares[i]);
	return count < SPARE_FILES;
}

static int fail_from_babeltrace(const struct tmr_source *source,
				struct tm_error *error)
{
	const bt_error *why = bt_current_thread_take_error();
	const char *cause = "out of memory";

	if (why && bt_error_get_cause_count(why))
		cause = bt_error_cause_get_message(
			bt_error_borrow_cause_by_index(why, 0));
	if (lacks_files())
		tm_fail(error, EMFILE,
			"cannot open the %u stream files of %s: %s; " TMR_MORE_FILES,
			source->spans->len, source->dir, strerror(EMFILE));
	else
		tm_fail(error, EINVAL,
			"the trace in %s is damaged, or is not a CTF trace; libbabeltrace2 says: %s",
			source->dir, cause);
	if (why)
		bt_error_release(why);
	return -1;
}

static void put_message(void *message)
{
	bt_message_put_ref(message);
}

static struct tmr_stream *new_stream(struct tmr_source *source)
{
	struct tmr_stream *stream = g_new0(struct tmr_stream, 1);

	stream->source = source;
	stream->batch = g_ptr_array_new_with_free_func(put_message);
	stream->types = g_ptr_array_new();
	stream->queue = g_array_new(FALSE, FALSE, sizeof(struct tmr_entry));
	return stream;
}

static void free_stream(void *data)
{
	struct tmr_stream *stream = data;

	for (unsigned int i = 0; i < stream->queue->len; i++)
		bt_message_put_ref(
			g_array_index(stream->queue, struct tmr_entry, i)
				.message);
	stream->source->queued -= stream->queue->len;
	g_array_unref(stream->queue);
	g_ptr_array_unref(stream->batch);
	g_ptr_array_unref(stream->types);
	bt_message_iterator_put_ref(stream->iterator);
	if (stream->crash)
		g_free(stream->crash->message);
	g_free(stream->crash);
	g_free(stream->damage);
	g_free(stream);
}

static struct tmr_source *source_of(bt_self_component_sink *sink)
{
	return bt_self_component_get_data(
		bt_self_component_sink_as_self_component(sink));
}

static bt_component_class_initialize_method_status sink_initialize(
	bt_self_component_sink *sink,
	bt_self_component_sink_configuration *config G_GNUC_UNUSED,
	const bt_value *params G_GNUC_UNUSED, void *data)
{
	struct tmr_source *source = data;

	bt_self_component_set_data(
		bt_self_component_sink_as_self_component(sink), source);
	for (unsigned int i = 0; i < source->streams->len; i++) {
		g_autofree char *name = g_strdup_printf("in%u", i);

		if (bt_self_component_sink_add_input_port(sink, name, NULL,
							  NULL))
			return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_component_class_sink_graph_is_configured_method_status
sink_configured(bt_self_component_sink *sink)
{
	struct tmr_source *source = source_of(sink);

	for (unsigned int i = 0; i < source->streams->len; i++) {
		struct tmr_stream *stream = source->streams->pdata[i];
		bt_self_component_port_input *port =
			bt_self_component_sink_borrow_input_port_by_index(sink,
									  i);

		if (bt_message_iterator_create_from_sink_component(
			    sink, port, &stream->iterator))
			return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_ERROR;
	}
	return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_OK;
}

static bt_component_class_sink_consume_method_status sink_consume(
	bt_self_component_sink *sink)
{
	struct tmr_source *source = source_of(sink);
	struct tmr_stream *stream = source->wanted;
	bt_message_iterator_next_status status;
	bt_message_array_const messages;
	uint64_t count = 0;

	if (source->want_rewind &&
	    bt_message_iterator_seek_beginning(stream->iterator))
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
	status = bt_message_iterator_next(stream->iterator, &messages, &count);
	stream->ended = status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END;
	if (status && !stream->ended)
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
	for (uint64_t i = 0; i < count && !stream->ended; i++)
		g_ptr_array_add(stream->batch, (void *)messages[i]);
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
}

int tmr_source_pull(struct tmr_stream *stream, bool rewind,
		    struct tm_error *error)
{
	struct tmr_source *source = stream->source;

	g_ptr_array_set_size(stream->batch, 0);
	stream->position = 0;
	source->wanted = stream;
	source->want_rewind = rewind;
	if (bt_graph_run_once(source->graph))
		return fail_from_babeltrace(source, error);
	return 0;
}

int tmr_source_wall(const struct tmr_source *source,
		    const bt_clock_class *clock, uint64_t cycles, int64_t *ns,
		    struct tm_error *error)
{
	if (source->drift)
		*ns = tm_drift_wall(source->drift, cycles);
	else if (bt_clock_class_cycles_to_ns_from_origin(clock, cycles, ns))
		return fail_from_babeltrace(source, error);
	return 0;
}

/* Finding a plugin loads all of them, so it is done once in a process. */
static const bt_component_class_source *ctf_class(void)
{
	static const bt_plugin *plugin;

	bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
	if (!plugin)
		bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE,
			       BT_FALSE, &plugin);
	bt_current_thread_clear_error();
	if (!plugin)
		return NULL;
	return bt_plugin_borrow_source_component_class_by_name_const(plugin,
								     "fs");
}

static const bt_component_source *add_ctf(bt_graph *graph, const char *dir)
{
	const bt_component_source *ctf = NULL;
	bt_value *params = bt_value_map_create();
	bt_value *inputs;

	if (params &&
	    !bt_value_map_insert_empty_array_entry(params, "inputs", &inputs) &&
	    !bt_value_array_append_string_element(inputs, dir))
		bt_graph_add_source_component(graph, ctf_class(), "ctf", params,
					      BT_LOGGING_LEVEL_NONE, &ctf);
	bt_value_put_ref(params);
	return ctf;
}

static const bt_component_sink *add_sink(struct tmr_source *source)
{
	bt_component_class_sink *class =
		bt_component_class_sink_create("pull", sink_consume);
	const bt_component_sink *sink = NULL;

	if (!class)
		return NULL;
	bt_component_class_sink_set_initialize_method(class, sink_initialize);
	bt_component_class_sink_set_graph_is_configured_method(class,
							       sink_configured);
	bt_graph_add_sink_component_with_initialize_method_data(
		source->graph, class, "pull", NULL, source,
		BT_LOGGING_LEVEL_NONE, &sink);
	bt_component_class_sink_put_ref(class);
	return sink;
}

static bool build_graph(struct tmr_source *source, const char *dir)
{
	const bt_component_source *ctf;
	const bt_component_sink *sink;
	uint64_t ports;

	source->streams = g_ptr_array_new_with_free_func(free_stream);
	source->graph = bt_graph_create(0);
	ctf = source->graph ? add_ctf(source->graph, dir) : NULL;
	if (!ctf)
		return false;
	ports = bt_component_source_get_output_port_count(ctf);
	for (uint64_t i = 0; i < ports; i++)
		g_ptr_array_add(source->streams, new_stream(source));
	sink = add_sink(source);
	for (uint64_t i = 0; sink && i < ports; i++)
		if (bt_graph_connect_ports(
			    source->graph,
			    bt_component_source_borrow_output_port_by_index_const(
				    ctf, i),
			    bt_component_sink_borrow_input_port_by_index_const(
				    sink, i),
			    NULL))
			return false;
	return sink;
}

static const char *environment(const bt_trace *trace, const char *name,
			       const char *fallback)
{
	const bt_value *value =
		bt_trace_borrow_environment_entry_value_by_name_const(trace,
								      name);

	return g_intern_string(value && bt_value_is_string(value) ?
				       bt_value_string_get(value) :
				       fallback);
}

static unsigned int described_kinds(const bt_stream_class *class)
{
	unsigned int kinds = 0;

	for (uint64_t i = bt_stream_class_get_event_class_count(class); i--;)
		kinds |= TMR_KIND_BIT(tmr_kind_by_name(bt_event_class_get_name(
			bt_stream_class_borrow_event_class_by_index_const(class,
									  i))));
	return kinds;
}

/* These are classes of which no event is ever written. */
static void take_shortfalls(struct tmr_source *source, const bt_trace *trace)
{
	const bt_stream_class *class =
		bt_trace_class_borrow_stream_class_by_id_const(
			bt_trace_borrow_class_const(trace), 0);
	uint64_t count =
		class ? bt_stream_class_get_event_class_count(class) : 0;

	for (uint64_t i = 0; i < count; i++) {
		const char *uri = bt_event_class_get_emf_uri(
			bt_stream_class_borrow_event_class_by_index_const(class,
									  i));
		g_autofree char *text = NULL;

		if (uri && g_str_has_prefix(uri, SHORTFALL_URI))
			text = g_uri_unescape_string(
				uri + strlen(SHORTFALL_URI), NULL);
		if (text)
			g_ptr_array_add(source->shortfalls,
					(char *)g_intern_string(text));
	}
}

const struct tmr_span *tmr_source_span(const struct tmr_source *source,
				       const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	for (unsigned int i = 0; i < source->spans->len; i++) {
		const struct tmr_span *span = source->spans->pdata[i];

		if (!strcmp(span->name, name))
			return span;
	}
	return NULL;
}

/* Tracing may begin long before anything happens. */
static uint64_t first_event_cycles(const struct tmr_stream *stream)
{
	for (unsigned int i = 0; i < stream->batch->len; i++) {
		const bt_message *message = stream->batch->pdata[i];

		if (bt_message_get_type(message) == BT_MESSAGE_TYPE_EVENT)
			return bt_clock_snapshot_get_value(
				bt_message_event_borrow_default_clock_snapshot_const(
					message));
	}
	return stream->span->events_begin;
}

static int take_times(struct tmr_stream *stream, const bt_clock_class *clock,
		      struct tm_error *error)
{
	const struct tmr_span *span = stream->span;
	struct tmr_source *source = stream->source;
	const uint64_t cycles[] = { span->first.cycles, span->last.cycles,
				    first_event_cycles(stream),
				    span->events_end };
	int64_t ns[ARRAY_SIZE(cycles)];

	for (size_t i = 0; i < ARRAY_SIZE(cycles); i++)
		if (tmr_source_wall(source, clock, cycles[i], &ns[i], error))
			return -1;
	stream->begin_ns = ns[0];
	stream->end_ns = ns[1];
	source->begin_ns = MIN(source->begin_ns, ns[0]);
	source->end_ns = MAX(source->end_ns, ns[1]);
	if (!strcmp(span->name, TMR_STATE_STREAM)) {
		source->dump_ns = ns[0];
	} else if (span->events_end) {
		source->events_begin_ns = MIN(source->events_begin_ns, ns[2]);
		source->events_end_ns = MAX(source->events_end_ns, ns[3]);
	}
	return 0;
}

/* Learns what the stream is from its first message. */
static int start_stream(struct tmr_stream *stream, struct tm_error *error)
{
	struct tmr_source *source = stream->source;
	const bt_stream_class *class;
	const bt_clock_class *clock;
	const bt_stream *info;
	g_autofree char *session = NULL;
	const bt_trace *trace;

	if (tmr_source_pull(stream, false, error))
		return -1;
	info = bt_message_stream_beginning_borrow_stream_const(
		stream->batch->pdata[0]);
	class = bt_stream_borrow_class_const(info);
	clock = bt_stream_class_borrow_default_clock_class_const(class);
	trace = bt_stream_borrow_trace_const(info);
	stream->span = tmr_source_span(source, bt_stream_get_name(info));
	if (!stream->span || !clock ||
	    !bt_stream_class_discarded_events_have_default_clock_snapshots(
		    class) ||
	    !bt_stream_class_discarded_packets_have_default_clock_snapshots(
		    class) ||
	    strcmp(environment(trace, "tracer_name", ""), "tracemark") != 0)
		return tm_fail(
			error, EINVAL,
			"Tracemark did not write the trace in %s; read it with babeltrace2",
			source->dir);

	session = g_base64_encode(stream->span->session, TM_UUID_SIZE);
	stream->class = class;
	stream->kinds = described_kinds(class);
	if (!source->hostname)
		take_shortfalls(source, trace);
	source->hostname = environment(trace, "hostname", "unknown");
	source->kernel_release = environment(trace, "kernel_release", "");
	source->streamed =
		!strcmp(environment(trace, "session_mode", ""), "stream");
	source->followed = environment(trace, "followed_pids", "");
	source->session = g_intern_string(session);
	return take_times(stream, clock, error);
}

static int open_dir(struct tmr_source *source, const char *dir,
		    struct tm_error *error)
{
	int failed = 0;

	if (!build_graph(source, dir))
		failed = fail_from_babeltrace(source, error);
	for (unsigned int i = 0; !failed && i < source->streams->len; i++)
		failed = start_stream(source->streams->pdata[i], error);
	if (failed)
		tmr_source_close(source);
	return failed;
}

int tmr_source_open(struct tmr_source *source, struct tm_error *error)
{
	if (source->streams)
		return 0;
	if (!ctf_class())
		return tm_fail(
			error, ENOENT,
			"libbabeltrace2 has no ctf plugin; install the package babeltrace2");
	if (!source->excerpt)
		return open_dir(source, source->dir, error);

	/* From version 2.1 on, babeltrace2 opens a file whenever it needs more. */
	source->copy = tmr_excerpt_make(source->dir, source->spans, error);
	return source->copy ? open_dir(source, source->copy, error) : -1;
}

static void describe_class(const bt_stream_class *class,
			   struct tmr_types *types)
{
	uint64_t count = bt_stream_class_get_event_class_count(class);

	for (uint64_t i = 0; i < count; i++) {
		const bt_event_class *event =
			bt_stream_class_borrow_event_class_by_index_const(class,
									  i);
		const char *uri = bt_event_class_get_emf_uri(event);

		if (!uri || !g_str_has_prefix(uri, SHORTFALL_URI))
			tmr_types_get(types, event);
	}
}

int tmr_source_describe(struct tmr_source *source, struct tmr_types *types,
			struct tm_error *error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	bool was_open = source->streams;

	if (tmr_source_open(source, error))
		return -1;
	for (unsigned int i = 0; i < source->streams->len; i++) {
		struct tmr_stream *stream = source->streams->pdata[i];

		if (g_hash_table_add(seen, (void *)stream->class))
			describe_class(stream->class, types);
	}
	if (!was_open)
		tmr_source_close(source);
	return 0;
}

void tmr_source_close(struct tmr_source *source)
{
	g_clear_pointer(&source->streams, g_ptr_array_unref);
	BT_GRAPH_PUT_REF_AND_RESET(source->graph);
	g_clear_pointer(&source->copy, tmr_excerpt_remove);
}

struct tmr_source *tmr_source_new(const char *dir)
{
	struct tmr_source *source = g_new0(struct tmr_source, 1);

	source->dir = g_strdup(dir);
	source->drift = tm_drift_from_trace(dir);
	source->spans = g_ptr_array_new_with_free_func(tmr_span_free);
	source->shortfalls = g_ptr_array_new();
	source->dump_ns = INT64_MAX;
	source->begin_ns = INT64_MAX;
	source->events_begin_ns = INT64_MAX;
	return source;
}

void tmr_source_free(void *data)
{
	struct tmr_source *source = data;

	if (!source)
		return;
	tmr_source_close(source);
	g_ptr_array_unref(source->spans);
	g_ptr_array_unref(source->shortfalls);
	tm_drift_free(source->drift);
	g_free(source->dir);
	g_free(source);
}
