// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Decodes what system calls point to. A trace may be damaged, so a field counts
 * only if it has its kind as well as its name.
 */
#include <arpa/inet.h>
#include <string.h>
#include <tracemark/pointee.h>

#include "argument.h"
#include "model.h"

#define MAX_FIELDS 32

static bool is_number(const struct tmr_field *field)
{
	return field->kind == TMR_VALUE_SIGNED ||
	       field->kind == TMR_VALUE_UNSIGNED;
}

static const struct tmr_field *number_field(const struct tmr_event_type *type,
					    const char *name)
{
	const struct tmr_field *field = tmr_fields_find(&type->payload, name);

	return field && is_number(field) ? field : NULL;
}

static const struct tmr_field *field_of(const struct tmr_event_type *type,
					const char *name,
					enum tmr_value_kind kind)
{
	const struct tmr_field *field = tmr_fields_find(&type->payload, name);

	return field && field->kind == kind ? field : NULL;
}

int64_t tma_number_of(const struct tmr_event *event, const char *name)
{
	const struct tmr_field *field = number_field(event->type, name);

	return field ? (int64_t)tmr_event_value(event, field).number : 0;
}

const char *tma_text_of(const struct tmr_event *event, const char *name)
{
	const struct tmr_field *field =
		field_of(event->type, name, TMR_VALUE_STRING);

	return field ? tmr_event_value(event, field).text : "";
}

size_t tma_bytes_of(const struct tmr_event *event,
		    const struct tmr_field *field, uint8_t *bytes)
{
	struct tmr_value array;
	size_t size;

	if (!field || field->kind != TMR_VALUE_ARRAY)
		return 0;
	array = tmr_event_value(event, field);
	size = MIN(array.number, TMA_MAX_ADDRESS);
	for (size_t i = 0; i < size; i++)
		bytes[i] = tmr_value_element(&array, field, i).number;
	return size;
}

/* Whether a list of words, with a space on each side of each, has this one */
static bool is_among(const char *word, const char *list)
{
	g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);

	return strstr(list, spaced);
}

static bool returns_descriptor(const char *call)
{
	return is_among(
		call,
		" open openat openat2 creat open_by_handle_at dup dup2 dup3 mq_open socket accept accept4 epoll_create epoll_create1 eventfd eventfd2 signalfd signalfd4 timerfd_create inotify_init inotify_init1 fanotify_init userfaultfd memfd_create memfd_secret pidfd_open pidfd_getfd perf_event_open io_uring_setup fsopen fspick fsmount open_tree open_tree_attr ");
}

static bool is_pointee(const char *name)
{
	return g_str_has_prefix(name, "sa_") ||
	       g_str_has_prefix(name, "how_") ||
	       g_str_has_prefix(name, "cl_") ||
	       is_among(name,
			" timeout_ns cmdline arg_lengths fd0 fd1 call_args ");
}

/* By the names that the kernel's prototypes give them */
static bool is_pointer(const struct tma_shape *shape, const char *call,
		       const char *name)
{
	if (is_among(name, " upeer_sockaddr usockaddr usockvec fildes "))
		return true;
	if (shape->call_args)
		return !strcmp(name, "args");
	if (shape->family || g_str_has_prefix(call, "recv"))
		return is_among(name, " uservaddr umyaddr addr msg mmsg ");
	if (shape->timeout)
		return is_among(
			name,
			" rqtp uts timeout tsp tvp utime u_abs_timeout abs_timeout ");
	if (shape->cmdline)
		return !strcmp(name, "argv");
	return shape->members && is_among(name, " how uargs ");
}

static void find_pointees(struct tma_shape *shape,
			  const struct tmr_event_type *type)
{
	shape->port = number_field(type, "sa_port");
	shape->address = field_of(type, "sa_addr", TMR_VALUE_ARRAY);
	shape->socket_path = field_of(type, "sa_path", TMR_VALUE_STRING);
	if (shape->port && shape->address && shape->socket_path)
		shape->family = number_field(type, "sa_family");
	shape->timeout = number_field(type, "timeout_ns");
	shape->lengths = field_of(type, "arg_lengths", TMR_VALUE_ARRAY);
	if (shape->lengths)
		shape->cmdline = field_of(type, "cmdline", TMR_VALUE_STRING);
	shape->pair = number_field(type, "fd0");
	if (shape->pair && number_field(type, "fd1") != shape->pair + 1)
		shape->pair = NULL;
	shape->members = number_field(type, "how_flags");
	if (!shape->members)
		shape->members = number_field(type, "cl_flags");
	shape->call_args = field_of(type, "call_args", TMR_VALUE_ARRAY);
}

struct tma_shape *tma_shape_new(const struct tmr_event_type *type)
{
	struct tma_shape *shape = g_new0(struct tma_shape, 1);
	const struct tmr_fields *fields = &type->payload;

	if (fields->count > MAX_FIELDS)
		return shape;
	find_pointees(shape, type);
	shape->duration = tma_held_duration(type);
	shape->opens = returns_descriptor(type->syscall);
	for (unsigned int i = 0; i < fields->count; i++) {
		const struct tmr_field *field = &fields->at[i];

		if (is_pointee(field->name))
			shape->pointees |= 1U << i;
		else if (field->kind == TMR_VALUE_STRING &&
			 tm_argument_is_path(type->syscall, field->name))
			shape->paths |= 1U << i;
		else if (is_number(field) &&
			 tm_argument_is_descriptor(type->syscall, field->name))
			shape->descriptors |= 1U << i;
		else if (is_pointer(shape, type->syscall, field->name))
			shape->pointer = field;
	}
	return shape;
}

const struct tmr_field *tma_shape_folder(const struct tma_shape *shape,
					 const struct tmr_event_type *type,
					 unsigned int path)
{
	const struct tmr_field *before;

	if (!path || !(shape->descriptors & 1U << (path - 1)))
		return NULL;
	before = &type->payload.at[path - 1];
	return g_str_has_suffix(before->name, "dfd") ||
			       type->role == TMR_CALL_EXEC ?
		       before :
		       NULL;
}

bool tma_append_inet(GString *text, const uint8_t *bytes, size_t size,
		     unsigned int port)
{
	bool six = size == sizeof(struct in6_addr);
	char address[INET6_ADDRSTRLEN];

	if (!six && size != sizeof(struct in_addr))
		return false;
	inet_ntop(six ? AF_INET6 : AF_INET, bytes, address, sizeof(address));
	g_string_append_printf(text, six ? "[%s]:%u" : "%s:%u", address, port);
	return true;
}

static void append_family(GString *text, unsigned int family)
{
	static const char *const names[] = {
		[AF_UNIX] = "UNIX",	      [AF_INET] = "INET",
		[AF_INET6] = "INET6",	      [AF_NETLINK] = "NETLINK",
		[AF_PACKET] = "PACKET",	      [AF_CAN] = "CAN",
		[AF_BLUETOOTH] = "BLUETOOTH", [AF_ALG] = "ALG",
		[AF_VSOCK] = "VSOCK",	      [AF_XDP] = "XDP",
	};

	if (family < G_N_ELEMENTS(names) && names[family])
		g_string_append_printf(text, "AF_%s", names[family]);
	else
		g_string_append_printf(text, "AF_%u", family);
}

enum tma_address tma_append_address(GString *text,
				    const struct tma_shape *shape,
				    const struct tmr_event *event)
{
	unsigned int marked =
		shape->family ? tmr_event_value(event, shape->family).number :
				0;
	unsigned int family = marked & ~TM_FAMILY_CUT;
	uint8_t bytes[TMA_MAX_ADDRESS];
	const char *path;
	size_t size;

	if (!marked)
		return TMA_NO_ADDRESS;
	if (marked == TM_FAMILY_UNREADABLE) {
		g_string_append(text, TMA_UNREAD);
		return TMA_ADDRESS_UNREAD;
	}
	path = tmr_event_value(event, shape->socket_path).text;
	size = tma_bytes_of(event, shape->address, bytes);
	if (*path) {
		g_string_append(text, path);
	} else if ((family != AF_INET && family != AF_INET6) ||
		   !tma_append_inet(
			   text, bytes, size,
			   tmr_event_value(event, shape->port).number)) {
		append_family(text, family);
		for (size_t i = 0; i < size; i++)
			g_string_append_printf(text, i ? "%02x" : ":%02x",
					       bytes[i]);
	}
	if (marked == family)
		return TMA_ADDRESS_WHOLE;
	g_string_append(text, TMA_MORE);
	return TMA_ADDRESS_CUT;
}

static void check_whole(struct tma_command *command)
{
	command->whole = true;
	for (unsigned int i = 0; i < command->argc; i++)
		command->whole &= !command->flags[i];
}

struct tma_command *tma_command_new(const struct tma_shape *shape,
				    const struct tmr_event *event)
{
	struct tma_command *command;
	struct tmr_value lengths;
	const char *text;

	if (!shape->cmdline)
		return NULL;
	text = tmr_event_value(event, shape->cmdline).text;
	lengths = tmr_event_value(event, shape->lengths);
	command = g_new(struct tma_command, 1);
	command->argc = MIN(lengths.number, TM_MAX_ARGS + 1);
	command->argv = g_new0(char *, command->argc + 1);
	command->flags = g_new(uint16_t, command->argc);
	for (unsigned int i = 0; i < command->argc; i++) {
		uint16_t word =
			tmr_value_element(&lengths, shape->lengths, i).number;
		size_t length = strnlen(text, word & TM_ARG_LENGTH);

		command->flags[i] = word & ~TM_ARG_LENGTH;
		command->argv[i] = g_strndup(text, length);
		text += length + !!text[length];
	}
	check_whole(command);
	return command;
}

void tma_command_free(struct tma_command *command)
{
	if (!command)
		return;
	g_strfreev(command->argv);
	g_free(command->flags);
	g_free(command);
}

static bool has_rest(const struct tma_command *command)
{
	return command->argc && command->flags[command->argc - 1] & TM_ARG_REST;
}

/* A script's interpreter, its option and its path take the place of argv[0]. */
static bool may_be_script(const struct tma_command *command, const char *path)
{
	for (unsigned int i = 1; i < MIN(command->argc, 3); i++)
		if (!strcmp(command->argv[i], path))
			return true;
	return false;
}

void tma_command_mend(struct tma_command *command,
		      const struct tma_shape *shape,
		      const struct tmr_event *exit)
{
	struct tma_command *late = tma_command_new(shape, exit);

	if (!late)
		return;
	if (!has_rest(command) && !has_rest(late) &&
	    late->argc >= command->argc) {
		unsigned int added = late->argc - command->argc;

		for (unsigned int i = !!added; i < command->argc; i++) {
			if (!(command->flags[i] & TM_ARG_UNREADABLE))
				continue;
			g_free(command->argv[i]);
			command->argv[i] = g_strdup(late->argv[i + added]);
			command->flags[i] = late->flags[i + added];
		}
		check_whole(command);
	} else if (tmr_event_int(exit, TMR_KEY_RET) ||
		   !may_be_script(late, tma_text_of(exit, "filename"))) {
		struct tma_command early = *command;

		*command = *late;
		*late = early;
	}
	tma_command_free(late);
}

const char *tma_socketcall_name(uint64_t number)
{
	static const char *const names[] = {
		NULL,	      "socket",	  "bind",	 "connect",
		"listen",     "accept",	  "getsockname", "getpeername",
		"socketpair", "send",	  "recv",	 "sendto",
		"recvfrom",   "shutdown", "setsockopt",	 "getsockopt",
		"sendmsg",    "recvmsg",  "accept4",	 "recvmmsg",
		"sendmmsg",
	};

	return number < G_N_ELEMENTS(names) ? names[number] : NULL;
}
