/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arguments that the kernel declares unsigned, though callers pass them -1. */
#ifndef TM_ARGUMENT_H
#define TM_ARGUMENT_H

enum tm_argument_sign {
	TM_SIGN_AS_DECLARED,
	TM_SIGN_INT, /* a descriptor: its low 32 bits are an int */
	TM_SIGN_ID, /* a user or group: 32 ones are -1, and all else is positive */
};

/* For an unsigned, decimal field of 32 bits or more. @event is SYSTEM:NAME. */
enum tm_argument_sign tm_argument_sign(const char *event, const char *field);

#endif
