// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times the kernel's ring natively, and prints nanoseconds per write as JSON.
 * A write is an int and a pointer, into a ring of 4 MiB. Each figure is the
 * median of rounds that take turns, so that a change in the machine's speed
 * touches all of them alike. Rounds are short, and one counts only if its
 * threads kept their CPUs throughout.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <x86intrin.h>

#include "rig.h"

#define WRITES 100000
#define ROUNDS 301
#define PATIENCE_NS 45000000000ULL

struct payload {
	int number;
	void *pointer;
} __attribute__((packed));

static struct rig *overwriting, *discarding, *neighbour;
static int cpus[2];
static u64 deadline;
static struct {
	bool started, ended;
} companion ____cacheline_aligned;

static void write_many(struct rig *rig, int count)
{
	struct tm_ring *ring = &rig->ring;
	const u16 id = 1;

	for (int i = 0; i < count; i++) {
		const struct payload payload = { i, rig };
		struct tm_claim claim;
		struct tm_slot slot;

		if (likely(tm_ring_try_reserve(ring, &id, sizeof(payload),
					       &slot))) {
			*(struct payload *)slot.payload = payload;
			tm_ring_commit(&slot);
		} else if (tm_ring_reserve(ring, id, sizeof(payload), &claim)) {
			*(struct payload *)claim.payload = payload;
			tm_ring_finish(ring, &claim);
		}
	}
}

/* Copies each finished packet, as the daemon's write to a file would. */
static void drain(void)
{
	static char copy[1 << SHIFT];
	struct tm_ring *ring = &discarding->ring;
	u64 seq;

	while (tm_ring_oldest(ring, &seq)) {
		memcpy(copy, ring->subbufs[tm_ring_index(ring, seq)],
		       sizeof(copy));
		asm volatile("" : : "r"(copy) : "memory");
		tm_ring_release(ring);
	}
	_mm_pause();
}

static void write_nearby(void)
{
	write_many(neighbour, 1000);
}

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

struct experiment {
	const char *name;
	void (*timed)(struct rig *rig, int count);
	struct rig **rig;
	void (*beside)(void); /* repeats on the other CPU */
	double results[ROUNDS];
};

static void *accompany(void *data)
{
	const struct experiment *experiment = data;

	pin(cpus[1]);
	WRITE_ONCE(companion.started, true);
	while (!READ_ONCE(companion.ended))
		experiment->beside();
	return NULL;
}

/* A dropped write is cheap, and so is one beside a thread that is not running. */
static bool try_round(const struct experiment *experiment, clockid_t other,
		      double *result)
{
	struct rig *rig = *experiment->rig;
	u64 lost = rig->ring.lost;
	u64 others = read_ns(other), own = read_ns(CLOCK_THREAD_CPUTIME_ID);
	u64 wall = tm_clock_wall();

	experiment->timed(rig, WRITES);
	wall = tm_clock_wall() - wall;
	own = read_ns(CLOCK_THREAD_CPUTIME_ID) - own;
	others = read_ns(other) - others;
	*result = (double)wall / WRITES;
	return lost == (u64)rig->ring.lost &&
	       min(own, others) >= wall / 100 * 99;
}

static double time_round(struct experiment *experiment)
{
	clockid_t other = CLOCK_THREAD_CPUTIME_ID;
	bool accompanied = experiment->beside;
	pthread_t thread;
	double result;

	companion.started = false;
	companion.ended = false;
	if (accompanied &&
	    (pthread_create(&thread, NULL, accompany, experiment) ||
	     pthread_getcpuclockid(thread, &other)))
		abort();
	while (accompanied && !READ_ONCE(companion.started))
		sched_yield();
	while (!try_round(experiment, other, &result)) {
		if (tm_clock_wall() > deadline) {
			fputs("the CPUs are busy; run this on an idle machine\n",
			      stderr);
			exit(1);
		}
	}
	WRITE_ONCE(companion.ended, true);
	if (accompanied)
		pthread_join(thread, NULL);
	return result;
}

/* The first and the last, which are the least likely to share a core */
static bool choose_cpus(void)
{
	cpu_set_t set;

	sched_getaffinity(0, sizeof(set), &set);
	for (int cpu = 0, found = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &set))
			cpus[found++ > 0] = cpu;
	return CPU_COUNT(&set) > 1;
}

int main(void)
{
	struct experiment experiments[] = {
		{ "clock", read_clock, &overwriting, NULL, {} },
		{ "alone", write_many, &overwriting, NULL, {} },
		{ "reader", write_many, &discarding, drain, {} },
		{ "two-cores", write_many, &overwriting, write_nearby, {} },
	};
	const size_t count = sizeof(experiments) / sizeof(*experiments);

	if (!choose_cpus()) {
		fputs("this needs two CPUs\n", stderr);
		return 1;
	}
	pin(cpus[0]);
	overwriting = make_rig(&tsc, false);
	neighbour = make_rig(&tsc, false);
	discarding = make_rig(&tsc, true);
	deadline = tm_clock_wall() + PATIENCE_NS;
	for (int round = 0; round < ROUNDS; round++)
		for (size_t i = 0; i < count; i++)
			experiments[i].results[round] =
				time_round(&experiments[i]);

	for (size_t i = 0; i < count; i++)
		printf("%s\"%s\": %.2f", i ? ", " : "{", experiments[i].name,
		       median(experiments[i].results, ROUNDS));
	puts("}");
	return 0;
}
