/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Has allocations fail in turn, for the abi_fail_* programs. They need the debug
 * kernel, with fail-nth set to count only what our modules ask for.
 */
#ifndef ABI_FAIL_H
#define ABI_FAIL_H

#include <limits.h>

#include "abi_client.h"

static int fail_nth;
static unsigned int countdown; /* allocations until the failure; 0 after it */

static inline void prepare_to_fail(void)
{
	report_assertions();
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
}

static inline void set_fail_nth(unsigned int n)
{
	assert_true(dprintf(fail_nth, "%u", n) > 0);
}

/* Only the allocations of such steps count, and can fail. */
static inline int run_armed(int (*step)(void))
{
	char text[16] = "";
	int result;

	set_fail_nth(countdown);
	result = step();
	assert_true(pread(fail_nth, text, sizeof(text) - 1, 0) > 0);
	set_fail_nth(0);
	countdown = strtoul(text, NULL, 10);
	return result;
}

/*
 * Repeats a life with its first allocation failing, then its second, and so on,
 * and prints how many failed. Past the exhaustive ones it takes samples.
 */
static inline int fail_each(void (*live)(void), unsigned int exhaustive)
{
	unsigned int pieces = count_rare_pieces(), failures = 0;

	for (unsigned int n = 1;; n += n < exhaustive ? 1 : n / 2, failures++) {
		fprintf(stderr, "allocation %u\n", n);
		countdown = n;
		live();
		if (countdown)
			break;
	}
	assert_int_equal(count_rare_pieces(), pieces);
	printf("%u\n", failures);
	return 0;
}

static inline int insert_module(const char *file, const char *parameters)
{
	int fd = open(file, O_RDONLY);
	int err = checked(syscall(SYS_finit_module, fd, parameters, 0));

	close(fd);
	return err;
}

#endif /* ABI_FAIL_H */
