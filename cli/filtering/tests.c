// SPDX-License-Identifier: GPL-2.0-only
/* Finds the value that a test is about, and compares it as the kernel would. */
#include <fnmatch.h>
#include <string.h>

#include "argument.h"
#include "call.h"
#include "descriptor.h"
#include "filtering/tests.h"

/* NULL if a trace from elsewhere has names that no filter could spell */
static struct tm_descriptor *describe(const struct tmr_event_type *type)
{
	struct tm_field_def fields[TM_MAX_FIELDS + 1];
	unsigned int count = MIN(type->payload.count, TM_MAX_FIELDS);
	struct tm_descriptor *descriptor;

	for (unsigned int i = 0; i < count; i++) {
		const struct tmr_field *field = &type->payload.at[i];

		fields[i] = (struct tm_field_def){
			field->name, TM_FIELD_INT, field->bits / 8,
			field->kind == TMR_VALUE_SIGNED ? TM_FIELD_SIGNED : 0, 0
		};
		if (field->kind == TMR_VALUE_STRING ||
		    field->kind == TMR_VALUE_ARRAY) {
			fields[i].size = 1;
			fields[i].kind = field->kind == TMR_VALUE_STRING ?
						 TM_FIELD_STRING :
						 TM_FIELD_SEQUENCE;
		}
	}
	if (type->kind == TMR_EVENT_SYSCALL_EXIT)
		fields[count++] =
			(struct tm_field_def){ TM_DURATION, TM_FIELD_INT, 8, 0,
					       0 };
	descriptor = tm_descriptor_new(0, type->full_name, type->name, fields,
				       count);
	if (descriptor)
		descriptor->source = TM_SOURCE_WRITTEN;
	return descriptor;
}

int tests_check(const struct tm_filter *filter, const GPtrArray *types,
		struct tm_error *error)
{
	g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(free);

	for (unsigned int i = 0; i < types->len; i++) {
		struct tm_descriptor *event = describe(types->pdata[i]);

		if (event)
			g_ptr_array_add(events, event);
	}
	return tm_filter_check(filter, (const void *)events->pdata, events->len,
			       error);
}

uint32_t tests_of_exit(const struct tm_filter *filter,
		       const struct tmr_event_type *type)
{
	uint32_t late = 0;

	for (unsigned int i = 0; i < filter->nr_tests; i++) {
		g_autofree char *name =
			g_ascii_strdown(filter->tests[i].field, -1);

		if (!strcmp(name, TM_DURATION) ||
		    tmr_fields_find(&type->payload, name))
			late |= 1U << i;
	}
	return late;
}

struct bound_filter *tests_bind(const struct tm_filter *filter,
				const struct tmr_event_type *type)
{
	struct bound_filter *bound = g_new0(struct bound_filter, 1);
	g_autofree struct tm_descriptor *event = describe(type);

	bound->filter = *filter;
	if (event)
		tm_filter_bind(&bound->filter, event);
	for (unsigned int i = 0; i < filter->nr_tests; i++) {
		const char *name = bound->filter.tests[i].field;
		const struct tmr_field *field =
			tmr_fields_find(&type->payload, name);

		if (field) {
			bound->own |= 1U << i;
			if (field->kind == TMR_VALUE_UNSIGNED &&
			    field->bits >= 32 && field->base == 10)
				bound->signs[i] =
					tm_argument_sign(type->full_name, name);
		} else if (tm_common_field(name)) {
			bound->of_task |= 1U << i;
			field = tmr_fields_find(&type->context, name);
		}
		bound->fields[i] = field;
	}
	return bound;
}

static struct tmr_value number(int64_t value)
{
	return (struct tmr_value){ .kind = TMR_VALUE_SIGNED, .number = value };
}

static struct tmr_value text(const char *value)
{
	return (struct tmr_value){ .kind = TMR_VALUE_STRING, .text = value };
}

static bool wants_text(const struct tm_test *test)
{
	return test->op >= TM_TEST_TEXT_EQ;
}

static bool holds(const struct tm_test *test, struct tmr_value value)
{
	bool negative =
		value.kind == TMR_VALUE_SIGNED && (int64_t)value.number < 0;
	int order = (value.number > test->value) - (value.number < test->value);

	if (value.kind == TMR_VALUE_ARRAY ||
	    wants_text(test) != (value.kind == TMR_VALUE_STRING))
		return false;
	if (negative != test->negative)
		order = negative ? -1 : 1;
	switch (test->op) {
	case TM_TEST_EQ:
		return order == 0;
	case TM_TEST_NE:
		return order != 0;
	case TM_TEST_LT:
		return order < 0;
	case TM_TEST_LE:
		return order <= 0;
	case TM_TEST_GT:
		return order > 0;
	case TM_TEST_GE:
		return order >= 0;
	case TM_TEST_AND:
		return value.number & test->value;
	case TM_TEST_TEXT_GLOB:
		return !fnmatch(test->text, value.text, 0);
	default:
		return !strcmp(test->text, value.text) ==
		       (test->op == TM_TEST_TEXT_EQ);
	}
}

static void answer(struct answers *answers, unsigned int test, bool result)
{
	answers->known |= 1U << test;
	answers->results &= ~(1U << test);
	answers->results |= (uint32_t)result << test;
}

/* A descriptor or an id is as view shows it. */
static struct tmr_value own_value(const struct bound_filter *bound,
				  unsigned int i, const struct tmr_event *event)
{
	struct tmr_value value = tmr_event_value(event, bound->fields[i]);
	int32_t low = (int32_t)value.number;

	if (bound->signs[i] == TM_SIGN_INT ||
	    (bound->signs[i] == TM_SIGN_ID && low == -1 &&
	     bound->filter.tests[i].op <= TM_TEST_NE &&
	     bound->filter.tests[i].negative))
		return number(low);
	return value;
}

/* What the model knows of whoever caused an event or a span */
struct actor {
	const struct tma_task *task;
	const char *comm, *cgroup;
	unsigned int cpu;
};

static bool actor_value(const struct tm_test *test, const struct actor *actor,
			struct tmr_value *value)
{
	const struct tma_task *task = actor->task;

	if (!strcmp(test->field, "cpu"))
		*value = number(actor->cpu);
	else if (!strcmp(test->field, "comm") && *actor->comm)
		*value = text(actor->comm);
	else if (!strcmp(test->field, "cgroup") && wants_text(test) &&
		 actor->cgroup)
		*value = text(actor->cgroup);
	else if (task && (!strcmp(test->field, "tid") ||
			  !strcmp(test->field, "common_pid")))
		*value = number(task->tid);
	else if (task && !strcmp(test->field, "pid") &&
		 (task->pid || !task->tid))
		*value = number(task->pid);
	else
		return false;
	return true;
}

void tests_ask_event(const struct bound_filter *bound,
		     const struct tma_event *event, uint32_t which,
		     struct answers *answers)
{
	const struct actor actor = { event->task, event->comm, event->cgroup,
				     event->raw->cpu };

	for (which &= tests_all(&bound->filter); which; which &= which - 1) {
		unsigned int i = __builtin_ctz(which);
		const struct tm_test *test = &bound->filter.tests[i];
		const struct tmr_field *field = bound->fields[i];
		struct tmr_value value;

		if (bound->own & 1U << i)
			answer(answers, i,
			       holds(test, own_value(bound, i, event->raw)));
		else if (!(bound->of_task & 1U << i))
			answer(answers, i, false);
		else if (actor_value(test, &actor, &value))
			answer(answers, i, holds(test, value));
		else if (field &&
			 wants_text(test) == (field->kind == TMR_VALUE_STRING))
			answer(answers, i,
			       holds(test,
				     tmr_event_context(event->raw, field)));
	}
}

/* A call that has no end has lasted at least as long as its span. */
static bool duration_is_known(const struct tm_test *test,
			      const struct tma_span *span)
{
	return span->has_begin &&
	       (span->has_end || (span->call.unfinished && !test->negative &&
				  test->op < TM_TEST_AND &&
				  (uint64_t)tma_span_ns(span) > test->value));
}

static bool span_value(const struct tm_test *test, const struct tma_span *span,
		       struct tmr_value *value)
{
	bool call = span->kind == TMA_CALL, handler = span->kind == TMA_HANDLER;

	if (call && !strcasecmp(test->field, TM_DURATION) &&
	    duration_is_known(test, span))
		*value = number(tma_span_ns(span));
	else if (call && !strcasecmp(test->field, "ret") && span->has_end)
		*value = number(span->call.ret);
	else if (handler &&
		 !strcmp(test->field, span->handler.of->soft ? "vec" : "irq"))
		*value = number(span->handler.of->number);
	else if (handler && !strcmp(test->field, "name") &&
		 !span->handler.of->soft && span->handler.of->name)
		*value = text(span->handler.of->name);
	else
		return false;
	return true;
}

void tests_ask_span(const struct bound_filter *bound,
		    const struct tma_span *span, bool with_task,
		    struct answers *answers)
{
	const struct tma_task *task = span->task;
	const struct actor actor = { task, task ? task->comm : "",
				     task ? task->cgroup : NULL, span->cpu };
	uint32_t which = tests_all(&bound->filter) & ~answers->known;

	for (; which; which &= which - 1) {
		unsigned int i = __builtin_ctz(which);
		const struct tm_test *test = &bound->filter.tests[i];
		struct tmr_value value;

		if (bound->of_task & 1U << i ?
			    with_task && actor_value(test, &actor, &value) :
			    span_value(test, span, &value))
			answer(answers, i, holds(test, value));
	}
}

unsigned int tests_outlook(const struct tm_filter *filter,
			   struct answers answers, uint32_t *open)
{
	unsigned int outlook = 0;

	for (uint32_t ahead = 1; ahead; ahead &= ahead - 1) {
		unsigned int i = __builtin_ctz(ahead);
		const struct tm_test *test = &filter->tests[i];
		bool known = answers.known & 1U << i;

		if (open && !known)
			*open |= 1U << i;
		for (unsigned int result = 0; result < 2; result++) {
			unsigned int next =
				result ? test->if_true : test->if_false;

			if (known && (answers.results >> i & 1) != result)
				continue;
			if (next < TM_FILTER_ACCEPT)
				ahead |= 1U << next;
			else
				outlook |= next == TM_FILTER_ACCEPT ? MAY_PASS :
								      MAY_FAIL;
		}
	}
	return outlook;
}
