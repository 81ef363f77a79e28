/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Each process's descriptors, as the events tracemark:fd_* prove them. The working
 * folder is the descriptor AT_FDCWD. Internal to analysis/.
 */
#ifndef TMA_FD_TABLES_H
#define TMA_FD_TABLES_H

#include "open_files.h"
#include "read/reader.h"

/* For one session on one host */
struct fd_tables *tma_fd_tables_new(struct tmr_reader *reader);
void tma_fd_tables_free(struct fd_tables *tables);

/* Takes each event that the reader gives, as it is given. */
void tma_fd_tables_take(struct fd_tables *tables,
			const struct tmr_event *event);
void tma_fd_tables_bury(struct fd_tables *tables, int tid);

/* The process of a thread; or 0 */
int tma_fd_tables_pid(const struct fd_tables *tables, int tid);

/*
 * What a descriptor referred to at a time, which is now or not long ago; or NULL.
 * It lasts until the next event.
 */
const struct open_file *tma_fd_tables_find(struct fd_tables *tables, int pid,
					   int fd, int64_t time_ns);
/* For a call of close() that began at that time, and is recorded as it returns */
const struct open_file *tma_fd_tables_closed(struct fd_tables *tables, int pid,
					     int fd, int64_t time_ns);

#endif
