// SPDX-License-Identifier: GPL-2.0-only
/*
 * Perfetto takes each name, file, frame and stack once, with a number, in the first
 * packet that uses it. Those numbers hold within a sequence of packets, so the
 * samples have one of their own.
 */
#include "export/perfetto_samples.h"

#include "export/perfetto_fields.h"
#include "stacks.h"

/* Beyond the sequences of all hosts' other packets */
#define FIRST_SEQUENCE (1U << 24)

enum {
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_PERF_SAMPLE = 66,
	SEQUENCE_BEGINS = 1,
	SEQUENCE_GOES_ON = 2,

	INTERNED_FUNCTION_NAME = 5,
	INTERNED_FRAME = 6,
	INTERNED_CALLSTACK = 7,
	INTERNED_MAPPING_PATH = 17,
	INTERNED_MAPPING = 19,

	ITEM_ID = 1,
	STRING_TEXT = 2,
	MAPPING_PATH_ID = 7,
	FRAME_FUNCTION_NAME_ID = 2,
	FRAME_MAPPING_ID = 3,
	FRAME_ADDRESS = 4,
	CALLSTACK_FRAME_ID = 2,

	SAMPLE_CPU = 1,
	SAMPLE_PID = 2,
	SAMPLE_TID = 3,
	SAMPLE_CALLSTACK_ID = 4,
	SAMPLE_MODE = 5,
	MODE_KERNEL = 1,
	MODE_USER = 2,
};

/* Each table gives a number, from 1 up. */
struct samples {
	GHashTable *labels, *objects; /* by the model's text */
	GHashTable *frames; /* by the numbers of a label and an object */
	GHashTable *stacks; /* by those of its frames */
};

static GHashTable *new_table_of_lists(void)
{
	return g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
				     (GDestroyNotify)g_bytes_unref, NULL);
}

struct samples *samples_new(void)
{
	struct samples *samples = g_new(struct samples, 1);

	*samples =
		(struct samples){ g_hash_table_new(NULL, NULL),
				  g_hash_table_new(NULL, NULL),
				  new_table_of_lists(), new_table_of_lists() };
	return samples;
}

void samples_free(struct samples *samples)
{
	g_hash_table_destroy(samples->labels);
	g_hash_table_destroy(samples->objects);
	g_hash_table_destroy(samples->frames);
	g_hash_table_destroy(samples->stacks);
	g_free(samples);
}

/* Returns whether the key is new. */
static bool number(GHashTable *table, const void *key, guint *id)
{
	*id = GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
	if (*id)
		return false;
	*id = g_hash_table_size(table) + 1;
	return g_hash_table_insert(table, (void *)key, GUINT_TO_POINTER(*id));
}

static bool number_list(GHashTable *table, const guint *list, size_t count,
			guint *id)
{
	GBytes *key = g_bytes_new(list, count * sizeof(*list));
	bool is_new = number(table, key, id);

	if (!is_new)
		g_bytes_unref(key);
	return is_new;
}

static size_t begin_item(GString *out, unsigned int field, guint id)
{
	size_t item = proto_begin(out, field);

	proto_int(out, ITEM_ID, id);
	return item;
}

static void put_string(GString *out, unsigned int field, guint id,
		       const char *text)
{
	size_t item = begin_item(out, field, id);

	proto_text(out, STRING_TEXT, text);
	proto_end(out, item);
}

static guint put_frame(GString *out, struct samples *samples,
		       const struct tma_location *place)
{
	guint label, object, id;
	size_t item;

	if (number(samples->labels, place->label, &label))
		put_string(out, INTERNED_FUNCTION_NAME, label, place->label);
	if (number(samples->objects, place->object, &object)) {
		/* Perfetto puts a slash before it. */
		put_string(out, INTERNED_MAPPING_PATH, object,
			   place->object + (*place->object == '/'));
		item = begin_item(out, INTERNED_MAPPING, object);
		proto_int(out, MAPPING_PATH_ID, object);
		proto_end(out, item);
	}
	if (!number_list(samples->frames, (guint[]){ label, object }, 2, &id))
		return id;
	item = begin_item(out, INTERNED_FRAME, id);
	proto_int(out, FRAME_FUNCTION_NAME_ID, label);
	proto_int(out, FRAME_MAPPING_ID, object);
	proto_int(out, FRAME_ADDRESS, id);
	proto_end(out, item);
	return id;
}

static guint put_stack(GString *out, struct samples *samples,
		       const struct tma_stack *stack)
{
	g_autofree guint *frames = g_new(guint, stack->count);
	size_t data = proto_begin(out, PACKET_INTERNED_DATA), item;
	guint id;

	for (unsigned int i = 0; i < stack->count; i++)
		frames[i] = put_frame(out, samples,
				      stack->frames[stack->count - 1 - i]);
	if (number_list(samples->stacks, frames, stack->count, &id)) {
		item = begin_item(out, INTERNED_CALLSTACK, id);
		for (unsigned int i = 0; i < stack->count; i++)
			proto_int(out, CALLSTACK_FRAME_ID, frames[i]);
		proto_end(out, item);
	}
	proto_end(out, data);
	return id;
}

void samples_put(GString *out, struct samples *samples,
		 const struct tma_event *event)
{
	const struct tma_stack *stack = tma_event_stack(event);
	unsigned int host = event->host->raw->index;
	size_t packet, sample;
	guint id;

	if (!stack || !stack->count || !event->task)
		return;
	packet = proto_begin(out, TRACE_PACKET);
	proto_int(out, PACKET_SEQUENCE_ID, FIRST_SEQUENCE + host);
	if (host)
		proto_int(out, PACKET_MACHINE_ID, host);
	proto_int(out, PACKET_SEQUENCE_FLAGS,
		  g_hash_table_size(samples->stacks) ? SEQUENCE_GOES_ON :
						       SEQUENCE_BEGINS);
	proto_int(out, PACKET_TIMESTAMP, event->raw->time_ns);
	id = put_stack(out, samples, stack);
	sample = proto_begin(out, PACKET_PERF_SAMPLE);
	proto_int(out, SAMPLE_CPU, event->raw->cpu);
	proto_int(out, SAMPLE_PID, event->task->pid);
	proto_int(out, SAMPLE_TID, event->task->tid);
	proto_int(out, SAMPLE_CALLSTACK_ID, id);
	proto_int(out, SAMPLE_MODE,
		  tma_sample_is_in_kernel(event) ? MODE_KERNEL : MODE_USER);
	proto_end(out, sample);
	proto_end(out, packet);
}
