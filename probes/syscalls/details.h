/* SPDX-License-Identifier: GPL-2.0-only */
/* The write path of calls that record more than their registers. */
#ifndef _TRACEMARK_PROBES_SYSCALLS_DETAILS_H
#define _TRACEMARK_PROBES_SYSCALLS_DETAILS_H

#include "call.h"

/* Completes a call whose arguments have been described. */
void tm_details_describe(struct tm_syscall *call, const char *name);
/* Sets its ways by what is enabled. */
void tm_details_choose_ways(struct tm_syscall *call);

/* Context: The calling task's, with preemption disabled. */
void tm_details_enter(const struct tm_syscall *call,
		      const struct pt_regs *regs);
void tm_details_exit(const struct tm_syscall *call, const struct pt_regs *regs);

#endif /* _TRACEMARK_PROBES_SYSCALLS_DETAILS_H */
