/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line of an execve, as the fields cmdline and arg_lengths. */
#ifndef _TRACEMARK_PROBES_SYSCALLS_COMMAND_H
#define _TRACEMARK_PROBES_SYSCALLS_COMMAND_H

#include <tracemark/pointee.h>

#include "arguments.h"

/* Past the longest line, there is room for the marks that end it. */
#define TM_COMMAND_TEXT_SIZE (TM_MAX_CMDLINE + 32)
#define TM_COMMAND_SIZE (TM_COMMAND_TEXT_SIZE + (TM_MAX_ARGS + 2) * sizeof(u16))

/* Both return the end of what they wrote. */
void *tm_command_copy(struct tm_invocation *call, void *to, unsigned long argv);
/* After an execve has succeeded: its path, and then the two fields */
void *tm_command_copy_anew(struct tm_invocation *call, void *to);

#endif /* _TRACEMARK_PROBES_SYSCALLS_COMMAND_H */
