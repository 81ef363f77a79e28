// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Turns babeltrace2's event classes into event types. A class dies with its
 * chunk; a type is shared by all chunks and hosts that describe it alike.
 */
#include <glib.h>
#include <string.h>

#include "read/types.h"

#define URI_PREFIX "tracemark:"
#define URI_FORMAT "?format="

struct tmr_types {
	GHashTable *by_signature;
	struct tmr_event_type lost, gap, oops, panic;
};

static const char *const key_names[TMR_NR_KEYS] = {
	[TMR_KEY_TID] = "tid",
	[TMR_KEY_PID] = "pid",
	[TMR_KEY_COMM] = "comm",
	[TMR_KEY_NAME] = "name",
	[TMR_KEY_PRIO] = "prio",
	[TMR_KEY_TARGET_CPU] = "target_cpu",
	[TMR_KEY_PREV_TID] = "prev_tid",
	[TMR_KEY_PREV_COMM] = "prev_comm",
	[TMR_KEY_PREV_PRIO] = "prev_prio",
	[TMR_KEY_PREV_STATE] = "prev_state",
	[TMR_KEY_PREV_TASK_STATE] = "prev_task_state",
	[TMR_KEY_NEXT_TID] = "next_tid",
	[TMR_KEY_NEXT_COMM] = "next_comm",
	[TMR_KEY_NEXT_PRIO] = "next_prio",
	[TMR_KEY_TOTAL] = "total",
	[TMR_KEY_PPID] = "ppid",
	[TMR_KEY_OLD_TID] = "old_tid",
	[TMR_KEY_NEWCOMM] = "newcomm",
	[TMR_KEY_OPTION] = "option",
	[TMR_KEY_PARENT_TID] = "parent_tid",
	[TMR_KEY_PARENT_COMM] = "parent_comm",
	[TMR_KEY_PARENT_PID] = "parent_pid",
	[TMR_KEY_CHILD_TID] = "child_tid",
	[TMR_KEY_CHILD_PID] = "child_pid",
	[TMR_KEY_CHILD_COMM] = "child_comm",
	[TMR_KEY_FILENAME] = "filename",
	[TMR_KEY_IRQ] = "irq",
	[TMR_KEY_VEC] = "vec",
	[TMR_KEY_RET] = "ret",
	[TMR_KEY_IP] = "ip",
	[TMR_KEY_STACK] = "stack",
	[TMR_KEY_USTACK] = "ustack",
	[TMR_KEY_PERIOD] = "period",
	[TMR_KEY_CGROUP] = "cgroup",
	[TMR_KEY_PATH] = "path",
	[TMR_KEY_VTID] = "vtid",
	[TMR_KEY_CHILD_VTID] = "child_vtid",
	[TMR_KEY_WINDOW] = "window_ns",
};

/* An event has its kind only if it has the field that the kind relies on. */
static const struct {
	const char *name;
	enum tmr_event_kind kind;
	enum tmr_key needs;
} known_events[] = {
	{ "sched_switch", TMR_EVENT_SWITCH, TMR_KEY_NEXT_TID },
	{ "sched_waking", TMR_EVENT_WAKING, TMR_KEY_TID },
	{ "sched_wakeup", TMR_EVENT_WAKEUP, TMR_KEY_TID },
	{ "sched_wakeup_new", TMR_EVENT_WAKEUP_NEW, TMR_KEY_TID },
	{ "sched_process_fork", TMR_EVENT_FORK, TMR_KEY_CHILD_TID },
	{ "sched_process_exec", TMR_EVENT_EXEC, TMR_KEY_TID },
	{ "sched_process_exit", TMR_EVENT_EXIT, TMR_KEY_TID },
	{ "task_rename", TMR_EVENT_RENAME, TMR_KEY_NEWCOMM },
	{ "tracemark:running", TMR_EVENT_RUNNING, TMR_KEY_TID },
	{ "tracemark:missed", TMR_EVENT_MISSED, TMR_KEY_TOTAL },
	{ "tracemark:born", TMR_EVENT_OTHER_STATE, TMR_KEY_VTID },
	{ "tracemark:joined", TMR_EVENT_OTHER_STATE, TMR_KEY_VTID },
	{ "tracemark:left", TMR_EVENT_OTHER_STATE, TMR_KEY_VTID },
	{ "tracemark:cgroup", TMR_EVENT_OTHER_STATE, TMR_KEY_PATH },
	{ "irq_handler_entry", TMR_EVENT_IRQ_ENTRY, TMR_KEY_IRQ },
	{ "irq_handler_exit", TMR_EVENT_IRQ_EXIT, TMR_KEY_IRQ },
	{ "softirq_entry", TMR_EVENT_SOFTIRQ_ENTRY, TMR_KEY_VEC },
	{ "softirq_exit", TMR_EVENT_SOFTIRQ_EXIT, TMR_KEY_VEC },
	{ "exit_syscall", TMR_EVENT_SYSCALL_EXIT, TMR_KEY_RET },
	{ "function_entry", TMR_EVENT_FUNCTION_ENTRY, TMR_KEY_IP },
	{ "function_exit", TMR_EVENT_FUNCTION_EXIT, TMR_KEY_IP },
	{ "stack_sample", TMR_EVENT_SAMPLE, TMR_KEY_USTACK },
	{ "stack_block", TMR_EVENT_BLOCK, TMR_KEY_USTACK },
	{ "tracemark:fd_file", TMR_EVENT_FD, TMR_KEY_PID },
	{ "tracemark:fd_socket", TMR_EVENT_FD, TMR_KEY_PID },
	{ "tracemark:fd_close", TMR_EVENT_FD, TMR_KEY_PID },
	{ "tracemark:fd_keep", TMR_EVENT_FD, TMR_KEY_PID },
	{ "tracemark:fd_rename", TMR_EVENT_FD, TMR_KEY_PID },
	{ "tracemark:fd_task", TMR_EVENT_FD, TMR_KEY_PID },
	{ "tracemark:fd_dump", TMR_EVENT_FD_STATE, TMR_KEY_WINDOW },
	{ "tracemark:fd_dump_file", TMR_EVENT_FD_STATE, TMR_KEY_PID },
	{ "tracemark:fd_dump_socket", TMR_EVENT_FD_STATE, TMR_KEY_PID },
	{ "tracemark:fd_dump_task", TMR_EVENT_FD_STATE, TMR_KEY_PID },
	{ "lttng_statedump_process_state", TMR_EVENT_TASK_STATE, TMR_KEY_TID },
};

static const struct {
	const char *name;
	enum tmr_call_role role;
} call_roles[] = {
	{ "fork", TMR_CALL_FORK },	 { "vfork", TMR_CALL_FORK },
	{ "clone", TMR_CALL_FORK },	 { "clone3", TMR_CALL_FORK },
	{ "ia32_clone", TMR_CALL_FORK }, { "execve", TMR_CALL_EXEC },
	{ "execveat", TMR_CALL_EXEC },	 { "prctl", TMR_CALL_PRCTL },
	{ "unknown", TMR_CALL_UNKNOWN },
};

static bool names_call(const char *name)
{
	return g_str_has_prefix(name, "sys_") ||
	       g_str_has_prefix(name, "compat_sys_");
}

enum tmr_event_kind tmr_kind_by_name(const char *name)
{
	if (name && names_call(name))
		return TMR_EVENT_SYSCALL_ENTRY;
	for (size_t i = 0; name && i < G_N_ELEMENTS(known_events); i++)
		if (!strcmp(name, known_events[i].name))
			return known_events[i].kind;
	return TMR_EVENT_OTHER;
}

static enum tmr_event_kind classify(const struct tmr_event_type *type)
{
	const char *name = type->name;

	for (size_t i = 0; i < G_N_ELEMENTS(known_events); i++)
		if (!strcmp(name, known_events[i].name) &&
		    type->payload.known[known_events[i].needs])
			return known_events[i].kind;
	if (g_str_has_prefix(type->full_name, "kprobe:") ||
	    g_str_has_prefix(type->full_name, "kretprobe:"))
		return TMR_EVENT_OTHER;
	if (strchr(name, ':'))
		return TMR_EVENT_MARKER;
	if (!strcmp(name, "lttng_statedump_start"))
		return TMR_EVENT_DUMP_START;
	if (g_str_has_prefix(name, "lttng_statedump_"))
		return TMR_EVENT_OTHER_STATE;
	if (names_call(name) &&
	    !g_str_has_prefix(type->full_name, "raw_syscalls:"))
		return TMR_EVENT_SYSCALL_ENTRY;
	return TMR_EVENT_OTHER;
}

static const char *after(const char *text, const char *mark,
			 const char *otherwise)
{
	const char *found = strstr(text, mark);

	return g_intern_string(found ? found + strlen(mark) : otherwise);
}

static void name_span(struct tmr_event_type *type)
{
	const char *last = strrchr(type->name, '_');
	g_autofree char *span = NULL;

	if (!last || (strcmp(last, "_begin") != 0 && strcmp(last, "_end") != 0))
		return;
	span = g_strndup(type->name, last - type->name);
	type->span = g_intern_string(span);
	type->ends_span = !strcmp(last, "_end");
}

static bool is_in_program(const struct tmr_event_type *type)
{
	return g_str_has_prefix(type->full_name, "usdt:/") ||
	       g_str_has_prefix(type->full_name, "uprobe:/") ||
	       g_str_has_prefix(type->full_name, "uretprobe:/");
}

static void name_subject(struct tmr_event_type *type)
{
	type->in_program = is_in_program(type);
	if (type->kind == TMR_EVENT_MARKER)
		name_span(type);
	if (type->kind == TMR_EVENT_SYSCALL_ENTRY)
		type->syscall = after(type->name, "sys_", NULL);
	else if (type->kind == TMR_EVENT_SYSCALL_EXIT)
		type->syscall = after(type->full_name, "sys_exit_", "unknown");
	else if (type->kind == TMR_EVENT_FUNCTION_ENTRY ||
		 type->kind == TMR_EVENT_FUNCTION_EXIT)
		type->function = after(type->full_name, "function:", "?");
	for (size_t i = 0; type->syscall && i < G_N_ELEMENTS(call_roles); i++)
		if (!strcmp(type->syscall, call_roles[i].name))
			type->role = call_roles[i].role;
}

static bool is_a(const bt_field_class *class, bt_field_class_type type)
{
	return bt_field_class_type_is(bt_field_class_get_type(class), type);
}

/* False for the field classes that Tracemark never writes. */
static bool describe_field(struct tmr_field *field, const bt_field_class *class)
{
	bool array = is_a(class, BT_FIELD_CLASS_TYPE_ARRAY);

	if (array)
		class = bt_field_class_array_borrow_element_field_class_const(
			class);
	if (is_a(class, BT_FIELD_CLASS_TYPE_STRING)) {
		field->element = TMR_VALUE_STRING;
	} else if (is_a(class, BT_FIELD_CLASS_TYPE_INTEGER)) {
		field->element =
			is_a(class, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER) ?
				TMR_VALUE_SIGNED :
				TMR_VALUE_UNSIGNED;
		field->bits =
			bt_field_class_integer_get_field_value_range(class);
		field->base = bt_field_class_integer_get_preferred_display_base(
			class);
	} else {
		return false;
	}
	field->kind = array ? TMR_VALUE_ARRAY : field->element;
	return true;
}

static bool is_length_of(const char *length, const char *name)
{
	return length[0] == '_' && g_str_has_prefix(length + 1, name) &&
	       !strcmp(length + 1 + strlen(name), "_length");
}

static void describe_fields(struct tmr_fields *fields,
			    const bt_field_class *structure, GString *signature)
{
	unsigned int members =
		structure ?
			bt_field_class_structure_get_member_count(structure) :
			0;

	fields->at = g_new0(struct tmr_field, members + 1);
	for (unsigned int i = 0; i < members; i++) {
		const bt_field_class_structure_member *member =
			bt_field_class_structure_borrow_member_by_index_const(
				structure, i);
		const bt_field_class *class =
			bt_field_class_structure_member_borrow_field_class_const(
				member);
		struct tmr_field field = { .member = i };

		if (!describe_field(&field, class))
			continue;
		field.name = g_intern_string(
			bt_field_class_structure_member_get_name(member));
		if (fields->count &&
		    is_length_of(fields->at[fields->count - 1].name,
				 field.name))
			fields->count--;
		fields->at[fields->count++] = field;
		g_string_append_printf(signature, " %u:%s:%d:%d:%u:%u", i,
				       field.name, field.kind, field.element,
				       field.bits, field.base);
	}
	g_string_append_c(signature, ';');
	for (int key = 0; key < TMR_NR_KEYS; key++)
		fields->known[key] = tmr_fields_find(fields, key_names[key]);
}

/* SYSTEM:NAME, and perhaps a format */
static void take_uri(struct tmr_event_type *type, const char *uri)
{
	g_auto(GStrv) parts = g_strsplit(uri, URI_FORMAT, 2);
	g_autofree char *format = NULL;

	if (!parts[0])
		return;
	type->full_name = g_intern_string(parts[0]);
	format = g_uri_unescape_string(parts[1], NULL);
	type->format = g_intern_string(format);
}

static void free_type(void *data)
{
	struct tmr_event_type *type = data;

	g_free(type->payload.at);
	g_free(type->context.at);
	g_free(type);
}

const struct tmr_event_type *tmr_types_get(struct tmr_types *types,
					   const bt_event_class *class)
{
	const bt_stream_class *stream =
		bt_event_class_borrow_stream_class_const(class);
	struct tmr_event_type *type = g_new0(struct tmr_event_type, 1);
	const char *uri = bt_event_class_get_emf_uri(class);
	const char *name = bt_event_class_get_name(class);
	g_autoptr(GString) signature = g_string_new(NULL);
	struct tmr_event_type *twin;

	type->name = g_intern_string(name ? name : "");
	type->full_name = type->name;
	if (uri && g_str_has_prefix(uri, URI_PREFIX))
		take_uri(type, uri + strlen(URI_PREFIX));
	g_string_printf(signature, "%s %s", type->name, uri ? uri : "");
	describe_fields(&type->payload,
			bt_event_class_borrow_payload_field_class_const(class),
			signature);
	describe_fields(
		&type->context,
		bt_stream_class_borrow_event_common_context_field_class_const(
			stream),
		signature);

	twin = g_hash_table_lookup(types->by_signature, signature->str);
	if (twin) {
		free_type(type);
		return twin;
	}
	type->kind = classify(type);
	type->recorded = true;
	type->note = !strcmp(type->name, "tracemark:mark");
	name_subject(type);
	type->index = g_hash_table_size(types->by_signature) + 1;
	g_hash_table_insert(types->by_signature, g_strdup(signature->str),
			    type);
	return type;
}

GPtrArray *tmr_types_list(const struct tmr_types *types)
{
	GPtrArray *list = g_ptr_array_new();
	GHashTableIter each;
	void *type;

	g_ptr_array_set_size(list, (int)g_hash_table_size(types->by_signature));
	g_hash_table_iter_init(&each, types->by_signature);
	while (g_hash_table_iter_next(&each, NULL, &type))
		list->pdata[((struct tmr_event_type *)type)->index - 1] = type;
	return list;
}

const struct tmr_event_type *tmr_types_lost(const struct tmr_types *types)
{
	return &types->lost;
}

const struct tmr_event_type *tmr_types_gap(const struct tmr_types *types)
{
	return &types->gap;
}

const struct tmr_event_type *tmr_types_crash(const struct tmr_types *types,
					     bool panic)
{
	return panic ? &types->panic : &types->oops;
}

static struct tmr_event_type unrecorded(const char *name,
					enum tmr_event_kind kind)
{
	name = g_intern_static_string(name);
	return (struct tmr_event_type){ name, name, .kind = kind };
}

struct tmr_types *tmr_types_new(void)
{
	struct tmr_types *types = g_new0(struct tmr_types, 1);

	types->by_signature = g_hash_table_new_full(g_str_hash, g_str_equal,
						    g_free, free_type);
	types->lost = unrecorded("tracemark:lost", TMR_EVENT_LOST);
	types->gap = unrecorded("tracemark:gap", TMR_EVENT_GAP);
	types->oops = unrecorded("tracemark:oops", TMR_EVENT_CRASH);
	types->panic = unrecorded("tracemark:panic", TMR_EVENT_CRASH);
	return types;
}

void tmr_types_free(struct tmr_types *types)
{
	g_hash_table_destroy(types->by_signature);
	g_free(types);
}
