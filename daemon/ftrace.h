/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads ftrace's files, from any thread. */
#ifndef TRACECTLD_FTRACE_H
#define TRACECTLD_FTRACE_H

/* Takes a path within tracefs, which it mounts if need be. size may be NULL. */
char *ftrace_read(const char *path, int *size);

#endif /* TRACECTLD_FTRACE_H */
