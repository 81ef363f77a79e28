/* SPDX-License-Identifier: GPL-2.0-only */
#include <linux/atomic.h>

#define local_t long

#define local_read atomic_read
#define local_set(p, n) WRITE_ONCE(*(p), n)
#define local_inc atomic64_inc
#define local_sub(n, p) atomic64_add(-(n), p)
#define local_inc_return(p) (atomic64_inc(p) + 1)
