// SPDX-License-Identifier: GPL-2.0-only
/*
 * Works out a system call's fields from its prototype.
 *
 * The running kernel knows the prototypes of its native calls. Those that only
 * 32-bit tasks make, and all of them on a kernel without CONFIG_FTRACE_SYSCALLS,
 * come from <linux/syscalls.h> through prototypes.awk.
 */
#include <linux/aio_abi.h>
#include <linux/key.h>
#include <linux/quota.h>
#include <trace/syscall.h>

#include "arguments.h"

struct prototype {
	const char *call;
	unsigned int count;
	const char *types[TM_SYSCALL_ARGS];
	const char *names[TM_SYSCALL_ARGS];
};

static const struct prototype declared[] __initconst = {
#include ".prototypes.inc"
};

static const char *const positions[TM_SYSCALL_ARGS] = {
	"arg0", "arg1", "arg2", "arg3", "arg4", "arg5",
};

/* A size of 0 stands for the caller's long. */
struct integer {
	const char *type;
	u8 size;
	u16 flags;
};

/* clang-format off */
#define SIGN(type) (is_signed_type(type) ? TM_FIELD_SIGNED : 0)
#define FIXED(type) { #type, sizeof(type), SIGN(type) }
#define LONG(type) { #type, 0, SIGN(type) }
/* clang-format on */

/* Any other type is recorded as the whole register, in hex. */
static const struct integer integers[] __initconst = {
	FIXED(int),
	FIXED(unsigned int),
	FIXED(u32),
	FIXED(__u32),
	FIXED(__s32),
	FIXED(uint32_t),
	FIXED(u64),
	FIXED(__u64),
	FIXED(loff_t),
	FIXED(pid_t),
	FIXED(uid_t),
	FIXED(gid_t),
	FIXED(qid_t),
	FIXED(key_t),
	FIXED(key_serial_t),
	FIXED(mqd_t),
	FIXED(timer_t),
	FIXED(clockid_t),
	LONG(long),
	LONG(unsigned long),
	LONG(size_t),
	LONG(off_t),
	{ "unsigned", 4, 0 },
	{ "old_uid_t", 4, 0 },
	{ "old_gid_t", 4, 0 },
	{ "rwf_t", 4, TM_FIELD_HEX },
	{ "umode_t", 4, TM_FIELD_OCTAL },
};

/* Types do not tell a string from a buffer, or an address from a count. */
static const char *const string_names[] __initconst = {
	"name",	 "path",	"special",	"root", "put_old", "library",
	"uargs", "description", "callout_info", "type", "_key",	   NULL,
};

static const char *const hex_names[] __initconst = {
	"flag", "mask", "prot", "addr", "start", "brk", "newsp", "tls", NULL,
};

static bool __init contains_any(const char *name, const char *const *parts)
{
	for (; *parts; parts++)
		if (strstr(name, *parts))
			return true;
	return false;
}

static const char *__init without_prefix(const char *text, const char *prefix)
{
	return text + str_has_prefix(text, prefix);
}

const char *__init tm_syscall_common_name(const char *name)
{
	return without_prefix(name, "ia32_");
}

bool __init tm_syscall_is_among(const char *name, const char *list)
{
	size_t length = (strstr(name, "_time32") ?: strchr(name, 0)) - name;

	for (; *list; list = strchr(list, ' ') + 1)
		if (!strncmp(list, name, length) && list[length] == ' ')
			return true;
	return false;
}

static bool __init is_string(const struct prototype *proto, unsigned int i)
{
	const char *type = without_prefix(proto->types[i], "const ");

	/* With a length beside it, as in sethostname(), it has no NUL. */
	if (i + 1 < proto->count && !strcmp(proto->names[i + 1], "len"))
		return false;
	return strstarts(type, "char ") && strchr(type, '*') &&
	       strchr(type, '*') == strrchr(type, '*') &&
	       contains_any(proto->names[i], string_names);
}

static struct integer __init integer_of(const char *type)
{
	unsigned int i;

	type = without_prefix(type, "const ");
	if (strstarts(type, "enum ") && !strchr(type, '*'))
		type = "int";
	for (i = 0; i < ARRAY_SIZE(integers); i++)
		if (!strcmp(type, integers[i].type))
			return integers[i];
	return (struct integer){ .flags = TM_FIELD_HEX };
}

static bool __init ask_kernel(struct prototype *proto, const char *call)
{
	const struct syscall_metadata *meta;
	struct trace_event_file *file;
	char event[TM_FIELD_NAME_SIZE];
	unsigned int i;

	if (!IS_ENABLED(CONFIG_FTRACE_SYSCALLS))
		return false;
	snprintf(event, sizeof(event), "sys_enter_%s", call);
	file = trace_get_event_file(NULL, "syscalls", event);
	if (IS_ERR(file))
		return false;
	/* It is the kernel's static data, and outlives the reference. */
	meta = file->event_call->data;
	trace_put_event_file(file);

	proto->count = min_t(int, meta->nb_args, TM_SYSCALL_ARGS);
	for (i = 0; i < proto->count; i++) {
		proto->types[i] = meta->types[i];
		proto->names[i] = meta->args[i];
	}
	return true;
}

static bool __init ask_header(struct prototype *proto, const char *call)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(declared); i++) {
		if (!strcmp(declared[i].call, call)) {
			*proto = declared[i];
			return true;
		}
	}
	return false;
}

static void __init find_prototype(struct prototype *proto, const char *call)
{
	const char *common = call ? tm_syscall_common_name(call) : NULL;
	unsigned int i;

	if (call && (ask_kernel(proto, common) || ask_header(proto, common) ||
		     ask_kernel(proto, call)))
		return;
	proto->count = TM_SYSCALL_ARGS;
	for (i = 0; i < TM_SYSCALL_ARGS; i++)
		proto->types[i] = proto->names[i] = "";
}

static void __init add_register(struct tm_arguments *args, u8 from, u8 size)
{
	args->moves[args->nr_moves++] = (struct tm_move){ from, args->size };
	args->last_word = from + size - sizeof(u32);
	args->size += size;
}

static void __init add_number(struct tm_arguments *args)
{
	add_register(args, TM_REG(orig_ax), sizeof(int));
	args->fields[args->nr_fields++] =
		(struct tm_field_spec){ "id", TM_FIELD_INT, sizeof(int),
					TM_FIELD_SIGNED, 0 };
}

void __init tm_describe_arguments(struct tm_arguments *args,
				  enum tm_syscall_abi abi, const char *name)
{
	const u8 *reg = tm_registers[abi], *end = reg + TM_SYSCALL_ARGS;
	struct prototype proto;
	unsigned int i;

	args->pointer_size = abi == TM_ABI_I386 ? 4 : 8;
	args->abi = abi;
	if (!name)
		add_number(args);
	find_prototype(&proto, name);

	/* The one call whose arguments come in another order on i386 */
	if (IS_ENABLED(CONFIG_X86_64) && abi == TM_ABI_I386 && name &&
	    !strcmp(name, "clone")) {
		swap(proto.types[3], proto.types[4]);
		swap(proto.names[3], proto.names[4]);
	}

	for (i = 0; i < proto.count; i++) {
		struct integer integer = integer_of(proto.types[i]);
		u8 size = integer.size ?: args->pointer_size;
		bool split = size > args->pointer_size;
		struct tm_field_spec field = {
			*proto.names[i] ? proto.names[i] : positions[i],
			TM_FIELD_INT, size, integer.flags, 0
		};

		if (reg + split >= end)
			break;
		add_register(args, *reg++, split ? sizeof(u32) : size);
		if (split)
			add_register(args, *reg++, sizeof(u32));

		if (is_string(&proto, i)) {
			field = (struct tm_field_spec){ field.name,
							TM_FIELD_STRING, 1, 0,
							0 };
			args->nr_strings++;
		} else if (contains_any(field.name, hex_names) &&
			   !strstr(field.name, "len")) {
			field.flags = TM_FIELD_HEX;
		}
		args->fields[args->nr_fields++] = field;
	}

	/* A last register of four bytes is the last word, and nothing more. */
	if (args->size &&
	    args->moves[args->nr_moves - 1].to + sizeof(u32) == args->size)
		args->nr_moves--;
}
