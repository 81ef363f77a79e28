// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shows what an argument points to in place of its address, and after a
 * descriptor or a relative path its name, which is <?> if it is unknown.
 */
#include <string.h>
#include <tracemark/pointee.h>

#include "moment.h"
#include "view/append.h"
#include "view/call.h"
#include "view/json_value.h"
#include "view/values.h"

static int64_t number_in(const struct tma_event *event,
			 const struct tmr_field *field)
{
	return (int64_t)tmr_event_value(event->raw, field).number;
}

static void append_name(GString *line, const struct tma_event *event,
			const char *name)
{
	if (!name && !tma_tracks_descriptors(event))
		return;
	g_string_append_c(line, '<');
	append_text(line, name ? name : "?");
	g_string_append_c(line, '>');
}

static void append_descriptor(GString *line, const struct tma_event *event,
			      int fd)
{
	append_signed(line, fd);
	if (fd >= 0)
		append_name(line, event, tma_descriptor_name(event, fd));
}

static const struct tma_span *span_of(const struct tma_event *event)
{
	return event->entered ? event->entered : event->call;
}

static const char *text_in(const struct tma_event *event, unsigned int index)
{
	return tmr_event_value(event->raw, &event->raw->type->payload.at[index])
		.text;
}

/* The field is the call's path number @which. */
static void append_path(GString *line, const struct tma_event *event,
			unsigned int index, unsigned int which)
{
	const struct tma_span *span = span_of(event);
	const char *path = text_in(event, index);

	append_payload_field(line, event->raw, index);
	if (span && which < 2 && *path && *path != '/' &&
	    strcmp(path, TMA_UNREAD) != 0 && strcmp(path, "(null)") != 0)
		append_name(line, event,
			    which ? span->call.second_path : span->call.path);
}

static bool append_address(GString *line, const struct tma_event *event)
{
	g_autoptr(GString) text = g_string_new(NULL);
	enum tma_address how =
		tma_append_address(text, event->shape, event->raw);

	if (how == TMA_NO_ADDRESS)
		return false;
	if (*tmr_event_value(event->raw, event->shape->socket_path).text)
		append_quoted(line, text->str);
	else
		append(line, text->str);
	return true;
}

/* Exact, since it may be a time of day. */
static bool append_timeout(GString *line, int64_t ns)
{
	if (ns == TM_TIMEOUT_NONE)
		return false;
	if (ns < 0) {
		append(line,
		       ns == TM_TIMEOUT_INVALID ? "(invalid)" : TMA_UNREAD);
		return true;
	}
	append_signed(line, ns / NS_PER_SECOND);
	if (ns % NS_PER_SECOND) {
		g_string_append_c(line, '.');
		append_number(line, ns % NS_PER_SECOND, 10, 9, '0');
		while (line->str[line->len - 1] == '0')
			g_string_truncate(line, line->len - 1);
	}
	g_string_append_c(line, 's');
	return true;
}

/* A mark has no quotes, so that no argument can pass for one. */
static void append_command(GString *line, const struct tma_command *command)
{
	g_string_append_c(line, '[');
	for (unsigned int i = 0; i < command->argc; i++) {
		uint16_t flags = command->flags[i];

		append(line, i ? ", " : "");
		if (flags & (TM_ARG_REST | TM_ARG_UNREADABLE))
			append(line,
			       flags & TM_ARG_UNREADABLE ? TMA_UNREAD : "");
		else
			append_quoted(line, command->argv[i]);
		if (flags & (TM_ARG_REST | TM_ARG_CUT))
			append(line, TMA_MORE);
	}
	g_string_append_c(line, ']');
}

static bool append_pair(GString *line, const struct tma_event *event)
{
	const struct tmr_field *pair = event->shape->pair;

	if (number_in(event, pair) == TM_FD_NONE)
		return false;
	if (number_in(event, pair) < 0) {
		append(line, TMA_UNREAD);
		return true;
	}
	g_string_append_c(line, '[');
	append_descriptor(line, event, (int)number_in(event, pair));
	append(line, ", ");
	append_descriptor(line, event, (int)number_in(event, pair + 1));
	g_string_append_c(line, ']');
	return true;
}

/* The fields' names begin with that of the structure, which is left out. */
static void append_members(GString *line, const struct tma_event *event)
{
	const struct tmr_fields *fields = &event->raw->type->payload;
	const struct tmr_field *first = event->shape->members;
	size_t prefix = strcspn(first->name, "_") + 1;

	if ((uint64_t)number_in(event, first) == TM_MEMBER_UNREADABLE) {
		append(line, TMA_UNREAD);
		return;
	}
	for (unsigned int i = first - fields->at;
	     i < fields->count &&
	     !strncmp(fields->at[i].name, first->name, prefix);
	     i++) {
		size_t start;

		append(line, &fields->at[i] == first ? "{" : ", ");
		start = line->len;
		append_payload_field(line, event->raw, i);
		g_string_erase(line, (gssize)start, (gssize)prefix);
	}
	g_string_append_c(line, '}');
}

/* Returns a word for what it has appended, or NULL if there is nothing. */
static const char *append_pointee(GString *line, const struct tma_event *event)
{
	const struct tma_shape *shape = event->shape;
	const struct tma_span *span = span_of(event);

	if (shape->family && append_address(line, event))
		return "address";
	if (shape->pair && append_pair(line, event))
		return "fds";
	if (shape->timeout &&
	    append_timeout(line, number_in(event, shape->timeout)))
		return "timeout";
	if (shape->members) {
		append_members(line, event);
		return "args";
	}
	if (!shape->cmdline || !span || !span->call.command)
		return NULL;
	append_command(line, span->call.command);
	return "argv";
}

/* As " address=127.0.0.1:80", where no argument stands for it */
static void append_labelled(GString *line, const struct tma_event *event)
{
	size_t start = line->len;
	const char *word = append_pointee(line, event);
	g_autofree char *label = word ? g_strdup_printf(" %s=", word) : NULL;

	if (word)
		g_string_insert(line, (gssize)start, label);
}

/* All but two of socketcall's calls begin with a descriptor. */
static bool append_call_args(GString *line, const struct tma_event *event)
{
	const struct tmr_field *field = event->shape->call_args;
	struct tmr_value args = tmr_event_value(event->raw, field);

	for (uint64_t i = 0; i < args.number; i++) {
		uint64_t arg = tmr_value_element(&args, field, i).number;

		append(line, i ? ", " : "[");
		if (!i && event->entered->call.on_descriptor)
			append_descriptor(line, event, (int)arg);
		else if (arg > UINT16_MAX)
			append_hex(line, arg);
		else
			append_signed(line, (int64_t)arg);
	}
	if (!args.number)
		return false;
	g_string_append_c(line, ']');
	return true;
}

static void append_pointer(GString *line, const struct tma_event *entry,
			   unsigned int index, struct line_range *range)
{
	const struct tmr_field *field = entry->shape->pointer;
	size_t start = line->len;

	append(line, field->name);
	g_string_append_c(line, '=');
	range->from = line->len;
	if (entry->shape->call_args ? !append_call_args(line, entry) :
				      !append_pointee(line, entry)) {
		g_string_truncate(line, start);
		append_payload_field(line, entry->raw, index);
	}
	range->to = line->len;
}

static void append_argument_at(GString *line, const struct tma_event *entry,
			       unsigned int index, struct call_marks *marks)
{
	const struct tmr_field *field = &entry->raw->type->payload.at[index];
	const struct tma_shape *shape = entry->shape;
	size_t start = line->len;
	unsigned int which;
	int fd;

	if (field == shape->pointer) {
		append_pointer(line, entry, index, &marks->pointer);
	} else if (tma_shape_has(shape->paths, index)) {
		which = __builtin_popcount(shape->paths & ((1U << index) - 1));
		append_path(line, entry, index, which);
		if (which < 2 && !strcmp(text_in(entry, index), TMA_UNREAD))
			marks->unread[which] =
				(struct line_range){ start, line->len };
	} else {
		append_payload_field(line, entry->raw, index);
		fd = tma_shape_has(shape->descriptors, index) ?
			     (int)number_in(entry, field) :
			     -1;
		if (fd >= 0)
			append_name(line, entry,
				    tma_descriptor_name(entry, fd));
	}
}

void append_call_entry(GString *line, const struct tma_event *entry,
		       struct call_marks *marks)
{
	const struct tmr_fields *fields = &entry->raw->type->payload;
	const struct tma_shape *shape = entry->shape;

	*marks = (struct call_marks){ .start = line->len };
	g_string_append_c(line, '(');
	for (unsigned int i = 0; i < fields->count; i++) {
		if (tma_shape_has(shape->pointees, i) ||
		    &fields->at[i] == shape->duration)
			continue;
		if (i)
			append(line, ", ");
		append_argument_at(line, entry, i, marks);
	}
	/* The pointer is inside socketcall's array, or has some other name. */
	marks->labelled = shape->call_args || !shape->pointer;
	if (marks->labelled) {
		marks->pointer.from = line->len;
		if (shape->pointees)
			append_labelled(line, entry);
		marks->pointer.to = line->len;
	}
	g_string_append_c(line, ')');
}

static void replace(GString *line, struct line_range range, GString *text)
{
	if (range.to && text->len) {
		g_string_erase(line, (gssize)range.from,
			       (gssize)(range.to - range.from));
		g_string_insert_len(line, (gssize)range.from, text->str,
				    (gssize)text->len);
	}
	g_string_truncate(text, 0);
}

/* A string that is no path, such as the name of an attribute */
static void mend_string(GString *line, const struct tma_event *exit,
			unsigned int index, size_t line_at, GString *text)
{
	g_autofree char *unread = g_strconcat(
		exit->raw->type->payload.at[index].name, "=\"(fault)\"", NULL);
	const char *found = strstr(line->str + line_at, unread);
	size_t from = found ? (size_t)(found - line->str) : 0;

	if (found)
		append_payload_field(text, exit->raw, index);
	replace(line, (struct line_range){ from, from + strlen(unread) }, text);
}

/* From right to left, so that the marks stay true: a pointer follows the paths. */
void mend_call_entry(GString *line, const struct tma_event *exit,
		     const struct call_marks *marks)
{
	const struct tmr_fields *fields = &exit->raw->type->payload;
	const struct tma_shape *shape = exit->shape;
	unsigned int which = __builtin_popcount(shape->paths);
	g_autoptr(GString) text = NULL;

	if (fields->count == 1)
		return;
	text = g_string_new(NULL);
	if (marks->labelled)
		append_labelled(text, exit);
	else
		append_pointee(text, exit);
	replace(line, marks->pointer, text);
	for (unsigned int i = fields->count; i--;) {
		if (!tma_shape_has(shape->paths, i) || --which >= 2)
			continue;
		append_path(text, exit, i, which);
		replace(line, marks->unread[which], text);
	}
	for (unsigned int i = 1; i < fields->count; i++)
		if (!tma_shape_has(shape->paths | shape->pointees, i))
			mend_string(line, exit, i, marks->start, text);
}

void append_call_exit(GString *line, const struct tma_event *exit)
{
	const struct tma_shape *shape = exit->shape;
	unsigned int which = 0;

	for (unsigned int i = 1; i < exit->raw->type->payload.count; i++) {
		if (tma_shape_has(shape->pointees, i))
			continue;
		g_string_append_c(line, ' ');
		if (tma_shape_has(shape->paths, i))
			append_path(line, exit, i, which++);
		else
			append_payload_field(line, exit->raw, i);
	}
	if (shape->pointees)
		append_labelled(line, exit);
}

void append_call_opened(GString *line, const struct tma_event *exit)
{
	const struct tma_span *span = exit->call;

	if (span && span->call.opens && span->call.ret >= 0)
		append_name(line, exit, span->call.opened);
}

static void append_member(GString *line, const char *key, const char *text)
{
	if (!text)
		return;
	append(line, ",\"");
	append(line, key);
	append(line, "\":");
	append_json_string(line, text);
}

/* By number; null for one that is unknown */
static void append_json_names(GString *line, const struct tma_event *event)
{
	const struct tmr_fields *fields = &event->raw->type->payload;
	const struct tma_shape *shape = event->shape;
	int last = -1;

	for (unsigned int i = 0; i < fields->count; i++) {
		const struct tmr_field *field = &fields->at[i];
		const char *name;
		int fd;

		if (!tma_shape_has(shape->descriptors, i) &&
		    !(shape->pair &&
		      (field == shape->pair || field == shape->pair + 1)))
			continue;
		fd = (int)number_in(event, field);
		if (fd < 0 || fd == last)
			continue;
		append(line, last < 0 ? ",\"descriptors\":{\"" : ",\"");
		append_signed(line, fd);
		append(line, "\":");
		name = tma_descriptor_name(event, fd);
		if (name)
			append_json_string(line, name);
		else
			append(line, "null");
		last = fd;
	}
	if (last >= 0)
		g_string_append_c(line, '}');
}

static void append_json_command(GString *line,
				const struct tma_command *command)
{
	append(line, ",\"argv\":[");
	for (unsigned int i = 0; i < command->argc; i++) {
		append(line, i ? "," : "");
		append_json_string(line, command->argv[i]);
	}
	append(line, "],\"argv_whole\":");
	append(line, command->whole ? "true" : "false");
}

void append_call_json(GString *line, const struct tma_event *event)
{
	const struct tma_span *span = span_of(event);

	if (!span)
		return;
	append_member(line, "path", span->call.path);
	append_member(line, "second_path", span->call.second_path);
	append_member(line, "opened", span->call.opened);
	append_member(line, "peer", span->call.peer);
	if (event->shape->family) {
		g_autoptr(GString) text = g_string_new(NULL);

		if (tma_append_address(text, event->shape, event->raw))
			append_member(line, "address", text->str);
	}
	if (span->call.command)
		append_json_command(line, span->call.command);
	if (tma_tracks_descriptors(event))
		append_json_names(line, event);
}
