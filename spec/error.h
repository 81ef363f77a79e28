/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * An error is a code, a cause, a remedy and the setting at fault. A function
 * that can fail takes a struct tm_error last, fills it, and returns a negative
 * errno. It never prints or exits. Only code that uses GLib, which libtracectl
 * does not, aborts when memory runs out.
 *
 * One format gives both texts. Its own first "; " ends the cause, so what its
 * arguments hold makes no difference:
 *
 *	return tm_fail(error, EEXIST, "'%s' is taken; choose another", name);
 */
#ifndef TM_ERROR_H
#define TM_ERROR_H

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>

#ifndef __printf
#define __printf(string, first) __attribute__((format(printf, string, first)))
#endif

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

#define TM_PLACE_SIZE 64

struct tm_error {
	int code; /* a positive errno */
	char message[1024]; /* "cause; remedy", with no full stop or newline */
	size_t cause_length; /* the whole message, if there is no remedy */
	/* Where in a request the fault is, as in "/channels/1/events"; or "" */
	char setting[TM_PLACE_SIZE];
	char word[256]; /* the one at fault, if that setting is a list; or "" */
};

/* Each returns -code, and accepts a NULL error. */
__printf(3, 4) int tm_fail(struct tm_error *error, int code, const char *format,
			   ...);
__printf(3, 0) int tm_vfail(struct tm_error *error, int code,
			    const char *format, va_list args);
/* Takes the code from errno, and adds ": " and its description. */
__printf(2, 3) int tm_fail_errno(struct tm_error *error, const char *format,
				 ...);
int tm_fail_memory(struct tm_error *error);
/* For a whole "cause; remedy" from the module, or from a table of ours */
int tm_fail_with(struct tm_error *error, int code, const char *message);

/*
 * These add to the message of an error that is set, and return its -code; or
 * -EINVAL for a NULL error. What is prepended is part of the cause.
 */
__printf(2, 3) int tm_error_prepend(struct tm_error *error, const char *format,
				    ...);
__printf(2, 3) int tm_error_append(struct tm_error *error, const char *format,
				   ...);
/* Gives the error this remedy, unless it has one. */
int tm_error_advise(struct tm_error *error, const char *remedy);

/* Names the word at fault. */
int tm_error_word(struct tm_error *error, const char *word);

/* "" if it has none */
const char *tm_error_remedy(const struct tm_error *error);

#endif /* TM_ERROR_H */
