/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The arguments and results of system calls and functions, as strace shows them.
 */
#ifndef TRACECTL_VIEW_ARGUMENTS_H
#define TRACECTL_VIEW_ARGUMENTS_H

#include <glib.h>

#include "read/event.h"

/* Appends nothing and returns false if the plain number says it best. */
bool append_argument(GString *line, const struct tmr_event *event,
		     const struct tmr_field *field, uint64_t value);

/* For a system call's exit: "3", "0x7f2a4c000000" or "-2 ENOENT". */
void append_result(GString *line, const struct tmr_event *event);

/* The same for a function's exit, if it has a result. */
bool function_has_result(const struct tmr_event *event);
void append_function_result(GString *line, const struct tmr_event *event);

#endif
