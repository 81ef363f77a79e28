// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints the flags that a cmpxchg8b changes after a comparison, apart from the
 * zero flag. A real CPU changes none.
 */
#include <stdint.h>
#include <stdio.h>

#define ZERO_FLAG 0x40UL
#define OPERAND 0x01604400UL

/*
 * With popf, an emulator learns the flags as it does after an interrupt. Pushing
 * is safe in a function that makes calls, since that has no red zone.
 */
#define FLAGS_AFTER(instruction)                                    \
	({                                                          \
		unsigned long flags = OPERAND, low = 0, high = 0;   \
                                                                    \
		asm volatile("pushf; popf; cmp %0, %1;" instruction \
			     "; pushf; pop %0"                      \
			     : "+S"(flags), "+a"(low), "+d"(high)   \
			     : "D"(&word), "b"(0), "c"(0)           \
			     : "cc", "memory");                     \
		flags;                                              \
	})

int main(void)
{
	static uint64_t word;

	printf("%#lx\n",
	       (FLAGS_AFTER("") ^ FLAGS_AFTER("cmpxchg8b (%3)")) & ~ZERO_FLAG);
	return 0;
}
