// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shows each value as the kernel would: by its name, as a symbol, or with the
 * sign and base that its format gives it.
 */
#include <string.h>

#include "read/extras.h"
#include "stacks.h"
#include "view/append.h"
#include "view/arguments.h"
#include "view/bytes.h"
#include "view/marker.h"
#include "view/values.h"

#define KERNEL_TEXT_64 0xffffffff80000000ULL
#define KERNEL_TEXT_32 0xc0000000ULL
#define MINOR_BITS 20

static bool append_symbol(GString *line, const struct tmr_event *event,
			  uint64_t address)
{
	struct tmr_symbol symbol;

	if (!tmr_extras_symbol(event->extras, address, &symbol))
		return false;
	append_text(line, symbol.name);
	if (symbol.offset) {
		g_string_append_c(line, '+');
		append_hex(line, symbol.offset);
	}
	return true;
}

static void append_address(GString *line, const struct tmr_event *event,
			   uint64_t address)
{
	if (!append_symbol(line, event, address))
		append_hex(line, address);
}

/* What is known without the kernel's format, which a trace may lack */
static bool append_known(GString *line, const struct tmr_event *event,
			 const struct tmr_field *field, uint64_t number)
{
	const struct tmr_event_type *type = event->type;

	if (field == type->payload.known[TMR_KEY_VEC] &&
	    g_str_has_prefix(type->name, "softirq_") &&
	    tmr_softirq_name(number)) {
		append(line, tmr_softirq_name(number));
		return true;
	}
	if (g_str_has_suffix(field->name, "dev") && field->bits == 32 &&
	    (g_str_has_prefix(type->full_name, "block:") ||
	     !strcmp(type->name, "lttng_statedump_block_device"))) {
		g_string_append_printf(line, "%u,%u",
				       (uint32_t)number >> MINOR_BITS,
				       (uint32_t)number % (1 << MINOR_BITS));
		return true;
	}
	return false;
}

/* A prototype's "unsigned long" is often an address. */
static bool looks_like_address(const struct tmr_field *field, uint64_t bits)
{
	return field->element == TMR_VALUE_UNSIGNED &&
	       (bits >> 40 || g_str_has_suffix(field->name, "addr") ||
		g_str_has_suffix(field->name, "address"));
}

static bool has_prototype(const struct tmr_event_type *type)
{
	return type->syscall || g_str_has_prefix(type->full_name, "kprobe:") ||
	       g_str_has_prefix(type->full_name, "kretprobe:");
}

static void append_digits(GString *line, const struct tmr_field *field,
			  unsigned int base, bool is_signed, uint64_t bits)
{
	unsigned int unused = 64 - field->bits;

	if (base == 16)
		append_hex(line, bits);
	else if (base == 8)
		append_octal(line, bits);
	else if (is_signed)
		append_signed(line, (int64_t)(bits << unused) >> unused);
	else
		append_number(line, bits, 10, 0, 0);
}

static void append_integer(GString *line, const struct tmr_event *event,
			   const struct tmr_field *field,
			   const struct tmr_style *style, uint64_t number)
{
	bool is_signed = field->element == TMR_VALUE_SIGNED || style->is_signed;
	unsigned int base =
		field->base == 10 && style->base ? style->base : field->base;
	uint64_t bits = tmr_field_bits(field, number);
	const char *string =
		style->string ? tmr_extras_string(event->extras, bits) : NULL;
	bool in_kernel;

	if (string) {
		append_quoted(line, string);
		return;
	}
	if (has_prototype(event->type)) {
		if (append_argument(line, event, field, number))
			return;
		if (looks_like_address(field, bits))
			base = 16;
	} else if (append_known(line, event, field, number)) {
		return;
	}
	in_kernel = bits >= KERNEL_TEXT_64 ||
		    (base == 16 && field->bits == 32 && bits >= KERNEL_TEXT_32);
	if (!(style->code || (in_kernel && !is_signed)) ||
	    !append_symbol(line, event, bits))
		append_digits(line, field, base, is_signed, bits);
}

static bool append_phrase(GString *line, const struct tmr_event *event,
			  const struct tmr_phrase *phrase)
{
	g_autoptr(GString) text = g_string_new(NULL);

	return tmr_phrase_text(phrase, event, text) &&
	       append_text(line, text->str);
}

static void append_value(GString *line, const struct tmr_event *event,
			 const struct tmr_field *field,
			 const struct tmr_style *style, struct tmr_value value)
{
	if (value.kind == TMR_VALUE_STRING) {
		append_quoted(line, value.text);
		return;
	}
	if (style->phrase && append_phrase(line, event, style->phrase))
		return;
	if (append_bytes(line, style->pointee, field, value))
		return;
	if (value.kind != TMR_VALUE_ARRAY) {
		append_integer(line, event, field, style, value.number);
		return;
	}
	g_string_append_c(line, '[');
	for (uint64_t i = 0; i < value.number; i++) {
		struct tmr_value element = tmr_value_element(&value, field, i);

		if (i)
			g_string_append_c(line, ',');
		if (element.kind == TMR_VALUE_STRING)
			append_quoted(line, element.text);
		else
			append_integer(line, event, field, style,
				       element.number);
	}
	g_string_append_c(line, ']');
}

static void append_field(GString *line, const struct tmr_event *event,
			 const struct tmr_field *field,
			 const struct tmr_style *style, struct tmr_value value)
{
	static const struct tmr_style plain;

	/* The metadata's grammar lets a field's name be only an identifier. */
	append(line, field->name);
	g_string_append_c(line, '=');
	append_value(line, event, field, style ? style : &plain, value);
}

void append_payload_field(GString *line, const struct tmr_event *event,
			  unsigned int index)
{
	const struct tmr_field *field = &event->type->payload.at[index];

	append_field(line, event, field, NULL, tmr_event_value(event, field));
}

void append_payload(GString *line, const struct tmr_event *event,
		    const char *separator)
{
	const struct tmr_fields *fields = &event->type->payload;
	const struct tmr_format *format =
		tmr_extras_format(event->extras, event->type);
	/* That is no argument, and is shown with the call's result. */
	unsigned int count = fields->count - !!tma_held_duration(event->type);

	if (append_marker(line, event, append_payload_field))
		return;
	for (unsigned int i = 0; i < count; i++) {
		if (i)
			append(line, separator);
		append_field(line, event, &fields->at[i],
			     format ? &format->styles[i] : NULL,
			     tmr_event_value(event, &fields->at[i]));
	}
	for (unsigned int i = 0; format && i < format->derived->len; i++) {
		const struct tmr_derived *derived =
			&g_array_index(format->derived, struct tmr_derived, i);
		size_t start = line->len;

		g_string_append_printf(line, "%s%s=", separator, derived->name);
		if (!append_phrase(line, event, derived->phrase))
			g_string_truncate(line, start);
	}
}

static void append_switched(GString *line, const struct tmr_event *event,
			    enum tmr_key comm, enum tmr_key tid,
			    enum tmr_key prio)
{
	append_text(line, tmr_event_text(event, comm));
	if (tmr_event_int(event, tid)) {
		g_string_append_c(line, '-');
		append_signed(line, tmr_event_int(event, tid));
	}
	append(line, " [");
	append_signed(line, tmr_event_int(event, prio));
	g_string_append_c(line, ']');
}

void append_switch(GString *line, const struct tmr_event *event)
{
	const char *letter = tmr_event_text(event, TMR_KEY_PREV_TASK_STATE);
	uint64_t state = tmr_event_int(event, TMR_KEY_PREV_STATE);

	append_switched(line, event, TMR_KEY_PREV_COMM, TMR_KEY_PREV_TID,
			TMR_KEY_PREV_PRIO);
	g_string_append_c(line, ' ');
	if (*letter)
		append_text(line, *letter == '+' ? "R+" : letter);
	else if (state <= 2)
		g_string_append_c(line, "RSD"[state]);
	else if (state == TMR_STATE_DEAD)
		g_string_append_c(line, 'X');
	else
		append_hex(line, state);
	append(line, " ==> ");
	append_switched(line, event, TMR_KEY_NEXT_COMM, TMR_KEY_NEXT_TID,
			TMR_KEY_NEXT_PRIO);
}

/* Whether a frame is ours, or the kernel's way of calling a tracer */
static bool is_tracing(const struct tmr_event *event, uint64_t address)
{
	static const char *const prefixes[] = {
		"__traceiter_",
		"perf_trace_",
		"perf_tp_event",
		"perf_swevent_",
		"__perf_event_overflow",
		"kprobe_ftrace_handler",
		"aggr_pre_handler",
		"pre_handler_kretprobe",
		"fprobe_",
		"ftrace_ops_",
		"arch_ftrace_ops_",
		"ftrace_trampoline",
		"ftrace_regs_call",
		"ftrace_call",
		"ftrace_graph_",
		"function_graph_enter",
		"ftrace_return_to_",
		"return_to_handler",
		"kretprobe_rethook_",
		"rethook_trampoline_",
		"arch_rethook_",
		"__kretprobe_trampoline",
	};
	struct tmr_symbol symbol;

	if (!tmr_extras_symbol(event->extras, address, &symbol))
		return false;
	if (symbol.module &&
	    (!strcmp(symbol.module, "tracemark") ||
	     g_str_has_prefix(symbol.module, "tracemark_probe_")))
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(symbol.name, prefixes[i]))
			return true;
	return false;
}

/* Only the frames on top are the tracer's doing; deeper ones were traced. */
static void append_stack(GString *line, const struct tmr_event *event,
			 const struct tmr_field *field)
{
	struct tmr_value stack = tmr_event_context(event, field);
	bool on_top = true;

	for (uint64_t i = 0; i < stack.number; i++) {
		uint64_t address = tmr_value_element(&stack, field, i).number;

		on_top = on_top && is_tracing(event, address);
		if (on_top)
			continue;
		append(line, "\n                    => ");
		append_address(line, event, address);
	}
}

/* @cgroup is the path that stands for that context's number; or NULL. */
void append_context(GString *line, const struct tmr_event *event,
		    const char *cgroup)
{
	const struct tmr_fields *fields = &event->type->context;
	const struct tmr_field *stack = NULL;
	size_t start = line->len;

	for (unsigned int i = 0; i < fields->count; i++) {
		const struct tmr_field *field = &fields->at[i];

		if (field->kind == TMR_VALUE_ARRAY &&
		    !strcmp(field->name, "stack")) {
			stack = field;
		} else if (fields->known[TMR_KEY_USTACK] &&
			   tma_is_ustack_field(field)) {
			continue;
		} else if (cgroup && field == fields->known[TMR_KEY_CGROUP]) {
			append(line, line->len == start ? " {" : " ");
			append(line, "cgroup=");
			append_text(line, cgroup);
		} else if (!fields->known[TMR_KEY_TID] ||
			   (field != fields->known[TMR_KEY_TID] &&
			    field != fields->known[TMR_KEY_COMM])) {
			append(line, line->len == start ? " {" : " ");
			append_field(line, event, field, NULL,
				     tmr_event_context(event, field));
		}
	}
	if (line->len > start)
		g_string_append_c(line, '}');
	if (stack)
		append_stack(line, event, stack);
}
