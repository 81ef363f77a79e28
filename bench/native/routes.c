// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times the kernel's screens, sifts and stores natively, and prints nanoseconds
 * a hit as JSON. A hit is a system call's exit, from its route onwards. Each
 * figure is the median of short rounds that take turns.
 */
#include <stdio.h>

/* Of type.h, fields need only their names. */
#define _TM_TYPE_H
#define tm_text(descriptor, offset) ((const char *)(descriptor) + (offset))

#include "rig.h"

#include "container.c"
#include "kmod/check.c"
#include "kmod/field.c"
#include "kmod/filter.c"
#include "kmod/latency.c"
#include "kmod/sift.c"
#include "kmod/store.c"

#define HITS 20000
#define ROUNDS 301

static struct task_struct task = { .pid = 100, .tgid = 100, .comm = "load" };
struct task_struct *current = &task;
bool tm_in_clock;

static const struct tm_descriptor no_fields;
static unsigned long followed[2] = { 0, 1UL << (100 - 64) }, nobody[2];
static struct tm_latency *latency;

u64 ktime_get_boot_fast_ns(void)
{
	return tm_clock_read(&monotonic);
}

/* No pair is slow, whatever the rate. */
u64 tm_clock_hz(const struct tm_clock *clock __maybe_unused)
{
	return NSEC_PER_SEC;
}

void *tm_context_put_rare(void *at, u32 which __maybe_unused)
{
	return at;
}

/* Once a packet. Nobody reads the context. */
void tm_deliver(const struct tm_route *route, const void *payload, size_t size)
{
	const struct tm_sink *sink = tm_sink_of(route);
	struct tm_claim claim;

	if (!tm_ring_reserve(*sink->rings, sink->id, sink->context_size + size,
			     &claim))
		abort();
	memcpy(claim.payload + sink->context_size, payload, size);
	tm_ring_finish(*sink->rings, &claim);
}

/* Hits are entries and exits in turn. */
static void time_call(const struct tm_sink *sink __maybe_unused, u64 counter)
{
	static bool in_call;

	in_call = !in_call;
	if (in_call)
		tm_latency_begin(latency, current->pid, counter);
	else if (tm_latency_end(latency, current->pid, counter))
		abort();
}

static void time_call_alone(const struct tm_route *route,
			    const void *payload __maybe_unused,
			    size_t size __maybe_unused)
{
	time_call(tm_sink_of(route), __rdtsc());
}

static struct tm_sink *channel(const struct tm_clock *clock, u32 contexts,
			       const unsigned long *processes)
{
	struct tm_sink *sink = allocate(sizeof(*sink));

	sink->rings = allocate(sizeof(*sink->rings));
	*sink->rings = &make_rig(clock, false)->ring;
	sink->contexts = contexts;
	sink->context_size = tm_context_fixed_size(contexts);
	sink->descriptor = &no_fields;
	sink->take = tm_store_for(sink, clock->kind);
	sink->route.processes = processes;
	sink->route.write = tm_sift_for(sink);
	return sink;
}

static const struct tm_route *filtered(struct tm_test test)
{
	struct tm_rule *rule = allocate(sizeof(*rule) + sizeof(test));
	struct tm_sink *sink = channel(&tsc, 0, NULL);

	test.if_true = TM_FILTER_ACCEPT;
	test.if_false = TM_FILTER_REJECT;
	rule->tests[rule->nr_tests++] = test;
	tm_filter_bind(&sink->filter, &sink->route.task, rule, &no_fields);
	sink->route.write = tm_sift_for(sink);
	return &sink->route;
}

static const struct tm_route *paired(tm_write_t *write, struct tm_sink *second)
{
	struct tm_sink *first = channel(&tsc, 0, NULL);

	first->partner = second;
	first->timer = second;
	first->to_all.write = write;
	return &first->to_all;
}

static struct tm_sink *timer(void)
{
	const u64 threshold = ~0ULL;
	struct tm_sink *sink = allocate(sizeof(*sink));

	latency = tm_latency_create(&tsc, &threshold);
	sink->take = time_call_alone;
	sink->take_time = time_call;
	return sink;
}

/* With no route it reads a clock, and does no more. */
struct experiment {
	const char *name;
	const struct tm_route *route;
	const struct tm_clock *clock;
	double results[ROUNDS];
};

static double time_round(const struct experiment *experiment)
{
	u64 begun = tm_clock_wall();

	if (experiment->clock == &tsc)
		read_clock(NULL, HITS);
	for (long i = 0; experiment->clock == &monotonic && i < HITS; i++)
		ktime_get_boot_fast_ns();
	for (long i = 0; !experiment->clock && i < HITS; i++) {
		const struct tm_route *route = READ_ONCE(experiment->route);
		long ret = i;

		if (tm_route_admits(route, current))
			tm_route_write(route, &ret, sizeof(ret));
	}
	return (double)(tm_clock_wall() - begun) / HITS;
}

int main(void)
{
	const struct tm_test pid = { .op = TM_TEST_GT,
				     .value = 1,
				     .field = "common_pid" };
	const struct tm_test comm = { .op = TM_TEST_TEXT_EQ,
				      .field = "comm",
				      .text = "nginx" };
	struct experiment experiments[] = {
		{ .name = "clock", .clock = &tsc },
		{ .name = "monotonic-clock", .clock = &monotonic },
		{ .name = "record",
		  .route = &channel(&tsc, TASK_CONTEXTS, followed)->route },
		{ .name = "context",
		  .route = &channel(&tsc, TASK_CONTEXTS, NULL)->route },
		{ .name = "accepted", .route = filtered(pid) },
		{ .name = "rejected", .route = filtered(comm) },
		{ .name = "unfollowed",
		  .route = &channel(&tsc, 0, nobody)->route },
		{ .name = "two",
		  .route = paired(tm_store_pair, channel(&tsc, 0, NULL)) },
		{ .name = "monotonic",
		  .route = &channel(&monotonic, 0, NULL)->route },
		{ .name = "latency",
		  .route = paired(tm_store_and_time, timer()) },
	};

	for (int round = 0; round < ROUNDS; round++)
		for (size_t i = 0; i < ARRAY_SIZE(experiments); i++)
			experiments[i].results[round] =
				time_round(&experiments[i]);
	for (size_t i = 0; i < ARRAY_SIZE(experiments); i++)
		printf("%s\"%s\": %.2f", i ? ", " : "{", experiments[i].name,
		       median(experiments[i].results, ROUNDS));
	puts("}");
	return 0;
}
