// SPDX-License-Identifier: GPL-2.0-only
/* Hands data to threads that only read it. This flavour of RCU registers them itself. */
#include <urcu/urcu-bp.h>

#include "publish.h"

/* ThreadSanitizer cannot see the order that liburcu's barriers give. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define order_before(token) __tsan_release((void *)(token))
#define order_after(token) __tsan_acquire((void *)(token))
#else
#define order_before(token) ((void)(token))
#define order_after(token) ((void)(token))
#endif

static char grace_period;

void published_begin(void)
{
	urcu_bp_read_lock();
}

const void *published(const void *slot)
{
	const void *version = rcu_dereference(*(void *const *)slot);

	order_after(version);
	return version;
}

void published_end(void)
{
	order_before(&grace_period);
	urcu_bp_read_unlock();
}

void *publish(void *slot, const void *fresh)
{
	void *old;

	order_before(fresh);
	old = rcu_xchg_pointer((void **)slot, (void *)fresh);
	urcu_bp_synchronize_rcu();
	order_after(&grace_period);
	return old;
}
