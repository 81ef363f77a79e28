// SPDX-License-Identifier: GPL-2.0-only
/*
 * The lines of view --json: one object for each event, with its values as they
 * were recorded.
 */
#include "view/append.h"
#include "view/json_value.h"
#include "view/printer.h"
#include "view/stack.h"

static void append_loss(struct printer *printer, const struct tmr_event *event)
{
	const struct tmr_loss *loss = &event->loss;

	append(printer->out, "{\"events\":");
	append_number(printer->out, loss->events, 10, 0, 0);
	append(printer->out, ",\"packets\":");
	append_number(printer->out, loss->packets, 10, 0, 0);
	append(printer->out, ",\"stream\":");
	append_json_string(printer->out, event->ring->name);
	g_string_append_c(printer->out, '}');
}

static void append_crash(struct printer *printer, const struct tmr_event *event)
{
	append(printer->out, "{\"message\":");
	append_json_string(printer->out, event->message);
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
	append_json_string(line, event->type->name);
	append(line, ",\"fields\":");
	if (event->type->kind == TMR_EVENT_LOST)
		append_loss(printer, event);
	else if (event->type->kind == TMR_EVENT_CRASH)
		append_crash(printer, event);
	else
		append_json_fields(line, event, false);
	if (event->type->context.count) {
		append(line, ",\"context\":");
		append_json_fields(line, event, true);
	}
	append(line, ",\"host\":");
	append_json_string(line, event->host->name);
	if (known->task) {
		append(line, ",\"tid\":");
		append_signed(line, known->task->tid);
		append(line, ",\"comm\":");
		append_json_string(line, known->comm);
	}
	if (known->task && tma_task_inner_tid(known->task)) {
		append(line, ",\"vtid\":");
		append_signed(line, known->task->vtid);
	}
	if (known->cgroup) {
		append(line, ",\"cgroup\":");
		append_json_string(line, known->cgroup);
	}
	if (event->type->kind == TMR_EVENT_LOST) {
		append(line, ",\"until_ns\":");
		append_signed(line, event->loss.until_ns);
	}
	if (known->call) {
		append(line, ",\"syscall\":");
		append_json_string(line, known->call->call.name);
	}
	if (known->call && known->call->has_begin) {
		append(line, ",\"duration_ns\":");
		append_signed(line, tma_span_ns(known->call));
	}
	if (known->marked) {
		append(line, ",\"span\":");
		append_json_string(line, known->marked->marked.name);
	}
	if (known->marked && tma_span_is_whole(known->marked)) {
		append(line, ",\"duration_ns\":");
		append_signed(line, tma_span_ns(known->marked));
	}
	append_json_frames(line, known);
	append_call_json(line, known);
	append(line, "}\n");
}
