/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of tm_copy_string() that a caller in a hurry can inline. */
#ifndef _TM_STRING_WORDS_H
#define _TM_STRING_WORDS_H

#include <linux/mm.h>
#include <linux/uaccess.h>
#include <asm/fixmap.h>
#include <asm/word-at-a-time.h>

/* Elsewhere a fault can be fatal: user pages, and addresses that cannot exist. */
static __always_inline bool tm_is_safe_to_try(const char *from, size_t size)
{
	return (unsigned long)from >= PAGE_OFFSET &&
	       (unsigned long)from < FIXADDR_START - size;
}

/*
 * Copies whole words, within size, until one holds a NUL or a read faults. Returns
 * whether it came to a NUL, and in length how many bytes precede it, or else were
 * copied. Each byte is read once, so the result describes the copy. A fault at a
 * kernel address takes no lock.
 */
static __always_inline bool tm_copy_words(char *to, const char *from,
					  size_t size, size_t *length)
{
	unsigned long minus_ones = -REPEAT_BYTE(0x01),
		      highs = REPEAT_BYTE(0x80);
	unsigned long word, zeros;
	size_t at;

	/* This is has_zero(), whose constants would be loaded for each word. */
	OPTIMIZER_HIDE_VAR(minus_ones);
	OPTIMIZER_HIDE_VAR(highs);
#pragma GCC unroll 8
	for (at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		__get_kernel_nofault(&word, from + at, unsigned long, fault);
		*(unsigned long *)(to + at) = word;
		zeros = (word + minus_ones) & ~word & highs;
		if (zeros) {
			*length = at + __ffs(zeros) / 8;
			return true;
		}
	}
fault:
	*length = at;
	return false;
}

#endif /* _TM_STRING_WORDS_H */
