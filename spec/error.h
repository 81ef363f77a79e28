/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Errors with a message for the user. The library never prints or exits: a
 * function that can fail takes a struct tm_error last, and returns a negative
 * errno after filling it.
 */
#ifndef TM_ERROR_H
#define TM_ERROR_H

#include <errno.h>

#ifndef __printf
#define __printf(string, first) __attribute__((format(printf, string, first)))
#endif

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

struct tm_error {
	int code; /* a positive errno */
	char message[1024]; /* "cause; remedy", with no full stop or newline */
};

/* Each returns -code, and accepts a NULL error. */
__printf(3, 4) int tm_fail(struct tm_error *error, int code, const char *format,
			   ...);
/* Takes the code from errno, and adds ": " and its description. */
__printf(2, 3) int tm_fail_errno(struct tm_error *error, const char *format,
				 ...);
int tm_fail_memory(struct tm_error *error);

/*
 * These add to the message of an error that is set, and return its -code; or
 * -EINVAL for a NULL error.
 */
__printf(2, 3) int tm_error_prepend(struct tm_error *error, const char *format,
				    ...);
__printf(2, 3) int tm_error_append(struct tm_error *error, const char *format,
				   ...);

#endif /* TM_ERROR_H */
