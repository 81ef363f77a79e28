// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds errors. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "error.h"

#define SEPARATOR "; "

static __printf(2, 0) void append(struct tm_error *error, const char *format,
				  va_list args)
{
	const char *separator = strstr(format, SEPARATOR);
	size_t used = strlen(error->message);
	size_t room = sizeof(error->message) - used;
	bool in_cause = error->cause_length == used;
	va_list again;

	va_copy(again, args);
	vsnprintf(error->message + used, room, format, args);
	if (in_cause)
		error->cause_length = strlen(error->message);
	if (in_cause && separator) {
		const char *cause = strndupa(format, separator - format);
		size_t length = used + vsnprintf(NULL, 0, cause, again);

		/* A message that is cut short may have lost its remedy. */
		if (length + strlen(SEPARATOR) < error->cause_length)
			error->cause_length = length;
	}
	va_end(again);
}

/* Works on a copy, since an argument may be the error's earlier message. */
int tm_vfail(struct tm_error *error, int code, const char *format, va_list args)
{
	struct tm_error fresh = { .code = code };

	if (error) {
		append(&fresh, format, args);
		*error = fresh;
	}
	return -code;
}

int tm_fail(struct tm_error *error, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	tm_vfail(error, code, format, args);
	va_end(args);
	return -code;
}

int tm_fail_errno(struct tm_error *error, const char *format, ...)
{
	int code = errno ? errno : EIO;
	va_list args;

	va_start(args, format);
	tm_vfail(error, code, format, args);
	va_end(args);
	tm_error_append(error, ": %s", strerror(code));
	return -code;
}

int tm_fail_memory(struct tm_error *error)
{
	return tm_fail(error, ENOMEM, "out of memory");
}

int tm_fail_with(struct tm_error *error, int code, const char *message)
{
	const char *separator = strstr(message, SEPARATOR);

	if (!separator)
		return tm_fail(error, code, "%s", message);
	return tm_fail(error, code, "%.*s; %s", (int)(separator - message),
		       message, separator + strlen(SEPARATOR));
}

int tm_error_prepend(struct tm_error *error, const char *format, ...)
{
	struct tm_error old;
	va_list args;

	if (!error)
		return -EINVAL;
	old = *error;
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	error->cause_length = strlen(error->message);
	tm_error_append(error, "%.*s", (int)old.cause_length, old.message);
	return tm_error_advise(error, tm_error_remedy(&old));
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

int tm_error_advise(struct tm_error *error, const char *remedy)
{
	if (error && *remedy && !*tm_error_remedy(error))
		tm_error_append(error, "; %s", remedy);
	return error ? -error->code : -EINVAL;
}

int tm_error_word(struct tm_error *error, const char *word)
{
	snprintf(error->word, sizeof(error->word), "%s", word);
	return -error->code;
}

const char *tm_error_remedy(const struct tm_error *error)
{
	const char *rest = error->message + error->cause_length;

	return *rest ? rest + strlen(SEPARATOR) : rest;
}
