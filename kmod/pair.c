// SPDX-License-Identifier: GPL-2.0-only
/*
 * Filtering a system call as one thing. Its entry answers the tests that it can,
 * those of the task among them, and then one of three things is true:
 *
 *	no exit could pass	the entry is dropped, and so its exit will be
 *	every exit will pass	the entry is recorded, and a note of that is held
 *	the exit decides	the entry is held, with its answers and its time
 *
 * Time in a ring only rises, so an entry that was held is recorded just before
 * its exit, with the duration as one more field. A subscriber that does not split
 * calls has every entry held, and gets one hit with the fields of both ends.
 *
 * An exit may find nothing held, if the call began before the session or seccomp
 * denied it. It is recorded if it passes whatever the arguments were.
 */
#include <linux/math64.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/time64.h>
#include <tracemark/internal/unread.h>

#include "clock.h"
#include "emit.h"
#include "held.h"
#include "pair.h"
#include "session.h"
#include "subscriber.h"
#include "type.h"

#define DURATION "duration"
#define SCALE_SHIFT 28
#define ALL_TESTS U32_MAX

DEFINE_PER_CPU(bool, tm_entry_unread);
EXPORT_PER_CPU_SYMBOL_GPL(tm_entry_unread);

/* The write path */

static void lose(const struct tm_sink *sink)
{
	if (sink->subscriber->ops->lose)
		sink->subscriber->ops->lose(sink);
}

static __always_inline unsigned int ask_entry(const struct tm_pair *pair,
					      const void *payload, size_t size,
					      struct tm_answers *answers)
{
	const struct tm_hit hit = { pair->early_fields, payload, size };
	u32 later = pair->late;

	*answers = (struct tm_answers){};
	if (!pair->early.tests)
		return TM_MAY_ACCEPT;
	if (pair->all_late)
		return TM_MAY_ACCEPT | TM_MAY_REJECT;
	if (pair->repeated && raw_cpu_read(tm_entry_unread))
		later |= pair->repeated;
	return tm_filter_ask(&pair->early, &hit, ~later, answers);
}

static void write_entry(const struct tm_route *route, const void *payload,
			size_t size)
{
	const struct tm_sink *sink = tm_sink_of(route);
	const struct tm_pair *pair = sink->pair;
	struct tm_answers answers;
	unsigned int outlook;
	struct tm_held *held;
	bool recorded;

	if (!tm_checks_pass(&pair->early.fields, payload))
		return;
	outlook = ask_entry(pair, payload, size, &answers);
	if (outlook == TM_MAY_REJECT)
		return;
	recorded = pair->splits && outlook == TM_MAY_ACCEPT;
	if (recorded)
		sink->take(route, payload, size);

	held = tm_hold(pair->holder, payload, recorded ? 0 : size);
	if (unlikely(!held))
		return lose(sink);
	held->entry = pair->entry;
	held->answers = answers;
	held->generation = pair->generation;
	held->recorded = recorded;
	if (!recorded)
		held->begin = tm_clock_read(pair->clock);
}

static bool passes(const struct tm_pair *pair, struct tm_held *held,
		   const struct tm_hit *exit, u64 duration)
{
	const struct tm_hit entry = { pair->early_fields, held->payload,
				      held->size };
	struct tm_answers *answers = &held->answers;
	unsigned int outlook;
	unsigned long timed;

	/* The filter was changed during the call. */
	if (unlikely(held->generation != pair->generation))
		ask_entry(pair, entry.payload, entry.size, answers);
	for (timed = pair->timed; timed; timed &= timed - 1)
		tm_filter_tell(&pair->own, __ffs(timed), duration, answers);
	outlook = tm_filter_ask(&pair->own, exit, pair->here, answers);
	/* What was left to the exit is not in this one. */
	if (unlikely(outlook == (TM_MAY_ACCEPT | TM_MAY_REJECT)))
		outlook =
			tm_filter_ask(&pair->early, &entry, ALL_TESTS, answers);
	return outlook == TM_MAY_ACCEPT;
}

static void give_both(const struct tm_sink *sink, struct tm_held *held,
		      const struct tm_hit *exit, u64 duration)
{
	const struct tm_sink *late = sink->pair->late_entry;

	*(u64 *)(held->payload + held->size) = duration;
	late->take(&late->route, held->payload, held->size + sizeof(u64));
	sink->take(&sink->route, exit->payload, exit->size);
}

static noinline void give_joined(const struct tm_sink *sink,
				 const struct tm_held *held,
				 const struct tm_hit *exit, u64 duration)
{
	size_t size = sizeof(u64) + exit->size + held->size;
	void *whole = tm_scratch_take(size);

	if (!whole)
		return lose(sink);
	*(u64 *)whole = duration;
	memcpy(whole + sizeof(u64), exit->payload, exit->size);
	memcpy(whole + sizeof(u64) + exit->size, held->payload, held->size);
	sink->take(&sink->route, whole, size);
	tm_scratch_return(whole);
}

/* The usual exit has only its result, which fits in front of the entry. */
static void give_whole(const struct tm_sink *sink, struct tm_held *held,
		       const struct tm_hit *exit, u64 duration)
{
	const size_t head = sizeof(u64) + sizeof(long);
	void *whole = held->payload - head;

	if (unlikely(exit->size != sizeof(long)))
		return give_joined(sink, held, exit, duration);
	*(u64 *)whole = duration;
	*(long *)(whole + sizeof(u64)) = *(const long *)exit->payload;
	sink->take(&sink->route, whole, head + held->size);
}

static void finish(const struct tm_sink *sink, struct tm_held *held,
		   const void *payload, size_t size)
{
	const struct tm_pair *pair = sink->pair;
	const struct tm_hit exit = { pair->own_fields, payload, size };
	u64 duration;

	if (held->recorded)
		return sink->take(&sink->route, payload, size);
	duration = mul_u64_u32_shr(
		max_t(s64, tm_clock_read(pair->clock) - held->begin, 0),
		pair->scale, SCALE_SHIFT);
	if (pair->own.tests && !passes(pair, held, &exit, duration))
		return;
	if (pair->splits)
		give_both(sink, held, &exit, duration);
	else
		give_whole(sink, held, &exit, duration);
}

static bool is_its_own(const struct tm_sink *sink, const struct tm_held *held)
{
	const struct tm_pair *pair = sink->pair;

	/* An older one is left from before the call was last chosen. */
	return held->entry == pair->entry &&
	       (s32)(held->generation - pair->since) >= 0;
}

/*
 * A call that runs a program returns as the execve() of that program's ABI. This
 * finds the sink on the exit that it would have had, if it had failed.
 */
static noinline const struct tm_sink *sink_of_exec(const struct tm_sink *sink,
						   const struct tm_held *held)
{
	const struct tm_event *exit;
	const struct tm_sink *other;

	if (!(sink->pair->entry->flags & held->entry->flags & TM_EVENT_EXEC))
		return NULL;
	hlist_for_each_entry(exit, &held->entry->exits, by_entry)
		hlist_for_each_entry_rcu_notrace(other, &exit->sinks, by_event)
			if (other->subscriber == sink->subscriber &&
			    other->pair && is_its_own(other, held) &&
			    other->pair->own_fields->nr_fields == 1)
				return other;
	return NULL;
}

static noinline void write_lone_exit(const struct tm_sink *sink,
				     const void *payload, size_t size)
{
	const unsigned long *followed = READ_ONCE(sink->followed);
	const struct tm_pair *pair = sink->pair;
	const struct tm_hit hit = { pair->own_fields, payload, size };
	struct tm_answers answers = {};

	if ((!followed || test_bit(current->tgid, followed)) &&
	    tm_filter_ask(&pair->own, &hit, pair->alone, &answers) ==
		    TM_MAY_ACCEPT)
		sink->take(&sink->route, payload, size);
}

/* No test of the task comes before this, or what is held could stay so. */
static void write_exit(const struct tm_route *route, const void *payload,
		       size_t size)
{
	const struct tm_sink *sink = tm_sink_of(route), *owner = sink;
	struct tm_held *held = tm_held_find(sink->pair->holder);

	if (held) {
		if (unlikely(!is_its_own(sink, held)))
			owner = sink_of_exec(sink, held);
		if (owner)
			finish(owner, held, payload,
			       owner == sink ? size : sizeof(long));
		tm_held_release(held);
		if (owner)
			return;
	}
	if (sink->pair->alone)
		write_lone_exit(sink, payload, size);
}

/* Binding */

static bool has_field(const struct tm_event *event, const char *name)
{
	return tm_operand_find(event->type->descriptor, name) < TM_MAX_FIELDS;
}

static bool an_exit_has(const struct tm_event *entry, const char *name)
{
	const struct tm_event *exit;

	hlist_for_each_entry(exit, &entry->exits, by_entry)
		if (has_field(exit, name))
			return true;
	return false;
}

bool tm_pair_matters(const struct tm_rule *rule, const struct tm_event *entry)
{
	unsigned int i;

	for (i = 0; i < rule->nr_tests; i++) {
		const char *name = rule->tests[i].field;

		if (!strcmp(name, DURATION) || has_field(entry, name) ||
		    an_exit_has(entry, name))
			return true;
	}
	return false;
}

static void sort_tests(struct tm_pair *pair, const struct tm_event *event,
		       const struct tm_rule *rule)
{
	/* Then the exit cannot tell what the entry made of the task. */
	bool renames = pair->entry->flags & TM_EVENT_EXEC;
	unsigned int i;

	for (i = 0; i < rule->nr_tests; i++) {
		const char *name = rule->tests[i].field;
		bool early = has_field(pair->entry, name);
		bool late = an_exit_has(pair->entry, name);
		bool timed = !early && !strcmp(name, DURATION);
		bool here = has_field(event, name);
		u32 bit = BIT(i);

		pair->late |= timed || (late && !early) ? bit : 0;
		pair->repeated |= late && early ? bit : 0;
		pair->timed |= timed ? bit : 0;
		pair->here |= here ? bit : 0;
		pair->alone |= here || !(early || timed || renames) ? bit : 0;
	}
	pair->all_late = hweight32(pair->late) == rule->nr_tests;
	if (!pair->splits || !pair->here)
		pair->alone = 0;
}

struct fields {
	unsigned int count;
	struct tm_field_spec list[TM_MAX_FIELDS];
	char unused_names[TM_MAX_FIELDS][sizeof("entry_127")];
};

/* A field whose name is taken still has its place in the payload. */
static void add_field(struct fields *fields, struct tm_field_spec field)
{
	unsigned int i, n = fields->count++;

	if (n >= TM_MAX_FIELDS)
		return; /* and tm_type_intern() will refuse the count */
	for (i = 0; i < n; i++) {
		if (strcmp(fields->list[i].name, field.name))
			continue;
		snprintf(fields->unused_names[n],
			 sizeof(fields->unused_names[n]), "entry_%u", n);
		field.name = fields->unused_names[n];
	}
	fields->list[n] = field;
}

static void add_fields(struct fields *fields, const struct tm_descriptor *from)
{
	const struct tm_field *field;

	for (field = from->fields; field < from->fields + from->nr_fields;
	     field++)
		add_field(fields,
			  (struct tm_field_spec){ tm_text(from, field->name),
						  field->kind, field->size,
						  field->flags, field->count });
}

/* The type of an entry that was held, or else of a whole call */
static struct tm_type *derive_type(const struct tm_pair *pair)
{
	const struct tm_field_spec duration = { DURATION, TM_FIELD_INT, 8 };
	const struct tm_descriptor *model =
		pair->splits ? pair->early_fields : pair->own_fields;
	struct fields *fields = kzalloc(sizeof(*fields), GFP_KERNEL);
	struct tm_event event = {
		.name = tm_text(model, model->name),
		.trace_name = tm_text(model, model->trace_name),
		.source = model->source,
	};
	struct tm_type *type;

	if (!fields)
		return ERR_PTR(-ENOMEM);
	if (!pair->splits) {
		add_field(fields, duration);
		add_fields(fields, pair->own_fields);
	}
	add_fields(fields, pair->early_fields);
	if (pair->splits)
		add_field(fields, duration);
	event.fields = fields->list;
	event.nr_fields = fields->count;
	type = tm_type_intern(&event);
	kfree(fields);
	return type;
}

static int prepare(struct tm_sink *sink)
{
	const struct tm_subscriber_ops *ops = sink->subscriber->ops;

	return ops->prepare ? ops->prepare(sink) : 0;
}

static int prepare_exit(struct tm_sink *sink)
{
	struct tm_pair *pair = sink->pair;
	struct tm_sink *late;
	struct tm_type *type;

	type = derive_type(pair);
	if (IS_ERR(type))
		return PTR_ERR(type);
	pair->types[1] = type;
	if (!pair->splits) {
		sink->descriptor = type->descriptor;
		return prepare(sink);
	}

	late = kzalloc(sizeof(*late), GFP_KERNEL);
	if (!late)
		return -ENOMEM;
	late->subscriber = sink->subscriber;
	late->event = sink->event->entry;
	late->type = type;
	late->descriptor = type->descriptor;
	late->take = tm_deliver;
	pair->late_entry = late;
	return prepare(late) ?: prepare(sink);
}

int tm_pair_create(struct tm_sink *sink, const struct tm_rule *rule,
		   const struct tm_sink *old)
{
	struct tm_subscriber *subscriber = sink->subscriber;
	const struct tm_event *event = sink->event;
	struct tm_checks unused = {};
	struct tm_pair *pair;
	int holder;

	pair = kzalloc(sizeof(*pair), GFP_KERNEL);
	if (!pair)
		return -ENOMEM;
	holder = subscriber->nr_pairs ? subscriber->holder : tm_holder_create();
	if (holder < 0) {
		kfree(pair);
		return holder;
	}
	subscriber->holder = holder;
	subscriber->nr_pairs++;
	sink->pair = pair;

	pair->entry = event->entry ?: event;
	pair->holder = holder;
	pair->splits = subscriber->ops->splits_calls;
	pair->generation = subscriber->generation;
	pair->since = old && old->pair ? old->pair->since : pair->generation;
	pair->clock = subscriber->session->clock;
	pair->types[0] = tm_type_get(pair->entry->type);
	pair->early_fields = pair->types[0]->descriptor;
	sort_tests(pair, event, rule);
	tm_filter_bind_part(&pair->early,
			    event->entry ? &unused : &sink->route.task, rule,
			    pair->early_fields, ~(pair->late | pair->repeated));
	if (!event->entry) {
		pair->write = write_entry;
		return pair->splits ? prepare(sink) : 0;
	}

	pair->write = write_exit;
	pair->own_fields = sink->descriptor;
	tm_filter_bind_part(&pair->own, &unused, rule, pair->own_fields, 0);
	pair->scale = div64_u64((u64)NSEC_PER_SEC << SCALE_SHIFT,
				tm_clock_hz(pair->clock));
	return prepare_exit(sink);
}

void tm_pair_destroy(struct tm_sink *sink)
{
	struct tm_pair *pair = sink->pair;
	unsigned int i;

	if (!pair)
		return;
	for (i = 0; i < ARRAY_SIZE(pair->types); i++)
		if (pair->types[i])
			tm_type_put(pair->types[i]);
	if (!--sink->subscriber->nr_pairs)
		tm_holder_destroy(pair->holder);
	kfree(pair->late_entry);
	kfree(pair);
}
