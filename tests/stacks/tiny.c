// SPDX-License-Identifier: GPL-2.0-only
/* The program of the kept sample. It has no C library, so all its symbols are ours. */
#include <asm/unistd.h>

static inline __attribute__((always_inline)) void call(long number, void *first)
{
	asm volatile("syscall"
		     : "+a"(number)
		     : "D"(first), "S"(0)
		     : "rcx", "r11", "memory");
}

__attribute__((noinline)) void rest(void)
{
	long time[2] = { 0, 50000000 };

	call(__NR_nanosleep, time);
}

__attribute__((noinline)) void toil(void)
{
	for (volatile long i = 0; i < 20000000; i++)
		;
}

__attribute__((noinline)) int main(void)
{
	toil();
	rest();
	return 0;
}

void _start(void)
{
	main();
	call(__NR_exit, 0);
}
