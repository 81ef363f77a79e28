/* SPDX-License-Identifier: GPL-2.0-only */
/* What the arguments of system calls point to, as fields of their events. */
#ifndef _TRACEMARK_PROBES_SYSCALLS_POINTEES_H
#define _TRACEMARK_PROBES_SYSCALLS_POINTEES_H

#include "arguments.h"

#define TM_POINTEE_FIELDS 6
#define TM_MAX_POINTEE 192 /* bytes, but for a command */

enum tm_pointee_kind {
	TM_NO_POINTEE,
	/* On entry */
	TM_ADDRESS, /* the next argument is its length */
	TM_MESSAGE, /* the address in a struct msghdr */
	TM_ADDRESS_ROOM, /* no field: notes how much TM_ADDRESS_OUT may read */
	TM_MESSAGE_ROOM, /* the same for TM_MESSAGE_OUT */
	TM_TIMESPEC,
	TM_TIMEVAL,
	TM_FUTEX_TIMEOUT,
	TM_OPEN_HOW,
	TM_CLONE_ARGS,
	TM_COMMAND,
	TM_SOCKETCALL,
	/* On exit */
	TM_ADDRESS_OUT, /* the next argument points to its length */
	TM_MESSAGE_OUT,
	TM_FD_PAIR,
	TM_SOCKETCALL_OUT,
};

struct tm_pointee {
	u8 kind;
	u8 arg; /* which one points to it */
	bool time32; /* a timespec of two ints */
};

/* Returns whether the entry's pointee may be read again on exit. */
bool tm_pointees_find(const char *name, struct tm_pointee *in,
		      struct tm_pointee *out);
/* Returns how many fields it stored. */
unsigned int tm_pointee_fields(const struct tm_pointee *pointee,
			       struct tm_field_spec *fields);
unsigned int tm_pointee_max_size(const struct tm_pointee *pointee);
/*
 * Whether a NULL pointer leaves nothing to do. The fields then are the last size
 * bytes of blank.
 */
bool tm_pointee_blank(const struct tm_pointee *pointee, u64 *blank, u8 *size);

static inline bool tm_pointee_is_room(const struct tm_pointee *pointee)
{
	return pointee->kind == TM_ADDRESS_ROOM ||
	       pointee->kind == TM_MESSAGE_ROOM;
}

/* The rest is for probes, with page faults disabled. */

/* Returns the end of what it wrote. */
void *tm_pointee_copy(const struct tm_pointee *pointee,
		      struct tm_invocation *call, void *to);

/*
 * 32-bit programs make most calls on sockets through socketcall. This gives the
 * call inside, and returns its number, or 0 if that is invalid or unreadable.
 */
unsigned int tm_socketcall_unpack(struct tm_invocation *outer,
				  struct tm_invocation *inner);

#endif /* _TRACEMARK_PROBES_SYSCALLS_POINTEES_H */
