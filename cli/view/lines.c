// SPDX-License-Identifier: GPL-2.0-only
/*
 * The lines of view: time, host, CPU, task, event and fields. An entry whose
 * exit is the next thing shown shares one line with it.
 */
#include <string.h>

#include "units.h"
#include "view/append.h"
#include "view/arguments.h"
#include "view/printer.h"
#include "view/stack.h"
#include "view/values.h"

#define TASK_WIDTH 22
#define EVENT_WIDTH 21
#define MAX_INDENT 64

#define PLAIN "\033[m"
#define DIM "\033[2m"
#define BOLD "\033[1m"
#define RED "\033[1;31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define BLUE "\033[34m"
#define MAGENTA "\033[1;35m"
#define CYAN "\033[36m"

static void paint(struct printer *printer, const char *color)
{
	if (printer->color)
		append(printer->out, color);
}

static void pad(GString *line, size_t used, size_t width)
{
	append_spaces(line, used < width ? width - used + 1 : 1);
}

static const char *event_color(const struct tmr_event_type *type)
{
	switch (type->kind) {
	case TMR_EVENT_LOST:
	case TMR_EVENT_MISSED:
	case TMR_EVENT_CRASH:
		return RED;
	case TMR_EVENT_MARKER:
		return MAGENTA;
	case TMR_EVENT_SYSCALL_ENTRY:
	case TMR_EVENT_SYSCALL_EXIT:
		return GREEN;
	case TMR_EVENT_IRQ_ENTRY:
	case TMR_EVENT_IRQ_EXIT:
	case TMR_EVENT_SOFTIRQ_ENTRY:
	case TMR_EVENT_SOFTIRQ_EXIT:
		return YELLOW;
	default:
		return g_str_has_prefix(type->name, "sched_") ? BLUE : BOLD;
	}
}

static void append_time(struct printer *printer, int64_t ns)
{
	int64_t second = ns / NS_PER_SECOND;

	if (printer->wall) {
		if (second != printer->second)
			printer->date = moment_format(ns);
		printer->second = second;
		append(printer->out, printer->date.date);
	} else {
		ns = tmr_elapsed(printer->origin_ns, ns);
		append_number(printer->out, ns / NS_PER_SECOND, 10, 4, ' ');
	}
	g_string_append_c(printer->out, '.');
	append_number(printer->out, (uint64_t)ns % NS_PER_SECOND, 10, 9, '0');
	if (printer->wall)
		append(printer->out, printer->date.zone);
}

static void append_task(GString *line, const struct tma_event *known)
{
	const struct tma_task *task = known->task;
	size_t used = append_text(line, known->comm[0] ? known->comm : "?");
	size_t start = line->len;

	if (task && task->tid) {
		g_string_append_c(line, '-');
		append_signed(line, task->tid);
	}
	if (task && tma_task_inner_tid(task))
		g_string_append_printf(line, "(%d)", task->vtid);
	pad(line, used + line->len - start, TASK_WIDTH);
}

static void begin_line(struct printer *printer, const struct tma_event *known)
{
	const struct tmr_event *event = known->raw;
	GString *line = printer->out;

	paint(printer, DIM);
	append_time(printer, event->time_ns);
	g_string_append_c(line, ' ');
	if (printer->host_width)
		pad(line, append_text(line, event->host->name),
		    printer->host_width);
	g_string_append_c(line, '[');
	append_number(line, event->cpu, 10, 3, '0');
	append(line, "] ");
	paint(printer, PLAIN CYAN);
	if (!tmr_event_is_activity(event))
		pad(line, 0, TASK_WIDTH);
	else
		append_task(line, known);
	paint(printer, PLAIN);
}

static void append_event_name(struct printer *printer,
			      const struct tmr_event_type *type)
{
	size_t used;

	if (printer->color)
		paint(printer, event_color(type));
	used = append_text(printer->out, type->name);
	paint(printer, PLAIN);
	if (tmr_type_is_stack(type))
		return;
	if (type->payload.count || type->format || !type->recorded ||
	    type->kind == TMR_EVENT_SYSCALL_ENTRY)
		pad(printer->out, used, EVENT_WIDTH);
}

static void append_loss(struct printer *printer, const struct tmr_event *event)
{
	const struct tmr_loss *loss = &event->loss;
	GString *line = printer->out;

	paint(printer, RED);
	if (loss->events)
		g_string_append_printf(line, "%s event%s%s",
				       tm_format_count(loss->events).text,
				       loss->events == 1 ? "" : "s",
				       loss->packets ? " and " : "");
	if (loss->packets)
		g_string_append_printf(line, "%s packet%s",
				       tm_format_count(loss->packets).text,
				       loss->packets == 1 ? "" : "s");
	append(line, " lost from ");
	append_text(line, event->ring->name);
	paint(printer, PLAIN);
}

static void append_missed(struct printer *printer,
			  const struct tmr_event *event)
{
	paint(printer, RED);
	g_string_append_printf(
		printer->out,
		"probes have missed %s hits since the session began",
		tm_format_count(tmr_event_int(event, TMR_KEY_TOTAL)).text);
	paint(printer, PLAIN);
}

static void append_crash(struct printer *printer, const char *message)
{
	g_auto(GStrv) lines = g_strsplit(message, "\n", -1);

	paint(printer, RED);
	for (char **line = lines; *line; line++) {
		append(printer->out, line == lines ? "" : "\n        ");
		append_text(printer->out, *line);
		paint(printer, PLAIN);
	}
}

static void append_return(struct printer *printer,
			  const struct tma_event *known)
{
	const struct tmr_event *event = known->raw;
	int64_t ret = tmr_event_int(event, TMR_KEY_RET);

	append(printer->out, " = ");
	if (printer->color && tmr_errno_name(ret))
		paint(printer, RED);
	append_result(printer->out, event);
	append_call_opened(printer->out, known);
	paint(printer, PLAIN DIM);
	if (known->call && known->call->has_begin) {
		append(printer->out, " <");
		append(printer->out,
		       tm_format_time(tma_span_ns(known->call)).text);
		g_string_append_c(printer->out, '>');
	}
	paint(printer, PLAIN);
}

static void append_span_time(struct printer *printer,
			     const struct tma_span *span)
{
	if (!span || !tma_span_is_whole(span))
		return;
	paint(printer, DIM);
	g_string_append_printf(printer->out, " <%s>",
			       tm_format_time(tma_span_ns(span)).text);
	paint(printer, PLAIN);
}

/* Fills the blank that append_function() left in the column of event names. */
static void fill_duration(struct printer *printer, int64_t ns)
{
	struct tm_quantity time = tm_format_time(ns);
	size_t length = MIN(strlen(time.text), EVENT_WIDTH - 2);

	memcpy(printer->out->str + printer->duration_at - length, time.text,
	       length);
}

static void append_function(struct printer *printer,
			    const struct tma_event *known)
{
	const struct tmr_event *event = known->raw;
	const struct tma_frame *frame = &known->frame;
	bool entry = event->type->kind == TMR_EVENT_FUNCTION_ENTRY;
	GString *line = printer->out;

	append_spaces(line, EVENT_WIDTH - 2);
	printer->duration_at = line->len;
	append(line, " | ");
	append_spaces(line, (size_t)2 * MIN(frame->depth, MAX_INDENT));
	if (!entry)
		append(line, "} /* ");
	append_text(line, event->type->function);
	if (!entry && function_has_result(event)) {
		append(line, " = ");
		append_function_result(line, event);
	}
	if (frame->missed)
		g_string_append_printf(line, "; %u missed exit%s",
				       frame->missed,
				       frame->missed == 1 ? "" : "s");
	append(line, entry ? "()" : " */");
	if (frame->timed)
		fill_duration(printer, frame->duration_ns);
}

void print_line_end(struct printer *printer)
{
	if (!printer->open)
		return;
	if (printer->open->kind == TMR_EVENT_FUNCTION_ENTRY)
		append(printer->out, " {");
	append(printer->out, printer->open_context->str);
	g_string_append_c(printer->out, '\n');
	printer->open = NULL;
}

static void append_exit(struct printer *printer, const struct tma_event *known)
{
	const struct tmr_event *event = known->raw;
	GString *line = printer->out;

	append_text(line, known->call ? known->call->call.name :
					event->type->syscall);
	append_call_exit(line, known);
	append_return(printer, known);
}

/* Finishes the open line with @event, if that is its entry's exit. */
static bool join_exit(struct printer *printer, const struct tma_event *known)
{
	const struct tmr_event *event = known->raw;
	const struct tma_frame *frame = &known->frame;

	if (!printer->open || printer->open_task != known->task ||
	    !g_string_equal(printer->open_context, printer->context))
		return false;
	if (known->call && known->call->type == printer->open &&
	    known->call->call.entry_ns == printer->open_ns) {
		mend_call_entry(printer->out, known, &printer->marks);
		append_return(printer, known);
	} else if (printer->open->kind == TMR_EVENT_FUNCTION_ENTRY &&
		   frame->timed && !frame->missed &&
		   event->time_ns - frame->duration_ns == printer->open_ns) {
		g_string_append_c(printer->out, ';');
		if (function_has_result(event)) {
			append(printer->out, " /* = ");
			append_function_result(printer->out, event);
			append(printer->out, " */");
		}
		fill_duration(printer, frame->duration_ns);
	} else {
		return false;
	}
	printer->open = NULL;
	return true;
}

static void append_event(struct printer *printer, const struct tma_event *known)
{
	const struct tmr_event *event = known->raw;
	enum tmr_event_kind kind = event->type->kind;
	GString *line = printer->out;

	if (tmr_event_is_function(event)) {
		append_function(printer, known);
		return;
	}
	append_event_name(printer, event->type);
	if (kind == TMR_EVENT_LOST) {
		append_loss(printer, event);
	} else if (event->type->note && known->task) {
		append_payload_field(line, event, 0);
	} else if (kind == TMR_EVENT_MISSED) {
		append_missed(printer, event);
	} else if (kind == TMR_EVENT_CRASH) {
		append_crash(printer, event->message);
	} else if (kind == TMR_EVENT_SYSCALL_ENTRY) {
		append_call_entry(line, known, &printer->marks);
	} else if (kind == TMR_EVENT_SWITCH) {
		append_switch(line, event);
	} else if (kind == TMR_EVENT_SYSCALL_EXIT) {
		append_exit(printer, known);
	} else if (!tmr_type_is_stack(event->type)) {
		append_payload(line, event, " ");
		append_span_time(printer, known->marked);
	}
}

void print_line(struct printer *printer, const struct tma_event *known)
{
	const struct tmr_event *event = known->raw;
	enum tmr_event_kind kind = event->type->kind;

	g_string_truncate(printer->context, 0);
	append_context(printer->context, event, known->cgroup);
	append_frames(printer->context, known);
	if (!join_exit(printer, known)) {
		print_line_end(printer);
		begin_line(printer, known);
		append_event(printer, known);
	}
	if (kind == TMR_EVENT_SYSCALL_ENTRY ||
	    kind == TMR_EVENT_FUNCTION_ENTRY) {
		printer->open = event->type;
		printer->open_task = known->task;
		printer->open_ns = event->time_ns;
		g_string_assign(printer->open_context, printer->context->str);
	} else {
		append(printer->out, printer->context->str);
		g_string_append_c(printer->out, '\n');
	}
}
