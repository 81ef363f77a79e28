/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes on system call entry and exit, and the tables that steer them. */
#ifndef _TRACEMARK_PROBES_SYSCALLS_RECORD_H
#define _TRACEMARK_PROBES_SYSCALLS_RECORD_H

#include <asm/unistd.h>

#include "call.h"

/*
 * By number plus one. Entry 0 is the call of unknown number, and numbers
 * without a name point to it too. Constant while a probe is attached.
 */
extern struct tm_syscall *tm_native_calls[NR_syscalls + 1];
#ifdef CONFIG_IA32_EMULATION
extern struct tm_syscall *tm_compat_calls[IA32_NR_syscalls + 1];
#endif

/*
 * After a call's event has been enabled or disabled. With NULL, after any other
 * change, and before a probe runs.
 */
void tm_syscall_refresh(const struct tm_syscall_event *event);

void tm_probe_sys_enter(void *unused, struct pt_regs *regs, long number);
void tm_probe_sys_exit(void *unused, struct pt_regs *regs, long ret);

#endif /* _TRACEMARK_PROBES_SYSCALLS_RECORD_H */
