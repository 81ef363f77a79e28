/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sizing a return probe's pool, which has a place for each call that is yet to
 * return. A call that finds none is counted as missed.
 *
 * Where the pool is an objpool, every possible CPU gets whole pages with room
 * for a pointer to every place. That is gigabytes for many probes on many CPUs.
 */
#ifndef TM_DYNAMIC_POOL_H
#define TM_DYNAMIC_POOL_H

#include <linux/kprobes.h>
#include <linux/log2.h>
#include <linux/sizes.h>
#include <tracemark/internal/memory.h>

#define POOL_PLACE_SIZE 128 /* at most, with our data */
/* A smaller objpool would save nothing, as this takes one page on each CPU. */
#define POOL_MIN_PLACES 256U

static inline u64 pool_size(unsigned int places)
{
	u64 size = (u64)places * POOL_PLACE_SIZE;

#ifdef OBJPOOL_NR_OBJECT_MAX
	size += (u64)num_possible_cpus() *
		PAGE_ALIGN(roundup_pow_of_two(places) * sizeof(void *) + 1);
#endif
	return size;
}

/*
 * Returns the places for one of so many probes: those wanted if all of them can
 * have as many. Returns -ENOMEM if even this one's pool cannot be spared.
 */
static inline int pool_places(unsigned int wanted, unsigned int probes)
{
	u64 spare = tm_memory_spare();
	u64 budget = min(spare / 2, (u64)SZ_4M * max(num_online_cpus(), 16U));

	while (wanted > POOL_MIN_PLACES && pool_size(wanted) * probes > budget)
		wanted = rounddown_pow_of_two(wanted - 1);
	return pool_size(wanted) <= spare ? wanted : -ENOMEM;
}

#endif /* TM_DYNAMIC_POOL_H */
