// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shows each number by the best name that is known for it: the
 * kernel's name for a flag or an enum, or a symbol.
 */
#include <arpa/inet.h>
#include <string.h>

#include "read/extras.h"
#include "view/append.h"
#include "view/arguments.h"
#include "view/marker.h"
#include "view/values.h"

#define KERNEL_TEXT_64 0xffffffff80000000ULL
#define KERNEL_TEXT_32 0xc0000000ULL

static void append_hex(GString *line, uint64_t number)
{
	append(line, "0x");
	append_number(line, number, 16, 0, 0);
}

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

void append_result(GString *line, int64_t ret)
{
	const char *name = tmr_errno_name(ret);

	/* No count or descriptor is this large, but addresses are. */
	if (!name && (ret > UINT32_MAX || ret < INT32_MIN))
		append_hex(line, ret);
	else
		append_signed(line, ret);
	if (name) {
		g_string_append_c(line, ' ');
		append(line, name);
	}
}

/* Our own probes have fields for which no format of the kernel's is right. */
static const char *own_name(const struct tmr_event *event,
			    const struct tmr_field *field, uint64_t number)
{
	const struct tmr_event_type *type = event->type;

	if (field == type->payload.known[TMR_KEY_VEC] &&
	    g_str_has_prefix(type->name, "softirq_"))
		return tmr_softirq_name(number);
	return NULL;
}

static bool append_name(GString *line, const struct tmr_event *event,
			const struct tmr_field *field,
			const struct tmr_style *style, uint64_t number)
{
	const char *name = own_name(event, field, number);
	g_autoptr(GString) names = NULL;

	if (event->type->kind == TMR_EVENT_SYSCALL_ENTRY)
		return append_argument(line, event->type, field, number);
	if (name)
		append(line, name);
	if (name || !style->names)
		return name;
	names = g_string_new(NULL);
	return tmr_style_name(style, field, number, names) &&
	       append_text(line, names->str);
}

static void append_integer(GString *line, const struct tmr_event *event,
			   const struct tmr_field *field,
			   const struct tmr_style *style, uint64_t number)
{
	uint64_t bits = number & (UINT64_MAX >> (64 - field->bits));
	bool is_signed = field->element == TMR_VALUE_SIGNED;
	/* An "unsigned long" argument that is this large is an address. */
	bool hex = field->base == 16 || style->hex || style->flags ||
		   (event->type->syscall && !is_signed && bits >> 40);
	bool in_kernel = bits >= KERNEL_TEXT_64 ||
			 (hex && field->bits == 32 && bits >= KERNEL_TEXT_32);

	if (append_name(line, event, field, style, number))
		return;
	if ((style->code || (in_kernel && !is_signed)) &&
	    append_symbol(line, event, bits))
		return;
	if (hex) {
		append_hex(line, bits);
	} else if (field->base == 8 && bits) {
		g_string_append_c(line, '0');
		append_number(line, bits, 8, 0, 0);
	} else if (is_signed) {
		append_signed(line, (int64_t)number);
	} else {
		append_number(line, number, 10, 0, 0);
	}
}

static bool append_inet(GString *line, const struct tmr_field *field,
			const struct tmr_style *style, struct tmr_value value)
{
	union {
		uint8_t bytes[sizeof(struct sockaddr_in6)];
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} raw = { 0 };
	char text[INET6_ADDRSTRLEN];

	if (!(style->inet || style->socket) || field->bits != 8)
		return false;
	for (uint64_t i = 0; i < MIN(value.number, sizeof(raw.bytes)); i++)
		raw.bytes[i] = tmr_value_element(&value, field, i).number;

	if (style->inet && (value.number == 4 || value.number == 16))
		append(line, inet_ntop(value.number == 4 ? AF_INET : AF_INET6,
				       raw.bytes, text, sizeof(text)));
	else if (style->socket && raw.v4.sin_family == AF_INET)
		g_string_append_printf(line, "%s:%u",
				       inet_ntop(AF_INET, &raw.v4.sin_addr,
						 text, sizeof(text)),
				       ntohs(raw.v4.sin_port));
	else if (style->socket && raw.v6.sin6_family == AF_INET6)
		g_string_append_printf(line, "[%s]:%u",
				       inet_ntop(AF_INET6, &raw.v6.sin6_addr,
						 text, sizeof(text)),
				       ntohs(raw.v6.sin6_port));
	else
		return false;
	return true;
}

static void append_value(GString *line, const struct tmr_event *event,
			 const struct tmr_field *field,
			 const struct tmr_style *style, struct tmr_value value)
{
	if (value.kind == TMR_VALUE_STRING) {
		append_quoted(line, value.text);
	} else if (value.kind != TMR_VALUE_ARRAY) {
		append_integer(line, event, field, style, value.number);
	} else if (!append_inet(line, field, style, value)) {
		g_string_append_c(line, '[');
		for (uint64_t i = 0; i < value.number; i++) {
			if (i)
				g_string_append_c(line, ',');
			append_value(line, event, field, style,
				     tmr_value_element(&value, field, i));
		}
		g_string_append_c(line, ']');
	}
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
	const struct tmr_style *styles =
		tmr_extras_styles(event->extras, event->type);

	if (append_marker(line, event))
		return;
	for (unsigned int i = 0; i < fields->count; i++) {
		if (i)
			append(line, separator);
		append_field(line, event, &fields->at[i],
			     styles ? &styles[i] : NULL,
			     tmr_event_value(event, &fields->at[i]));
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

static void append_stack(GString *line, const struct tmr_event *event,
			 const struct tmr_field *field)
{
	struct tmr_value stack = tmr_event_context(event, field);

	for (uint64_t i = 0; i < stack.number; i++) {
		append(line, "\n                    => ");
		append_address(line, event,
			       tmr_value_element(&stack, field, i).number);
	}
}

void append_context(GString *line, const struct tmr_event *event)
{
	const struct tmr_fields *fields = &event->type->context;
	const struct tmr_field *stack = NULL;
	size_t start = line->len;

	for (unsigned int i = 0; i < fields->count; i++) {
		const struct tmr_field *field = &fields->at[i];

		if (field->kind == TMR_VALUE_ARRAY &&
		    !strcmp(field->name, "stack")) {
			stack = field;
		} else if (!event->task ||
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
