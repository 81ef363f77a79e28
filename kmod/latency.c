// SPDX-License-Identifier: GPL-2.0-only
/*
 * Open beginnings wait in a hash table, each somewhere in the group of places
 * that its key picks. When a group is full its oldest gives way, and is counted.
 *
 * A place's time is also its lock: whoever turns it to BUSY owns the key. Nobody
 * waits for that; they pass the place by. A free place keeps its last key, so a
 * key that comes again finds its place at once, and is in no later one.
 */
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/time64.h>
#include <asm/local64.h>

#include "clock.h"
#include "latency.h"

#define GROUP_BITS 11
#define GROUP_SIZE 8

#define SCALE_SHIFT 28

#define FREE 0
#define BUSY 1

struct place {
	atomic64_t time;
	u64 key;
};

struct histogram {
	local64_t counts[TM_HISTOGRAM_SIZE];
};

struct tm_latency {
	struct place (*groups)[GROUP_SIZE];
	struct histogram __percpu *histogram;
	const struct tm_clock *clock;
	u32 scale; /* from ticks to ns */
	bool has_threshold;
	u64 threshold;
	atomic64_t maximum;
	atomic64_t unpaired;
};

#define TABLE_SIZE (sizeof(struct place) * GROUP_SIZE << GROUP_BITS)

struct tm_latency *tm_latency_create(const struct tm_clock *clock,
				     const u64 *threshold)
{
	struct tm_latency *latency = kzalloc(sizeof(*latency), GFP_KERNEL);

	if (!latency)
		return NULL;
	latency->scale =
		div64_u64((u64)NSEC_PER_SEC << SCALE_SHIFT, tm_clock_hz(clock));
	latency->clock = clock;
	latency->has_threshold = threshold;
	latency->threshold = threshold ? *threshold : 0;
	latency->groups = kvzalloc(TABLE_SIZE, GFP_KERNEL);
	latency->histogram = alloc_percpu(struct histogram);
	if (latency->groups && latency->histogram)
		return latency;
	tm_latency_destroy(latency);
	return NULL;
}

void tm_latency_destroy(struct tm_latency *latency)
{
	if (!latency)
		return;
	free_percpu(latency->histogram);
	kvfree(latency->groups);
	kfree(latency);
}

/* While no writer runs: ends went unseen, so what is open would pair wrongly. */
void tm_latency_forget_all(struct tm_latency *latency)
{
	memset(latency->groups, 0, TABLE_SIZE);
}

static struct place *group_of(struct tm_latency *latency, u64 key)
{
	return latency->groups[hash_64(key, GROUP_BITS)];
}

/* The key's place and its time; or NULL */
static __always_inline struct place *find(struct place *group, u64 key,
					  s64 *time)
{
	struct place *place = group;

	do {
		/* Pairs with the release in claim(). */
		*time = atomic64_read_acquire(&place->time);
		if (likely(place->key == key && *time != BUSY))
			return place;
	} while (++place < group + GROUP_SIZE);
	return NULL;
}

/* Removes a key's beginning, and returns its time or FREE. */
static __always_inline u64 take(struct place *group, u64 key)
{
	s64 time;
	struct place *place = find(group, key, &time);

	if (place && time != FREE &&
	    atomic64_try_cmpxchg(&place->time, &time, FREE))
		return time;
	return FREE;
}

/* Gives a place to a key, if its time is still the one that was seen. */
static __always_inline bool claim(struct place *place, s64 seen, u64 key,
				  u64 now)
{
	if (!atomic64_try_cmpxchg(&place->time, &seen, BUSY))
		return false;
	place->key = key;
	/* Pairs with the acquire in find(). */
	atomic64_set_release(&place->time, now);
	return true;
}

/* A free place, or else the oldest; and its time */
static struct place *choose(struct place *group, s64 *time)
{
	struct place *place, *best = NULL;

	for (place = group; place < group + GROUP_SIZE; place++) {
		s64 its = atomic64_read(&place->time);

		if (its == BUSY || (best && its >= *time))
			continue;
		best = place;
		*time = its;
		if (its == FREE)
			break;
	}
	return best;
}

static noinline void begin_anew(struct tm_latency *latency, u64 key, u64 now)
{
	struct place *group = group_of(latency, key);
	int tries;

	for (tries = 0; tries < GROUP_SIZE; tries++) {
		s64 time;
		struct place *place = find(group, key, &time);
		bool is_own = place;

		if (!is_own)
			place = choose(group, &time);
		if (!place || !claim(place, time, key, now))
			continue;
		if (is_own || time == FREE)
			return;
		break;
	}
	atomic64_inc(&latency->unpaired);
}

/* A second beginning of one key replaces the first. */
void tm_latency_begin(struct tm_latency *latency, u64 key, u64 now)
{
	s64 time;
	struct place *place = find(group_of(latency, key), key, &time);

	if (unlikely(!place || !claim(place, time, key, now)))
		begin_anew(latency, key, now);
}

void tm_latency_cancel(struct tm_latency *latency, u64 key)
{
	take(group_of(latency, key), key);
}

bool tm_latency_end(struct tm_latency *latency, u64 key, u64 now)
{
	u64 begun = take(group_of(latency, key), key);
	s64 worst, elapsed;

	/* That is FREE; or the pair spans a suspend, and would stay the worst. */
	if (begun <= latency->clock->woke)
		return false;
	elapsed = mul_u64_u32_shr(max_t(s64, now - begun, 0), latency->scale,
				  SCALE_SHIFT);
	local64_inc(
		&raw_cpu_ptr(latency->histogram)->counts[ilog2(elapsed | 1)]);

	worst = atomic64_read(&latency->maximum);
	while (elapsed > worst &&
	       !atomic64_try_cmpxchg(&latency->maximum, &worst, elapsed))
		;
	return latency->has_threshold ? (u64)elapsed > latency->threshold :
					elapsed > worst;
}

void tm_latency_report(struct tm_latency *latency,
		       struct tm_latency_report *report)
{
	int cpu, i;

	memset(report, 0, sizeof(*report));
	report->maximum = atomic64_read(&latency->maximum);
	report->unpaired = atomic64_read(&latency->unpaired);
	for_each_possible_cpu(cpu) {
		struct histogram *histogram =
			per_cpu_ptr(latency->histogram, cpu);

		for (i = 0; i < TM_HISTOGRAM_SIZE; i++) {
			u64 count = local64_read(&histogram->counts[i]);

			report->histogram[i] += count;
			report->pairs += count;
		}
	}
}
