// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Chooses a table's columns. A name means, in this order:
 *
 *  1. the duration of a pair;
 *  2. a field that all the events have, or all the ends of a pair;
 *  3. a context, so that the pid of system calls is not kill()'s argument;
 *  4. a field that some events have. The others are left out.
 */
#include <string.h>

#include "columns.h"
#include "descriptor.h"
#include "filter.h"
#include "suggest.h"

#define COMMON_PREFIX "common_"
#define WORD 8
#define ROUND_UP(size) (((size) + WORD - 1) / WORD * WORD)
#define STRING_SIZE 256
#define STACK_SIZE (16 * WORD)
#define LEAST_LABEL_SIZE 64

static const struct context {
	const char *name;
	const char *field;
	uint8_t kind;
	uint16_t size;
	uint16_t flags;
} contexts[] = {
	{ "event", "", TM_COLUMN_EVENT, WORD, 0 },
	{ "comm", "comm", TM_COLUMN_TEXT, 16, 0 },
	{ "pid", "pid", TM_COLUMN_NUMBER, WORD, 0 },
	{ "tid", "tid", TM_COLUMN_NUMBER, WORD, 0 },
	{ "uid", "uid", TM_COLUMN_NUMBER, WORD, 0 },
	{ "cpu", "", TM_COLUMN_CPU, 0, 0 },
	{ "cgroup", "cgroup", TM_COLUMN_NUMBER, WORD, 0 },
	{ "pidns", "pidns", TM_COLUMN_NUMBER, WORD, 0 },
	{ "irq_state", "irq_state", TM_COLUMN_NUMBER, WORD, TM_FIELD_HEX },
	{ "stack", "", TM_COLUMN_STACK, STACK_SIZE, 0 },
};

/* As ftrace, LTTng and bpftrace call them */
static const char *const synonyms[][2] = {
	{ "common_pid", "tid" }, { "procname", "comm" },
	{ "execname", "comm" },	 { "probe", "event" },
	{ "kstack", "stack" },	 { "stacktrace", "stack" },
};

static const struct context *find_context(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (!strcasecmp(name, synonyms[i][0]))
			name = synonyms[i][1];
	if (g_str_has_prefix(name, COMMON_PREFIX))
		name += strlen(COMMON_PREFIX);
	for (size_t i = 0; i < ARRAY_SIZE(contexts); i++)
		if (!strcasecmp(name, contexts[i].name))
			return &contexts[i];
	return NULL;
}

bool tm_columns_name(const struct tm_settings *table, const char *name)
{
	bool found = !strcasecmp(table->sum ?: "", name) ||
		     !strcasecmp(table->hist ?: "", name);

	for (guint i = 0; i < table->by->len; i++)
		found |= !strcasecmp(table->by->pdata[i], name);
	return found;
}

const struct tm_field *tm_columns_field(const struct tm_descriptor *event,
					const char *name)
{
	return tm_descriptor_field(event, tm_field_alias(event, name));
}

/* What one counted thing has of that name. The kind is 0 if it has nothing. */
static struct tm_column column_of(const struct tm_counted *counted,
				  const char *name)
{
	const struct tm_descriptor *event = counted->exit;
	const struct tm_field *field = NULL;
	struct tm_column column = { .size = WORD };

	if (event && !strcasecmp(name, TM_DURATION))
		return (struct tm_column){ .field = TM_DURATION,
					   .kind = TM_COLUMN_DURATION,
					   .size = WORD };
	if (event)
		field = tm_columns_field(event, name);
	if (!field) {
		event = counted->event;
		field = tm_columns_field(event, name);
	}
	if (!field)
		return column;
	g_strlcpy(column.field, tm_descriptor_text(event, field->name),
		  sizeof(column.field));
	if (field->kind == TM_FIELD_INT) {
		column.kind = TM_COLUMN_NUMBER;
		column.flags =
			field->flags & (TM_FIELD_SIGNED | TM_FIELD_HEX |
					TM_FIELD_OCTAL | TM_FIELD_SYMBOL);
	} else if (field->kind == TM_FIELD_STRING ||
		   field->flags & TM_FIELD_TEXT) {
		column.kind = TM_COLUMN_TEXT;
		column.size = field->kind == TM_FIELD_ARRAY ?
				      CLAMP(ROUND_UP(field->count), WORD,
					    STRING_SIZE) :
				      STRING_SIZE;
	}
	return column;
}

static struct tm_counted *counted_at(GArray *events, guint index)
{
	return &g_array_index(events, struct tm_counted, index);
}

static bool fits(const struct tm_column *column, const struct tm_column *other)
{
	return other->kind == column->kind &&
	       !strcmp(other->field, column->field);
}

/* Makes a column that serves the first event to have it, and all like it. */
static guint gather(struct tm_column *column, GArray *events, const char *name)
{
	guint count = 0;

	for (guint i = 0; events && i < events->len; i++) {
		struct tm_column its = column_of(counted_at(events, i), name);

		if (!its.kind || (count && !fits(column, &its)))
			continue;
		if (!count++)
			*column = its;
		column->size = MAX(column->size, its.size);
		/* A sign holds if any has one, and a way to show it if all do. */
		column->flags = (column->flags & its.flags) |
				((column->flags | its.flags) & TM_FIELD_SIGNED);
	}
	return count;
}

static void mark_lacking(const struct tm_column *column, GArray *events,
			 const char *name)
{
	for (guint i = 0; i < events->len; i++) {
		struct tm_counted *counted = counted_at(events, i);
		struct tm_column its = column_of(counted, name);

		if (!counted->lacks && !fits(column, &its))
			counted->lacks = name;
	}
}

/* Returns whether one of the events has it, as a field that is no column. */
static bool suggest_fields(struct tm_suggestions *near, GArray *events)
{
	bool found = false;

	for (guint i = 0; events && i < events->len; i++) {
		const struct tm_counted *counted = counted_at(events, i);
		const struct tm_descriptor *event = counted->event;

		found |= tm_columns_field(event, near->typed) != NULL;
		for (unsigned int j = 0; j < event->nr_fields; j++) {
			const char *name = tm_descriptor_text(
				event, event->fields[j].name);

			tm_suggest(near, name, name);
		}
		if (strstr(tm_descriptor_text(event, event->name),
			   "sys_enter_")) {
			tm_suggest(near, "ret", "ret");
			tm_suggest(near, TM_DURATION, TM_DURATION);
		}
	}
	return found;
}

static int refuse_name(const char *name, GArray *events, GArray *ends,
		       struct tm_error *error)
{
	struct tm_suggestions near = { .typed = name };
	const struct tm_descriptor *first;

	if (!events->len)
		return tm_fail(
			error, EINVAL,
			"the events do not exist yet, so nothing is known of a field '%s'; load their module first",
			name);
	if (suggest_fields(&near, events) || suggest_fields(&near, ends))
		return tm_fail(
			error, EINVAL,
			"the field %s is an array, which a table cannot use; choose a number or a text",
			name);
	for (size_t i = 0; i < ARRAY_SIZE(contexts); i++)
		tm_suggest(&near, contexts[i].name, contexts[i].name);
	first = counted_at(events, 0)->event;
	tm_fail(error, EINVAL, "none of these events has a field '%s'", name);
	if (!tm_suggestions_append(&near, error))
		tm_error_append(error, "; 'tracectl list %s' shows the fields",
				tm_descriptor_text(first, first->name));
	return -EINVAL;
}

static bool all_have(struct tm_column *column, GArray *events, const char *name)
{
	return events && events->len &&
	       gather(column, events, name) == events->len;
}

static int find_column(struct tm_column *column, const char *name,
		       GArray *events, GArray *ends, struct tm_error *error)
{
	const struct context *context = find_context(name);

	if (ends && !strcasecmp(name, TM_DURATION)) {
		*column = (struct tm_column){ .kind = TM_COLUMN_DURATION,
					      .size = WORD };
	} else if (all_have(column, events, name)) {
		return 0;
	} else if (all_have(column, ends, name)) {
		column->at_end = true;
	} else if (context) {
		*column = (struct tm_column){
			.kind = context->kind,
			.at_end = ends && context->kind == TM_COLUMN_EVENT,
			.of_task = true,
			.flags = context->flags,
			.size = context->size,
		};
		g_strlcpy(column->field, context->field, sizeof(column->field));
	} else if (gather(column, events, name)) {
		mark_lacking(column, events, name);
	} else if (gather(column, ends, name)) {
		column->at_end = true;
		mark_lacking(column, ends, name);
	} else {
		return refuse_name(name, events, ends, error);
	}
	return 0;
}

static int choose(struct tm_column *column, const char *name, GArray *events,
		  GArray *ends, struct tm_error *error)
{
	if (find_column(column, name, events, ends, error))
		return tm_error_word(error, name);
	g_strlcpy(column->name, name, sizeof(column->name));
	return 0;
}

static int choose_value(struct tm_column *column, const char *name,
			GArray *events, GArray *ends, struct tm_error *error)
{
	if (!name)
		return 0;
	if (choose(column, name, events, ends, error))
		return -error->code;
	if (column->kind != TM_COLUMN_NUMBER &&
	    column->kind != TM_COLUMN_DURATION)
		return tm_fail(error, EINVAL,
			       "%s is no number to add up; give it to --by",
			       name);
	column->flags &= TM_FIELD_SIGNED;
	return 0;
}

/* Shortens the longest texts until the keys fit. */
static void share_room(struct tm_table_spec *spec)
{
	for (;;) {
		struct tm_column *longest = spec->keys;
		size_t size = 0;

		for (unsigned int i = 0; i < spec->nr_keys; i++) {
			size += spec->keys[i].size;
			if (spec->keys[i].size > longest->size)
				longest = &spec->keys[i];
		}
		if (size <= TM_MAX_KEY_SIZE)
			return;
		longest->size -= WORD;
	}
}

static uint32_t label_size(GArray *events)
{
	size_t size = LEAST_LABEL_SIZE;

	for (guint i = 0; i < events->len; i++) {
		const struct tm_descriptor *event =
			counted_at(events, i)->event;

		size = MAX(size,
			   strlen(tm_descriptor_text(event, event->name)) + 1);
	}
	return MIN(ROUND_UP(size), TM_MAX_LABEL_SIZE);
}

int tm_columns_choose(struct tm_table_spec *spec,
		      const struct tm_settings *table, GArray *events,
		      GArray *ends, struct tm_error *error)
{
	const char *hist = table->hist;

	if (table->latency && !table->sum && !hist)
		hist = TM_DURATION;
	for (guint i = 0; i < table->by->len; i++)
		if (choose(&spec->keys[spec->nr_keys++], table->by->pdata[i],
			   events, ends, error))
			return tm_settings_blame(table, TM_SETTING_by, error);
	if (!spec->nr_keys && !ends)
		spec->keys[spec->nr_keys++] = (struct tm_column){
			.name = "event", .kind = TM_COLUMN_EVENT, .size = WORD
		};
	if (choose_value(&spec->sum, table->sum, events, ends, error))
		return tm_settings_blame(table, TM_SETTING_sum, error);
	if (choose_value(&spec->histogram, hist, events, ends, error))
		return tm_settings_blame(table, TM_SETTING_hist, error);

	for (unsigned int i = 0; i < spec->nr_keys; i++)
		if (spec->keys[i].kind == TM_COLUMN_EVENT)
			spec->label_size = label_size(ends ?: events);
	share_room(spec);
	return 0;
}
