// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads a filter's value as people write it: a number, an error's name, a time,
 * a cgroup's path, or a namespace as readlink shows it.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"
#include "cgroup.h"
#include "filter.h"
#include "units.h"

#define LAST_LIBC_ERRNO 150

/* As in C and in ftrace: decimal, 0x for hexadecimal and 0 for octal */
static int read_number(const char *text, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return -EINVAL;
	errno = 0;
	*value = strtoull(text, &end, 0);
	return *end ? -EINVAL : -errno;
}

/* 0 if there is none of that name */
static int errno_named(const char *name)
{
	/* Second names, and the kernel's own that a call's exit can have */
	static const struct {
		const char *name;
		int number;
	} others[] = {
		{ "EWOULDBLOCK", EWOULDBLOCK },
		{ "ENOTSUP", ENOTSUP },
		{ "ERESTARTSYS", 512 },
		{ "ERESTARTNOINTR", 513 },
		{ "ERESTARTNOHAND", 514 },
		{ "ERESTART_RESTARTBLOCK", 516 },
		{ "ENOTSUPP", 524 },
	};

	for (int i = 1; i <= LAST_LIBC_ERRNO; i++)
		if (strerrorname_np(i) && !strcmp(strerrorname_np(i), name))
			return i;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (!strcmp(others[i].name, name))
			return others[i].number;
	return 0;
}

bool tm_field_is_time(const char *name)
{
	return !strcasecmp(name, TM_DURATION) ||
	       !strcmp(strrchr(name, '_') ?: "", "_ns");
}

int tm_test_read_number(struct tm_test *test, struct tm_error *error)
{
	bool minus = *test->text == '-';
	const char *word = test->text + minus;
	bool is_result = !strcasecmp(test->field, "ret");
	char upper[sizeof(test->text)] = "";
	uint64_t value;
	int named, ret;

	for (size_t i = 0; word[i]; i++)
		upper[i] = (char)toupper((unsigned char)word[i]);
	named = errno_named(minus || is_result ? upper : word);
	value = named;
	ret = named ? 0 : read_number(word, &value);
	if (named && is_result && !minus)
		return tm_fail(
			error, EINVAL,
			"a call that fails returns a negative number; write -%s",
			upper);
	if (ret == -EINVAL && is_result && minus && *upper == 'E')
		return tm_fail(error, EINVAL,
			       "no error is named %s; errno(3) lists them",
			       word);
	if (ret == -EINVAL && tm_field_is_time(test->field) &&
	    (isdigit((unsigned char)*test->text) || *test->text == '.')) {
		if (tm_parse_time(test->text, &value, error))
			return -error->code;
		ret = 0;
	}
	if (ret == -EINVAL)
		return 0;
	if (ret || (minus && value > 1ULL << 63))
		return tm_fail(error, ERANGE,
			       "the filter's number %s does not fit in 64 bits",
			       test->text);
	test->negative = minus && value;
	test->value = minus ? -value : value;
	return 1;
}

void tm_test_tidy_text(struct tm_test *test)
{
	char *tidy = NULL;

	if (!strcmp(test->field, "cgroup") && *test->text != '*')
		tidy = tm_cgroup_tidy(test->text);
	if (tidy && strlen(tidy) < sizeof(test->text))
		strncpy(test->text, tidy, sizeof(test->text) - 1);
	free(tidy);
}

bool tm_test_read_namespace(struct tm_test *test)
{
	char *end;

	if (strcmp(test->field, "pidns") != 0 ||
	    strncmp(test->text, "pid:[", strlen("pid:[")) != 0)
		return false;
	test->value = strtoull(test->text + strlen("pid:["), &end, 10);
	return !strcmp(end, "]");
}
