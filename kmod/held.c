// SPDX-License-Identifier: GPL-2.0-only
/*
 * Places for the entries of system calls, in pools that all holders share and
 * that exist only while there is a holder. Most payloads fit in their place. A
 * longer one spills into an item of a second or third pool.
 *
 * An item belongs to whoever has put their key beside it, somewhere in the group
 * that the key picks. Nobody is ever evicted, so an owner needs no lock, and a
 * call may sleep for as long as it likes.
 *
 * A key is the task's address plus the holder's number. That points into the
 * task, so no two keys are alike, and unlike a tid it outlasts execve().
 */
#include <linux/hash.h>
#include <linux/idr.h>
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/swap.h>
#include <linux/vmalloc.h>
#include <tracemark/internal/copy.h>
#include <tracemark/internal/memory.h>

#include "held.h"
#include "mutex.h"

#define GROUP_SIZE 8
#define PLACE_SIZE 192

/* Threads come with memory: a place for each 128 KiB, within these limits */
#define PAGES_PER_PLACE 32
#define MIN_PLACES 8192
#define MAX_PLACES 131072

struct pool {
	unsigned long *keys; /* 0 where the item is free */
	void *items;
	unsigned int group_bits;
	const unsigned int item_size;
	const unsigned int rarity; /* places for each of its items */
};

static struct pool pools[] __read_mostly = {
	{ .item_size = PLACE_SIZE, .rarity = 1 },
	{ .item_size = SZ_1K, .rarity = 16 },
	{ .item_size = SZ_16K, .rarity = 256 },
};

static DEFINE_IDA(holders);

static __always_inline unsigned long key_of(unsigned int holder)
{
	return (unsigned long)current + holder;
}

static __always_inline unsigned long *group_of(const struct pool *pool,
					       unsigned long key)
{
	return pool->keys + hash_long(key, pool->group_bits) * GROUP_SIZE;
}

static __always_inline unsigned long *find(unsigned long *group,
					   unsigned long key)
{
	unsigned int i;

#pragma GCC unroll 8
	for (i = 0; i < GROUP_SIZE; i++)
		if (READ_ONCE(group[i]) == key)
			return group + i;
	return NULL;
}

static __always_inline unsigned long *claim(unsigned long *group,
					    unsigned long key)
{
	unsigned int i;

	for (i = 0; i < GROUP_SIZE; i++)
		if (!READ_ONCE(group[i]) && !cmpxchg(group + i, 0, key))
			return group + i;
	return NULL;
}

static __always_inline struct tm_held *place_at(const unsigned long *key)
{
	return pools->items + (key - pools->keys) * PLACE_SIZE;
}

/* A payload's last word may be read whole. */
static __always_inline bool fits(size_t size, size_t room)
{
	return TM_HELD_HEAD + size + TM_HELD_TAIL + sizeof(long) <= room;
}

static noinline void *spill(struct tm_held *held, size_t size)
{
	const struct pool *pool;

	for (pool = pools; pool < pools + ARRAY_SIZE(pools); pool++) {
		if (pool == pools || !fits(size, pool->item_size))
			continue;
		held->spill_key = claim(group_of(pool, *held->key), *held->key);
		if (held->spill_key)
			return pool->items +
			       (held->spill_key - pool->keys) * pool->item_size;
	}
	return NULL;
}

void tm_held_release(struct tm_held *held)
{
	held->holder = 0;
	if (unlikely(held->spill_key))
		/* Pairs with the cmpxchg() in claim(). */
		smp_store_release(held->spill_key, 0);
	/* Likewise */
	smp_store_release(held->key, 0);
}

struct tm_held *tm_held_find(unsigned int holder)
{
	unsigned long key = key_of(holder);
	unsigned long *found = find(group_of(pools, key), key);

	return found ? place_at(found) : NULL;
}

struct tm_held *tm_hold(unsigned int holder, const void *payload, size_t size)
{
	unsigned long key = key_of(holder), *group = group_of(pools, key);
	unsigned long *found = find(group, key);
	struct tm_held *held;
	void *room;

	/* The exit of the task's last call went unseen. */
	if (unlikely(found))
		tm_held_release(place_at(found));
	found = claim(group, key);
	if (unlikely(!found))
		return NULL;
	held = place_at(found);
	held->holder = holder;
	held->key = found;
	held->spill_key = NULL;

	room = fits(size, PLACE_SIZE - sizeof(*held)) ? held + 1 :
							spill(held, size);
	if (unlikely(!room)) {
		tm_held_release(held);
		return NULL;
	}
	held->size = size;
	held->payload = room + TM_HELD_HEAD;
	tm_copy(held->payload, payload, size);
	return held;
}

static void free_pools(void)
{
	struct pool *pool;

	for (pool = pools; pool < pools + ARRAY_SIZE(pools); pool++) {
		vfree(pool->keys);
		pool->keys = NULL;
	}
}

static int alloc_pools(void)
{
	unsigned long places = roundup_pow_of_two(
		clamp_t(unsigned long, nr_free_buffer_pages() / PAGES_PER_PLACE,
			MIN_PLACES, MAX_PLACES));
	struct pool *pool;

	for (pool = pools; pool < pools + ARRAY_SIZE(pools); pool++) {
		unsigned long count = places / pool->rarity;
		size_t size = count * (sizeof(long) + pool->item_size);

		pool->keys = size <= tm_memory_spare() ? vzalloc(size) : NULL;
		if (!pool->keys) {
			free_pools();
			return -ENOMEM;
		}
		pool->items = pool->keys + count;
		pool->group_bits = ilog2(count / GROUP_SIZE);
	}
	return 0;
}

int tm_holder_create(void)
{
	int holder;

	lockdep_assert_held(&tm_mutex);
	if (!pools->keys && alloc_pools())
		return -ENOMEM;
	holder = ida_alloc_range(&holders, 1, sizeof(struct task_struct) - 1,
				 GFP_KERNEL);
	if (ida_is_empty(&holders))
		free_pools();
	return holder;
}

void tm_holder_destroy(unsigned int holder)
{
	unsigned long i;

	lockdep_assert_held(&tm_mutex);
	for (i = 0; i < GROUP_SIZE << pools->group_bits; i++) {
		struct tm_held *held = place_at(pools->keys + i);

		if (READ_ONCE(pools->keys[i]) &&
		    READ_ONCE(held->holder) == holder)
			tm_held_release(held);
	}
	ida_free(&holders, holder);
	if (ida_is_empty(&holders))
		free_pools();
}
