// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives arguments and results the names, signs and bases that their callers
 * wrote, where the kernel's prototypes do not.
 */
#include <inttypes.h>
#include <linux/fcntl.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "argument.h"
#include "read/formats.h"
#include "view/append.h"
#include "view/arguments.h"
#include "view/constants.h"

#define FIRST_REALTIME_SIGNAL 32
#define LAST_SIGNAL 64

/* The rules for a call, whose name is interned; or NULL */
static const GPtrArray *rules_of(const char *call)
{
	static GHashTable *by_call;

	if (by_call)
		return g_hash_table_lookup(by_call, call);
	by_call = g_hash_table_new(NULL, NULL);
	for (const struct argument_rule *rule = argument_rules; rule->calls;
	     rule++) {
		g_auto(GStrv) calls = g_strsplit(rule->calls, " ", 0);

		for (char **each = calls; *each; each++) {
			void *name = (void *)g_intern_string(*each);

			if (!g_hash_table_contains(by_call, name))
				g_hash_table_insert(by_call, name,
						    g_ptr_array_new());
			g_ptr_array_add(g_hash_table_lookup(by_call, name),
					(void *)rule);
		}
	}
	return g_hash_table_lookup(by_call, call);
}

static bool holds(const struct argument_rule *rule,
		  const struct tmr_event *event)
{
	const struct tmr_field *other =
		tmr_fields_find(&event->type->payload, rule->when);

	return other &&
	       (uint32_t)tmr_event_value(event, other).number == rule->is;
}

static const struct argument_rule *find_rule(const struct tmr_event *event,
					     const struct tmr_field *field)
{
	const GPtrArray *rules = rules_of(event->type->syscall);

	for (unsigned int i = 0; rules && i < rules->len; i++) {
		const struct argument_rule *rule = rules->pdata[i];

		if (!strcmp(rule->argument, field->name) &&
		    (!rule->when || holds(rule, event)))
			return rule;
	}
	return NULL;
}

static bool append_constants(GString *line, const struct constant *constant,
			     uint64_t value)
{
	const char *separator = "";
	uint64_t rest = value;

	for (; constant->text; constant++) {
		if ((value & constant->mask) != constant->value ||
		    (rest & constant->value) != constant->value)
			continue;
		append(line, separator);
		append(line, constant->text);
		separator = "|";
		rest &= ~constant->value;
	}
	if (rest && *separator)
		g_string_append_printf(line, "|%#" PRIx64, rest);
	return *separator;
}

static bool append_signal(GString *line, uint64_t number)
{
	if (!number || number > LAST_SIGNAL)
		return false;
	if (number < FIRST_REALTIME_SIGNAL)
		g_string_append_printf(line, "SIG%s",
				       sigabbrev_np((int)number));
	else if (number == FIRST_REALTIME_SIGNAL)
		append(line, "SIGRTMIN");
	else
		g_string_append_printf(line, "SIGRT_%d",
				       (int)number - FIRST_REALTIME_SIGNAL);
	return true;
}

static bool append_form(GString *line, enum argument_form form, uint64_t bits)
{
	switch (form) {
	case FORM_HEX:
		append_hex(line, bits);
		return true;
	case FORM_OCTAL:
		append_octal(line, bits);
		return true;
	case FORM_SIGNAL:
		return append_signal(line, bits);
	case FORM_DEVICE:
		g_string_append_printf(line, "%u,%u", major(bits), minor(bits));
		return true;
	case FORM_DIRECTORY:
		if ((int)bits == AT_FDCWD)
			append(line, "AT_FDCWD");
		return (int)bits == AT_FDCWD;
	default:
		return false;
	}
}

static bool append_negative(GString *line, const struct tmr_event *event,
			    const struct tmr_field *field, uint64_t value)
{
	enum tm_argument_sign sign;

	if ((int)value >= 0 || field->kind != TMR_VALUE_UNSIGNED ||
	    field->base != 10)
		return false;
	sign = tm_argument_sign(event->type->full_name, field->name);
	if (sign != TM_SIGN_INT && (sign != TM_SIGN_ID || (int)value != -1))
		return false;
	append_signed(line, (int)value);
	return true;
}

bool append_argument(GString *line, const struct tmr_event *event,
		     const struct tmr_field *field, uint64_t value)
{
	const struct argument_rule *rule = find_rule(event, field);

	if (rule && rule->constants &&
	    append_constants(line, rule->constants,
			     rule->form == FORM_WIDE ? value : (uint32_t)value))
		return true;
	if (rule && append_form(line, rule->form, tmr_field_bits(field, value)))
		return true;
	if ((int)value == AT_FDCWD && g_str_has_suffix(field->name, "dfd"))
		return append_form(line, FORM_DIRECTORY, value);
	return append_negative(line, event, field, value);
}

static bool append_error(GString *line, int64_t ret)
{
	const char *name = tmr_errno_name(ret);

	if (name) {
		append_signed(line, ret);
		g_string_append_c(line, ' ');
		append(line, name);
	}
	return name;
}

static bool returns_address(const char *call)
{
	static const char *const calls[] = { "mmap",   "mmap_pgoff", "old_mmap",
					     "mremap", "brk",	     "shmat",
					     NULL };

	return g_strv_contains(calls, call);
}

void append_result(GString *line, const struct tmr_event *event)
{
	const struct tmr_field *field = event->type->payload.known[TMR_KEY_RET];
	int64_t ret = tmr_event_int(event, TMR_KEY_RET);
	const char *call = event->type->syscall;

	if (append_error(line, ret))
		return;
	/* Where the call is unknown, no count is as large as an address. */
	if (returns_address(call) ||
	    (!strcmp(call, "unknown") && (ret > UINT32_MAX || ret < INT32_MIN)))
		append_hex(line, tmr_field_bits(field, ret));
	else if (!strcmp(call, "umask"))
		append_octal(line, ret);
	else
		append_signed(line, ret);
}

static const struct tmr_field *result_of(const struct tmr_event *event)
{
	return tmr_fields_find(&event->type->payload, "retval");
}

bool function_has_result(const struct tmr_event *event)
{
	return result_of(event) && g_strcmp0(event->type->format, "void");
}

/*
 * A result in hex is the whole register: a pointer, or of unknown type. As in
 * ftrace, its low half alone is then taken for an error too.
 */
void append_function_result(GString *line, const struct tmr_event *event)
{
	const struct tmr_field *field = result_of(event);
	uint64_t number = tmr_event_value(event, field).number;

	if (field->base == 16) {
		if (!append_error(line, number >> 32 ? (int64_t)number :
						       (int32_t)number))
			append_hex(line, number);
	} else if (field->kind == TMR_VALUE_UNSIGNED) {
		append_number(line, number, 10, 0, 0);
	} else if (!append_error(line, (int64_t)number)) {
		append_signed(line, (int64_t)number);
	}
}
