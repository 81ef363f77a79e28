// SPDX-License-Identifier: GPL-2.0-only
/* Reads the calling task's memory. */
#include <linux/limits.h>
#include <asm/word-at-a-time.h>

#include "user.h"

/* Pointees are short, so words do better than copy_from_user()'s set-up. */
bool tm_user_copy(struct tm_invocation *call, void *to, unsigned long address,
		  size_t size)
{
	const u8 __user *from = (const u8 __user *)address;
	size_t at = 0;

	if (!user_access_begin(from, size))
		goto refused;
	for (; at + sizeof(long) <= size; at += sizeof(long))
		unsafe_get_user(*(unsigned long *)(to + at),
				(const unsigned long __user *)(from + at),
				faulted);
	for (; at < size; at++)
		unsafe_get_user(*(u8 *)(to + at), from + at, faulted);
	user_access_end();
	return true;
faulted:
	user_access_end();
refused:
	call->faulted = true;
	return false;
}

bool tm_user_word(struct tm_invocation *call, unsigned long *word,
		  unsigned long address, u8 size)
{
	long err;

	if (size == sizeof(u32))
		err = get_user(*word, (const u32 __user *)address);
	else
		err = get_user(*word, (const unsigned long __user *)address);
	if (err)
		call->faulted = true;
	return !err;
}

/*
 * The usual string, without the hardening that makes strncpy_from_user() look up
 * our buffer each time. Returns its length, or -1 if whole words will not do.
 */
static __always_inline long copy_words(char *to, const char __user *from,
				       size_t size)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long word, zeros, at;

	if (!user_access_begin(from, size + TM_STRING_SLACK))
		return -1;
	for (at = 0; at < size; at += sizeof(word)) {
		unsafe_get_user(word, (const unsigned long __user *)(from + at),
				out);
		*(unsigned long *)(to + at) = word;
		if (has_zero(word, &zeros, &constants)) {
			user_access_end();
			return at + __ffs(zeros) / 8;
		}
	}
out:
	user_access_end();
	return -1;
}

long tm_user_string(char *to, unsigned long address, size_t size)
{
	const char __user *from = (const char __user *)address;
	/* Each reads a byte once. The second stops short of a page past the NUL. */
	long length = copy_words(to, from, size);

	if (unlikely(length < 0))
		return strncpy_from_user(to, from, size);
	return min_t(long, length, size);
}

void *tm_user_path(struct tm_invocation *call, char *to, unsigned long address)
{
	long length;

	if (!address)
		return to + strscpy(to, "(null)", PATH_MAX) + 1;
	length = tm_user_string(to, address, PATH_MAX - 1);
	if (length < 0) {
		call->faulted = true;
		return to + strscpy(to, "(fault)", PATH_MAX) + 1;
	}
	to[length] = '\0';
	return to + length + 1;
}
