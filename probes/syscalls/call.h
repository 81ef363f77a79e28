/* SPDX-License-Identifier: GPL-2.0-only */
/* One system call of one ABI: its events, and what they record. */
#ifndef _TRACEMARK_PROBES_SYSCALLS_CALL_H
#define _TRACEMARK_PROBES_SYSCALLS_CALL_H

#include <tracemark/internal/tracepoint.h>

#include "arguments.h"
#include "descriptors.h"
#include "pointees.h"

/* One of the kernel's tracepoints. */
struct tm_syscall_hook {
	struct tm_attachment attachment;
	unsigned int users; /* the events that are enabled */
};

struct tm_syscall_event {
	struct tm_event event;
	struct tm_syscall_hook *hook; /* NULL until it is registered */
	int number; /* the call's, or -1 if that is unknown */
	bool enabled;
};

/* What the probe does at one end of a call. record.c relies on the order. */
enum tm_way {
	TM_WAY_NONE,
	TM_WAY_DETAILED, /* it reads memory, or tracks descriptors */
	TM_WAY_PLAIN, /* it records registers */
};

struct tm_syscall_end {
	u8 way;
	bool has_details; /* its event has more than registers */
	/*
	 * If not -1, the offset of a register. While that is 0 there is nothing
	 * to read, and the pointee's fields are the last bytes of blank.
	 */
	s16 optional;
	u8 blank_size;
	u64 blank;
	struct tm_pointee pointee;
};

struct tm_syscall {
	struct tm_syscall_event enter;
	struct tm_arguments args;
	struct tm_syscall_event exit;
	/* Stands in for exit, with what enter could not read. */
	struct tm_syscall_event late_exit;
	struct tm_syscall_end in, out;
	unsigned int entry_size; /* at most */
	bool retries; /* it has a late_exit */
	enum tm_effect effect;
};

#endif /* _TRACEMARK_PROBES_SYSCALLS_CALL_H */
