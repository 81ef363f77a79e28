/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads a session's output while it is being written.
 */
#ifndef TMR_WATCH_H
#define TMR_WATCH_H

#include "read/reader.h"

struct tmr_watcher;

/* @dir need not hold a trace yet. The watcher owns its reader. */
struct tmr_watcher *tmr_watcher_new(const char *dir);
struct tmr_reader *tmr_watcher_reader(const struct tmr_watcher *watcher);
void tmr_watcher_free(struct tmr_watcher *watcher);

/*
 * Hands the reader what has been written since the last call; the first call
 * takes only the end of what is there. Flush the session before each call.
 *
 * CPUs are flushed one after another, so a file can hold an event while another
 * still lacks an earlier one. tmr_reader_next() therefore gives the events of
 * one call after the next, or after tmr_reader_release().
 */
int tmr_watcher_poll(struct tmr_watcher *watcher, struct tm_error *error);

#endif
