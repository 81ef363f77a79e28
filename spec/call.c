// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the two ends of a system call by their names, and joins their fields. */
#include <glib.h>
#include <string.h>

#include "call.h"
#include "descriptor.h"

#define ENTER "sys_enter_"
#define EXIT "sys_exit_"

static const char *name_of(const struct tm_descriptor *event)
{
	return tm_descriptor_text(event, event->name);
}

/* The name of the entry's exits; or NULL, as probes/syscalls/events.c has it */
static char *exit_name(const struct tm_descriptor *entry)
{
	const char *name = name_of(entry), *side = strstr(name, ENTER), *call;

	if (!side || !g_str_has_prefix(name, "syscalls:"))
		return NULL;
	call = side + strlen(ENTER);
	if (!strcmp(call, "exit") || !strcmp(call, "exit_group") ||
	    strstr(call, "sigreturn"))
		return NULL;
	return g_strdup_printf("%.*s" EXIT "%s", (int)(side - name), name,
			       call);
}

struct fields {
	size_t count;
	struct tm_field_def list[TM_MAX_FIELDS];
};

static void add_field(struct fields *fields, struct tm_field_def field)
{
	for (size_t i = 0; i < fields->count; i++)
		if (!strcmp(fields->list[i].name, field.name))
			return;
	if (fields->count < TM_MAX_FIELDS)
		fields->list[fields->count++] = field;
}

static void add_fields(struct fields *fields, const struct tm_descriptor *event)
{
	for (const struct tm_field *field = event->fields;
	     field < event->fields + event->nr_fields; field++)
		add_field(fields,
			  (struct tm_field_def){
				  tm_descriptor_text(event, field->name),
				  field->kind, field->size, field->flags,
				  field->count });
}

struct tm_descriptor *tm_call_describe(
	const struct tm_descriptor *entry,
	const struct tm_descriptor *const *events, size_t nr_events)
{
	g_autofree char *exit = exit_name(entry);
	struct tm_descriptor *whole;
	struct fields fields;
	bool returns = false;

	if (!exit)
		return NULL;
	fields.count = 0;
	add_fields(&fields, entry);
	for (size_t i = 0; i < nr_events; i++) {
		if (strcmp(name_of(events[i]), exit) != 0)
			continue;
		add_fields(&fields, events[i]);
		returns = true;
	}
	if (!returns)
		return NULL;
	add_field(&fields,
		  (struct tm_field_def){ TM_DURATION, TM_FIELD_INT, 8, 0, 0 });
	whole = tm_descriptor_new(entry->id, name_of(entry),
				  tm_descriptor_text(entry, entry->trace_name),
				  fields.list, fields.count);
	if (!whole)
		g_error("out of memory");
	whole->source = entry->source;
	return whole;
}

bool tm_filter_is_late(const struct tm_filter *filter)
{
	for (unsigned int i = 0; i < filter->nr_tests; i++)
		if (!strcasecmp(filter->tests[i].field, "ret") ||
		    !strcasecmp(filter->tests[i].field, TM_DURATION))
			return true;
	return false;
}
