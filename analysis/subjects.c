// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What a system call works on: its files, its peer or its command line.
 */
#include <fcntl.h>
#include <linux/net.h>
#include <string.h>

#include "fd_tables.h"
#include "state.h"

static void release(char **text)
{
	if (*text)
		g_ref_string_release(g_steal_pointer(text));
}

/* Keeps @text, a GRefString or NULL, for as long as the call. */
static void hold(char **holder, char *text)
{
	char *old = *holder;

	*holder = text ? g_ref_string_acquire(text) : NULL;
	release(&old);
}

void tma_subjects_clear(struct subjects *subjects)
{
	for (int i = 0; i < 2; i++) {
		release(&subjects->paths[i]);
		release(&subjects->folders[i]);
	}
	release(&subjects->peer);
	release(&subjects->opened);
	g_clear_pointer(&subjects->command, tma_command_free);
}

const struct tma_shape *tma_shape_of(struct host *host,
				     const struct tmr_event_type *type)
{
	if (type->index >= host->shapes->len)
		g_ptr_array_set_size(host->shapes, (int)type->index + 1);
	if (!host->shapes->pdata[type->index])
		host->shapes->pdata[type->index] = tma_shape_new(type);
	return host->shapes->pdata[type->index];
}

/* A filter has held the entry back, until after the changes that its call made. */
static const struct open_file *held_file(const struct tma_event *event, int pid,
					 int fd)
{
	struct fd_tables *tables = ((struct host *)event->host)->fds;
	const struct tmr_event *raw = event->raw;
	int64_t begin_ns = event->entered->begin_ns;

	if (!strcmp(raw->type->syscall, "close"))
		return tma_fd_tables_closed(tables, pid, fd, begin_ns);
	if (tmr_fields_find(&raw->type->payload, "newfd") &&
	    tma_number_of(raw, "newfd") == fd)
		return NULL;
	if (fd == AT_FDCWD && !strcmp(raw->type->syscall, "chdir"))
		return NULL;
	return tma_fd_tables_find(tables, pid, fd, begin_ns);
}

static const struct open_file *file_of(const struct tma_event *event, int fd)
{
	struct fd_tables *tables = ((struct host *)event->host)->fds;
	const struct tma_task *task = event->task;
	int pid;

	if (!task || (fd < 0 && fd != AT_FDCWD) ||
	    !tma_tracks_descriptors(event))
		return NULL;
	pid = tma_fd_tables_pid(tables, task->tid);
	/* Only a leader has a tid that is any process's pid. */
	if (!pid)
		pid = task->pid ? task->pid : task->tid;
	if (event->entered && event->shape->duration)
		return held_file(event, pid, fd);
	return tma_fd_tables_find(tables, pid, fd, event->raw->time_ns);
}

const char *tma_descriptor_name(const struct tma_event *event, int fd)
{
	const struct open_file *file = file_of(event, fd);

	return file ? file->name : NULL;
}

static int descriptor_in(const struct tma_event *event,
			 const struct tmr_field *field)
{
	return field ? (int)tmr_event_value(event->raw, field).number :
		       AT_FDCWD;
}

static const char *path_in(const struct tma_event *event, unsigned int index)
{
	return tmr_event_value(event->raw, &event->raw->type->payload.at[index])
		.text;
}

/* An empty path, or none, stands for the descriptor itself. */
static char *resolve(char *folder, const char *path, bool has_descriptor)
{
	if (!strcmp(path, TMA_UNREAD))
		return NULL;
	if (*path && strcmp(path, "(null)") != 0)
		return tma_path_resolve(folder, path);
	return folder && has_descriptor ? g_ref_string_acquire(folder) : NULL;
}

static void take_paths(struct call *call, const struct tma_event *event)
{
	const struct tma_shape *shape = event->shape;
	struct subjects *subjects = &call->subjects;
	uint32_t paths = shape->paths;

	for (int i = 0; i < 2 && paths; i++, paths &= paths - 1) {
		unsigned int index = __builtin_ctz(paths);
		const char *path = path_in(event, index);
		int fd = descriptor_in(
			event,
			tma_shape_folder(shape, event->raw->type, index));
		const struct open_file *folder =
			*path == '/' ? NULL : file_of(event, fd);

		hold(&subjects->folders[i], folder ? folder->name : NULL);
		subjects->paths[i] =
			resolve(subjects->folders[i], path, fd >= 0);
	}
}

static void take_descriptor(struct call *call, const struct tma_event *event,
			    int which, int fd)
{
	const struct open_file *file = file_of(event, fd);

	call->span.call.on_descriptor |= fd >= 0;
	if (!file)
		return;
	hold(&call->subjects.paths[which], file->name);
	if (file->protocol && !call->span.call.protocol) {
		call->span.call.protocol = file->protocol;
		hold(&call->subjects.peer, file->peer);
	}
}

static void take_address(struct subjects *subjects,
			 const struct tma_event *event)
{
	g_autoptr(GString) text = NULL;

	if (!event->shape->family ||
	    !tmr_event_value(event->raw, event->shape->family).number)
		return;
	text = g_string_new(NULL);
	release(&subjects->peer);
	if (tma_append_address(text, event->shape, event->raw) ==
	    TMA_ADDRESS_WHOLE)
		subjects->peer = g_ref_string_new(text->str);
}

static void take_socketcall(struct call *call, const struct tma_event *event)
{
	const struct tmr_field *field = event->shape->call_args;
	struct tmr_value args = tmr_event_value(event->raw, field);
	int64_t number = tma_number_of(event->raw, "call");

	if (tma_socketcall_name(number))
		call->span.call.action = tma_socketcall_name(number);
	call->span.call.opens = number == SYS_SOCKET || number == SYS_ACCEPT ||
				number == SYS_ACCEPT4;
	if (args.number && number != SYS_SOCKET && number != SYS_SOCKETPAIR)
		take_descriptor(call, event, 0,
				(int)tmr_value_element(&args, field, 0).number);
}

static bool duplicates(const struct tmr_event *event)
{
	int64_t command;

	if (strncmp(event->type->syscall, "fcntl", strlen("fcntl")) != 0)
		return false;
	command = tma_number_of(event, "cmd");
	return command == F_DUPFD || command == F_DUPFD_CLOEXEC;
}

/* Those two have the socket's own address. */
static bool has_peer_address(const struct tma_span *span)
{
	return strcmp(span->call.action, "bind") != 0 &&
	       strcmp(span->call.action, "getsockname") != 0;
}

static void publish(const struct subjects *subjects, struct tma_span *span)
{
	span->call.path = subjects->paths[0];
	span->call.second_path = subjects->paths[1];
	span->call.peer = subjects->peer;
	span->call.opened = subjects->opened;
	span->call.command = subjects->command;
}

/* A thread that was born since the state dump may have no other event to say. */
static void learn_process(struct host *host, struct tma_task *task)
{
	if (task && !task->pid && tma_fd_tables_pid(host->fds, task->tid))
		tma_task_set_pid(task_of(task),
				 tma_fd_tables_pid(host->fds, task->tid));
}

void tma_subjects_enter(struct host *host, struct call *call,
			struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	const struct tma_shape *shape = event->shape;
	uint32_t descriptors = shape->paths ? 0 : shape->descriptors;

	event->entered = &call->span;
	tma_subjects_clear(&call->subjects);
	learn_process(host, event->task);
	call->span.call.opens =
		shape->opens || (descriptors && duplicates(raw));
	take_paths(call, event);
	for (int i = 0; i < 2 && descriptors; i++) {
		const struct tmr_field *field =
			&raw->type->payload.at[__builtin_ctz(descriptors)];

		take_descriptor(call, event, i, descriptor_in(event, field));
		descriptors &= descriptors - 1;
	}
	if (shape->call_args)
		take_socketcall(call, event);
	if (shape->family && has_peer_address(&call->span))
		take_address(&call->subjects, event);
	call->subjects.command = tma_command_new(shape, raw);
	publish(&call->subjects, &call->span);
}

/* The second try at paths that could not be read on entry */
static void mend_paths(struct subjects *subjects, const struct tma_event *event)
{
	uint32_t paths = event->shape->paths;

	for (int i = 0; i < 2 && paths; i++, paths &= paths - 1)
		if (!subjects->paths[i])
			subjects->paths[i] = resolve(
				subjects->folders[i],
				path_in(event, __builtin_ctz(paths)), false);
}

void tma_subjects_exit(struct subjects *subjects, struct tma_event *event,
		       struct tma_span *span)
{
	const struct tma_shape *shape = event->shape;
	const struct open_file *file = NULL;

	if (!span->has_begin) {
		tma_subjects_clear(subjects);
		span->call.opens = shape->opens;
	}
	mend_paths(subjects, event);
	if (span->call.opens && span->call.ret >= 0)
		file = file_of(event, (int)span->call.ret);
	if (file)
		hold(&subjects->opened, file->name);
	if (file && file->protocol) {
		span->call.protocol = file->protocol;
		hold(&subjects->peer, file->peer);
	}
	/* What accept() returns tells no more than the new socket does. */
	if (shape->family && !file && has_peer_address(span))
		take_address(subjects, event);
	if (subjects->command)
		tma_command_mend(subjects->command, shape, event->raw);
	publish(subjects, span);
}
