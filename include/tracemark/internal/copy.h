/* SPDX-License-Identifier: GPL-2.0-only */
/* Copying a payload. Most are too short for memcpy() to be worth its call. */
#ifndef _TRACEMARK_INTERNAL_COPY_H
#define _TRACEMARK_INTERNAL_COPY_H

#include <linux/compiler.h>

/* For a constant part, and a size from one part to two */
static __always_inline void tm_copy_ends(void *to, const void *from,
					 size_t size, const size_t part)
{
	__builtin_memcpy(to, from, part);
	__builtin_memcpy(to + size - part, from + size - part, part);
}

/* Stores no byte too many, since the next may be a nested writer's. */
static __always_inline void tm_copy(void *to, const void *from, size_t size)
{
	size_t at;

	if (size - 8 <= 8) {
		tm_copy_ends(to, from, size, 8);
	} else if (!size) {
		return;
	} else if (size > 32) {
		tm_copy_ends(to, from, 32, 16);
		for (at = 32; unlikely(at + 16 < size); at += 16) {
			/* Or the compiler spends registers on the loop. */
			OPTIMIZER_HIDE_VAR(at);
			__builtin_memcpy(to + at, from + at, 16);
		}
		__builtin_memcpy(to + size - 16, from + size - 16, 16);
	} else if (size > 16) {
		tm_copy_ends(to, from, size, 16);
	} else if (size >= 4) {
		tm_copy_ends(to, from, size, 4);
	} else if (size >= 2) {
		tm_copy_ends(to, from, size, 2);
	} else {
		*(u8 *)to = *(const u8 *)from;
	}
}

#endif /* _TRACEMARK_INTERNAL_COPY_H */
