/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps the pair at which a latency trigger fired, for the daemon to read.
 *
 * It is a sequence count that is odd during a write. A writer may be an NMI that
 * has interrupted another, so nobody waits: the second of two gives way.
 */
#ifndef _TM_SLOW_PAIR_H
#define _TM_SLOW_PAIR_H

#include <linux/atomic.h>
#include <tracemark/abi.h>

struct tm_kept_pair {
	atomic_t sequence; /* 0 until there is one */
	struct tm_slow_pair pair;
};

/* In any context */
static inline void tm_pair_keep(struct tm_kept_pair *kept,
				const struct tm_slow_pair *pair)
{
	int sequence = atomic_read(&kept->sequence) & ~1;

	if (!atomic_try_cmpxchg(&kept->sequence, &sequence, sequence + 1))
		return;
	kept->pair = *pair;
	/* Pairs with the acquire in tm_pair_read(). */
	atomic_set_release(&kept->sequence, sequence + 2);
}

/* False if there is none, or it is being replaced */
static inline bool tm_pair_read(const struct tm_kept_pair *kept,
				struct tm_slow_pair *pair)
{
	int sequence = atomic_read_acquire(&kept->sequence);

	*pair = kept->pair;
	/* Pairs with the exchange in tm_pair_keep(). */
	smp_rmb();
	return sequence && !(sequence & 1) &&
	       sequence == atomic_read(&kept->sequence);
}

#endif /* _TM_SLOW_PAIR_H */
