/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One process's table of descriptors. Internal to fd_tables.c.
 */
#ifndef TMA_FD_PROCESS_H
#define TMA_FD_PROCESS_H

#include "open_files.h"

#define MAX_ANCESTORS 8

enum slot_state {
	AS_BEFORE,
	CLOSED,
	OPEN,
};

struct binding {
	enum slot_state state;
	struct open_file *file; /* if it is open */
	int64_t since_ns;
};

struct ancestor {
	int pid;
	int64_t fork_ns;
};

struct process {
	int pid;
	unsigned int threads; /* that are known, and alive */
	/* Not all who use its descriptors, or its folder, are seen to change them. */
	bool files_astray, folder_astray;

	GHashTable *slots; /* by descriptor */
	int64_t since_ns; /* the fork, or the end of a gap */
	int64_t pruned_ns; /* since then, what has no slot is closed; or 0 */
	/* Whose descriptors it has, where they are as before; the parent first */
	struct ancestor ancestors[MAX_ANCESTORS];
};

struct process *tma_process_new(int pid, int64_t since_ns);
void tma_process_free(void *data);

struct binding tma_process_binding(const struct process *process, int fd,
				   int64_t time_ns);
bool tma_process_is_astray(const struct process *process, int fd);
/* Whether the descriptor's last change closed it, and when */
bool tma_process_has_closed(const struct process *process, int fd,
			    int64_t *time_ns);

/* Every descriptor is as before. */
void tma_process_forget(struct process *process, int64_t since_ns);
/* Takes over the file. With none, the descriptor is closed. */
void tma_process_rebind(struct process *process, int fd, struct open_file *file,
			int64_t time_ns);
/* Takes over the file that a dump has found, which is no change. */
void tma_process_name(struct process *process, int fd, struct open_file *file);
/* For tracemark:fd_keep */
void tma_process_keep(struct process *process, const struct tmr_event *event);
void tma_process_inherit(struct process *child, const struct process *parent,
			 bool files);

/* These may find that some of its changes go unseen. */
void tma_process_note_file(struct process *process,
			   const struct open_file *file);
void tma_process_note_sharing(struct process *process,
			      const struct tmr_event *event);

#endif
