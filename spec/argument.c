// SPDX-License-Identifier: LGPL-2.1-or-later
/* Tells descriptors and ids by their names, alike for readers and filters. */
#include <stdbool.h>
#include <string.h>

#include "argument.h"

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool ends_with(const char *text, const char *end)
{
	size_t length = strlen(text);

	return length >= strlen(end) &&
	       !strcmp(text + length - strlen(end), end);
}

enum tm_argument_sign tm_argument_sign(const char *event, const char *field)
{
	if (!starts_with(event, "syscalls:") && !starts_with(event, "kprobe:"))
		return TM_SIGN_AS_DECLARED;
	if (!strcmp(field, "fildes") ||
	    (ends_with(field, "fd") && strcmp(field, "max_fd") != 0))
		return TM_SIGN_INT;
	if (ends_with(field, "uid") || ends_with(field, "gid") ||
	    !strcmp(field, "user") || !strcmp(field, "group"))
		return TM_SIGN_ID;
	return TM_SIGN_AS_DECLARED;
}
