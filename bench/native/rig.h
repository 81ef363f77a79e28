/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's ring in user space, with 4 MiB of memory and real clocks. */
#ifndef RIG_H
#define RIG_H

#include <stdlib.h>
#include <time.h>
#include <x86intrin.h>

#include "kmod/ring.c"

#define SHIFT 18
#define SUBBUF_COUNT 16

struct rig {
	struct tm_ring ring;
	void *subbufs[SUBBUF_COUNT];
};

static const atomic_t running = TM_STATE_RUNNING;
static const struct tm_clock tsc = { .kind = TM_CLOCK_TSC, .raw = true };
static const struct tm_clock monotonic = { .kind = TM_CLOCK_MONOTONIC,
					   .borrowed = true };

static u64 read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

u64 tm_clock_read(const struct tm_clock *clock)
{
	return clock == &monotonic ? read_ns(CLOCK_BOOTTIME) : __rdtsc();
}

u64 tm_clock_wall(void)
{
	return read_ns(CLOCK_MONOTONIC);
}

bool tm_ring_may_overwrite(void)
{
	return true;
}

void tm_ring_wake(struct tm_ring *ring __maybe_unused)
{
}

static void *allocate(size_t size)
{
	void *memory = aligned_alloc(4096, (size + 4095) & ~4095UL);

	if (!memory)
		abort();
	return memset(memory, 0, size);
}

static struct rig *make_rig(const struct tm_clock *clock, bool keep)
{
	struct rig *rig = allocate(sizeof(*rig));

	for (int i = 0; i < SUBBUF_COUNT; i++)
		rig->subbufs[i] = allocate(1 << SHIFT);
	rig->ring.subbuf_size = 1 << SHIFT;
	rig->ring.subbuf_count = SUBBUF_COUNT;
	rig->ring.shift = SHIFT;
	rig->ring.subbufs = rig->subbufs;
	rig->ring.state = &running;
	rig->ring.clock = clock;
	rig->ring.keep = keep;
	tm_ring_start(&rig->ring);
	return rig;
}

static void read_clock(struct rig *rig __maybe_unused, int count)
{
	while (count--)
		asm volatile("rdtsc" : : : "eax", "edx");
}

static int compare_times(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(double *times, size_t count)
{
	qsort(times, count, sizeof(*times), compare_times);
	return times[count / 2];
}

#endif
