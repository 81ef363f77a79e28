/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading the calling task's memory. Page faults are disabled, so a page that is
 * not in its page tables cannot be read.
 */
#ifndef _TRACEMARK_PROBES_SYSCALLS_USER_H
#define _TRACEMARK_PROBES_SYSCALLS_USER_H

#include <linux/uaccess.h>

#include "arguments.h"

/* What tm_user_string() may write past the size that it is given */
#define TM_STRING_SLACK sizeof(long)

/* These two return false, and note that in the invocation, if they cannot read. */
bool tm_user_copy(struct tm_invocation *call, void *to, unsigned long address,
		  size_t size);
/* An unsigned integer of 4 bytes, or of the caller's pointer size */
bool tm_user_word(struct tm_invocation *call, unsigned long *word,
		  unsigned long address, u8 size);

/* Returns the length, or size if there is no NUL within that, or less than 0. */
long tm_user_string(char *to, unsigned long address, size_t size);

/*
 * Writes a string field of at most PATH_MAX bytes, which may be "(null)" or
 * "(fault)", and returns its end.
 */
void *tm_user_path(struct tm_invocation *call, char *to, unsigned long address);

/* struct msghdr is seven words long, and struct mmsghdr eight. */
enum tm_message_word {
	TM_MSG_NAME,
	TM_MSG_NAMELEN,
	TM_MSG_CONTROL = 4,
	TM_MSG_CONTROLLEN,
	TM_MSG_NEXT = 8,
};

static inline unsigned long tm_word_at(const struct tm_invocation *call,
				       unsigned long address,
				       unsigned int index)
{
	return address + index * call->pointer_size;
}

#endif /* _TRACEMARK_PROBES_SYSCALLS_USER_H */
