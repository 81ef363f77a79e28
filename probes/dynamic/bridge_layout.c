// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns the record of a trace event into a payload. The record has padding,
 * and unused room after its strings, where earlier records show through; none
 * of that is copied.
 *
 * The event's fields are compiled into two lists of steps. The checks find the
 * payload's size, and the copies then fill it in.
 */
#include <asm/word-at-a-time.h>
#include <linux/if_ether.h>
#include <linux/slab.h>

#include "bridge.h"

#define MAX_POINTED_STRING 256
#define MAX_NEW_NAME 52

enum bridge_op {
	BRIDGE_END,
	BRIDGE_BYTES, /* neighbouring fields of fixed size */
	BRIDGE_TEXT, /* an array of characters; only among the checks */
	BRIDGE_STRING,
	BRIDGE_SEQUENCE,
	BRIDGE_POINTER, /* to a string; only among the copies */
};

struct bridge_step {
	u16 op;
	u16 offset;
	u16 size; /* for a sequence, log2 of its elements' */
	u16 base; /* what a struct location counts from */
};

/* What __data_loc and __rel_loc fields hold */
struct location {
	u16 offset;
	u16 size;
};

/* As strnlen(), but it may read up to a word beyond size. */
static __always_inline unsigned int text_length(const char *text,
						unsigned int size)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long word, zeros;
	unsigned int at;

	for (at = 0; at < size; at += sizeof(word)) {
		word = read_word_at_a_time(text + at);
		if (has_zero(word, &zeros, &constants))
			return min_t(unsigned int, size, at + __ffs(zeros) / 8);
	}
	return size;
}

/* Most runs are a few words long, and memcpy() takes long to find that out. */
static __always_inline char *append(char *to, const char *from, size_t size)
{
	size_t at;

	if (size >= 8) {
		for (at = 0; at < size - 8; at += 8)
			__builtin_memcpy(to + at, from + at, 8);
		__builtin_memcpy(to + size - 8, from + size - 8, 8);
	} else if (size >= 4) {
		__builtin_memcpy(to, from, 4);
		__builtin_memcpy(to + size - 4, from + size - 4, 4);
	} else {
		for (at = 0; at < size; at++)
			to[at] = from[at];
	}
	return to + size;
}

/* Hiding the position keeps the compiler from calling memset(). */
static __always_inline void clear_after_text(char *text, size_t size)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long *word = (unsigned long *)text, zeros;
	unsigned long *end = word + size / sizeof(*word);
	bool ended = false;
	char *rest;

	for (; word < end && !ended; word++) {
		ended = has_zero(*word, &zeros, &constants);
		if (ended)
			*word &= zero_bytemask(create_zero_mask(
				prep_zero_mask(*word, zeros, &constants)));
	}
	for (; word < end; word++) {
		OPTIMIZER_HIDE_VAR(word);
		*word = 0;
	}
	for (rest = (char *)end; unlikely(rest < text + size); rest++) {
		ended |= !*rest;
		if (ended)
			*rest = 0;
	}
}

/*
 * Returns what strings and sequences add to the payload. It rewrites each
 * location to just the bytes to copy, counted from the record's start.
 */
static unsigned int check(const struct bridge_step *step, char *record,
			  unsigned int record_size)
{
	unsigned int total = 0;

	for (; step->op != BRIDGE_END; step++) {
		struct location *location = (void *)record + step->offset;
		unsigned int offset, size;

		if (step->op == BRIDGE_TEXT) {
			clear_after_text(record + step->offset, step->size);
			continue;
		}
		offset = step->base + location->offset;
		size = location->size;
		if (unlikely(offset + size > record_size))
			size = 0;
		if (step->op == BRIDGE_STRING)
			size = text_length(record + offset, size);
		else
			size = size >> step->size << step->size;
		location->offset = offset;
		location->size = size;
		total += size;
	}
	return total;
}

static __always_inline char *copy(const struct bridge_step *step, char *to,
				  const char *record, bool pointers)
{
	for (; step->op != BRIDGE_END; step++) {
		const void *field = record + step->offset;
		const struct location *location = field;

		if (likely(step->op == BRIDGE_BYTES)) {
			to = append(to, field, step->size);
		} else if (pointers && step->op == BRIDGE_POINTER) {
			to += tm_copy_string(to, *(const char *const *)field,
					     MAX_POINTED_STRING);
		} else if (step->op == BRIDGE_STRING) {
			to = append(to, record + location->offset,
				    location->size);
			*to++ = '\0';
		} else {
			u16 count = location->size >> step->size;

			to = append(to, (const char *)&count, sizeof(count));
			to = append(to, record + location->offset,
				    location->size);
		}
	}
	return to;
}

static noinline void deliver_staged(const struct bridged *bridged,
				    const char *record, unsigned int size)
{
	const struct bridge_layout *layout = &bridged->layout;
	char *payload = tm_stage(&bridged->event, size + layout->room);
	char *end;

	if (!payload)
		return;
	end = layout->core ? bridge_core_copy(layout->core, payload, record) :
			     copy(layout->copies, payload, record, true);
	tm_submit(&bridged->event, payload, end - payload);
}

/* The record is ours to change: no other counter gets to see it. */
void bridge_deliver(struct perf_event *counter, struct perf_sample_data *sample,
		    struct pt_regs *regs)
{
	struct trace_entry *entry = sample->raw->frag.data;
	const struct bridged *bridged = bridge_slots[bridge_slot(entry->type)];
	const struct bridge_layout *layout = &bridged->layout;
	unsigned int size = layout->size;
	char *record = (char *)entry;
	struct tm_slot slot;

	if (layout->checks->op != BRIDGE_END)
		size += check(layout->checks, record, sample->raw->frag.size);
	if (likely(!layout->room &&
		   tm_try_reserve(&bridged->event, size, &slot))) {
		copy(layout->copies, slot.payload, record, false);
		tm_ring_commit(&slot);
	} else {
		deliver_staged(bridged, record, size);
	}
}

/* What the text of a field's C type tells */

static bool is_one_of(const char *text, size_t length, const char *const *words)
{
	for (; *words; words++)
		if (strlen(*words) == length && !memcmp(text, *words, length))
			return true;
	return false;
}

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A record does not say how large the elements of a dynamic array are. */
static unsigned int element_size(const char *type)
{
	size_t length = strcspn(type, "[");

	if (is_one_of(type, length,
		      WORDS("u16", "s16", "__u16", "__s16", "__le16",
			    "uint16_t", "short", "unsigned short")))
		return 2;
	if (is_one_of(type, length,
		      WORDS("u32", "s32", "__u32", "__s32", "__le32",
			    "uint32_t", "int", "unsigned int", "unsigned")))
		return 4;
	if (is_one_of(type, length,
		      WORDS("u64", "s64", "__u64", "__s64", "__le64",
			    "uint64_t", "long long", "unsigned long long")))
		return 8;
	if (is_one_of(type, length,
		      WORDS("long", "unsigned long", "size_t", "cpumask_t")))
		return sizeof(long);
	return 1;
}

static bool is_characters(const char *type)
{
	return is_one_of(type, strcspn(type, "["), WORDS("char", "const char"));
}

static u16 integer_flags(const struct trace_event_fields *field)
{
	if (field->size == sizeof(long) &&
	    is_one_of(field->name, strlen(field->name),
		      WORDS("ip", "parent_ip", "call_site", "caller",
			    "caller_ip", "location", "func", "function")) &&
	    (strchr(field->type, '*') ||
	     !strcmp(field->type, "unsigned long") ||
	     strstr(field->type, "func")))
		return TM_FIELD_HEX | TM_FIELD_SYMBOL;
	if (strchr(field->type, '*') || !strcmp(field->type, "gfp_t"))
		return TM_FIELD_HEX;
	if (!strcmp(field->type, "pid_t"))
		return TM_FIELD_SIGNED | TM_FIELD_TASK;
	return field->is_signed ? TM_FIELD_SIGNED : 0;
}

static bool is_integer_size(unsigned int size)
{
	return size <= 8 && is_power_of_2(size);
}

static enum bridge_op describe_dynamic(const struct trace_event_fields *field,
				       const char *element,
				       struct tm_field_spec *spec)
{
	if (is_characters(element)) {
		spec->kind = TM_FIELD_STRING;
		return BRIDGE_STRING;
	}
	spec->kind = TM_FIELD_SEQUENCE;
	spec->size = element_size(element);
	spec->flags = field->is_signed && spec->size > 1 ? TM_FIELD_SIGNED : 0;
	if (spec->size == 1 || !strcmp(element, "cpumask_t"))
		spec->flags = TM_FIELD_HEX;
	return BRIDGE_SEQUENCE;
}

static enum bridge_op describe(const struct trace_event_call *call,
			       const struct trace_event_fields *field,
			       struct tm_field_spec *spec)
{
	int length = tm_field_length(field);
	const char *type = field->type;

	*spec = (struct tm_field_spec){ .name = field->name, .size = 1 };
	if (str_has_prefix(type, "__data_loc ") ||
	    str_has_prefix(type, "__rel_loc "))
		return describe_dynamic(field, strchr(type, ' ') + 1, spec);
	if (!strcmp(type, "const char *") && strstr(call->print_fmt, "%s")) {
		spec->kind = TM_FIELD_STRING;
		return BRIDGE_POINTER;
	}
	if (!length && is_integer_size(field->size)) {
		spec->kind = TM_FIELD_INT;
		spec->size = field->size;
		spec->flags = integer_flags(field);
		return BRIDGE_BYTES;
	}

	spec->kind = TM_FIELD_ARRAY;
	spec->count = field->size;
	/* Network drivers keep Ethernet addresses in arrays of char. */
	if (is_characters(type) &&
	    !(field->size == ETH_ALEN && strstr(call->print_fmt, "%pM"))) {
		spec->flags = TM_FIELD_TEXT;
		return BRIDGE_TEXT;
	}
	if (length && field->size != length &&
	    is_integer_size(field->size / length)) {
		spec->size = field->size / length;
		spec->count = length;
		spec->flags = field->is_signed ? TM_FIELD_SIGNED : 0;
	} else if (length && field->is_signed && !is_characters(type)) {
		spec->flags = TM_FIELD_SIGNED;
	} else {
		spec->flags = TM_FIELD_HEX;
	}
	return BRIDGE_BYTES;
}

struct compiler {
	struct bridge_layout *layout;
	struct bridge_step *check; /* the next of each */
	struct bridge_step *copy;
};

static void compile_bytes(struct compiler *compiler, struct bridge_step step)
{
	struct bridge_step *last = compiler->copy - 1;

	compiler->layout->size += step.size;
	step.op = BRIDGE_BYTES;
	if (compiler->copy > compiler->layout->copies &&
	    last->op == BRIDGE_BYTES &&
	    last->offset + last->size == step.offset)
		last->size += step.size;
	else
		*compiler->copy++ = step;
}

static void compile(struct compiler *compiler, struct bridge_step step,
		    const struct tm_field_spec *spec)
{
	switch (step.op) {
	case BRIDGE_TEXT:
		*compiler->check++ = step;
		fallthrough;
	case BRIDGE_BYTES:
		compile_bytes(compiler, step);
		return;
	case BRIDGE_POINTER:
		compiler->layout->room += MAX_POINTED_STRING;
		break;
	default:
		compiler->layout->size +=
			step.op == BRIDGE_STRING ? 1 : sizeof(u16);
		step.size = ilog2(spec->size);
		*compiler->check++ = step;
	}
	*compiler->copy++ = step;
}

/* The kernel lets two fields share a name, as in regcache_sync on 5.10. */
static void name_apart(struct tm_field_spec *specs, unsigned int n,
		       char name[MAX_NEW_NAME])
{
	unsigned int i;

	for (i = 0; i < n; i++) {
		if (strcmp(specs[i].name, specs[n].name))
			continue;
		snprintf(name, MAX_NEW_NAME, "%.40s_%u", specs[n].name, n + 1);
		specs[n].name = name;
		return;
	}
}

int bridge_layout_register(struct bridge_layout *layout, struct tm_event *event,
			   const struct trace_event_call *call)
{
	const struct trace_event_fields *fields = call->class->fields_array;
	unsigned int offset = sizeof(struct trace_entry);
	struct compiler compiler = { .layout = layout };
	struct tm_field_spec *specs;
	unsigned int i, count;
	int err = -ENOMEM;
	char *new_names;

	for (count = 0; fields[count].type; count++)
		if (fields[count].type == TRACE_FUNCTION_TYPE)
			return -EOPNOTSUPP;
	specs = kcalloc(count, sizeof(*specs) + MAX_NEW_NAME, GFP_KERNEL);
	layout->checks =
		kcalloc(2 * (count + 1), sizeof(*layout->checks), GFP_KERNEL);
	if (!specs || !layout->checks)
		goto out;
	new_names = (char *)(specs + count);
	layout->copies = layout->checks + count + 1;
	compiler.check = layout->checks;
	compiler.copy = layout->copies;

	err = bridge_core_register(layout, event, call);
	if (err != -ENOENT)
		goto out;

	for (i = 0; i < count; offset += fields[i++].size) {
		struct tm_field_spec *spec = &specs[event->nr_fields];
		struct bridge_step step = { .size = fields[i].size };

		offset = ALIGN(offset, fields[i].align);
		if (!step.size)
			continue;
		step.op = describe(call, &fields[i], spec);
		name_apart(specs, event->nr_fields,
			   new_names + i * MAX_NEW_NAME);
		step.offset = offset;
		if (str_has_prefix(fields[i].type, "__rel_loc "))
			step.base = offset + sizeof(struct location);
		compile(&compiler, step, spec);
		event->nr_fields++;
	}

	/* Perf warns of a larger record, and drops it. */
	event->fields = specs;
	err = offset < PERF_MAX_TRACE_SIZE ? tm_event_register(event) : -E2BIG;
out:
	kfree(specs);
	if (err)
		bridge_layout_free(layout);
	return err;
}

void bridge_layout_free(struct bridge_layout *layout)
{
	kfree(layout->checks);
	kfree(layout->core);
}
