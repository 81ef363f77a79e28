/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps a watcher supplied with a running session's events.
 */
#ifndef TRACECTL_VIEW_LIVE_H
#define TRACECTL_VIEW_LIVE_H

#include "read/watch.h"

typedef int live_show_fn(void *data, struct tm_error *error);

/*
 * Calls @show a few times a second, to empty the watcher's reader, until the
 * session that writes to @dir is destroyed or the user interrupts.
 */
int live_run(struct tmr_watcher *watcher, const char *dir, live_show_fn *show,
	     void *data, struct tm_error *error);

#endif
