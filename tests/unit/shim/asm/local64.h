/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_ASM_LOCAL64_H
#define SHIM_ASM_LOCAL64_H

#include <linux/atomic.h>

#define local64_t atomic64_t

#define local64_read atomic64_read
#define local64_inc(p) (++*(p))
#define local64_add atomic64_add

/* Like the kernel's, it is atomic only against its own CPU, where it can be. */
static inline s64 local64_cmpxchg(local64_t *place, s64 old, s64 new)
{
#ifdef __x86_64__
	asm volatile("cmpxchg %2, %1"
		     : "+a"(old), "+m"(*place)
		     : "r"(new)
		     : "memory");
	return old;
#else
	return __sync_val_compare_and_swap(place, old, new);
#endif
}

#endif
