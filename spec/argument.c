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

bool tm_argument_is_descriptor(const char *call, const char *field)
{
	/* One has an array, and the other a range. */
	if (starts_with(call, "pipe") || !strcmp(call, "close_range"))
		return false;
	return ends_with(field, "fd") || starts_with(field, "fd_") ||
	       !strcmp(field, "fdin") || !strcmp(field, "fdout") ||
	       !strcmp(field, "fildes") || !strcmp(field, "mqdes");
}

bool tm_argument_is_path(const char *call, const char *field)
{
	static const char *const names[] = {
		"filename", "newname", "dir_name",    "new_root",
		"put_old",  "library", "specialfile",
	};

	/* What a symbolic link is to hold is mere text. */
	if (!strcmp(field, "oldname"))
		return !starts_with(call, "symlink");
	if (!strcmp(field, "name"))
		return !strcmp(call, "name_to_handle_at") ||
		       !strcmp(call, "acct") || ends_with(call, "umount");
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (!strcmp(field, names[i]))
			return true;
	return ends_with(field, "pathname") ||
	       (ends_with(field, "path") && strcmp(field, "sa_path") != 0);
}
