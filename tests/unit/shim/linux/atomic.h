/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's atomics and barriers, as far as the ring uses them. */
#ifndef SHIM_LINUX_ATOMIC_H
#define SHIM_LINUX_ATOMIC_H

#include <linux/compiler.h>

typedef int atomic_t;
typedef __s64 atomic64_t __aligned(8);

/* All before all */
#define smp_mb() __atomic_thread_fence(__ATOMIC_SEQ_CST)
/* Reads before reads */
#define smp_rmb() __atomic_thread_fence(__ATOMIC_ACQUIRE)
/* Writes before writes */
#define smp_wmb() __atomic_thread_fence(__ATOMIC_RELEASE)
/* A read before all that follows */
#define smp_load_acquire(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
/* A write after all that precedes */
#define smp_store_release(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)

#define atomic_read(p) READ_ONCE(*(p))
#define atomic64_read atomic_read
#define atomic64_read_acquire smp_load_acquire
#define atomic64_set_release smp_store_release
#define atomic64_add(n, p) __atomic_fetch_add(p, n, __ATOMIC_RELAXED)
#define atomic64_try_cmpxchg(p, old, new)                                 \
	__atomic_compare_exchange_n(p, old, new, false, __ATOMIC_SEQ_CST, \
				    __ATOMIC_SEQ_CST)
#define atomic64_inc(p) atomic64_add(1, p)
#define cmpxchg_local __sync_val_compare_and_swap

#endif
