// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds error messages. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "error.h"

static __printf(2, 0) void append(struct tm_error *error, const char *format,
				  va_list args)
{
	size_t used = strlen(error->message);

	vsnprintf(error->message + used, sizeof(error->message) - used, format,
		  args);
}

/* Works on a copy, since an argument may be the error's earlier message. */
static __printf(3, 0) void set(struct tm_error *error, int code,
			       const char *format, va_list args)
{
	struct tm_error fresh = { .code = code };

	append(&fresh, format, args);
	*error = fresh;
}

int tm_fail(struct tm_error *error, int code, const char *format, ...)
{
	va_list args;

	if (!error)
		return -code;
	va_start(args, format);
	set(error, code, format, args);
	va_end(args);
	return -code;
}

int tm_fail_errno(struct tm_error *error, const char *format, ...)
{
	int code = errno ? errno : EIO;
	va_list args;

	if (!error)
		return -code;
	va_start(args, format);
	set(error, code, format, args);
	va_end(args);
	return tm_error_append(error, ": %s", strerror(code));
}

int tm_fail_memory(struct tm_error *error)
{
	return tm_fail(error, ENOMEM, "out of memory");
}

int tm_error_prepend(struct tm_error *error, const char *format, ...)
{
	struct tm_error old;
	va_list args;

	if (!error)
		return -EINVAL;
	old = *error;
	va_start(args, format);
	set(error, old.code, format, args);
	va_end(args);
	return tm_error_append(error, "%s", old.message);
}

int tm_error_append(struct tm_error *error, const char *format, ...)
{
	va_list args;

	if (!error)
		return -EINVAL;
	va_start(args, format);
	append(error, format, args);
	va_end(args);
	return -error->code;
}
