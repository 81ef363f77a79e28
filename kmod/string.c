// SPDX-License-Identifier: GPL-2.0-only
/* Copying a string of the kernel's that may be bad, or may change meanwhile. */
#include <linux/export.h>
#include <tracemark/internal/source.h>

#include "string_words.h"

unsigned int tm_copy_string(char *to, const char *from, unsigned int size)
{
	size_t at;

	if (unlikely(!tm_is_safe_to_try(from, size)))
		goto fault;
	if (likely(tm_copy_words(to, from, size - 1, &at)))
		return at + 1;

	/* The rest, or a word that crosses into a page that is not there */
	for (; at < size - 1; at++) {
		__get_kernel_nofault(to + at, from + at, char, fault);
		if (!to[at])
			break;
	}
	to[at] = '\0';
	return at + 1;
fault:
	strscpy(to, from ? "(efault)" : "(null)", size);
	return strlen(to) + 1;
}
EXPORT_SYMBOL_GPL(tm_copy_string);
