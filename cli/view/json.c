// SPDX-License-Identifier: GPL-2.0-only
/*
 * The lines of view --json: one object for each event, with its values as they
 * were recorded.
 */
#include "text.h"
#include "view/append.h"
#include "view/printer.h"

static void append_string(struct printer *printer, const char *text)
{
	const char *end = text;

	while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\' &&
	       *end != '<')
		end++;
	if (*end) {
		printer_write(printer);
		tm_text_print_json(stdout, text);
		return;
	}
	g_string_append_c(printer->out, '"');
	g_string_append_len(printer->out, text, end - text);
	g_string_append_c(printer->out, '"');
}

static void append_value(struct printer *printer, const struct tmr_field *field,
			 struct tmr_value value)
{
	switch (value.kind) {
	case TMR_VALUE_UNSIGNED:
		append_number(printer->out, value.number, 10, 0, 0);
		break;
	case TMR_VALUE_SIGNED:
		append_signed(printer->out, (int64_t)value.number);
		break;
	case TMR_VALUE_STRING:
		append_string(printer, value.text);
		break;
	case TMR_VALUE_ARRAY:
		g_string_append_c(printer->out, '[');
		for (uint64_t i = 0; i < value.number; i++) {
			if (i)
				g_string_append_c(printer->out, ',');
			append_value(printer, field,
				     tmr_value_element(&value, field, i));
		}
		g_string_append_c(printer->out, ']');
		break;
	}
}

static void append_fields(struct printer *printer,
			  const struct tmr_event *event, bool context)
{
	const struct tmr_fields *fields =
		context ? &event->type->context : &event->type->payload;

	append(printer->out, context ? ",\"context\":{" : ",\"fields\":{");
	for (unsigned int i = 0; i < fields->count; i++) {
		const struct tmr_field *field = &fields->at[i];

		if (i)
			g_string_append_c(printer->out, ',');
		append_string(printer, field->name);
		g_string_append_c(printer->out, ':');
		append_value(printer, field,
			     context ? tmr_event_context(event, field) :
				       tmr_event_value(event, field));
	}
	g_string_append_c(printer->out, '}');
}

static void append_loss(struct printer *printer, const struct tmr_event *event)
{
	const struct tmr_loss *loss = &event->loss;

	append(printer->out, ",\"fields\":{\"events\":");
	append_number(printer->out, loss->events, 10, 0, 0);
	append(printer->out, ",\"packets\":");
	append_number(printer->out, loss->packets, 10, 0, 0);
	append(printer->out, ",\"stream\":");
	append_string(printer, event->ring->name);
	g_string_append_c(printer->out, '}');
}

static void append_crash(struct printer *printer, const struct tmr_event *event)
{
	append(printer->out, ",\"fields\":{\"message\":");
	append_string(printer, event->message);
	g_string_append_c(printer->out, '}');
}

void print_json(struct printer *printer, const struct tma_event *known)
{
	const struct tmr_event *event = known->raw;
	GString *line = printer->out;

	append(line, "{\"time_ns\":");
	append_signed(line, event->time_ns);
	append(line, ",\"cpu\":");
	append_signed(line, event->cpu);
	append(line, ",\"event\":");
	append_string(printer, event->type->name);
	if (event->type->kind == TMR_EVENT_LOST)
		append_loss(printer, event);
	else if (event->type->kind == TMR_EVENT_CRASH)
		append_crash(printer, event);
	else
		append_fields(printer, event, false);
	if (event->type->context.count)
		append_fields(printer, event, true);
	append(line, ",\"host\":");
	append_string(printer, event->host->name);
	if (known->task) {
		append(line, ",\"tid\":");
		append_signed(line, known->task->tid);
		append(line, ",\"comm\":");
		append_string(printer, known->comm);
	}
	if (event->type->kind == TMR_EVENT_LOST) {
		append(line, ",\"until_ns\":");
		append_signed(line, event->loss.until_ns);
	}
	if (known->call) {
		append(line, ",\"syscall\":");
		append_string(printer, known->call->call.name);
	}
	if (known->call && known->call->has_begin) {
		append(line, ",\"duration_ns\":");
		append_signed(line, tma_span_ns(known->call));
	}
	append(line, "}\n");
}
