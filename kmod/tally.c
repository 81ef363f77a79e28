// SPDX-License-Identifier: GPL-2.0-only
/*
 * From a hit to the row that counts it. A hit becomes an entry, which is the words
 * of its key, the value to sum and the value for the histogram. Where each comes
 * from is settled once for each event, in its sink's tally.
 *
 * If every word lies at a fixed place in the payload or the task, a quick take
 * picks them into registers. All other hits go through tm_deliver().
 *
 * In a table of pairs the first event fills in its part of the entry, which then
 * waits with the time of that beginning. The second event completes it.
 */
#include <linux/slab.h>
#include <linux/threads.h>

#include "clock.h"
#include "context.h"
#include "latency.h"
#include "session.h"
#include "table.h"
#include "tally.h"
#include "type.h"

#define QUICK_WORDS 4

/* The values follow the key in an entry, and the keys among the sources. */
enum {
	SUM,
	HISTOGRAM,
	VALUES
};

#define MAX_ENTRY_WORDS (TM_MAX_KEY_SIZE / sizeof(u64) + VALUES)

/* The word is ((what lies at the offset & mask) ^ flip) - bias. */
struct pick {
	u64 mask;
	u64 flip;
	u64 bias;
	u32 offset;
	bool in_task; /* rather than in the payload */
};

enum origin {
	FROM_NOWHERE, /* the other event of a pair has it, or it has no bytes */
	FROM_NUMBER,
	FROM_TEXT,
	FROM_CONTEXT,
	FROM_STACK,
	FROM_ID,
	FROM_CLOCK, /* the duration of a pair */
};

/* Where one column of an entry comes from */
struct source {
	u8 origin;
	u8 word; /* its first in the entry */
	u16 size;
	struct tm_input input;
	u32 context; /* one TM_CONTEXT_* */
};

struct tm_tally {
	/* What a quick take needs */
	const atomic_t *state;
	struct tm_rows __percpu *rows;
	u32 buckets; /* their offset in a row; 0 without a histogram */
	bool has_sum;
	bool signed_buckets;
	struct pick key[QUICK_WORDS];
	struct pick values[VALUES];

	struct tm_table *table;
	u16 id; /* of the event's type, which the table holds */
	unsigned int nr_sources;
	struct source sources[TM_MAX_KEYS + VALUES];
};

size_t tm_tally_size(const struct tm_table *table)
{
	return (table->layout.key_words + VALUES) * sizeof(u64);
}

static void drop(struct tm_table *table)
{
	const struct tm_rows *rows = raw_cpu_ptr(table->rows);

	if (rows->capacity)
		local64_inc(tm_rows_dropped(rows));
	else
		atomic64_inc(&table->head->dropped);
}

static void count(const struct tm_sink *sink, const u64 *entry)
{
	const struct tm_tally *tally = sink->tally;
	const struct tm_row_layout *layout = &tally->table->layout;
	const u64 *values = entry + layout->key_words;
	struct tm_rows *rows = raw_cpu_ptr(tally->rows);
	struct tm_row *row = tm_rows_find(rows, entry, layout->key_words);

	if (unlikely(!row))
		row = tm_rows_insert(
			rows, layout, entry,
			tm_text(sink->descriptor, sink->descriptor->name));
	if (unlikely(!row))
		return drop(tally->table);
	if (tally->has_sum)
		local64_add(values[SUM], &row->sum);
	if (tally->buckets)
		tm_row_add_to_histogram(row, tally->buckets, values[HISTOGRAM],
					tally->signed_buckets);
	barrier();
	local64_inc(&row->count);
}

/* The quick takes */

static __always_inline u64 pick_from(const struct pick *pick, const void *base)
{
	u64 word = read_word_at_a_time(base + pick->offset);

	return ((word & pick->mask) ^ pick->flip) - pick->bias;
}

static __always_inline u64 pick(const struct pick *pick, const void *payload,
				const void *task)
{
	return pick_from(pick, pick->in_task ? task : payload);
}

static noinline void take_new_key(const struct tm_route *route,
				  const void *payload)
{
	const struct tm_sink *sink = tm_sink_of(route);
	const struct tm_tally *tally = sink->tally;
	unsigned int i, words = tally->table->layout.key_words;
	u64 entry[QUICK_WORDS + VALUES];

	for (i = 0; i < words; i++)
		entry[i] = pick(&tally->key[i], payload, current);
	for (i = 0; i < VALUES; i++)
		entry[words + i] = pick(&tally->values[i], payload, current);
	count(sink, entry);
}

/* In place of a number of words: the key is the task's name, and no more. */
#define COMM (-1)

static __always_inline void take(const struct tm_route *route,
				 const void *payload, const int shape,
				 const bool has_values)
{
	const unsigned int words = shape == COMM ? TASK_COMM_LEN / 8 : shape;
	const struct tm_tally *tally = tm_sink_of(route)->tally;
	const struct task_struct *task = current;
	u64 key[QUICK_WORDS];
	struct tm_row *row;
	unsigned int i;

	if (unlikely(!tm_state_wants_events(atomic_read(tally->state))))
		return;
#pragma GCC unroll 4
	for (i = 0; i < words; i++)
		key[i] = shape == COMM ?
				 read_word_at_a_time(task->comm + 8 * i) :
				 pick(&tally->key[i], payload, task);
	row = tm_rows_find(raw_cpu_ptr(tally->rows), key, words);
	if (unlikely(!row))
		return take_new_key(route, payload);
	if (has_values && tally->has_sum)
		local64_add(pick_from(&tally->values[SUM], payload), &row->sum);
	if (has_values && tally->buckets)
		tm_row_add_to_histogram(
			row, tally->buckets,
			pick_from(&tally->values[HISTOGRAM], payload),
			tally->signed_buckets);
	barrier();
	local64_inc(&row->count);
}

#define DEFINE_TAKE(name, shape, has_values)                                \
	static void name(const struct tm_route *route, const void *payload, \
			 size_t size)                                       \
	{                                                                   \
		take(route, payload, shape, has_values);                    \
	}

DEFINE_TAKE(count_by_comm, COMM, false)
DEFINE_TAKE(count_by_0, 0, false)
DEFINE_TAKE(count_by_1, 1, false)
DEFINE_TAKE(count_by_2, 2, false)
DEFINE_TAKE(count_by_3, 3, false)
DEFINE_TAKE(count_by_4, 4, false)
DEFINE_TAKE(add_by_comm, COMM, true)
DEFINE_TAKE(add_by_0, 0, true)
DEFINE_TAKE(add_by_1, 1, true)
DEFINE_TAKE(add_by_2, 2, true)
DEFINE_TAKE(add_by_3, 3, true)
DEFINE_TAKE(add_by_4, 4, true)

static void take_nothing(const struct tm_route *route, const void *payload,
			 size_t size)
{
}

u32 tm_tally_ignored(const struct tm_table *table)
{
	const struct tm_sink *sink;
	u32 ignored = 0;

	list_for_each_entry(sink, &table->begin.sinks, by_subscriber)
		ignored += sink->take == take_nothing;
	list_for_each_entry(sink, &table->end.sinks, by_subscriber)
		ignored += sink->take == take_nothing;
	return ignored;
}

/* The general way */

static noinline void fill_stack(u64 *to, unsigned int size,
				const struct module *probes)
{
	static const struct tm_context context = { .which = TM_CONTEXT_STACK };
	u8 stack[TM_CONTEXT_MAX_SIZE];
	const unsigned long *frames = (void *)stack + sizeof(u16);
	unsigned int i;

	tm_context_fill(&context, stack, probes);
	for (i = 0; i < size / sizeof(*to); i++)
		to[i] = i < *(u16 *)stack ? frames[i] : 0;
}

static void fill_text(u64 *to, const struct source *source,
		      const struct tm_hit *hit)
{
	size_t length = 0;
	const char *text = tm_operand_text(hit, source->input.operand, &length);

	memset(to, 0, source->size);
	if (text)
		memcpy(to, text, min_t(size_t, length, source->size));
}

/* Writes the columns that this event gives. */
static void fill(u64 *entry, const struct tm_sink *sink,
		 const struct tm_hit *hit, u64 duration)
{
	const struct tm_tally *tally = sink->tally;
	unsigned int i;

	for (i = 0; i < tally->nr_sources; i++) {
		const struct source *source = &tally->sources[i];
		u64 *to = entry + source->word;
		struct tm_number number = {};

		switch (source->origin) {
		case FROM_NUMBER:
			tm_input_number(&source->input, hit, &number);
			*to = number.bits;
			break;
		case FROM_TEXT:
			fill_text(to, source, hit);
			break;
		case FROM_CONTEXT:
			*to = 0;
			tm_context_put_rare(to, source->context);
			break;
		case FROM_STACK:
			fill_stack(to, source->size, sink->event->owner);
			break;
		case FROM_ID:
			*to = tally->id;
			break;
		case FROM_CLOCK:
			*to = duration;
			break;
		}
	}
}

enum {
	KEY,
	CANCEL_KEY
};

static bool pair_key(const struct tm_sink *sink, int which,
		     const struct tm_hit *hit, u64 *key)
{
	struct tm_number number;

	if (!tm_input_number(&sink->keys[which], hit, &number))
		return false;
	*key = number.bits;
	/* All idle tasks have one tid. */
	if (sink->keys[which].operand == TM_OPERAND_TID && !*key)
		*key = PID_MAX_LIMIT + raw_smp_processor_id();
	/* A program's ids and addresses differ in their low bits. */
	if (sink->tally->table->in_process)
		*key += (u64)current->tgid << 42;
	return true;
}

/* While the session is halted pairs still begin and end, or they would cross. */
static void deliver(const struct tm_sink *sink, const struct tm_hit *hit)
{
	struct tm_table *table = sink->tally->table;
	u64 entry[MAX_ENTRY_WORDS], key;

	if (!table->latency) {
		if (!tm_session_wants_events(table->session))
			return;
		fill(entry, sink, hit, 0);
		count(sink, entry);
	} else if (pair_key(sink, KEY, hit, &key)) {
		fill(entry, sink, hit, 0);
		if (!tm_latency_begin_with(table->latency, key,
					   tm_clock_read(table->clock), entry))
			atomic64_inc(&table->head->unpaired);
	}
}

static void deliver_end(const struct tm_sink *sink, const struct tm_hit *hit)
{
	struct tm_table *table = sink->tally->table;
	u64 entry[MAX_ENTRY_WORDS], key, duration;

	if (pair_key(sink, KEY, hit, &key) &&
	    tm_latency_end_with(table->latency, key,
				tm_clock_read(table->clock), entry,
				&duration) &&
	    tm_session_wants_events(table->session)) {
		fill(entry, sink, hit, duration);
		count(sink, entry);
	}
	if (pair_key(sink, CANCEL_KEY, hit, &key))
		tm_latency_cancel(table->latency, key);
}

static void lose(struct tm_table *table)
{
	if (tm_session_wants_events(table->session))
		drop(table);
}

static void lose_begin(const struct tm_sink *sink)
{
	lose(container_of(sink->subscriber, struct tm_table, begin));
}

static void lose_end(const struct tm_sink *sink)
{
	lose(container_of(sink->subscriber, struct tm_table, end));
}

/* Binding a table's columns to an event */

/* Of the contexts that are numbers, those that filters do not have */
static u32 find_context(const char *name)
{
	return strcmp(name, "irq_state") ? 0 : TM_CONTEXT_IRQ_STATE;
}

static bool is_text(const struct tm_descriptor *descriptor, u8 operand)
{
	if (operand < TM_MAX_FIELDS)
		return tm_field_is_text(&descriptor->fields[operand]);
	return operand == TM_OPERAND_COMM;
}

/* Returns false if the event lacks the column. */
static bool bind_source(struct source *source, const struct tm_column *column,
			const struct tm_descriptor *descriptor, bool paired)
{
	static const struct tm_descriptor no_fields;
	u8 operand = tm_operand_find(column->of_task ? &no_fields : descriptor,
				     column->field);

	source->input = tm_input_bind(descriptor, operand);
	switch (column->kind) {
	case TM_COLUMN_TEXT:
		source->origin = FROM_TEXT;
		return is_text(descriptor, operand);
	case TM_COLUMN_EVENT:
		source->origin = FROM_ID;
		return true;
	case TM_COLUMN_STACK:
		source->origin = FROM_STACK;
		return true;
	case TM_COLUMN_DURATION:
		source->origin = FROM_CLOCK;
		if (paired)
			return true;
		fallthrough;
	case TM_COLUMN_NUMBER:
		if (operand == TM_OPERAND_NONE)
			source->context = find_context(column->field);
		source->origin = source->context ? FROM_CONTEXT : FROM_NUMBER;
		return source->context ||
		       tm_operand_is_number(descriptor, operand);
	default:
		return true;
	}
}

static bool bind_sources(struct tm_tally *tally,
			 const struct tm_descriptor *descriptor, bool at_end)
{
	const struct tm_table_spec *spec = tm_table_spec(tally->table);
	const struct tm_column *values[] = { &spec->sum, &spec->histogram };
	bool paired = tally->table->latency;
	unsigned int i, word = 0;

	tally->nr_sources = spec->nr_keys + VALUES;
	for (i = 0; i < tally->nr_sources; i++) {
		bool is_key = i < spec->nr_keys;
		const struct tm_column *column =
			is_key ? &spec->keys[i] : values[i - spec->nr_keys];
		bool is_ends = column->at_end ||
			       (paired && column->kind == TM_COLUMN_DURATION);
		struct source *source = &tally->sources[i];

		source->word = word;
		source->size = column->size;
		word += is_key ? column->size / sizeof(u64) : 1;
		if (is_ends == at_end &&
		    !bind_source(source, column, descriptor, paired))
			return false;
	}
	return true;
}

static struct pick pick_integer(unsigned int offset, unsigned int size,
				bool is_signed, bool in_task)
{
	u64 sign = is_signed ? BIT_ULL(size * 8 - 1) : 0;

	return (struct pick){ U64_MAX >> (64 - size * 8), sign, sign, offset,
			      in_task };
}

/* A word that is the same for every hit */
static struct pick pick_constant(u64 value)
{
	return (struct pick){ .flip = value, .in_task = true };
}

static bool pick_number(struct pick *pick, const struct tm_input *input,
			const struct tm_descriptor *descriptor)
{
	const struct tm_field *field;

	if (input->operand == TM_OPERAND_PID ||
	    input->operand == TM_OPERAND_TID) {
		*pick = pick_integer(
			input->operand == TM_OPERAND_PID ?
				offsetof(struct task_struct, tgid) :
				offsetof(struct task_struct, pid),
			sizeof(pid_t), false, true);
		return true;
	}
	if (!input->fixed)
		return false;
	field = &descriptor->fields[input->operand];
	*pick = pick_integer(input->offset, field->size,
			     field->flags & TM_FIELD_SIGNED, false);
	return true;
}

/* What follows the NUL goes into the key too. That can only split a row. */
static bool pick_text(struct pick *picks, const struct source *source,
		      const struct tm_descriptor *descriptor)
{
	u8 operand = source->input.operand;
	bool in_task = operand == TM_OPERAND_COMM;
	int offset = in_task ? offsetof(struct task_struct, comm) :
			       tm_operand_offset(descriptor, operand);
	unsigned int at, size;

	if (offset < 0 ||
	    (!in_task && descriptor->fields[operand].kind != TM_FIELD_ARRAY))
		return false;
	size = in_task ? TASK_COMM_LEN : descriptor->fields[operand].count;
	for (at = 0; at < source->size; at += sizeof(u64))
		*picks++ = at < size ?
				   pick_integer(offset + at, min(size - at, 8U),
						false, in_task) :
				   pick_constant(0);
	return true;
}

static bool pick_source(const struct tm_tally *tally, struct pick *picks,
			const struct source *source,
			const struct tm_descriptor *descriptor)
{
	switch (source->origin) {
	case FROM_NOWHERE:
		return true;
	case FROM_NUMBER:
		return pick_number(picks, &source->input, descriptor);
	case FROM_TEXT:
		return pick_text(picks, source, descriptor);
	case FROM_ID:
		*picks = pick_constant(tally->id);
		return true;
	default:
		return false;
	}
}

static tm_write_t *choose_take(struct tm_tally *tally,
			       const struct tm_descriptor *descriptor)
{
	static tm_write_t *const takes[][QUICK_WORDS + 1] = {
		{ count_by_0, count_by_1, count_by_2, count_by_3, count_by_4 },
		{ add_by_0, add_by_1, add_by_2, add_by_3, add_by_4 },
	};
	unsigned int i, words = tally->table->layout.key_words;
	unsigned int nr_keys = tally->nr_sources - VALUES;
	bool has_values = tally->has_sum || tally->buckets;

	/* A pick reads a word of the machine. */
	if (BITS_PER_LONG < 64 || words > QUICK_WORDS || tally->table->latency)
		return tm_deliver;
	for (i = 0; i < nr_keys; i++)
		if (!pick_source(tally, tally->key + tally->sources[i].word,
				 &tally->sources[i], descriptor))
			return tm_deliver;
	for (i = 0; i < VALUES; i++) {
		const struct source *source = &tally->sources[nr_keys + i];

		tally->values[i] = pick_constant(0);
		if (!pick_source(tally, &tally->values[i], source,
				 descriptor) ||
		    (source->origin && tally->values[i].in_task))
			return tm_deliver;
	}
	if (nr_keys == 1 && tally->sources[0].size == TASK_COMM_LEN &&
	    tally->sources[0].origin == FROM_TEXT && tally->key[0].in_task)
		return has_values ? add_by_comm : count_by_comm;
	return takes[has_values][words];
}

static bool bind_pair_key(struct tm_sink *sink, int which, const char *name)
{
	u8 operand = tm_operand_find(sink->descriptor, name);

	sink->keys[which] = tm_input_bind(sink->descriptor, operand);
	return !*name || tm_operand_is_number(sink->descriptor, operand);
}

/* An id in a key must not come to mean another event. */
static int hold_type(struct tm_table *table, struct tm_type *type)
{
	int err;

	if (!table->layout.label_size)
		return 0;
	err = xa_insert(&table->types, type->descriptor->id, type, GFP_KERNEL);
	if (!err)
		tm_type_get(type);
	return err == -EBUSY ? 0 : err;
}

static int prepare(struct tm_table *table, struct tm_sink *sink, bool at_end)
{
	const struct tm_table_spec *spec = tm_table_spec(table);
	int err = hold_type(table, sink->type);
	struct tm_tally *tally;

	if (err)
		return err;
	tally = kzalloc(sizeof(*tally), GFP_KERNEL);
	if (!tally)
		return -ENOMEM;
	tally->table = table;
	tally->id = sink->type->descriptor->id;
	tally->state = &table->session->state;
	tally->rows = table->rows;
	tally->has_sum = spec->sum.kind;
	tally->buckets = spec->histogram.kind ? table->layout.buckets : 0;
	tally->signed_buckets = spec->histogram.flags & TM_FIELD_SIGNED;
	sink->tally = tally;

	if (bind_sources(tally, sink->descriptor, at_end) &&
	    bind_pair_key(sink, KEY, at_end ? table->end_key : table->key) &&
	    bind_pair_key(sink, CANCEL_KEY, at_end ? table->cancel_key : ""))
		sink->take = choose_take(tally, sink->descriptor);
	else
		sink->take = take_nothing;
	return 0;
}

static int prepare_begin(struct tm_sink *sink)
{
	return prepare(container_of(sink->subscriber, struct tm_table, begin),
		       sink, false);
}

static int prepare_end(struct tm_sink *sink)
{
	return prepare(container_of(sink->subscriber, struct tm_table, end),
		       sink, true);
}

const struct tm_subscriber_ops tm_tally_ops = {
	.prepare = prepare_begin,
	.deliver = deliver,
	.lose = lose_begin,
};

const struct tm_subscriber_ops tm_tally_end_ops = {
	.prepare = prepare_end,
	.deliver = deliver_end,
	.lose = lose_end,
};
