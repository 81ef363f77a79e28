// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * source.ctf.fs reads a folder of plain files, each from end to end, and looks
 * at all their packets before it gives an event. So it is shown a folder of our
 * own, with one file of one packet for each channel: a slot. To decode a packet,
 * we put it in the slot, padded to the slot's size, and rewind that stream.
 *
 * The graph's sink is ours. It has an iterator on each slot, and takes only
 * events from it. Losses and times are worked out from the packets' headers.
 */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "read/decoder.h"
#include "read/files.h"
#include "read/preface.h"
#include "read/scratch.h"

#define SPARE_FILES 4

struct slot {
	uint32_t channel;
	int fd;
	struct tm_packet_header *packet;
	bt_message_iterator *iterator;
	const bt_stream_class *class;
	GPtrArray *types; /* by event class id */
};

struct tmr_decoder {
	char *scratch;
	size_t room;
	struct tmr_types *types;
	bt_graph *graph;
	struct slot *slots;
	unsigned int slot_count;

	/* What the sink is to do: with no slot, meet them all */
	struct slot *wanted;
	struct tmr_block *block;
	size_t enough;
};

/* Graphs share only their components' classes, whose counts are not atomic. */
static GMutex graphs_lock;
static GMutex types_lock;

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

static int fail_from_babeltrace(const char *dir, struct tm_error *error)
{
	const bt_error *why = bt_current_thread_take_error();
	const char *cause = "out of memory";

	if (why && bt_error_get_cause_count(why))
		cause = bt_error_cause_get_message(
			bt_error_borrow_cause_by_index(why, 0));
	if (lacks_files())
		tmr_fail_to_read(dir, NULL, EMFILE, error);
	else
		tm_fail(error, EINVAL,
			"the trace in %s is damaged, or is not a CTF trace; libbabeltrace2 says: %s",
			dir, cause);
	if (why)
		bt_error_release(why);
	return -1;
}

static struct slot *slot_of(struct tmr_decoder *decoder, uint64_t channel)
{
	unsigned int i = 0;

	while (decoder->slots[i].channel != channel)
		i++;
	return &decoder->slots[i];
}

static const struct tmr_event_type *get_type(struct tmr_decoder *decoder,
					     const bt_event_class *class)
{
	const struct tmr_event_type *type;

	g_mutex_lock(&types_lock);
	type = tmr_types_get(decoder->types, class);
	g_mutex_unlock(&types_lock);
	return type;
}

static void take_event(struct tmr_decoder *decoder, const bt_message *message)
{
	const bt_event *event = bt_message_event_borrow_event_const(message);
	const bt_event_class *class = bt_event_borrow_class_const(event);
	uint64_t id = bt_event_class_get_id(class);
	GPtrArray *types = decoder->wanted->types;
	const struct tmr_event_type *type =
		id < types->len ? types->pdata[id] : NULL;

	if (!type)
		type = get_type(decoder, class);
	if (id >= types->len && id <= UINT16_MAX)
		g_ptr_array_set_size(types, (int)id + 1);
	if (id < types->len)
		types->pdata[id] = (void *)type;
	tmr_block_add(
		decoder->block, type, event,
		bt_clock_snapshot_get_value(
			bt_message_event_borrow_default_clock_snapshot_const(
				message)));
}

static bool read_slot(struct tmr_decoder *decoder)
{
	bt_message_iterator *iterator = decoder->wanted->iterator;
	bt_message_iterator_next_status status;
	bt_message_array_const messages;
	uint64_t count;

	if (bt_message_iterator_seek_beginning(iterator))
		return false;
	while (!(status = bt_message_iterator_next(iterator, &messages,
						   &count))) {
		for (uint64_t i = 0; i < count; i++) {
			if (bt_message_get_type(messages[i]) ==
			    BT_MESSAGE_TYPE_EVENT)
				take_event(decoder, messages[i]);
			bt_message_put_ref(messages[i]);
		}
		if (decoder->block->count >= decoder->enough)
			return true;
	}
	return status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END;
}

/* A stream's first message tells which slot a port is. */
static bool meet_slot(struct tmr_decoder *decoder, bt_self_component_sink *sink,
		      uint64_t port)
{
	bt_message_array_const messages;
	const bt_stream_class *class;
	bt_message_iterator *iterator;
	struct slot *slot;
	uint64_t count;

	if (bt_message_iterator_create_from_sink_component(
		    sink,
		    bt_self_component_sink_borrow_input_port_by_index(sink,
								      port),
		    &iterator))
		return false;
	if (bt_message_iterator_next(iterator, &messages, &count)) {
		bt_message_iterator_put_ref(iterator);
		return false;
	}
	class = bt_stream_borrow_class_const(
		bt_message_stream_beginning_borrow_stream_const(messages[0]));
	while (count)
		bt_message_put_ref(messages[--count]);
	/* Metadata that is not ours may take other bytes for the channel. */
	for (slot = decoder->slots; slot < decoder->slots + decoder->slot_count;
	     slot++) {
		if (slot->channel != bt_stream_class_get_id(class) ||
		    slot->iterator ||
		    !bt_stream_class_borrow_default_clock_class_const(class))
			continue;
		slot->iterator = iterator;
		slot->class = class;
		return true;
	}
	bt_message_iterator_put_ref(iterator);
	return true;
}

static bt_component_class_sink_consume_method_status sink_consume(
	bt_self_component_sink *sink)
{
	struct tmr_decoder *decoder = bt_self_component_get_data(
		bt_self_component_sink_as_self_component(sink));
	bool done = !decoder->wanted || read_slot(decoder);

	for (unsigned int i = 0;
	     done && !decoder->wanted && i < decoder->slot_count; i++)
		done = meet_slot(decoder, sink, i);
	return done ? BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK :
		      BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
}

static bt_component_class_initialize_method_status sink_initialize(
	bt_self_component_sink *sink,
	bt_self_component_sink_configuration *config G_GNUC_UNUSED,
	const bt_value *params G_GNUC_UNUSED, void *data)
{
	struct tmr_decoder *decoder = data;

	bt_self_component_set_data(
		bt_self_component_sink_as_self_component(sink), decoder);
	for (unsigned int i = 0; i < decoder->slot_count; i++) {
		g_autofree char *name = g_strdup_printf("in%u", i);

		if (bt_self_component_sink_add_input_port(sink, name, NULL,
							  NULL))
			return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

/* Finding a plugin loads all of them, so it is done once in a process. */
static const bt_component_class_source *ctf_class(void)
{
	static const bt_plugin *plugin;

	if (!plugin) {
		bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
		bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE,
			       BT_FALSE, &plugin);
		bt_current_thread_clear_error();
	}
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

static const bt_component_sink *add_sink(struct tmr_decoder *decoder)
{
	bt_component_class_sink *class =
		bt_component_class_sink_create("pull", sink_consume);
	const bt_component_sink *sink = NULL;

	if (!class)
		return NULL;
	bt_component_class_sink_set_initialize_method(class, sink_initialize);
	bt_graph_add_sink_component_with_initialize_method_data(
		decoder->graph, class, "pull", NULL, decoder,
		BT_LOGGING_LEVEL_NONE, &sink);
	bt_component_class_sink_put_ref(class);
	return sink;
}

static int fail_as_foreign(const char *dir, struct tm_error *error)
{
	return tm_fail(
		error, EINVAL,
		"the trace in %s is damaged, as its metadata does not describe its packets; try babeltrace2",
		dir);
}

static int build_graph(struct tmr_decoder *decoder, const char *dir,
		       struct tm_error *error)
{
	const bt_component_source *ctf;
	const bt_component_sink *sink;

	decoder->graph = bt_graph_create(0);
	ctf = decoder->graph ? add_ctf(decoder->graph, decoder->scratch) : NULL;
	sink = ctf ? add_sink(decoder) : NULL;
	if (!sink)
		return fail_from_babeltrace(dir, error);
	if (bt_component_source_get_output_port_count(ctf) !=
	    decoder->slot_count)
		return fail_as_foreign(dir, error);
	for (uint64_t i = 0; i < decoder->slot_count; i++)
		if (bt_graph_connect_ports(
			    decoder->graph,
			    bt_component_source_borrow_output_port_by_index_const(
				    ctf, i),
			    bt_component_sink_borrow_input_port_by_index_const(
				    sink, i),
			    NULL))
			return fail_from_babeltrace(dir, error);
	if (bt_graph_run_once(decoder->graph))
		return fail_from_babeltrace(dir, error);
	for (unsigned int i = 0; i < decoder->slot_count; i++)
		if (!decoder->slots[i].iterator)
			return fail_as_foreign(dir, error);
	return 0;
}

/* Returns 0 or a negative errno. */
static int add_slot(struct tmr_decoder *decoder, uint32_t channel)
{
	g_autofree char *name = g_strdup_printf("slot%u", channel);
	int fd = tmr_scratch_add(decoder->scratch, name, decoder->room);
	struct tm_packet_header *packet;

	if (fd < 0)
		return fd;
	packet = mmap(NULL, decoder->room, PROT_READ | PROT_WRITE, MAP_SHARED,
		      fd, 0);
	if (packet == MAP_FAILED) {
		close(fd);
		return -ENOMEM;
	}
	*packet = (struct tm_packet_header){
		.magic = TM_PACKET_MAGIC,
		.stream_id = channel,
		.content_size = sizeof(*packet) * CHAR_BIT,
		.packet_size = (uint64_t)decoder->room * CHAR_BIT,
	};
	decoder->slots[decoder->slot_count++] =
		(struct slot){ channel, fd, packet,
			       .types = g_ptr_array_new() };
	return 0;
}

static int set_up(struct tmr_decoder *decoder, const char *metadata,
		  const GArray *channels, const char *dir,
		  struct tm_error *error)
{
	ssize_t size = (ssize_t)strlen(metadata);
	int fd, err;

	if (!ctf_class())
		return lacks_files() ?
			       tmr_fail_to_read(dir, NULL, EMFILE, error) :
			       tm_fail(error, ENOENT,
				       "libbabeltrace2 has no ctf plugin; install the package babeltrace2");
	decoder->scratch = tmr_scratch_make(error);
	if (!decoder->scratch)
		return -1;
	fd = tmr_scratch_add(decoder->scratch, "metadata", size);
	err = fd < 0 ? fd : write(fd, metadata, size) == size ? 0 : -ENOMEM;
	for (unsigned int i = 0; !err && i < channels->len; i++)
		err = add_slot(decoder, g_array_index(channels, uint32_t, i));
	if (err == -ENOENT)
		tm_fail(error, ENOENT, "cannot read %s without /proc; mount it",
			dir);
	else if (err)
		tmr_fail_to_read(dir, NULL, -err, error);
	else
		err = build_graph(decoder, dir, error);
	if (fd >= 0)
		close(fd);
	return err;
}

struct tmr_decoder *tmr_decoder_new(const char *metadata,
				    const GArray *channels, size_t room,
				    struct tmr_types *types, const char *dir,
				    struct tm_error *error)
{
	struct tmr_decoder *decoder = g_new0(struct tmr_decoder, 1);
	int err;

	decoder->room = room;
	decoder->types = types;
	decoder->slots = g_new0(struct slot, channels->len);
	g_mutex_lock(&graphs_lock);
	err = set_up(decoder, metadata, channels, dir, error);
	g_mutex_unlock(&graphs_lock);
	if (!err)
		return decoder;
	tmr_decoder_free(decoder);
	return NULL;
}

void tmr_decoder_free(void *data)
{
	struct tmr_decoder *decoder = data;

	if (!decoder)
		return;
	g_mutex_lock(&graphs_lock);
	for (unsigned int i = 0; i < decoder->slot_count; i++)
		bt_message_iterator_put_ref(decoder->slots[i].iterator);
	bt_graph_put_ref(decoder->graph);
	g_mutex_unlock(&graphs_lock);
	for (unsigned int i = 0; i < decoder->slot_count; i++) {
		munmap(decoder->slots[i].packet, decoder->room);
		close(decoder->slots[i].fd);
		g_ptr_array_unref(decoder->slots[i].types);
	}
	g_clear_pointer(&decoder->scratch, tmr_scratch_remove);
	g_free(decoder->slots);
	g_free(decoder);
}

size_t tmr_decoder_room(const struct tmr_decoder *decoder)
{
	return decoder->room;
}

struct tm_packet_header *tmr_decoder_slot(struct tmr_decoder *decoder,
					  uint32_t channel)
{
	return slot_of(decoder, channel)->packet;
}

int tmr_decoder_run(struct tmr_decoder *decoder, uint32_t channel,
		    size_t enough, struct tmr_block *block, const char *dir,
		    struct tm_error *error)
{
	struct slot *slot = slot_of(decoder, channel);

	/* It must still be the packet that libbabeltrace2 saw at first. */
	slot->packet->packet_size = (uint64_t)decoder->room * CHAR_BIT;
	slot->packet->stream_instance_id = 0;
	slot->packet->packet_seq_num = 0;
	slot->packet->events_discarded = 0;
	decoder->wanted = slot;
	decoder->block = block;
	decoder->enough = enough;
	if (bt_graph_run_once(decoder->graph))
		return fail_from_babeltrace(dir, error);
	return 0;
}

unsigned int tmr_decoder_kinds(struct tmr_decoder *decoder, uint32_t channel)
{
	const bt_stream_class *class = slot_of(decoder, channel)->class;
	unsigned int kinds = 0;

	for (uint64_t i = bt_stream_class_get_event_class_count(class); i--;)
		kinds |= TMR_KIND_BIT(tmr_kind_by_name(bt_event_class_get_name(
			bt_stream_class_borrow_event_class_by_index_const(class,
									  i))));
	return kinds;
}

static void describe_class(struct tmr_decoder *decoder,
			   const bt_stream_class *class)
{
	uint64_t count = bt_stream_class_get_event_class_count(class);

	for (uint64_t i = 0; i < count; i++) {
		const bt_event_class *event =
			bt_stream_class_borrow_event_class_by_index_const(class,
									  i);
		const char *uri = bt_event_class_get_emf_uri(event);

		if (!uri || !g_str_has_prefix(uri, TMR_SHORTFALL_URI))
			get_type(decoder, event);
	}
}

void tmr_decoder_describe(struct tmr_decoder *decoder)
{
	for (unsigned int i = 0; i < decoder->slot_count; i++)
		describe_class(decoder, decoder->slots[i].class);
}
