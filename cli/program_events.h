/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that a program or a library offers, for "list --program". */
#ifndef TRACECTL_PROGRAM_EVENTS_H
#define TRACECTL_PROGRAM_EVENTS_H

#include "object.h"

/*
 * A list as the daemon's "list" gives; or NULL. Each word of @patterns is a
 * usdt:, uprobe: or uretprobe: pattern or, given a @program, a glob for the names
 * of its probes and functions. NULL means all of those.
 */
struct json_object *program_events(const char *program, const char *patterns,
				   struct tm_error *error);

#endif /* TRACECTL_PROGRAM_EVENTS_H */
