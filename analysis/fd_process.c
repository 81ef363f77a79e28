// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * One process's table of descriptors, and the changes that are made to it.
 */
#include <fcntl.h>
#include <string.h>
#include <tracemark/pointee.h>

#include "fd_process.h"
#include "pointees.h"

/* A call that a filter held back is recorded after the changes that it made. */
struct slot {
	struct binding now, earlier;
};

static void free_slot(void *data)
{
	struct slot *slot = data;

	tma_open_file_unref(slot->now.file);
	tma_open_file_unref(slot->earlier.file);
	g_free(slot);
}

struct process *tma_process_new(int pid, int64_t since_ns)
{
	struct process *process = g_new0(struct process, 1);

	process->pid = pid;
	process->slots = g_hash_table_new_full(NULL, NULL, NULL, free_slot);
	process->since_ns = since_ns;
	return process;
}

void tma_process_free(void *data)
{
	g_hash_table_destroy(((struct process *)data)->slots);
	g_free(data);
}

void tma_process_forget(struct process *process, int64_t since_ns)
{
	g_hash_table_remove_all(process->slots);
	memset(process->ancestors, 0, sizeof(process->ancestors));
	process->since_ns = since_ns;
	process->pruned_ns = 0;
}

struct binding tma_process_binding(const struct process *process, int fd,
				   int64_t time_ns)
{
	const struct slot *slot =
		g_hash_table_lookup(process->slots, GINT_TO_POINTER(fd));

	if (slot && time_ns >= slot->now.since_ns)
		return slot->now;
	if (slot && time_ns >= slot->earlier.since_ns)
		return slot->earlier;
	if (slot || (process->pruned_ns && fd != AT_FDCWD))
		return (struct binding){ CLOSED, NULL, process->pruned_ns };
	return (struct binding){ AS_BEFORE, NULL, process->since_ns };
}

static struct slot *get_slot(struct process *process, int fd)
{
	struct slot *slot =
		g_hash_table_lookup(process->slots, GINT_TO_POINTER(fd));

	if (!slot) {
		slot = g_new(struct slot, 1);
		slot->now = tma_process_binding(process, fd, INT64_MAX);
		slot->earlier = slot->now;
		g_hash_table_insert(process->slots, GINT_TO_POINTER(fd), slot);
	}
	return slot;
}

bool tma_process_is_astray(const struct process *process, int fd)
{
	return fd == AT_FDCWD ? process->folder_astray : process->files_astray;
}

/* The requests of an io_uring open and close descriptors with no system call. */
void tma_process_note_file(struct process *process,
			   const struct open_file *file)
{
	process->files_astray |=
		file && !g_strcmp0(file->name, "anon_inode:[io_uring]");
}

void tma_process_rebind(struct process *process, int fd, struct open_file *file,
			int64_t time_ns)
{
	struct slot *slot = get_slot(process, fd);

	tma_process_note_file(process, file);
	/* A socket that connects is no other file. */
	if (file && slot->now.file == file) {
		tma_open_file_unref(file);
		return;
	}
	tma_open_file_unref(slot->earlier.file);
	slot->earlier = slot->now;
	slot->now = (struct binding){ file ? OPEN : CLOSED, file, time_ns };
}

void tma_process_name(struct process *process, int fd, struct open_file *file)
{
	struct slot *slot = get_slot(process, fd);

	tma_open_file_unref(slot->now.file);
	slot->now.file = file;
	slot->now.state = OPEN;
}

bool tma_process_has_closed(const struct process *process, int fd,
			    int64_t *time_ns)
{
	const struct slot *slot =
		g_hash_table_lookup(process->slots, GINT_TO_POINTER(fd));

	if (!slot || slot->now.state != CLOSED)
		return false;
	*time_ns = slot->now.since_ns;
	return true;
}

void tma_process_keep(struct process *process, const struct tmr_event *event)
{
	const struct tmr_field *field =
		tmr_fields_find(&event->type->payload, "fds");
	g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
	struct tmr_value fds = {};
	GHashTableIter slots;
	void *fd;

	if (process->files_astray && tma_number_of(event, "exec")) {
		tma_process_forget(process, event->time_ns);
		process->files_astray = false;
	}
	if (field && field->kind == TMR_VALUE_ARRAY)
		fds = tmr_event_value(event, field);
	g_hash_table_add(kept, GINT_TO_POINTER(AT_FDCWD));
	for (uint64_t i = 0; i < fds.number; i++) {
		int number = (int)tmr_value_element(&fds, field, i).number;

		get_slot(process, number);
		g_hash_table_add(kept, GINT_TO_POINTER(number));
	}
	g_hash_table_iter_init(&slots, process->slots);
	while (g_hash_table_iter_next(&slots, &fd, NULL))
		if (!g_hash_table_contains(kept, fd))
			g_hash_table_iter_remove(&slots);
	process->pruned_ns = event->time_ns;
}

void tma_process_inherit(struct process *child, const struct process *parent,
			 bool files)
{
	GHashTableIter slots;
	void *fd, *value;

	child->ancestors[0] = (struct ancestor){ parent->pid, child->since_ns };
	memcpy(child->ancestors + 1, parent->ancestors,
	       sizeof(child->ancestors) - sizeof(struct ancestor));
	if (!files || parent->files_astray || parent->pruned_ns)
		child->pruned_ns = child->since_ns;
	g_hash_table_iter_init(&slots, parent->slots);
	while (g_hash_table_iter_next(&slots, &fd, &value)) {
		struct binding now = ((struct slot *)value)->now;
		int number = GPOINTER_TO_INT(fd);

		if (tma_process_is_astray(parent, number) ||
		    (!files && number != AT_FDCWD))
			continue;
		now.since_ns = child->since_ns;
		*get_slot(child, number) =
			(struct slot){ now, { CLOSED, NULL, now.since_ns } };
		tma_open_file_ref(now.file);
	}
	if (parent->folder_astray)
		tma_process_rebind(child, AT_FDCWD, NULL, child->since_ns);
}

void tma_process_note_sharing(struct process *process,
			      const struct tmr_event *event)
{
	int64_t shares = tma_number_of(event, "shares");

	process->files_astray |= !(shares & TM_SHARES_FILES);
	process->folder_astray |= !(shares & TM_SHARES_FOLDER);
}
