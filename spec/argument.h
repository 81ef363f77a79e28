/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernel's prototypes do not say of arguments, but their names do. */
#ifndef TM_ARGUMENT_H
#define TM_ARGUMENT_H

#include <stdbool.h>

/* Some are declared unsigned, though callers pass them -1. */
enum tm_argument_sign {
	TM_SIGN_AS_DECLARED,
	TM_SIGN_INT, /* a descriptor: its low 32 bits are an int */
	TM_SIGN_ID, /* a user or group: 32 ones are -1, and all else is positive */
};

/* For an unsigned, decimal field of 32 bits or more. @event is SYSTEM:NAME. */
enum tm_argument_sign tm_argument_sign(const char *event, const char *field);

/* For an integer field of a system call, such as "openat" */
bool tm_argument_is_descriptor(const char *call, const char *field);
/* For a string: whether the call looks it up in the file system */
bool tm_argument_is_path(const char *call, const char *field);

#endif
