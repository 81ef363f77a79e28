// SPDX-License-Identifier: GPL-2.0-only
/*
 * Open beginnings wait in a hash table, each somewhere in the group of places
 * that its key picks. When a group is full its oldest gives way, and is counted.
 *
 * A place's time is also its lock: whoever turns it to BUSY owns the key. Nobody
 * waits for that; they pass the place by. A free place keeps its last key, so a
 * key that comes again finds its place at once, and is in no later one.
 *
 * A table's beginnings have luggage, which goes with their keys. An end copies it
 * before it frees the place, and the copy is good if that then succeeds.
 */
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/string.h>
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
	void *luggage; /* of each place in turn; or NULL */
	size_t luggage_size;
	struct histogram __percpu *histogram;
	const struct tm_clock *clock;
	u32 scale; /* from ticks to ns */
	bool has_threshold;
	u64 threshold;
	atomic64_t maximum;
	atomic64_t unpaired;
};

#define PLACES (GROUP_SIZE << GROUP_BITS)
#define TABLE_SIZE (sizeof(struct place) * PLACES)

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

bool tm_latency_allow_luggage(struct tm_latency *latency, size_t size)
{
	latency->luggage_size = size;
	latency->luggage = kvzalloc(size * PLACES, GFP_KERNEL);
	return latency->luggage;
}

size_t tm_latency_bytes(const struct tm_latency *latency)
{
	return TABLE_SIZE + latency->luggage_size * PLACES;
}

void tm_latency_destroy(struct tm_latency *latency)
{
	if (!latency)
		return;
	free_percpu(latency->histogram);
	kvfree(latency->luggage);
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

static void *luggage_of(const struct tm_latency *latency,
			const struct place *place)
{
	return latency->luggage +
	       (place - *latency->groups) * latency->luggage_size;
}

/* Removes a key's beginning, and returns its time or FREE. */
static __always_inline u64 take(struct tm_latency *latency, u64 key,
				void *luggage)
{
	s64 time;
	struct place *place = find(group_of(latency, key), key, &time);

	if (!place || time == FREE)
		return FREE;
	if (luggage)
		memcpy(luggage, luggage_of(latency, place),
		       latency->luggage_size);
	return atomic64_try_cmpxchg(&place->time, &time, FREE) ? time : FREE;
}

/* Gives a place to a key, if its time is still the one that was seen. */
static __always_inline bool claim(struct tm_latency *latency,
				  struct place *place, s64 seen, u64 key,
				  u64 now, const void *luggage)
{
	if (!atomic64_try_cmpxchg(&place->time, &seen, BUSY))
		return false;
	place->key = key;
	if (luggage)
		memcpy(luggage_of(latency, place), luggage,
		       latency->luggage_size);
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

noinline bool tm_latency_begin_with(struct tm_latency *latency, u64 key,
				    u64 now, const void *luggage)
{
	struct place *group = group_of(latency, key);
	int tries;

	for (tries = 0; tries < GROUP_SIZE; tries++) {
		s64 time;
		struct place *place = find(group, key, &time);
		bool is_own = place;

		if (!is_own)
			place = choose(group, &time);
		if (!place || !claim(latency, place, time, key, now, luggage))
			continue;
		if (is_own || time == FREE)
			return true;
		break;
	}
	atomic64_inc(&latency->unpaired);
	return false;
}

/* A second beginning of one key replaces the first. */
void tm_latency_begin(struct tm_latency *latency, u64 key, u64 now)
{
	s64 time;
	struct place *place = find(group_of(latency, key), key, &time);

	if (unlikely(!place || !claim(latency, place, time, key, now, NULL)))
		tm_latency_begin_with(latency, key, now, NULL);
}

void tm_latency_cancel(struct tm_latency *latency, u64 key)
{
	take(latency, key, NULL);
}

static __always_inline bool end(struct tm_latency *latency, u64 key, u64 now,
				void *luggage, u64 *ns)
{
	u64 begun = take(latency, key, luggage);

	/* That is FREE; or the pair spans a suspend, and would stay the worst. */
	if (begun <= latency->clock->woke)
		return false;
	*ns = mul_u64_u32_shr(max_t(s64, now - begun, 0), latency->scale,
			      SCALE_SHIFT);
	return true;
}

bool tm_latency_end_with(struct tm_latency *latency, u64 key, u64 now,
			 void *luggage, u64 *ns)
{
	return end(latency, key, now, luggage, ns);
}

u64 tm_latency_end(struct tm_latency *latency, u64 key, u64 now)
{
	u64 elapsed;
	s64 worst;

	if (!end(latency, key, now, NULL, &elapsed))
		return 0;
	local64_inc(
		&raw_cpu_ptr(latency->histogram)->counts[ilog2(elapsed | 1)]);

	worst = atomic64_read(&latency->maximum);
	while ((s64)elapsed > worst &&
	       !atomic64_try_cmpxchg(&latency->maximum, &worst, elapsed))
		;
	if (elapsed <=
	    (latency->has_threshold ? latency->threshold : (u64)worst))
		return 0;
	return elapsed;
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
