// SPDX-License-Identifier: GPL-2.0-only
/*
 * bench_spin RUNS COUNT: counts to COUNT, ten frames deep, and prints how long each
 * run took. It has frame pointers, so that a profiler has a whole stack to record.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DEPTH 8

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH deep */
static __attribute__((noinline)) void descend(int depth, long count)
{
	if (depth)
		descend(depth - 1, count);
	for (volatile long i = 0; !depth && i < count; i++)
		;
	/* To ask for the frame's address is to have a frame pointer. */
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	for (long runs = strtol(argv[1], NULL, 10); runs > 0; runs--) {
		long long begin = now_ns();

		descend(DEPTH, strtol(argv[2], NULL, 10));
		printf("{\"ns\": %lld}\n", now_ns() - begin);
	}
	return 0;
}
