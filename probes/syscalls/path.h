/* SPDX-License-Identifier: GPL-2.0-only */
/* The path of an open file, as /proc/PID/fd has it, found with no lock. */
#ifndef _TRACEMARK_PROBES_SYSCALLS_PATH_H
#define _TRACEMARK_PROBES_SYSCALLS_PATH_H

#include <linux/path.h>

void tm_path_init(void);

/*
 * Writes a string of at most PATH_MAX bytes, and returns its end. It is empty if
 * the path is longer, or is being renamed.
 */
char *tm_path_copy(char *to, const struct path *path);

#endif /* _TRACEMARK_PROBES_SYSCALLS_PATH_H */
